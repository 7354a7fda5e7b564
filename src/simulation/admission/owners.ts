import type { Cluster } from '../../cluster/cluster.js'
import type { ShapeFields } from '../../cluster/pod-shape.js'
import type { Entry } from '../../kube/kinds.js'
import { controllerOf } from '../../kube/objects/meta.js'

type Owned = Pick<ShapeFields, 'namespace' | 'controller'>

/** The stored objects that make a pod, from its controller up: a ReplicaSet, and then its Deployment. */
export function ownersOf({ namespace, controller }: Owned, { objects, registry }: Cluster): Entry[] {
  const owners: Entry[] = []
  for (let reference = controller; reference; ) {
    const key = registry.keyOfOwner(reference, namespace)
    // The pods of an applied CronJob name a Job that is never stored.
    const owner = objects.find(key) ?? (key.kind === 'Job' ? objects.find({ ...key, kind: 'CronJob' }) : undefined)
    if (!owner?.definition.podSets || owners.includes(owner)) break
    owners.push(owner)
    reference = controllerOf(owner.object.metadata)
  }
  return owners
}

/** Whether the user has applied the pod's workload. A new pod without a controller is itself applied. */
export function hasAppliedOwner(pod: Owned, cluster: Cluster): boolean {
  return !pod.controller || ownersOf(pod, cluster).some(({ origin }) => origin)
}

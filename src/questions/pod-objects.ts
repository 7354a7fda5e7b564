import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { OwnerReference } from '../kube/objects/meta.js'
import { madeUpUid } from '../kube/uid.js'
import type { Simulation } from '../simulation/simulation.js'
import { WorkloadResults } from './workload-results.js'

/** The owner reference with a uid, which is made up if the owner does not exist yet. */
function withUid(owner: OwnerReference, namespace: string): OwnerReference {
  return { ...owner, uid: owner.uid ?? madeUpUid(owner.kind, namespace, owner.name) }
}

function podObject(sim: Simulation, pod: Pod, node: Node | undefined, results: WorkloadResults): object {
  const { namespace, labels, annotations = {}, controller, spec } = sim.workloads.ownerOf(pod).describePod(pod)
  const reason = spec.schedulingGates?.length ? 'SchedulingGated' : 'Unschedulable'
  const scheduled =
    node || pod.disruption ? { status: 'True' } : { status: 'False', reason, message: results.whyPending(pod).message }
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      name: pod.name,
      namespace,
      labels: Object.keys(labels).length > 0 ? labels : undefined,
      annotations: Object.keys(annotations).length > 0 ? annotations : undefined,
      ownerReferences: controller && [withUid(controller, namespace)],
    },
    spec: { ...spec, nodeName: node?.name },
    status: {
      phase: pod.disruption ? 'Failed' : pod.ready ? 'Running' : 'Pending',
      conditions: [
        { type: 'PodScheduled', ...scheduled },
        ...(pod.disruption ? [{ type: 'DisruptionTarget', status: 'True', reason: pod.disruption }] : []),
      ],
    },
  }
}

/**
 * As Kubernetes objects: the pods that were made, left Pending or disrupted, and what applied workloads make besides.
 */
export function* resultingObjects(sim: Simulation): Generator<object> {
  const results = new WorkloadResults(sim)
  for (const workload of sim.workloads.all()) if (workload.origin) yield* workload.companions()
  for (const { pod, node } of sim.pods.disrupted) yield podObject(sim, pod, node, results)
  for (const pod of sim.pods.newOrPending) if (!pod.terminating) yield podObject(sim, pod, pod.node, results)
}

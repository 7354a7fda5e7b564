import type { Cluster } from '../../cluster/cluster.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { compareText, groupBy, own, sumOf } from '../../kube/collections.js'
import { INFERRED } from '../../kube/inferred.js'
import { type Entry, type Kind, kindOf } from '../../kube/kinds.js'
import { controllerOf, type Labels, type Metadata, type OwnerReference } from '../../kube/objects/meta.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import type { ReplicaSetObject } from '../../kube/objects/workloads.js'
import { TEMPLATE_HASH_LABEL } from '../../kube/well-known.js'
import { listSome, plural } from '../../kube/wording.js'
import { volcanoJobLike } from '../gangs/stored-jobs.js'

const PER_POD_LABELS =
  /^(statefulset\.kubernetes\.io\/pod-name|apps\.kubernetes\.io\/pod-index|controller-revision-hash)$/
const BUILT_IN_GROUPS: Record<string, string> = {
  ReplicationController: 'v1',
  Job: 'batch/v1',
  CronJob: 'batch/v1',
  Node: 'v1',
}

export function kindOfOwner({ apiVersion, kind }: OwnerReference): Kind {
  return kindOf(apiVersion ?? own(BUILT_IN_GROUPS, kind) ?? 'apps/v1', kind)
}

/** An object like the one that must have made these pods. It wants as many as there are, and like the newest. */
export function ownerLike(
  reference: OwnerReference,
  pods: readonly Pod[],
): ReplicaSetObject & { spec: { template: PodTemplate } } {
  const { shape } = pods.at(-1) as Pod
  const isShared = ([key, value]: [string, string]) =>
    !PER_POD_LABELS.test(key) && pods.every((pod) => own(pod.shape.labels, key) === value)
  const labels: Labels = Object.fromEntries(Object.entries(shape.labels).filter(isShared))
  return {
    apiVersion: reference.apiVersion ?? 'apps/v1',
    kind: reference.kind,
    metadata: { name: reference.name, namespace: shape.namespace, uid: reference.uid, annotations: INFERRED },
    spec: {
      replicas: pods.filter((pod) => !pod.terminating).length,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: shape.spec },
    },
  }
}

function inferFromPods(cluster: Cluster, reference: OwnerReference, pods: readonly Pod[]): Entry | undefined {
  const kind = kindOfOwner(reference)
  const like = ownerLike(reference, pods)
  const { metadata, spec } = like
  const { name: podName, shape } = pods.at(-1) as Pod
  switch (kind) {
    case 'ReplicaSet': {
      const suffix = `-${own(shape.labels, TEMPLATE_HASH_LABEL)}`
      const deployment = {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        name: metadata.name.slice(0, -suffix.length),
        controller: true,
      }
      const ownerReferences = metadata.name.endsWith(suffix) ? [deployment] : undefined
      return { kind, object: { ...like, metadata: { ...metadata, ownerReferences } } }
    }
    case 'ReplicationController':
      return { kind, object: { ...like, spec: { ...spec, selector: spec.selector?.matchLabels } } }
    case 'StatefulSet': {
      const claims = shape.spec.volumes?.filter(
        ({ name, persistentVolumeClaim }) => persistentVolumeClaim?.claimName === `${name}-${podName}`,
      )
      const ordinals = pods.map(({ name }) => Number(name.slice(name.lastIndexOf('-') + 1)) || 0).sort((a, b) => a - b)
      const [start = 0, last = 0] = [ordinals[0], ordinals.at(-1)]
      const volumeClaimTemplates = claims?.map(({ name }) => ({ metadata: { name } }))
      const more = {
        replicas: last - start + 1,
        ordinals: { start },
        podManagementPolicy: 'Parallel',
        volumeClaimTemplates,
      }
      return { kind, object: { ...like, spec: { ...spec, ...more } } }
    }
    case 'DaemonSet': {
      const unpinned = { ...shape.spec, affinity: { ...shape.spec.affinity, nodeAffinity: undefined } }
      return { kind, object: { ...like, spec: { ...spec, template: { ...spec.template, spec: unpinned } } } }
    }
    case 'Job':
      return { kind, object: { ...like, spec: { template: spec.template, parallelism: spec.replicas } } }
    case 'VolcanoJob':
      return { kind, object: volcanoJobLike(cluster, metadata, pods) }
    default:
      return undefined
  }
}

/** A ReplicaSet's place among those of its Deployment. */
export function revisionOf({ annotations }: Metadata): number {
  return Number(own(annotations, 'deployment.kubernetes.io/revision') ?? 0)
}

function inferDeployment({ objects }: Cluster, name: string, sets: readonly ReplicaSetObject[]): Entry {
  const newest = sets.toSorted((a, b) => revisionOf(a.metadata) - revisionOf(b.metadata)).at(-1) as ReplicaSetObject
  const { [TEMPLATE_HASH_LABEL]: _hash, ...matchLabels } = newest.spec.selector?.matchLabels ?? {}
  return {
    kind: 'Deployment',
    digests: objects.entry('ReplicaSet', newest.metadata.name, newest.metadata.namespace)?.digests,
    object: {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name, namespace: newest.metadata.namespace, annotations: INFERRED },
      spec: {
        replicas: sumOf(sets, (set) => set.spec.replicas ?? 1),
        selector: { ...newest.spec.selector, matchLabels },
        template: newest.spec.template ?? {},
      },
    },
  }
}

/** The pods of a dump by their controller, which is found by kind and name. */
export function podsByController(cluster: Cluster): Pod[][] {
  const controllerKey = ({ namespace, controller }: PodShape) =>
    controller && `${controller.apiVersion} ${controller.kind} ${namespace}/${controller.name}`
  const keys = new Map([...cluster.shapes.all].map((shape) => [shape, controllerKey(shape)]))
  return [...groupBy(cluster.podsByKey.values(), (pod) => keys.get(pod.shape)).values()]
}

/** Dumps are often partial. This stores a stand-in for each absent owner, and for each PriorityClass that pods name. */
export function inferAbsentOwners(cluster: Cluster): void {
  const { objects, notes } = cluster
  const names: string[] = []
  const store = (entry: Entry) => {
    objects.put(entry)
    names.push(`${entry.kind} ${entry.object.metadata.namespace}/${entry.object.metadata.name}`)
  }
  for (const pods of podsByController(cluster)) {
    const { controller, namespace } = (pods[0] as Pod).shape
    if (!controller || objects.get(kindOfOwner(controller), controller.name, namespace)) continue
    const inferred = inferFromPods(cluster, controller, pods)
    if (inferred) store(inferred)
  }
  const owned = objects.list('ReplicaSet').filter(({ metadata }) => controllerOf(metadata)?.kind === 'Deployment')
  for (const sets of groupBy(
    owned,
    ({ metadata }) => `${metadata.namespace}/${controllerOf(metadata)?.name}`,
  ).values()) {
    const { metadata } = sets[0] as ReplicaSetObject
    const name = controllerOf(metadata)?.name ?? ''
    if (!objects.get('Deployment', name, metadata.namespace)) store(inferDeployment(cluster, name, sets))
  }
  for (const { spec } of cluster.shapes.all) {
    const { priorityClassName: name, priority: value, preemptionPolicy } = spec
    if (!name || value === undefined || objects.get('PriorityClass', name)) continue
    const object = {
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name },
      value,
      preemptionPolicy,
    }
    objects.put({ kind: 'PriorityClass', object })
  }
  if (names.length > 0) {
    notes.add(
      'inferred-owner',
      `The dump lacks ${plural(names.length, 'owner')}, inferred from ${names.length === 1 ? 'its' : 'their'} pods: ${listSome(names.sort(compareText))}.`,
    )
  }
}

import type { Cluster } from '../../cluster/cluster.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { compareText, groupBy, own } from '../../kube/collections.js'
import { INFERRED } from '../../kube/inferred.js'
import { apiVersionOf, type Entry, identityOf, titleOf } from '../../kube/kinds.js'
import { controllerOf, type Labels, type OwnerReference } from '../../kube/objects/meta.js'
import type { Registry } from '../../kube/registry.js'
import { listSome, plural } from '../../kube/wording.js'
import type { ControlledKind, GuessedOwner } from '../integration.js'

// Dumps are often partial. This infers a missing owner from the objects that refer to it, and marks it as inferred.

const PER_POD_LABELS =
  /^(statefulset\.kubernetes\.io\/pod-name|apps\.kubernetes\.io\/pod-index|controller-revision-hash)$/

/** Guesses the owner of these pods: one replica for each, and a template like the newest. */
export function guessOwner(reference: OwnerReference, pods: readonly Pod[], registry: Registry): GuessedOwner {
  const { shape } = pods.at(-1) as Pod
  const isShared = ([key, value]: [string, string]) =>
    !PER_POD_LABELS.test(key) && pods.every((pod) => own(pod.shape.labels, key) === value)
  const labels: Labels = Object.fromEntries(Object.entries(shape.labels).filter(isShared))
  return {
    apiVersion: reference.apiVersion ?? apiVersionOf(registry.find(reference)),
    kind: reference.kind,
    metadata: { name: reference.name, namespace: shape.namespace, uid: reference.uid, annotations: INFERRED },
    spec: {
      replicas: pods.filter((pod) => !pod.terminating).length,
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: shape.spec },
    },
  }
}

/** The pods of a dump, grouped by their controller. */
export function podsByController(cluster: Cluster): Pod[][] {
  const controllerKey = ({ namespace, controller }: PodShape) =>
    controller && identityOf(cluster.registry.keyOfOwner(controller, namespace))
  const keys = new Map([...cluster.shapes.all].map((shape) => [shape, controllerKey(shape)]))
  return [...groupBy(cluster.podsByKey.values(), (pod) => keys.get(pod.shape)).values()]
}

/** The owner of a pod's controller, if the pod's labels name one. */
function ownerNamedBy({ shape }: Pod, registry: Registry): OwnerReference[] | undefined {
  const kinds: readonly ControlledKind[] = registry.kinds
  for (const each of kinds) {
    const name = each.ownerNamedBy?.(shape.labels, shape.controller?.kind)
    if (name) return [{ apiVersion: apiVersionOf(each), kind: each.kind, name, controller: true }]
  }
  return undefined
}

function inferFromPods(cluster: Cluster): Entry[] {
  const { registry, objects } = cluster
  return podsByController(cluster).flatMap((pods) => {
    const { controller, namespace } = (pods[0] as Pod).shape
    if (!controller || objects.find(registry.keyOfOwner(controller, namespace))) return []
    const { inferFromPods }: ControlledKind = registry.find(controller)
    if (!inferFromPods) return []
    const guess = guessOwner(controller, pods, registry)
    const metadata = { ...guess.metadata, ownerReferences: ownerNamedBy(pods[0] as Pod, registry) }
    return registry.entryOf(inferFromPods({ ...guess, metadata }, pods, cluster))
  })
}

function inferFromDependents({ registry, objects }: Cluster): Entry[] {
  const dependents = registry.kinds.filter(({ podSets }) => podSets).flatMap(({ id }) => objects.entries(id))
  const absentOwnerOf = ({ object: { metadata } }: Entry) => {
    const owner = controllerOf(metadata)
    const key = owner && registry.keyOfOwner(owner, metadata.namespace)
    return key && !objects.find(key) ? identityOf(key) : undefined
  }
  return [...groupBy(dependents, absentOwnerOf)].flatMap(([identity, siblings]) => {
    const owner = identity && controllerOf((siblings[0] as Entry).object.metadata)
    if (!owner) return []
    const { inferFromDependents }: ControlledKind = registry.find(owner)
    const inferred = inferFromDependents?.(owner, siblings)
    return inferred ? registry.entryOf(inferred.object, inferred.digests) : []
  })
}

function inferPriorityClasses(cluster: Cluster): void {
  for (const { spec } of cluster.shapes.all) {
    const { priorityClassName: name, priority: value, preemptionPolicy } = spec
    if (!name || value === undefined || cluster.objects.get('PriorityClass', name)) continue
    const object = {
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name },
      value,
      preemptionPolicy,
    }
    cluster.put(cluster.registry.entryOf(object))
  }
}

/** Completes a loaded cluster with each absent owner, and each PriorityClass that its pods name. */
export function inferAbsentObjects(cluster: Cluster): void {
  const titles: string[] = []
  for (const infer of [inferFromPods, inferFromDependents]) {
    for (const entry of infer(cluster)) {
      cluster.put(entry)
      titles.push(titleOf(entry))
    }
  }
  inferPriorityClasses(cluster)
  if (titles.length === 0) return
  cluster.notes.add(
    'inferred-owner',
    `The dump lacks ${plural(titles.length, 'owner')}, inferred from ${titles.length === 1 ? 'its' : 'their'} pods: ${listSome(titles.sort(compareText))}.`,
  )
}

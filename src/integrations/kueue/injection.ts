import type { Cluster } from '../../cluster/cluster.js'
import type { PodEdit, PodShape } from '../../cluster/pod-shape.js'
import { own } from '../../kube/collections.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { PodSpec, Toleration } from '../../kube/objects/pod.js'
import { areAlike } from '../../simulation/admission/webhooks/mutation.js'
import { CLUSTER_QUEUE_LABEL, isKueues, LOCAL_QUEUE_LABEL, POD_SET_LABEL } from './labels.js'
import { type TopologyFlavor, type TopologyPodSet, topologyInjection } from './topology/request.js'

// What admission adds to pods, and how it is told from what their author wrote.

/** What admission adds to the pods of one set. */
export interface Injection {
  readonly labels: Labels
  readonly nodeSelector: Labels
  readonly tolerations: readonly Toleration[]
  readonly annotations?: Labels
  readonly schedulingGates?: readonly { name: string }[]
}

export function injectionFor(
  podSet: TopologyPodSet,
  flavors: readonly TopologyFlavor[],
  { localQueue, clusterQueue, isPlaced }: { localQueue: string; clusterQueue: string; isPlaced: boolean },
): Injection {
  return {
    labels: { [POD_SET_LABEL]: podSet.name, [LOCAL_QUEUE_LABEL]: localQueue, [CLUSTER_QUEUE_LABEL]: clusterQueue },
    nodeSelector: Object.fromEntries(flavors.flatMap(({ nodeLabels }) => Object.entries(nodeLabels))),
    tolerations: flavors.flatMap(({ tolerations }) => tolerations),
    ...(isPlaced && topologyInjection(podSet)),
  }
}

export function joined<T>(first: readonly T[] = [], further: readonly T[] = []): T[] {
  const all = [...first]
  for (const item of further) if (!all.some((each) => areAlike(each, item))) all.push(item)
  return all
}

/** A pod with an injection. Any gates that Kueue has given it before are gone. */
export function injected({ labels, annotations, spec }: PodShape, injection: Injection): PodEdit {
  const gates = joined(
    spec.schedulingGates?.filter(({ name }) => !isKueues(name)),
    injection.schedulingGates,
  )
  const nodeSelector = { ...spec.nodeSelector, ...injection.nodeSelector }
  return {
    labels: { ...labels, ...injection.labels },
    annotations: { ...annotations, ...injection.annotations },
    spec: {
      nodeSelector: Object.keys(nodeSelector).length > 0 ? nodeSelector : undefined,
      tolerations: joined(spec.tolerations, injection.tolerations),
      schedulingGates: gates.length > 0 ? gates : undefined,
    },
  }
}

/** What the flavors and topologies of a cluster can add to a pod. A part of the cluster. */
export class Injectable {
  readonly #all: () => { keys: ReadonlySet<string>; tolerations: readonly Toleration[] }

  constructor({ objects }: Cluster) {
    this.#all = objects.derived(['ResourceFlavor', 'Topology'], () => {
      const flavors = objects.list('ResourceFlavor').flatMap(({ spec }) => spec ?? [])
      const levels = objects.list('Topology').flatMap(({ spec }) => spec?.levels ?? [])
      const keys = flavors.flatMap(({ nodeLabels = {} }) => Object.keys(nodeLabels))
      return {
        keys: new Set([...keys, ...levels.map(({ nodeLabel }) => nodeLabel)]),
        tolerations: flavors.flatMap(({ tolerations = [] }) => tolerations),
      }
    })
  }

  hasSelectorKey(key: string): boolean {
    return this.#all().keys.has(key)
  }

  hasToleration(toleration: unknown): boolean {
    return this.#all().tolerations.some((each) => areAlike(each, toleration))
  }

  /** A spec without what an earlier admission has added to the one that was `written`. */
  removedFrom(spec: PodSpec, written: PodSpec): PodSpec {
    const selector = Object.entries(spec.nodeSelector ?? {}).filter(
      ([key]) => own(written.nodeSelector, key) !== undefined || !this.hasSelectorKey(key),
    )
    return {
      ...spec,
      nodeSelector: selector.length > 0 ? Object.fromEntries(selector) : undefined,
      tolerations: spec.tolerations?.filter(
        (toleration) =>
          !this.hasToleration(toleration) || written.tolerations?.some((each) => areAlike(each, toleration)),
      ),
      schedulingGates: spec.schedulingGates?.filter(({ name }) => !isKueues(name)),
    }
  }
}

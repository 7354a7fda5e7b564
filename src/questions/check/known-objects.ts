import { merged } from '../../kube/apply/merged-entry.js'
import { getOrCreate, groupBy } from '../../kube/collections.js'
import type { Features } from '../../kube/features.js'
import type { Entry } from '../../kube/kinds.js'
import { identityOf, objectKeyOf } from '../../kube/kinds.js'
import type { LabelSelector } from '../../kube/objects/meta.js'
import type { Taint } from '../../kube/objects/pod.js'
import { asTarget, autoscalersByTarget, type PodAutoscaler, writtenReplicas } from '../../simulation/scaling/bounds.js'
import { maySelect, type PodSource, podSourcesOf } from './pod-sources.js'

/** The objects that `check` can look up: the applied ones, and those of the cluster that they do not replace. */
export class KnownObjects {
  readonly features: Features
  /** Whether the cluster's nodes were given, so that a label or taint that no known node has is really missing. */
  readonly knowsNodes: boolean
  /** The values that nodes have for each label. */
  readonly nodeLabels = new Map<string, Set<string>>()
  /** The taints of all nodes, without repeats. */
  readonly nodeTaints: readonly Taint[]
  readonly #stored: ReadonlyMap<string, Entry>
  readonly #byNamespace: ReadonlyMap<string, Entry[]>
  readonly #podSources = new Map<string, PodSource[]>()
  readonly #autoscalers: ReadonlyMap<string, PodAutoscaler[]>

  constructor(applied: readonly Entry[], cluster: readonly Entry[], features: Features) {
    this.features = features
    const byIdentity = (entries: readonly Entry[]) =>
      new Map(entries.map((each) => [identityOf(objectKeyOf(each)), each]))
    this.#stored = byIdentity(cluster)
    const all = [...new Map([...this.#stored, ...byIdentity(applied)]).values()]
    this.#byNamespace = groupBy(all, ({ object }) => object.metadata.namespace ?? '')
    this.knowsNodes = cluster.some(({ kind }) => kind === 'Node')

    const taints = new Map<string, Taint>()
    for (const { kind, object } of all) {
      if (kind !== 'Node') continue
      for (const taint of object.spec?.taints ?? []) taints.set(`${taint.key}=${taint.value}:${taint.effect}`, taint)
      for (const [key, value] of Object.entries(object.metadata.labels ?? {})) {
        getOrCreate(this.nodeLabels, key, () => new Set<string>()).add(value)
      }
    }
    this.nodeTaints = [...taints.values()]
    this.#autoscalers = autoscalersByTarget(all)
  }

  stored(applied: Entry): Entry | undefined {
    return this.#stored.get(identityOf(objectKeyOf(applied)))
  }

  podsSelectedBy(selector: LabelSelector | undefined, namespace: string): PodSource[] {
    const sources = getOrCreate(this.#podSources, namespace, () =>
      (this.#byNamespace.get(namespace) ?? []).flatMap((entry) => podSourcesOf(entry)),
    )
    return sources.filter((source) => maySelect(selector, source))
  }

  /** The autoscaler that sets a workload's minimum, if it has any. */
  autoscalerOf(workload: Entry): PodAutoscaler | undefined {
    return this.#autoscalers.get(asTarget(workload))?.toSorted((a, b) => b.min - a.min)[0]
  }

  /** How many pods a workload will keep, or the fewest that its autoscaler runs. `undefined` if it has no replicas. */
  replicasOf(workload: Entry): number | undefined {
    if (workload.kind === 'Pod') return 1
    if (!workload.definition.scalePath) return undefined
    const written =
      writtenReplicas(workload) ??
      writtenReplicas(workload.origin && merged(workload, this.stored(workload)).entry) ??
      1
    const autoscaler = this.autoscalerOf(workload)
    return !autoscaler || (written === 0 && autoscaler.isOffAtZero) ? written : autoscaler.min
  }
}

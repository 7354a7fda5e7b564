import type { Cluster } from '../cluster/cluster.js'
import type { ClusterIndex } from '../cluster/cluster-index.js'
import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { compareText } from '../kube/collections.js'
import type { Note } from '../kube/notes.js'
import type {
  Blocker,
  Filter,
  GroupFilter,
  NodeFilter,
  NodeScorer,
  PodsFilter,
  PreFilterBlocker,
  PreparedPlugin,
  RelativeScorer,
} from './plugin.js'
import type { Profile } from './profile.js'

export interface PluginBlocker extends Blocker {
  readonly plugin: string
}

export interface Weighted<Scorer> {
  readonly plugin: string
  readonly weight: number
  readonly scorer: Scorer
}

export function passesAll(filters: readonly Filter[], node: Node): boolean {
  for (let each = 0; each < filters.length; each++) if (!(filters[each] as Filter).passes(node)) return false
  return true
}

/** What all plugins of a profile have to say about one shape of pod. */
export class PreparedPlugins {
  readonly shape: PodShape
  readonly cluster: Cluster
  readonly index: ClusterIndex
  readonly preFilterBlockers: (PreFilterBlocker & PluginBlocker)[] = []
  /** Every filter, in upstream's order; and the same again by how seldom each may be asked. */
  readonly filters: Filter[] = []
  readonly nodeFilters: NodeFilter[] = []
  readonly groupFilters: GroupFilter[] = []
  readonly podFilters: PodsFilter[] = []
  readonly nodeScorers: Weighted<NodeScorer>[] = []
  readonly relativeScorers: Weighted<RelativeScorer>[] = []
  readonly notes: Note[] = []
  /** The only nodes worth a look, and the plugins that say so. */
  preFilterResult: { readonly names: ReadonlySet<string>; readonly plugins: readonly string[] } | undefined
  readonly #pluginOf = new Map<Filter, string>()
  readonly #perishable: PreparedPlugin[] = []

  constructor(shape: PodShape, profile: Profile, cluster: Cluster) {
    this.shape = shape
    this.cluster = cluster
    this.index = cluster.index
    for (const { plugin, filters, weight } of profile.plugins) {
      const rules = plugin.prepare(shape, cluster)
      if (rules.isStale) this.#perishable.push(rules)
      if (rules.notes) this.notes.push(...rules.notes)
      if (filters) this.#addFilters(plugin.name, rules)
      if (filters && rules.hasFilterError) this.#vetoIfAborted(plugin.name)
      const { scorer } = rules
      if (!scorer || weight === 0) continue
      if (scorer.kind === 'relative') this.relativeScorers.push({ plugin: plugin.name, weight, scorer })
      else this.nodeScorers.push({ plugin: plugin.name, weight, scorer })
    }
  }

  #addFilters(plugin: string, { preFilterBlocker, nodeNames, filters = [] }: PreparedPlugin): void {
    if (preFilterBlocker && !this.preFilterBlockers.some(({ reason }) => reason === preFilterBlocker.reason))
      this.preFilterBlockers.push({ ...preFilterBlocker, plugin })
    if (nodeNames) {
      const earlier = this.preFilterResult
      const names = new Set([...nodeNames].filter((name) => earlier?.names.has(name) ?? true))
      this.preFilterResult = { names, plugins: [...(earlier?.plugins ?? []), plugin].sort(compareText) }
    }
    for (const filter of filters) {
      if (filter.kind === 'node') this.nodeFilters.push(filter)
      else if (filter.kind === 'group') this.groupFilters.push(filter)
      else this.podFilters.push(filter)
      this.filters.push(filter)
      this.#pluginOf.set(filter, plugin)
    }
  }

  #vetoIfAborted(plugin: string): void {
    const error = this.candidates.flatMap((node) => this.firstBlockers(node)).find(({ status }) => status === 'Error')
    if (error) this.preFilterBlockers.push({ ...error, plugin, stage: 'Filter' })
  }

  get isStale(): boolean {
    if (this.index !== this.cluster.index) return true
    for (const rules of this.#perishable) if (rules.isStale?.()) return true
    return false
  }

  /** The nodes to try, by name. */
  get candidates(): readonly Node[] {
    if (this.preFilterBlockers.length > 0) return []
    if (!this.preFilterResult) return this.index.nodes
    return [...this.preFilterResult.names].sort(compareText).flatMap((name) => this.cluster.nodesByName.get(name) ?? [])
  }

  /** The candidates that have a chance, as far as that is known without asking about each. */
  get possibleNodes(): readonly Node[] {
    if (this.preFilterBlockers.length > 0 || this.preFilterResult) return this.candidates
    return this.filters.reduce(
      (fewest, { passesOnlyOn = fewest }) => (passesOnlyOn.length < fewest.length ? passesOnlyOn : fewest),
      this.index.nodes,
    )
  }

  /** The Pending pods that were promised this node, and that our pod has to leave room for. */
  nomineesOn(node: Node): Pod[] {
    return node.nominees.filter((nominee) => nominee.shape.priority >= this.shape.priority)
  }

  /** Whether moving one of these pods could change what a counting filter says. */
  countsAnyOf(pods: readonly Pod[]): boolean {
    return this.podFilters.some((filter) => pods.some((pod) => filter.countsPod(pod)))
  }

  /** Asks as if the node's nominees had arrived. */
  #withNominees<T>(node: Node, ask: () => T): T {
    const nominees = this.nomineesOn(node)
    const tallied = this.countsAnyOf(nominees)
    for (const nominee of nominees) this.cluster.occupy(node, nominee, 1, tallied)
    const answer = ask()
    for (const nominee of nominees) this.cluster.occupy(node, nominee, -1, tallied)
    return answer
  }

  /** A pod must fit with the nominees, and also without: they may never come, and it might need them for affinity. */
  fitsOn(node: Node, filters: readonly Filter[] = this.filters): boolean {
    if (!passesAll(filters, node)) return false
    return node.nominees.length === 0 || this.#withNominees(node, () => passesAll(filters, node))
  }

  #blockersFrom(node: Node, pick: () => readonly Filter[]): PluginBlocker[] {
    const ask = () =>
      pick().flatMap((filter) =>
        filter.blockers(node).map((blocker) => ({ ...blocker, plugin: this.#pluginOf.get(filter) ?? '' })),
      )
    const crowded = node.nominees.length > 0 ? this.#withNominees(node, ask) : []
    return crowded.length > 0 ? crowded : ask()
  }

  /** Every reason why the pod cannot go on this node. */
  blockers(node: Node): PluginBlocker[] {
    return [
      ...this.preFilterBlockers,
      ...this.#blockersFrom(node, () => this.filters.filter((filter) => !filter.passes(node))),
    ]
  }

  /** The reasons that kube-scheduler gives: those of the first filter that fails. */
  firstBlockers(node: Node): readonly Blocker[] {
    const ask = () => this.filters.find((filter) => !filter.passes(node))?.blockers(node)
    return (node.nominees.length > 0 ? this.#withNominees(node, ask) : undefined) ?? ask() ?? []
  }

  /** The weighted sum of the scores that depend on the node alone. */
  nodeScore(node: Node): number {
    let total = 0
    for (const { weight, scorer } of this.nodeScorers) total += weight * scorer.score(node)
    return total
  }
}

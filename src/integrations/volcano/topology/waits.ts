import type { Pod } from '../../../cluster/pod.js'
import { compareText, distinct, groupBy } from '../../../kube/collections.js'
import { plural } from '../../../kube/wording.js'
import { quietPlacer } from '../../../scheduler/gangs/other-placements.js'
import type { Placer } from '../../../scheduler/gangs/turns.js'
import { type PendingReason, pendingReasonOf } from '../../../scheduler/pending-reason.js'
import type { Scheduler } from '../../../scheduler/scheduler.js'
import { describeMinimum } from '../../../simulation/gangs/waits.js'
import type { VolcanoGang } from '../gang.js'
import type { HyperNode } from './hyper-nodes.js'
import { allowedIn } from './limits.js'
import { HyperNodeSearch, isPlaced, type Part, type SearchDeps } from './search.js'

/** Explains why a gang's pods find no HyperNode, or its sub-groups no room. Valid for one state of the cluster. */
export class TopologyWaits {
  readonly #gang: VolcanoGang
  readonly #deps: SearchDeps
  readonly #scheduler: Scheduler
  readonly #placer: Placer
  readonly #search: HyperNodeSearch
  readonly #parts: readonly Part[]
  readonly #byPart = new Map<Part, PendingReason | undefined>()

  constructor(gang: VolcanoGang, deps: SearchDeps, scheduler: Scheduler) {
    this.#gang = gang
    this.#deps = deps
    this.#scheduler = scheduler
    this.#placer = quietPlacer(() => scheduler)
    this.#search = new HyperNodeSearch(gang, deps)
    this.#parts = this.#search.partsOf(gang.inSchedulingOrder())
  }

  #inTrial<T>(attempt: () => T): T {
    return this.#deps.cluster.journal.trial(attempt)
  }

  /** The widest HyperNodes in `within` that these pods may use. */
  #widest(within: HyperNode, limit: number | undefined, members: readonly Pod[]): HyperNode[] {
    if (limit === undefined) return [within]
    const allowed = new Set(allowedIn(within, limit, members.filter(isPlaced), this.#search.tree))
    return [...allowed].filter(({ parent }) => !parent || !allowed.has(parent))
  }

  /** Of these HyperNodes, the one in which `attempt` places most pods. */
  #roomiest(hyperNodes: readonly HyperNode[], attempt: (hyperNode: HyperNode) => unknown): HyperNode | undefined {
    const countIn = (hyperNode: HyperNode) =>
      this.#inTrial(() => {
        attempt(hyperNode)
        return this.#gang.placed.length
      })
    const rows = hyperNodes.map((hyperNode) => ({ hyperNode, count: countIn(hyperNode) }))
    return rows.sort((a, b) => b.count - a.count || compareText(a.hyperNode.name, b.hyperNode.name))[0]?.hyperNode
  }

  /** The phrase for where some pods must lie. It is empty if they may lie anywhere. */
  #describeLimit(limit: number | undefined): string {
    const { tree } = this.#search
    if (limit === undefined || limit >= tree.top.tier) return ''
    const name = tree.nameOf(limit)
    return ` in one HyperNode of tier ${limit}${name ? ` (${name})` : ''}${limit > tree.lowestTier ? ' or lower' : ''}`
  }

  #whyNone(members: readonly Pod[]): string {
    return members.some(isPlaced) ? 'its placed pods are not in one.' : 'there is none that has a node.'
  }

  /** What keeps a pod off the nodes of a HyperNode, counted as in kube-scheduler's message. */
  #whyNotIn({ name, nodes }: HyperNode, pod: Pod): PendingReason {
    const plugins = this.#scheduler.pluginsFor(pod.shape)
    const { message, caveat } = pendingReasonOf(plugins)
    if (!name || plugins.preFilterBlockers.length > 0)
      return { message: `${pod.name} fits no node. ${message}`, caveat }
    const reasons = nodes.flatMap((node) => distinct(plugins.firstBlockers(node).map(({ reason }) => reason)))
    const counted = [...groupBy(reasons, (reason) => reason)].map(([reason, all]) => `${all.length} ${reason}`)
    return { message: `no node there takes the next pod: ${counted.sort(compareText).join(', ')}.`, caveat }
  }

  /** Why a part cannot have its turn within a HyperNode. */
  #whyUnplaced(part: Part, within: HyperNode): PendingReason {
    const search = this.#search
    const limit = search.limitOf(part)
    const subject = part.rule ? `sub-group ${part.name}` : 'gang'
    const where = this.#describeLimit(limit)
    const lack = search.countOf(part).shortfall
    const needs = `${lack ? (part.rule ? `${subject} needs ${lack.needed}` : describeMinimum(lack)) : `${subject} must stay`}${where}`
    const best = this.#roomiest(this.#widest(within, limit, part.members), (each) =>
      search.turnIn(each, part, this.#placer),
    )
    if (!best) return { message: `${needs}: ${this.#whyNone(part.members)}` }
    const isTied = part.members.some(isPlaced)
    return this.#inTrial(() => {
      const { headcount, left } = search.turnIn(best, part, this.#placer)
      const [pod] = left
      const { shortfall } = headcount
      if (!pod || (lack && !shortfall)) {
        const all = plural(part.line.length, 'pod')
        return {
          message: `${needs}, and there is no room for all ${all}: with a networkTopology, Volcano looks only where all would fit.`,
        }
      }
      const { message, caveat } = this.#whyNotIn(best, pod)
      const place =
        best.name && (isTied ? `its placed pods are in ${best.name}, and ` : `the roomiest is ${best.name}, and `)
      const room = shortfall ? `, there is room for ${shortfall.count}` : ''
      return { message: `${needs}${room}: ${place}${message}`, caveat }
    })
  }

  /** Why no turn can be made of these parts. `undefined` if one can. */
  #why(parts: readonly Part[]): PendingReason | undefined {
    const [search, gang, [first]] = [this.#search, this.#gang, parts]
    if (!first || this.#inTrial(() => search.place(parts, this.#placer))) return undefined
    if (gang.subGroupRules.length === 0) return this.#whyUnplaced(first, search.tree.top)

    const lack = gang.placedCount.shortfall
    const needs = `${lack ? describeMinimum(lack) : 'gang must stay'}${this.#describeLimit(search.limit)}`
    const widest = this.#widest(search.tree.top, search.limit, gang.members)
    const best = this.#roomiest(widest, (each) => search.attemptIn(each, parts, this.#placer))
    if (!best) return { message: `${needs}: ${this.#whyNone(gang.members)}` }
    return this.#inTrial(() => {
      const [unplaced] = search.attemptIn(best, parts, this.#placer).unplaced
      if (!unplaced) return { message: `${needs}: none has the gang's minResources free.` }
      const { message, caveat } = this.#whyUnplaced(unplaced, best)
      const { shortfall } = gang.placedCount
      const room = shortfall ? `${needs}, whole sub-groups give it ${shortfall.count}: ` : ''
      return { message: `${room}${best.name && `in ${best.name}, `}${message}`, caveat }
    })
  }

  /** Why the gang is below its minimum. `undefined` if only the room of the whole cluster, or nothing, is in its way. */
  get ofGang(): PendingReason | undefined {
    const isFree = this.#gang.subGroupRules.length === 0 && this.#describeLimit(this.#search.limit) === ''
    const fitsFreely = () =>
      this.#parts.every((part) => this.#search.turnIn(this.#search.tree.top, part, this.#placer).headcount.isMet)
    return isFree && !this.#inTrial(fitsFreely) ? undefined : this.#why(this.#parts)
  }

  /** Why a pod of a gang that has its minimum is not placed. */
  ofPod(pod: Pod): PendingReason | undefined {
    const part = this.#parts.find(({ line }) => line.includes(pod))
    if (part && !this.#byPart.has(part)) this.#byPart.set(part, this.#why([part]))
    return part && this.#byPart.get(part)
  }
}

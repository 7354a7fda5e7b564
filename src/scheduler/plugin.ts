import type { Cluster } from '../cluster/cluster.js'
import type { Node } from '../cluster/node.js'
import type { Rows } from '../cluster/partitions.js'
import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import type { Column } from '../cluster/topology.js'
import type { Caveat } from '../kube/notes.js'
import type { Cause } from './causes.js'

export const MAX_SCORE = 100

/** One reason why a pod cannot go on a node. */
export interface Blocker {
  /** In kube-scheduler's words. */
  readonly reason: string
  /** Set where upstream says that no preemption could help. */
  readonly unresolvable?: boolean
  /** Set if the true answer is "cannot tell": the node is left out, but the real scheduler might take it. */
  readonly caveat?: Caveat | undefined
  /** Set on a veto that keeps the pod out of upstream's queue, so that its message counts no nodes. */
  readonly unqueued?: boolean
  /** Set on an error, at which upstream gives up on the pod whatever the other nodes offer. See `Rules.mayAbort`. */
  readonly aborts?: boolean
  /** The same as data, from which fixes are made. */
  readonly cause?: Cause
  /** In our words, built only if someone reads them. */
  describe(): Description
}

export interface Description {
  /** Reads the same for every node that this cause blocks, so that they can be grouped. */
  readonly summary: string
  /** With this node's numbers and names. */
  readonly detail: string
}

/**
 * A condition on nodes. What it declares tells the scheduler how seldom it may ask:
 * - Without `facets`, the answer depends on the node alone. It is asked again when the node was touched.
 * - With `facets`, nodes that agree on those columns get the same answer, and one is asked for all, once.
 * - With `facets` and `counts`, the answer also depends on where other pods are. One is asked for all, for each pod.
 */
export interface Filter {
  readonly dependsOn?: readonly Column[]
  /** By name, the nodes outside of which none passes. It only saves work: unlike `onlyNodes`, no message shows it. */
  readonly passesOnlyOn?: readonly Node[]
  /** Whether moving this pod could change an answer. */
  countsPod?(pod: Pod): boolean
  passes(node: Node): boolean
  /** `passes` for many nodes in one tight loop: moves the rows that pass to the front, and gives them. */
  keepPassing?(rows: Rows): Rows
  /** Asked only about a node that does not pass. */
  blockers(node: Node): Blocker[]
}

/** A score from 0 to 100 that depends on the node alone. */
export interface NodeScorer {
  score(node: Node): number
  /** `score` for many nodes in one tight loop. */
  scoreAll?(rows: Rows, scores: Float64Array): void
}

/** Feasible nodes that agree on all facets: one of them, and how many there are. */
export interface CandidateGroup {
  readonly node: Node
  readonly size: number
}

/** A score from 0 to 100 that depends on which other nodes are feasible. */
export interface RelativeScorer {
  readonly dependsOn: readonly Column[]
  scores(contenders: readonly CandidateGroup[]): number[]
}

/** What a plugin has to say about one shape of pod. */
export interface PreparedPlugin {
  /** No node can take the pod: upstream's PreFilter or PreEnqueue has turned it away. */
  readonly preFilterBlocker?: Blocker
  /** No other node needs to be looked at. */
  readonly nodeNames?: ReadonlySet<string>
  /** In upstream's order, since its message names only the first that fails. */
  readonly filters?: readonly Filter[]
  /** Set while a filter has a blocker that `aborts` on some node. It is a veto if that node passes the earlier filters. */
  readonly mayAbort?: boolean
  readonly scorer?: NodeScorer | RelativeScorer
  /** Whether something that `prepare` read has changed, other than what is on a touched node. Asked for each pod. */
  isStale?(): boolean
}

export interface Plugin {
  /** As upstream names it. */
  readonly name: string
  /** Called once for all pods of a shape, and again if the rules went stale or the cluster's index was replaced. */
  prepare(shape: PodShape, cluster: Cluster): PreparedPlugin
  /** Takes what the pod needs besides room, such as volumes or devices, just before it is bound. */
  reserve?(pod: Pod, node: Node, cluster: Cluster): void
}

export function sameOnEveryNode(text: string): Description {
  return { summary: text, detail: text }
}

/** Upstream's usual normalisation: the largest raw score becomes 100. */
export function scaledToLargest(raw: readonly number[]): number[] {
  const largest = raw.reduce((a, b) => Math.max(a, b), 0)
  return raw.map((score) => (largest === 0 ? 0 : Math.floor((MAX_SCORE * score) / largest)))
}

import type { Node } from '../../cluster/node.js'
import { isMirror, type Pod } from '../../cluster/pod.js'
import { distinct, groupBy, own } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { amountOf } from '../../kube/quantity.js'
import { valueAt } from '../../kube/shape-check.js'
import { HOSTNAME_LABEL } from '../../kube/well-known.js'
import { listSome, plural } from '../../kube/wording.js'
import { poolOf } from '../changes/room.js'
import type { Change } from './change.js'
import type { OwnerHistory } from './history.js'
import type { Reading, Readings } from './reading.js'
import type { Undoing } from './undoing.js'

// The nodes that were added, removed or replaced.

/** One node in both readings, or an old node and the one that has taken its place. */
export interface NodePair {
  readonly before: Node
  readonly after: Node
}

/** The node that an object comes and goes with. */
export function nodeOfObject({ kind, object }: Entry): string | undefined {
  if (kind === 'CSINode') return object.metadata.name
  return kind === 'ResourceSlice' ? (valueAt(object, ['spec', 'nodeName']) as string | undefined) : undefined
}

/** "node a" or "40 nodes of pool gpu (a, b and 38 more)". */
export function describeNodes(nodes: readonly Node[]): string {
  const names = nodes.map(({ name }) => name)
  const [pool = '', otherPool] = distinct(nodes.map(poolOf))
  if (names.length === 1) return `node ${names[0]}`
  const ofPool = pool && otherPool === undefined ? ` of pool ${pool.slice(pool.indexOf('=') + 1)}` : ''
  return `${plural(names.length, 'node')}${ofPool} (${listSome(names, 1)})`
}

const belongsToNode = (pod: Pod) => pod.shape.isDaemon || isMirror(pod)

/** Gives each old node a new one of its pool and zone: of the same size, or else, in a pool that has a name, of any. */
function successorsOf(gone: readonly Node[], fresh: readonly Node[]): Map<Node, Node> {
  const bySize = (node: Node) => `${poolOf(node)} ${node.zone} ${amountOf('cpu', node.allocatable.cpu ?? 0)}`
  const byPool = (node: Node) => (poolOf(node) ? `${poolOf(node)} ${node.zone}` : node.name)
  const successors = new Map<Node, Node>()
  for (const kindOf of [bySize, byPool]) {
    const taken = new Set(successors.values())
    const unmatched = groupBy(
      fresh.filter((node) => !taken.has(node)),
      kindOf,
    )
    for (const old of gone) {
      const successor = successors.get(old) ?? unmatched.get(kindOf(old))?.shift()
      if (successor) successors.set(old, successor)
    }
  }
  return successors
}

/** Matches the nodes of two readings. A pool that swaps a node for a like one has lost no room. */
export class NodeTurnover {
  readonly pairs: NodePair[] = []
  readonly #replaced: NodePair[]
  readonly #removed: Node[] = []
  readonly #added: Node[]
  readonly #readings: Readings
  readonly #objectsByNode: Map<string | undefined, Entry[]>[]
  /** For each reading, how many nodes have each `key=value`. */
  readonly #labelCounts: Map<string, unknown[]>[]

  constructor(before: Reading, after: Reading) {
    this.#readings = [before, after]
    const fresh = after.cluster.nodes.filter(({ name }) => !before.cluster.nodesByName.has(name))
    const gone = before.cluster.nodes.filter(({ name }) => !after.cluster.nodesByName.has(name))
    const successors = successorsOf(gone, fresh)
    for (const old of before.cluster.nodes) {
      const successor = after.cluster.nodesByName.get(old.name) ?? successors.get(old)
      if (successor) this.pairs.push({ before: old, after: successor })
      else this.#removed.push(old)
    }
    this.#replaced = this.pairs.filter((pair) => successors.has(pair.before))
    const taken = new Set(successors.values())
    this.#added = fresh.filter((node) => !taken.has(node))
    const kinds = (['CSINode', 'ResourceSlice'] as const).filter((kind) => before.lists(kind) && after.lists(kind))
    this.#objectsByNode = this.#readings.map((reading) =>
      groupBy(
        kinds.flatMap((kind) => [...reading.entriesOf(kind).values()]),
        nodeOfObject,
      ),
    )
    this.#labelCounts = this.#readings.map(({ cluster }) =>
      groupBy(this.#replaced.length > 0 ? cluster.nodes.flatMap(({ labels }) => Object.entries(labels)) : [], (label) =>
        label.join('='),
      ),
    )
  }

  /** Whether a node of this name is in one reading only. */
  cameOrWent(name: string | undefined): boolean {
    return this.#readings.filter(({ cluster }) => cluster.nodesByName.has(name ?? '')).length === 1
  }

  /** Whether a label is part of a replaced node's name, as a host name or an instance's id is. */
  isIdentity({ before, after }: NodePair, key: string): boolean {
    if (before.name === after.name) return false
    const isUnique = (node: Node, side: number) =>
      own(node.labels, key) !== undefined && this.#labelCounts[side]?.get(`${key}=${node.label(key)}`)?.length === 1
    return key === HOSTNAME_LABEL || (isUnique(before, 0) && isUnique(after, 1))
  }

  #bringBack(undoing: Undoing, old: Node, object = old.object): void {
    const { cluster } = undoing
    undoing.putNode(object)
    undoing.swapObjects(this.#objectsByNode[0]?.get(old.name) ?? [], [])
    const node = cluster.nodesByName.get(old.name)
    for (const pod of cluster.coverage.podsOnAbsentNodes) if (pod.node?.name === old.name) undoing.movePod(pod, node)
    for (const pod of old.pods) if (belongsToNode(pod) && !pod.terminating) undoing.restorePod(pod)
  }

  #takeAway(undoing: Undoing, nodes: readonly Node[], destinationOf: (pod: Pod, from: Node) => Node | undefined): void {
    const moves = nodes.flatMap((from) => from.pods.map((pod) => ({ pod, from })))
    for (const { pod, from } of moves) undoing.movePod(pod, belongsToNode(pod) ? undefined : destinationOf(pod, from))
    for (const node of nodes) {
      undoing.swapObjects([], this.#objectsByNode[1]?.get(node.name) ?? [])
      undoing.cluster.delete(node.key)
    }
  }

  /** The old nodes come back with all else that their successors have, since those differences are other changes. */
  #swapBack(undoing: Undoing, pairs: readonly NodePair[]): void {
    for (const pair of pairs) {
      const { object } = pair.after
      const identity = Object.entries(pair.before.labels).filter(([key]) => this.isIdentity(pair, key))
      const labels = { ...object.metadata.labels, ...Object.fromEntries(identity) }
      this.#bringBack(undoing, pair.before, { ...object, metadata: { ...pair.before.object.metadata, labels } })
    }
    const predecessors = new Map(pairs.map(({ before, after }) => [after, before.name]))
    const predecessorOf = (_: Pod, from: Node) => undoing.cluster.nodesByName.get(predecessors.get(from) ?? '')
    this.#takeAway(undoing, [...predecessors.keys()], predecessorOf)
  }

  /** One change for each pool. */
  changes(histories: readonly OwnerHistory[]): Change[] {
    const historyOf = new Map(histories.flatMap((history) => history.arrived.map((pod) => [pod, history])))
    const goBack = (undoing: Undoing) => (pod: Pod) => {
      const history = historyOf.get(pod)
      return history && undoing.takeVacancy(history)?.node
    }
    const change = (type: 'added' | 'removed' | 'replaced', nodes: Node[], undo: Change['undo'][number]): Change => {
      const names = nodes.map(({ name }) => name)
      const description = { type, kind: 'Node', nodes: names, summary: `${describeNodes(nodes)} ${type}` }
      return { description, nodes: names, hinders: () => type === 'removed', undo: [undo] }
    }
    const bringBackAll = (nodes: Node[]) => (undoing: Undoing) => {
      for (const node of nodes) this.#bringBack(undoing, node)
    }
    return [
      ...Array.from(groupBy(this.#removed, poolOf).values(), (nodes) =>
        change('removed', nodes, { stage: 'old nodes', run: bringBackAll(nodes) }),
      ),
      ...Array.from(groupBy(this.#replaced, ({ before }) => poolOf(before)).values(), (pairs) =>
        change(
          'replaced',
          pairs.map(({ before }) => before),
          { stage: 'old nodes', run: (undoing) => this.#swapBack(undoing, pairs) },
        ),
      ),
      ...Array.from(groupBy(this.#added, poolOf).values(), (nodes) =>
        change('added', nodes, {
          stage: 'new nodes',
          run: (undoing) => this.#takeAway(undoing, nodes, goBack(undoing)),
        }),
      ),
    ]
  }
}

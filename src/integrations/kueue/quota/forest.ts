import type { Journal } from '../../../cluster/journal.js'
import { JournalledSet } from '../../../cluster/journalled.js'
import { compareText } from '../../../kube/collections.js'
import { ClusterQueue, type Holder, queuesIn } from './cluster-queue.js'
import { type Head, runCycle, type Winner } from './cycle.js'
import type { Flavor } from './flavor.js'
import { type Batch, Line } from './line.js'
import type { QuotaNode } from './node.js'
import type { Preemptor } from './preemption/preemptor.js'
import { flavorsOf, type QuotaSetup, treesOf } from './setup.js'

/** The queues that share quota. What happens in one tree concerns no other, but for room in a topology. */
interface Tree {
  /** Equal for trees that would decide alike. */
  readonly digest: string
  readonly root: QuotaNode
  readonly lines: readonly Line[]
}

function describe(node: QuotaNode): unknown {
  const quotas = node.resources.flatMap(({ accounts }) => accounts.map(({ quota }) => quota))
  const rest = node instanceof ClusterQueue ? [node.spec, node.groups, node.inactive] : node.children.map(describe)
  return [node.name, node.weight, quotas, rest]
}

/** The queues of one setup with their lines, and which of them have anything to try. */
export class Forest {
  readonly setup: QuotaSetup
  readonly flavors: ReadonlyMap<string, Flavor>
  readonly roots: readonly QuotaNode[]
  readonly #trees: ReadonlyMap<QuotaNode, Tree>
  readonly #lines: ReadonlyMap<string, Line>
  readonly #withTopologies: readonly Tree[]
  readonly #changed: JournalledSet<Tree>
  /** The trees in which quota or room has come free. */
  readonly #freed: JournalledSet<Tree>
  /** Kueue wakes what is set aside only after a second, so a preemptor is served before those come back. */
  readonly #freedByVictims: JournalledSet<Tree>

  /** Trees that are the same in the previous forest are taken over, with their workloads. */
  constructor(journal: Journal, setup: QuotaSetup, previous?: Forest) {
    this.setup = setup
    this.flavors = flavorsOf(setup)
    const known = new Map([...(previous ? previous.#trees.values() : [])].map((tree) => [tree.digest, tree]))
    const linesIn = (root: QuotaNode) =>
      queuesIn(root).map((queue) => new Line(journal, queue, setup.ignoresUndeclared))
    const trees = treesOf(setup, this.flavors).map((root) => {
      const digest = JSON.stringify([describe(root), setup.ignoresUndeclared])
      return known.get(digest) ?? { digest, root, lines: linesIn(root) }
    })
    this.roots = trees.map(({ root }) => root)
    this.#trees = new Map(trees.map((tree) => [tree.root, tree]))
    this.#lines = new Map(trees.flatMap(({ lines }) => lines).map((line) => [line.queue.name, line]))
    this.#withTopologies = trees.filter(({ lines }) => lines.some(({ queue }) => queue.hasTopologyFlavors))
    this.#changed = new JournalledSet(journal)
    this.#freed = new JournalledSet(journal)
    this.#freedByVictims = new JournalledSet(journal)
    for (const tree of trees) this.#freed.add(tree)
  }

  get hasChanged(): boolean {
    return this.#changed.size + this.#freed.size + this.#freedByVictims.size > 0
  }

  get hasTopologies(): boolean {
    return this.#withTopologies.length > 0
  }

  line(queue: string): Line | undefined {
    return this.#lines.get(queue)
  }

  /** The lines of all queues that share quota with this one. */
  linesBeside({ root }: ClusterQueue): readonly Line[] {
    return this.#treeOf(root).lines
  }

  lineChanged({ root }: ClusterQueue): void {
    this.#changed.add(this.#treeOf(root))
  }

  holderLeft(queue: ClusterQueue | undefined, { isEvicted, admission }: Holder): void {
    const trees = [...(queue ? [this.#treeOf(queue.root)] : []), ...(admission.placement ? this.#withTopologies : [])]
    const freed = isEvicted ? this.#freedByVictims : this.#freed
    for (const tree of trees) {
      this.#changed.add(tree)
      freed.add(tree)
    }
  }

  roomFreed(): void {
    for (const tree of this.#withTopologies) this.#freed.add(tree)
  }

  /** Runs cycles until one has winners, and returns those. There are none once all queues have come to rest. */
  nextWinners(preemptor: Preemptor, admitsOne: boolean): readonly Winner[] {
    this.#wake(this.#freed)
    const winners = this.#runCycles(preemptor, admitsOne)
    if (winners.length > 0 || this.#freedByVictims.size === 0) return winners
    this.#wake(this.#freedByVictims)
    return this.#runCycles(preemptor, admitsOne)
  }

  #runCycles(preemptor: Preemptor, admitsOne: boolean): readonly Winner[] {
    const mayMeet = ({ demand, priority }: Batch) => preemptor.reach.mayMeet(demand, priority)
    for (;;) {
      for (const tree of [...this.#changed]) this.#skipHopeless(tree, mayMeet)
      const heads = this.#heads()
      if (heads.length === 0) return []
      const { winners, skipped } = runCycle(heads, preemptor, admitsOne)
      const staying = new Set([...winners, ...skipped].map(({ line }) => line))
      const failed = heads.filter(({ line }) => !staying.has(line) && !line.queue.isStrict)
      for (const { line } of failed) line.setAside(1)
      if (winners.some(changesAnything)) return winners
      for (const { line, batch } of winners) line.keepInFront(batch)
      if (failed.length === 0) this.#changed.clear()
    }
  }

  /** Passes over the cycles in which every head of a tree is sure to fail. The heads that then meet are the same. */
  #skipHopeless(tree: Tree, mayMeet: (batch: Batch) => boolean): void {
    const cycles = tree.lines.reduce((most, line) => most && line.distanceToHope(mayMeet, most), Infinity)
    if (cycles > 0) for (const line of tree.lines) line.setAside(cycles)
    if (cycles === Infinity) this.#changed.delete(tree)
  }

  #treeOf(root: QuotaNode): Tree {
    return this.#trees.get(root) as Tree
  }

  #wake(trees: JournalledSet<Tree>): void {
    for (const tree of trees) {
      for (const line of tree.lines) line.wake()
      this.#changed.add(tree)
    }
    trees.clear()
  }

  #heads(): Head[] {
    const heads: Head[] = []
    for (const { lines } of [...this.#changed].sort(
      (a, b) => compareText(a.root.name, b.root.name) || a.root.height - b.root.height,
    )) {
      for (const line of lines) {
        const { head } = line
        if (head) heads.push({ line, batch: head })
      }
    }
    return heads
  }
}

/** A winner whose victims are all leaving already only keeps its place. */
function changesAnything({ isAdmitted, assignment }: Winner): boolean {
  return isAdmitted || assignment.victims.some(({ holder }) => !holder.isEvicted)
}

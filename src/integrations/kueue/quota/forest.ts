import type { Journal } from '../../../cluster/journal.js'
import { JournalledSet } from '../../../cluster/journalled.js'
import { type ClusterQueue, queuesIn } from './cluster-queue.js'
import { type Head, runCycle, type Winner } from './cycle.js'
import type { Flavor } from './flavor.js'
import { type Batch, Line } from './line.js'
import type { QuotaNode } from './node.js'
import type { Preemptor } from './preemption/preemptor.js'
import { flavorsOf, type QuotaSetup, treesOf } from './setup.js'

/** The queues that share quota. What happens in one tree concerns no other, but for room in a topology. */
interface Tree {
  readonly position: number
  readonly lines: readonly Line[]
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
  /** Those of them in which quota or room has come free. */
  readonly #freed: JournalledSet<Tree>

  constructor(journal: Journal, setup: QuotaSetup) {
    this.setup = setup
    this.flavors = flavorsOf(setup)
    this.roots = treesOf(setup, this.flavors)
    const linesIn = (root: QuotaNode) =>
      queuesIn(root).map((queue) => new Line(journal, queue, setup.ignoresUndeclared))
    this.#trees = new Map(this.roots.map((root, position) => [root, { position, lines: linesIn(root) }]))
    const trees = [...this.#trees.values()]
    this.#lines = new Map(trees.flatMap(({ lines }) => lines).map((line) => [line.queue.name, line]))
    this.#withTopologies = trees.filter(({ lines }) => lines.some(({ queue }) => queue.hasTopologyFlavors))
    this.#changed = new JournalledSet(journal)
    this.#freed = new JournalledSet(journal)
  }

  get hasChanged(): boolean {
    return this.#changed.size > 0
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

  quotaFreed({ root }: ClusterQueue): void {
    this.#wake(this.#treeOf(root))
  }

  roomFreed(): void {
    for (const tree of this.#withTopologies) this.#wake(tree)
  }

  /** Runs cycles until one has winners, and returns those. There are none once all queues have come to rest. */
  nextWinners(preemptor: Preemptor, admitsOne: boolean): readonly Winner[] {
    for (const { lines } of this.#freed) for (const line of lines) line.wake()
    this.#freed.clear()
    const isHopeful = ({ demand, priority }: Batch) => preemptor.reach.mayMeet(demand, priority)
    /** For each tree, a batch that makes it worth going on, until that has failed. */
    const hopes = new Map<Tree, Batch | undefined>()
    const hasHope = (tree: Tree) =>
      hopes.get(tree) !== undefined || tree.lines.some((line) => hopes.set(tree, line.find(isHopeful)).get(tree))
    for (;;) {
      for (const tree of [...this.#changed]) if (!hasHope(tree)) this.#rest(tree)
      const heads = this.#heads()
      if (heads.length === 0) return []
      const { winners, skipped } = runCycle(heads, preemptor, admitsOne)
      const staying = new Set([...winners, ...skipped].map(({ line }) => line))
      const failed = heads.filter(({ line }) => !staying.has(line) && !line.queue.isStrict)
      for (const { line, batch } of failed) {
        line.setHeadAside()
        const tree = this.#treeOf(line.queue.root)
        if (hopes.get(tree) === batch) hopes.delete(tree)
      }
      if (winners.some(changesAnything)) return winners
      for (const { line, batch } of winners) line.keepInFront(batch)
      if (failed.length === 0) this.#changed.clear()
    }
  }

  #treeOf(root: QuotaNode): Tree {
    return this.#trees.get(root) as Tree
  }

  #wake(tree: Tree): void {
    this.#changed.add(tree)
    this.#freed.add(tree)
  }

  #rest(tree: Tree): void {
    for (const line of tree.lines) line.setAllAside()
    this.#changed.delete(tree)
  }

  #heads(): Head[] {
    const heads: Head[] = []
    for (const { lines } of [...this.#changed].sort((a, b) => a.position - b.position)) {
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

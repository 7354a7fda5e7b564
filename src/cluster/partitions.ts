import { getOrCreate, groupBy } from '../kube/collections.js'

/** Some nodes, as their indexes. */
export type Rows = Int32Array

const MOST_KEPT = 256

interface Partition {
  readonly cells: readonly Rows[]
  /** The same cells, split by one more column. */
  readonly finer: Map<Int32Array, Partition>
}

function divided(cell: Rows, column: Int32Array): Rows[] {
  const first = column[cell[0] ?? 0]
  if (cell.every((index) => column[index] === first)) return [cell]
  return [...groupBy(cell, (index) => column[index]).values()].map((part) => new Int32Array(part))
}

/** Divides the nodes by the values of columns. Most pods ask for the same few divisions. */
export class Partitions {
  readonly #whole: Partition
  #kept = 0

  constructor(nodeCount: number) {
    this.#whole = { cells: [new Int32Array(nodeCount).map((_, index) => index)], finer: new Map() }
  }

  /** For when a column has changed. */
  forget(): void {
    if (this.#kept > 0) this.#whole.finer.clear()
    this.#kept = 0
  }

  /** The cells of nodes that agree on all of these columns. */
  by(columns: readonly Int32Array[]): readonly Rows[] {
    if (this.#kept > MOST_KEPT) this.forget()
    const split = ({ cells, finer }: Partition, column: Int32Array) =>
      getOrCreate(finer, column, () => {
        this.#kept++
        return { cells: cells.flatMap((cell) => divided(cell, column)), finer: new Map() }
      })
    return columns.reduce(split, this.#whole).cells
  }
}

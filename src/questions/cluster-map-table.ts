import { getOrCreate } from '../kube/collections.js'

/** A list that stores each distinct row once, so that repeated data can refer to a row by its index. */
export class UniqueRows<Row> {
  readonly rows: Row[] = []
  readonly #indexes = new Map<string, number>()

  /** The row's index. A new row is added first. */
  indexOf(row: Row): number {
    return getOrCreate(
      this.#indexes,
      typeof row === 'string' ? row : JSON.stringify(row),
      () => this.rows.push(row) - 1,
    )
  }
}

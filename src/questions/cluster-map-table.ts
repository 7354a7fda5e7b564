import { getOrCreate } from '../kube/collections.js'

/** Keeps one of each distinct row, so that data which repeats can name a row by its place. */
export class Table<Row> {
  readonly rows: Row[] = []
  readonly #places = new Map<string, number>()

  placeOf(row: Row): number {
    return getOrCreate(this.#places, typeof row === 'string' ? row : JSON.stringify(row), () => this.rows.push(row) - 1)
  }
}

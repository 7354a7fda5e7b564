/** A binary max-heap of numbers. */
export class MaxHeap {
  readonly #items: number[] = []

  get top(): number | undefined {
    return this.#items[0]
  }

  push(item: number): void {
    const items = this.#items
    let hole = items.length
    while (hole > 0) {
      const parent = items[(hole - 1) >> 1] ?? item
      if (parent >= item) break
      items[hole] = parent
      hole = (hole - 1) >> 1
    }
    items[hole] = item
  }

  pop(): void {
    const items = this.#items
    const last = items.pop()
    if (last === undefined || items.length === 0) return
    let hole = 0
    for (let child = 1; child < items.length; child = 2 * hole + 1) {
      if (child + 1 < items.length && (items[child + 1] ?? last) > (items[child] ?? last)) child++
      const larger = items[child] ?? last
      if (larger <= last) break
      items[hole] = larger
      hole = child
    }
    items[hole] = last
  }
}

import { sumOf } from '../../kube/collections.js'

const MAX_PERIODS = 120
/** Period lengths in seconds, each a multiple of the one before. Past a day they double. */
const LENGTHS = [1, 5, 15, 30, 60, 300, 900, 1800, 3600, 7200, 21_600, 43_200, 86_400]

/** The time-weighted means of some levels from `at` on. */
export interface Period<Level extends string> {
  readonly at: number
  readonly seconds: number
  readonly means: Readonly<Record<Level, number>>
}

/** Levels over time, in bounded memory: when there are too many periods, neighbours are merged into longer ones. */
export class TimeSeries<Level extends string> {
  readonly #levels: readonly Level[]
  /** For each level, its integral over each period. */
  #integrals: number[][]
  #length = 1
  #end = 0

  constructor(levels: readonly Level[]) {
    this.#levels = levels
    this.#integrals = levels.map(() => [])
  }

  /** Records that the levels had these values from the last call until `end`. Returns whether any time has passed. */
  extendTo(end: number, values: Readonly<Record<Level, number>>): boolean {
    if (end <= this.#end) return false
    while (end > MAX_PERIODS * this.#length) this.#lengthen()
    while (this.#end < end) {
      const period = Math.floor(this.#end / this.#length)
      const until = Math.min(end, (period + 1) * this.#length)
      for (const [position, level] of this.#levels.entries()) {
        const integrals = this.#integrals[position] as number[]
        integrals[period] = (integrals[period] ?? 0) + values[level] * (until - this.#end)
      }
      this.#end = until
    }
    return true
  }

  #lengthen(): void {
    const length = LENGTHS.find((each) => each > this.#length) ?? 2 * this.#length
    const factor = length / this.#length
    this.#integrals = this.#integrals.map((integrals) =>
      Array.from({ length: Math.ceil(integrals.length / factor) }, (_, period) =>
        sumOf(integrals.slice(period * factor, (period + 1) * factor), (each) => each),
      ),
    )
    this.#length = length
  }

  #periodOf(first: number, count: number): Period<Level> {
    const at = first * this.#length
    const seconds = Math.min(count * this.#length, this.#end - at)
    const means = this.#levels.map((level, position) => {
      const integral = sumOf(this.#integrals[position]?.slice(first, first + count) ?? [], (each) => each)
      return [level, seconds && integral / seconds]
    })
    return { at, seconds, means: Object.fromEntries(means) }
  }

  get periods(): Period<Level>[] {
    return Array.from({ length: Math.ceil(this.#end / this.#length) }, (_, first) => this.#periodOf(first, 1))
  }

  get whole(): Period<Level> {
    return this.#periodOf(0, MAX_PERIODS)
  }
}

import fc from 'fast-check'

/** Draws from fast-check one value at a time, because what makes sense next depends on what was drawn before. */
export class Dice {
  constructor(private readonly draw: fc.GeneratorValue) {}

  int(min: number, max: number): number {
    return min + this.draw(fc.nat, max - min)
  }

  chance(percent: number): boolean {
    return this.int(0, 99) < percent
  }

  pick<T>(...values: readonly T[]): T {
    return values[this.int(0, values.length - 1)] as T
  }

  /** An `undefined` field vanishes when its object becomes JSON. */
  maybe<T>(percent: number, make: () => T): T | undefined {
    return this.chance(percent) ? make() : undefined
  }

  list<T>(min: number, max: number, make: (index: number) => T): T[] {
    return Array.from({ length: this.int(min, max) }, (_, index) => make(index))
  }

  /** Between `min` and `max` of the values, none twice. */
  some<T>(min: number, max: number, values: readonly T[]): T[] {
    const left = [...values]
    return this.list(min, Math.min(max, left.length), () => left.splice(this.int(0, left.length - 1), 1)).flat() as T[]
  }
}

/** The same seed gives the same values. */
export function generate<T>(seed: number, count: number, make: (dice: Dice, index: number) => T): T[] {
  return fc
    .sample(fc.gen(), { seed, numRuns: count, unbiased: true })
    .map((draw, index) => JSON.parse(JSON.stringify(make(new Dice(draw), index))))
}

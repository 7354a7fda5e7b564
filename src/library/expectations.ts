import { isRecord, own } from '../kube/collections.js'
import { InputError } from '../kube/source.js'
import { didYouMean } from '../kube/suggest.js'
import { describeValue } from '../kube/wording.js'

export interface Expectation {
  readonly words: string
  accepts(value: unknown): boolean
}

/** One for each option, so that the compiler holds the check to the type. */
export type Expectations<Options> = Record<keyof Options, Expectation>

export function expecting(words: string, accepts: Expectation['accepts']): Expectation {
  return { words, accepts }
}

export function optional({ words, accepts }: Expectation): Expectation {
  return expecting(words, (value) => value === undefined || accepts(value))
}

export function oneOf(words: readonly unknown[]): Expectation {
  return expecting(`one of ${words.join(', ')}`, (value) => words.includes(value))
}

export function listOf({ words, accepts }: Expectation): Expectation {
  return expecting(`a list in which each item is ${words}`, (value) => Array.isArray(value) && value.every(accepts))
}

export function wholeFrom(least: number): Expectation {
  return expecting(`a whole number from ${least}`, (value) => Number.isSafeInteger(value) && Number(value) >= least)
}

export const text = expecting('a string', (value) => typeof value === 'string')
export const flag = expecting('true or false', (value) => typeof value === 'boolean')
export const object = expecting('an object', isRecord)
export const objects = expecting('a list of Kubernetes objects', Array.isArray)
export const seconds = expecting('a number of seconds', (value) => Number.isFinite(value) && Number(value) >= 0)
export const date = expecting('a valid Date', (value) => value instanceof Date && !Number.isNaN(value.getTime()))

/** Callers in JavaScript have no compiler, and a misspelt option must not pass for an answer. */
export function checkOptions<Options>(call: string, options: Options, expected: Expectations<Options>): void {
  const source = { file: `${call}()` }
  if (!isRecord(options)) throw new InputError(`expected an object of options, found ${describeValue(options)}`, source)
  const names = Object.keys(expected)
  const unknown = Object.keys(options).find((name) => !names.includes(name))
  if (unknown !== undefined) {
    const advice = didYouMean(unknown, names) || `; the options are ${names.join(', ')}`
    throw new InputError(`unknown option${advice}`, source, [unknown])
  }
  for (const [name, { words, accepts }] of Object.entries<Expectation>(expected)) {
    const value = own(options, name)
    if (!accepts(value)) throw new InputError(`expected ${words}, found ${describeValue(value)}`, source, [name])
  }
}

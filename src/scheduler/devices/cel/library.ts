import { RE2JS } from '@bufbuild/re2'
import type { Environment } from '@marcbachmann/cel-js'
import { getOrCreate } from '../../../kube/collections.js'
import { NANOS_PER_UNIT, parseNanos } from '../../../kube/quantity.js'
import { compareIntegers, parseSemver, Semver } from './semver.js'

/** The most that one evaluation may cost, counted in characters of expression evaluated and of text built. */
export const COST_LIMIT = 1_000_000
export const TOO_COSTLY = 'it costs too much to evaluate'

/** An evaluation that fails in Kubernetes too. */
export class RuntimeError extends Error {}

function fail(message: string): never {
  throw new RuntimeError(message)
}

/** A resource quantity as a CEL value, held in billionths. */
export class Quantity {
  constructor(readonly nanos: bigint) {}

  compareTo(other: Quantity): number {
    return compareIntegers(this.nanos, other.nanos)
  }

  toInteger(): bigint | undefined {
    const units = this.nanos / NANOS_PER_UNIT
    return BigInt.asIntN(64, units) * NANOS_PER_UNIT === this.nanos ? units : undefined
  }
}

export function quantityOf(text: string | number): Quantity {
  return new Quantity(parseNanos(text) ?? fail(`${JSON.stringify(text)} is no quantity`))
}

export function semverOf(text: string, normalize = false): Semver {
  return parseSemver(text, normalize) ?? fail(`${JSON.stringify(text)} is no semantic version`)
}

function addOrdered<T extends { compareTo(other: T): number }>(
  cel: Environment,
  name: string,
  type: new (...args: never[]) => T,
): void {
  cel
    .registerType(name, { ctor: type, fields: {} })
    .registerOperator(`${name} == ${name}`, (a: T, b: T) => a.compareTo(b) === 0)
    .registerFunction(`${name}.compareTo(${name}): int`, (a: T, b: T) => BigInt(a.compareTo(b)))
    .registerFunction(`${name}.isLessThan(${name}): bool`, (a: T, b: T) => a.compareTo(b) < 0)
    .registerFunction(`${name}.isGreaterThan(${name}): bool`, (a: T, b: T) => a.compareTo(b) > 0)
}

function addQuantities(cel: Environment): void {
  addOrdered(cel, 'Quantity', Quantity)
  const nanosOf = (amount: Quantity | bigint) => (amount instanceof Quantity ? amount.nanos : amount * NANOS_PER_UNIT)
  cel
    .registerFunction('quantity(string): Quantity', quantityOf)
    .registerFunction('isQuantity(string): bool', (text: string) => parseNanos(text) !== undefined)
    .registerFunction('sign(Quantity): int', ({ nanos }: Quantity) => BigInt(compareIntegers(nanos, 0n)))
    .registerFunction('Quantity.isInteger(): bool', (amount: Quantity) => amount.toInteger() !== undefined)
    .registerFunction(
      'Quantity.asInteger(): int',
      (amount: Quantity) => amount.toInteger() ?? fail('cannot convert value to integer'),
    )
    .registerFunction('Quantity.asApproximateFloat(): double', ({ nanos }: Quantity) => Number(nanos) / 1e9)
  for (const operand of ['Quantity', 'int']) {
    cel
      .registerFunction(`Quantity.add(${operand}): Quantity`, (a, b) => new Quantity(nanosOf(a) + nanosOf(b)))
      .registerFunction(`Quantity.sub(${operand}): Quantity`, (a, b) => new Quantity(nanosOf(a) - nanosOf(b)))
  }
}

function addVersions(cel: Environment): void {
  addOrdered(cel, 'Semver', Semver)
  for (const parameters of ['string', 'string, bool']) {
    cel
      .registerFunction(`semver(${parameters}): Semver`, semverOf)
      .registerFunction(`isSemver(${parameters}): bool`, (text, normalize) => !!parseSemver(text, normalize))
  }
  for (const part of ['major', 'minor', 'patch'] as const) {
    cel.registerFunction(`Semver.${part}(): int`, (version: Semver) => version[part])
  }
}

function addStrings(cel: Environment): void {
  const patterns = new Map<string, RE2JS>()
  cel
    .registerFunction('matchesRe2(string, string): bool', (text: string, pattern: string) =>
      getOrCreate(patterns, pattern, () => new RE2JS(pattern)).test(text),
    )
    .registerFunction(
      'string.charAt(int): string',
      (text: string, position: bigint) => [...text, ''][Number(position)] ?? fail(`index out of range: ${position}`),
    )
    .registerFunction('string.replace(string, string): string', (text: string, old: string, replacement: string) => {
      if (text.length * replacement.length > COST_LIMIT) throw new Error(TOO_COSTLY)
      return text.replaceAll(old, () => replacement)
    })
}

/** What Kubernetes adds to CEL, as far as device selectors use it. */
export function addKubernetesLibrary(cel: Environment): void {
  addQuantities(cel)
  addVersions(cel)
  addStrings(cel)
  // Guards `x == literal`, which Kubernetes fails for a version or a quantity where the library would say false.
  cel.registerFunction('plain(A): A', (value) =>
    value instanceof Semver || value instanceof Quantity ? fail('no such overload') : value,
  )
}

import { compareText } from '../../../kube/collections.js'

const NUMBER = String.raw`(0|[1-9]\d*)`
const LABEL = String.raw`(?:0|[1-9]\d*|\d*[A-Za-z-][A-Za-z\d-]*)`
const SYNTAX = new RegExp(
  String.raw`^${NUMBER}\.${NUMBER}\.${NUMBER}(?:-(${LABEL}(?:\.${LABEL})*))?(?:\+[A-Za-z\d-]+(?:\.[A-Za-z\d-]+)*)?$`,
)

export function compareIntegers(a: bigint, b: bigint): number {
  return a < b ? -1 : a > b ? 1 : 0
}

/** Numbers compare as numbers and come before words, and a label that is missing comes before both. */
function compareLabels(a: string | undefined, b: string | undefined): number {
  if (a === undefined || b === undefined) return a === undefined ? -1 : 1
  const [aIsNumber, bIsNumber] = [/^\d+$/.test(a), /^\d+$/.test(b)]
  if (aIsNumber && bIsNumber) return compareIntegers(BigInt(a), BigInt(b))
  return Number(bIsNumber) - Number(aIsNumber) || compareText(a, b)
}

/** A version by semver.org 2.0.0. Build metadata is accepted, and takes no part in comparisons. */
export class Semver {
  constructor(
    readonly major: bigint,
    readonly minor: bigint,
    readonly patch: bigint,
    readonly prerelease: readonly string[],
  ) {}

  compareTo(other: Semver): number {
    const order =
      compareIntegers(this.major, other.major) ||
      compareIntegers(this.minor, other.minor) ||
      compareIntegers(this.patch, other.patch) ||
      Number(this.prerelease.length === 0) - Number(other.prerelease.length === 0)
    if (order !== 0) return order
    for (let position = 0; position < Math.max(this.prerelease.length, other.prerelease.length); position++) {
      const ofLabel = compareLabels(this.prerelease[position], other.prerelease[position])
      if (ofLabel !== 0) return ofLabel
    }
    return 0
  }
}

/** `v01.2` becomes `1.2.0`. */
function normalized(text: string): string {
  const trim = (number = '0') => number.replace(/^0+(?=\d)/, '')
  const [, major, minor, patch] = /^v?(\d+)(?:\.(\d+)(?:\.(.*))?)?$/.exec(text) ?? []
  return major === undefined ? text : [major, minor, patch].map(trim).join('.')
}

export function parseSemver(text: string, normalize = false): Semver | undefined {
  const match = SYNTAX.exec(normalize ? normalized(text) : text)
  if (!match) return undefined
  const [, major = '', minor = '', patch = '', prerelease] = match
  return new Semver(BigInt(major), BigInt(minor), BigInt(patch), prerelease?.split('.') ?? [])
}

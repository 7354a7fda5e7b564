import { ASSUMED_FEATURES, type Features, GATES, type Gate } from '../features.js'
import { maskedComplaint } from '../masking.js'
import type { FieldPath } from '../source.js'
import { didYouMean } from '../suggest.js'
import { describeValue } from '../wording.js'

/** One reason for which the API server refuses an object, and the field that it is about. */
export interface Refusal {
  readonly path: FieldPath
  readonly message: string
  /** Set for a field that only other releases have. Without strict field validation the server ignores it. */
  readonly isUnknownField?: boolean
}

/** The result of validating an object as the API server of one release does. */
export interface ValidationResult {
  readonly refusals: Refusal[]
  /** Where the release is only assumed: what needs a later one. The user may well run that, so it is no refusal. */
  readonly tooNew: Refusal[]
  /** The fields that the server accepts and does not store, since their feature gates are off. */
  readonly dropped: Refusal[]
}

/** A rule for a string. It returns what is wrong, as the rest of a sentence about the string, or `undefined`. */
export type Syntax = (text: string) => string | undefined

/** A position in an object, at which validation rules report refusals. Its path is built only if one does. */
export class Field {
  private constructor(
    readonly features: Features,
    private readonly verdict: ValidationResult,
    private readonly parent?: Field,
    private readonly steps: FieldPath = [],
  ) {}

  /** Runs rules from the root of an object, and collects their refusals. */
  static judge(rules: (root: Field) => void, features = ASSUMED_FEATURES): ValidationResult {
    const verdict = { refusals: [], tooNew: [], dropped: [] }
    rules(new Field(features, verdict))
    return verdict
  }

  get path(): FieldPath {
    return [...(this.parent?.path ?? []), ...this.steps]
  }

  at(...steps: FieldPath): Field {
    return new Field(this.features, this.verdict, this, steps)
  }

  refuse(message: string): void {
    this.verdict.refusals.push(maskedComplaint(this.path, message))
  }

  /** Refuses what came with a later release. Returns whether it is accepted. */
  needsRelease(first: number, what: string, isUnknownField = false): boolean {
    const { minor, version } = this.features
    if (minor >= first) return true
    const message = `${what} needs Kubernetes 1.${first}; 1.${minor} refuses it`
    if (version) this.verdict.refusals.push({ path: this.path, message, ...(isUnknownField && { isUnknownField }) })
    else this.verdict.tooNew.push({ path: this.path, message })
    return !version
  }

  /** Refuses what needs a feature gate that is off. */
  needsGate(gate: Gate, what: string): void {
    if (this.#hasGate(gate, what) && !this.features.has(gate))
      this.refuse(`${what} is refused ${this.#withoutGate(gate)}`)
  }

  /** Records that the server drops this field if the gate is off. Returns whether the release has the field at all. */
  dropsWithout(gate: Gate, what: string): boolean {
    const exists = this.#hasGate(gate, what, true)
    if (exists && !this.features.has(gate))
      this.verdict.dropped.push({ path: this.path, message: `${what} is dropped ${this.#withoutGate(gate)}` })
    return exists
  }

  /** A gate that is known to be on proves that the server has it, whatever its kubelets run. */
  #hasGate(gate: Gate, what: string, isField = false): boolean {
    const { version, has } = this.features
    return (version !== undefined && has(gate)) || this.needsRelease(GATES[gate].added, what, isField)
  }

  #withoutGate(gate: Gate): string {
    return `by Kubernetes 1.${this.features.minor} without the feature gate ${gate} (if that is on, add --feature-gates ${gate}=true)`
  }

  each<T>(items: readonly T[] | undefined, rule: (item: T, field: Field) => void): void {
    items?.forEach((item, index) => {
      rule(item, this.at(index))
    })
  }

  /** Checks a text's syntax. An absent text passes, as in `oneOf` and `between`: pass `text ?? ''` to require one. */
  follows(text: string | undefined, syntax: Syntax): void {
    const problem = text === undefined ? undefined : syntax(text)
    if (problem) this.refuse(text === '' ? 'must not be empty' : `${describeValue(text)} ${problem}`)
  }

  oneOf(text: string | undefined, options: readonly string[]): void {
    if (text === undefined || options.includes(text)) return
    const expected = options.length === 1 ? options[0] : `one of ${options.join(', ')}`
    this.refuse(`must be ${expected}${text ? `, not ${describeValue(text)}${didYouMean(text, options)}` : ''}`)
  }

  between(count: number | undefined, least: number, most = Number.POSITIVE_INFINITY): void {
    if (count === undefined || (count >= least && count <= most)) return
    this.refuse(`must be ${Number.isFinite(most) ? `from ${least} to ${most}` : `at least ${least}`}, not ${count}`)
  }

  atMost(items: readonly unknown[] | undefined, most: number): void {
    if (items && items.length > most) this.refuse(`may have at most ${most} entries, and has ${items.length}`)
  }

  /** Refuses each item of this list whose identity an earlier one has. Items without an identity pass. */
  distinct<T>(items: readonly T[] | undefined, identityOf: (item: T) => string | undefined): void {
    if (!items || items.length < 2) return
    const seen = new Set<string>()
    this.each(items, (item, field) => {
      const identity = identityOf(item)
      if (!identity) return
      if (seen.has(identity)) field.refuse(`${describeValue(identity)} is in the list twice`)
      seen.add(identity)
    })
  }
}

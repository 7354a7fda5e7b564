import { maskedComplaint } from '../masking.js'
import type { FieldPath } from '../source.js'
import { didYouMean } from '../suggest.js'
import { describeValue } from '../wording.js'

/** One reason for which the API server refuses an object, and the field that it is about. */
export interface Refusal {
  readonly path: FieldPath
  readonly message: string
}

/** The result of validating an object as the API server of Kubernetes 1.34 does. */
export interface ValidationResult {
  readonly refusals: Refusal[]
  /** What only a later release accepts. The user may well run one, so these do not refuse the object. */
  readonly tooNew: Refusal[]
}

/** A rule for a string. It returns what is wrong, as the rest of a sentence about the string, or `undefined`. */
export type Syntax = (text: string) => string | undefined

/** A position in an object, at which validation rules report refusals. Its path is built only if one does. */
export class Field {
  private constructor(
    private readonly verdict: ValidationResult,
    private readonly parent?: Field,
    private readonly steps: FieldPath = [],
  ) {}

  /** Runs rules from the root of an object, and collects their refusals. */
  static judge(rules: (root: Field) => void): ValidationResult {
    const verdict = { refusals: [], tooNew: [] }
    rules(new Field(verdict))
    return verdict
  }

  get path(): FieldPath {
    return [...(this.parent?.path ?? []), ...this.steps]
  }

  at(...steps: FieldPath): Field {
    return new Field(this.verdict, this, steps)
  }

  refuse(message: string): void {
    this.verdict.refusals.push(maskedComplaint(this.path, message))
  }

  needsRelease(release: string, what: string): void {
    this.verdict.tooNew.push({ path: this.path, message: `${what} needs Kubernetes ${release}; 1.34 refuses it` })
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

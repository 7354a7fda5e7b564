import { labelKeyProblem, labelValueProblem } from '../label-syntax.js'
import type { Toleration } from '../objects/pod.js'
import type { FieldPath } from '../source.js'
import { parseLevel } from '../tolerations.js'
import { describeValue } from '../wording.js'
import { type Dialect, VOCABULARIES } from './dialect.js'

/** A rule that a toleration breaks. */
export interface TolerationProblem {
  /** The path from the toleration to the wrong field. */
  readonly path: FieldPath
  readonly message: string
}

/** A problem that is only a warning, with the name of its rule. */
export interface TolerationWarning extends TolerationProblem {
  readonly rule: 'empty-key' | 'idle-seconds' | 'numeric-operator'
}

function problemAt(field: keyof Toleration, message: string): TolerationProblem {
  return { path: [field], message }
}

function isNumeric({ operator }: Toleration): boolean {
  return operator === 'Gt' || operator === 'Lt'
}

function valueProblem(toleration: Toleration): string | undefined {
  const { operator, value = '' } = toleration
  if (operator === 'Exists') return value ? 'must be left out with operator Exists, which matches any value' : undefined
  if (!isNumeric(toleration)) return labelValueProblem(value)
  return parseLevel(value) === undefined ? `must be a whole number with operator ${operator}` : undefined
}

function* fieldProblems(toleration: Toleration, dialect: Dialect): Generator<TolerationProblem> {
  const { title, operators, effects, hasSeconds } = VOCABULARIES[dialect]
  const { key, operator, value = '', effect, tolerationSeconds } = toleration
  const ofKey = key && labelKeyProblem(key)
  if (ofKey) yield problemAt('key', `the key ${describeValue(key)} ${ofKey}`)

  const ofValue = valueProblem(toleration)
  if (operator && !operators.includes(operator)) {
    yield problemAt('operator', `${describeValue(operator)} is no operator of ${title}: use ${operators.join(', ')}`)
  } else if (ofValue) {
    yield problemAt('value', `the value ${describeValue(value)} ${ofValue}`)
  }

  if (effect && !effects.includes(effect)) {
    yield problemAt('effect', `${describeValue(effect)} is no effect of ${title}: use ${effects.join(', ')}`)
  }
  if (tolerationSeconds !== undefined && !hasSeconds) {
    yield problemAt('tolerationSeconds', `${title} has no tolerationSeconds`)
  }
}

/** Checks how fields combine. Every dialect documents these rules, but the API server enforces them only for pods. */
function* combinationProblems({ key, operator, effect, tolerationSeconds }: Toleration): Generator<TolerationWarning> {
  if (!key && operator !== 'Exists') {
    yield { rule: 'empty-key', ...problemAt('operator', 'an empty key matches every key, and needs operator Exists') }
  }
  if (tolerationSeconds !== undefined && effect !== 'NoExecute') {
    yield { rule: 'idle-seconds', ...problemAt('effect', 'tolerationSeconds counts only with effect NoExecute') }
  }
}

/** What the API server refuses in a toleration. For GKE, what no pod could carry. */
export function validateToleration(toleration: Toleration, dialect: Dialect): TolerationProblem[] {
  const combinations = dialect === 'pod' ? [...combinationProblems(toleration)] : []
  return [...fieldProblems(toleration, dialect), ...combinations.map(({ path, message }) => ({ path, message }))]
}

/** What `validateToleration` lets through although it breaks a documented rule, or needs a release after 1.34. */
export function tolerationWarnings(toleration: Toleration, dialect: Dialect): TolerationWarning[] {
  if (dialect !== 'pod') return [...combinationProblems(toleration)]
  if (!isNumeric(toleration)) return []
  const message = `Kubernetes 1.34 refuses operator ${toleration.operator}; later releases take it behind a feature gate`
  return [{ rule: 'numeric-operator', ...problemAt('operator', message) }]
}

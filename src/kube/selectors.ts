import { compareText, own } from './collections.js'
import type { LabelSelector, Labels, Requirement } from './objects/meta.js'
import type { NodeSelector, NodeSelectorTerm } from './objects/pod.js'

/** Parses a whole number that fits an int64. Kubernetes compares no other numbers. */
export function parseInt64(text: string | undefined): bigint | undefined {
  if (text === undefined || !/^[+-]?\d{1,40}$/.test(text)) return undefined
  const value = BigInt(text)
  return BigInt.asIntN(64, value) === value ? value : undefined
}

export function satisfies({ operator, values = [] }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value)
    case 'NotIn':
      return value === undefined || !values.includes(value)
    case 'Exists':
      return value !== undefined
    case 'DoesNotExist':
      return value === undefined
    case 'Gt':
    case 'Lt': {
      const [actual, bound] = [parseInt64(value), parseInt64(values[0])]
      if (actual === undefined || bound === undefined) return false
      return operator === 'Gt' ? actual > bound : actual < bound
    }
    default:
      return false
  }
}

export function satisfiesAll(requirements: readonly Requirement[], labels: Labels | undefined): boolean {
  return requirements.every((requirement) => satisfies(requirement, own(labels, requirement.key)))
}

/** A selector as one list, in a fixed order, so that equal selectors have equal lists. */
export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }))
  return [...equalities, ...matchExpressions].sort((a, b) => compareText(a.key, b.key))
}

/** What `matchLabelKeys` and `mismatchLabelKeys` ask for: each key that these labels have, with its value. */
export function requirementsFromKeys(keys: readonly string[], operator: 'In' | 'NotIn', labels: Labels): Requirement[] {
  return keys.flatMap((key) => {
    const value = own(labels, key)
    return value === undefined ? [] : [{ key, operator, values: [value] }]
  })
}

/** Whether a selector matches these labels. An absent selector matches nothing, and an empty one everything. */
export function selects(selector: LabelSelector | undefined, labels: Labels | undefined): boolean {
  return selector !== undefined && satisfiesAll(requirementsOf(selector), labels)
}

/** The parts of a node that a node selector looks at. */
export interface LabelledNode {
  readonly name: string
  readonly labels: Labels
}

/** Whether a node matches a term. A term with no requirements matches no node. */
export function matchesNodeTerm(term: NodeSelectorTerm, node: LabelledNode): boolean {
  const { matchExpressions = [], matchFields = [] } = term
  return (
    matchExpressions.length + matchFields.length > 0 &&
    satisfiesAll(matchExpressions, node.labels) &&
    matchFields.every((field) => satisfies(field, field.key === 'metadata.name' ? node.name : ''))
  )
}

export function matchesNodeSelector(selector: NodeSelector, node: LabelledNode): boolean {
  return (selector.nodeSelectorTerms ?? []).some((term) => matchesNodeTerm(term, node))
}

/** A requirement in the syntax of `kubectl -l`. */
export function formatRequirement({ key, operator, values = [] }: Requirement): string {
  if (operator === 'Exists') return key
  if (operator === 'DoesNotExist') return `!${key}`
  if (operator === 'Gt' || operator === 'Lt') return `${key}${operator === 'Gt' ? '>' : '<'}${values[0]}`
  if (values.length === 1) return `${key}${operator === 'In' ? '=' : '!='}${values[0]}`
  return `${key} ${operator.toLowerCase()} (${values.join(',')})`
}

export function formatRequirements(requirements: readonly Requirement[]): string {
  return requirements.map(formatRequirement).join(',')
}

const KEY = String.raw`[\w][\w./-]*`
const CLAUSE = new RegExp(
  String.raw`\s*(?:!\s*(${KEY})|(${KEY})(?:\s*(==|=|!=|>|<)\s*([\w.-]*)|\s+(in|notin)\s*\(([\w.,\s-]*)\))?)\s*(,|$)`,
  'y',
)
const OPERATORS: Record<string, string> = {
  '=': 'In',
  '==': 'In',
  '!=': 'NotIn',
  '>': 'Gt',
  '<': 'Lt',
  in: 'In',
  notin: 'NotIn',
}

/** Reads the syntax of `kubectl -l`; `undefined` if the text is no selector. */
export function parseSelector(text: string): Requirement[] | undefined {
  const requirements: Requirement[] = []
  CLAUSE.lastIndex = 0
  for (let match = CLAUSE.exec(text); match; match = CLAUSE.exec(text)) {
    const [, absentKey, key = '', sign, value = '', word, list = '', separator] = match
    const operator = OPERATORS[sign ?? word ?? '']
    if (absentKey) requirements.push({ key: absentKey, operator: 'DoesNotExist' })
    else if (!operator) requirements.push({ key, operator: 'Exists' })
    else requirements.push({ key, operator, values: word ? list.split(',').map((item) => item.trim()) : [value] })
    if (separator === '') return requirements
  }
  return undefined
}

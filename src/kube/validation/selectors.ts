import { labelKeyProblem, labelValueProblem } from '../label-syntax.js'
import type { LabelSelector, Requirement } from '../objects/meta.js'
import type { NodeSelector, NodeSelectorTerm } from '../objects/pod.js'
import type { Field } from './field.js'
import { checkLabels } from './metadata.js'
import { dnsSubdomain } from './syntax.js'

export const SET_OPERATORS = ['In', 'NotIn', 'Exists', 'DoesNotExist']
const NODE_OPERATORS = [...SET_OPERATORS, 'Gt', 'Lt']

export function checkOperator(
  { operator, values = [] }: Omit<Requirement, 'key'>,
  operators: readonly string[],
  field: Field,
): void {
  const refuseValues = (need: string) => field.at('values').refuse(`operator ${operator} takes ${need}`)
  if (!operators.includes(operator)) {
    field.at('operator').oneOf(operator, operators)
  } else if (operator === 'In' || operator === 'NotIn') {
    if (values.length === 0) refuseValues('at least one value')
  } else if (operator === 'Gt' || operator === 'Lt') {
    if (values.length !== 1) refuseValues('exactly one value')
  } else if (values.length > 0) {
    refuseValues('no values')
  }
}

function checkValues({ values }: Requirement, field: Field): void {
  field.at('values').each(values, (value, at) => at.follows(value, labelValueProblem))
}

export function checkLabelSelector(selector: LabelSelector | undefined, field: Field): void {
  if (!selector) return
  checkLabels(selector.matchLabels, field.at('matchLabels'))
  field.at('matchExpressions').each(selector.matchExpressions, (requirement, at) => {
    at.at('key').follows(requirement.key, labelKeyProblem)
    checkOperator(requirement, SET_OPERATORS, at)
    checkValues(requirement, at)
  })
}

/** Checks a node selector term. The server does not look at the values of a preferred term. */
export function checkNodeTerm(term: NodeSelectorTerm, strength: 'required' | 'preferred', field: Field): void {
  field.at('matchExpressions').each(term.matchExpressions, (requirement, at) => {
    at.at('key').follows(requirement.key, labelKeyProblem)
    checkOperator(requirement, NODE_OPERATORS, at)
    if (strength === 'required' && field.features.checksNodeAffinityValues) checkValues(requirement, at)
  })
  field.at('matchFields').each(term.matchFields, ({ key, operator, values = [] }, at) => {
    at.at('key').oneOf(key, ['metadata.name'])
    at.at('operator').oneOf(operator, ['In', 'NotIn'])
    if (values.length !== 1) at.at('values').refuse('matchFields takes exactly one value')
    at.at('values').each(values, (name, value) => value.follows(name, dnsSubdomain))
  })
}

export function checkNodeSelector(selector: NodeSelector | undefined, field: Field): void {
  if (!selector) return
  const terms = field.at('nodeSelectorTerms')
  if (!selector.nodeSelectorTerms?.length) terms.refuse('needs at least one term')
  terms.each(selector.nodeSelectorTerms, (term, at) => checkNodeTerm(term, 'required', at))
}

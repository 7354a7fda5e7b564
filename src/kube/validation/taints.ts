import { validateToleration } from '../dialects/validate.js'
import { labelKeyProblem, labelValueProblem } from '../label-syntax.js'
import type { Taint, Toleration } from '../objects/pod.js'
import type { Field } from './field.js'

export function checkTolerations(
  tolerations: readonly Toleration[] | undefined,
  dialect: 'pod' | 'device',
  field: Field,
): void {
  field.each(tolerations, (toleration, at) => {
    for (const { path, message } of validateToleration(toleration, dialect)) at.at(...path).refuse(message)
    const { operator } = toleration
    if (dialect === 'pod' && (operator === 'Gt' || operator === 'Lt')) {
      at.at('operator').needsGate('TaintTolerationComparisonOperators', `operator ${operator}`)
    }
  })
}

function checkTaint({ key, value, effect }: Taint, effects: readonly string[], field: Field): void {
  field.at('key').follows(key, labelKeyProblem)
  field.at('value').follows(value, labelValueProblem)
  field.at('effect').oneOf(effect, effects)
}

export function checkNodeTaints(taints: readonly Taint[] | undefined, field: Field): void {
  field.each(taints, (taint, at) => checkTaint(taint, ['NoSchedule', 'PreferNoSchedule', 'NoExecute'], at))
  field.distinct(taints, ({ key, effect }) => `${key}:${effect}`)
}

export function checkDeviceTaint(taint: Taint, field: Field): void {
  checkTaint(taint, ['NoSchedule', 'NoExecute', 'None'], field)
  if (taint.effect === 'None') field.at('effect').needsRelease(35, 'effect None')
}

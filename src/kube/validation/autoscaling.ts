import { groupOf } from '../kinds.js'
import type { HorizontalPodAutoscalerObject } from '../objects/autoscaling.js'
import { isQuantity, toMillis } from '../quantity.js'
import { valueAt } from '../shape-check.js'
import type { Field } from './field.js'
import { anyName } from './syntax.js'

// The API server's rules for a HorizontalPodAutoscaler. An applied object is whole, so they see more than its schema.

type Spec = NonNullable<HorizontalPodAutoscalerObject['spec']>

/** What a metric of one type has to set. */
interface MetricSource {
  readonly field: string
  /** The paths of the names that it needs. */
  readonly names: readonly string[]
  /** Its target needs one of these, and unless `takesBoth` only one. */
  readonly amounts: readonly string[]
  readonly takesBoth?: boolean
}

const OF_RESOURCE = ['averageUtilization', 'averageValue']
const OF_OBJECT = ['value', 'averageValue']

const METRIC_SOURCES: Readonly<Record<string, MetricSource>> = {
  Resource: { field: 'resource', names: ['name'], amounts: OF_RESOURCE },
  ContainerResource: { field: 'containerResource', names: ['name', 'container'], amounts: OF_RESOURCE },
  Pods: { field: 'pods', names: ['metric.name'], amounts: ['averageValue'] },
  Object: {
    field: 'object',
    names: ['metric.name', 'describedObject.kind', 'describedObject.name'],
    amounts: OF_OBJECT,
    takesBoth: true,
  },
  External: { field: 'external', names: ['metric.name'], amounts: OF_OBJECT },
}

// The layout has checked the types by now.
const textAt = (value: unknown, ...path: string[]) => valueAt(value, path) as string | undefined
const numberAt = (value: unknown, ...path: string[]) => valueAt(value, path) as number | undefined
const listAt = (value: unknown, ...path: string[]) => valueAt(value, path) as unknown[] | undefined

function checkTarget({ apiVersion = '', kind = '', name = '' }: Spec['scaleTargetRef'] = {}, field: Field): void {
  field.at('kind').follows(kind, anyName)
  field.at('name').follows(name, anyName)
  if (!field.features.checksGroupOfScaleTarget) return
  if (apiVersion.split('/').length > 2) field.at('apiVersion').refuse('must be a group and a version, such as apps/v1')
  else if (groupOf(apiVersion) === '' && kind !== 'ReplicationController')
    field.at('apiVersion').refuse('must name an API group, as apps/v1 does')
}

function checkMetricSource(source: unknown, { names, amounts, takesBoth }: MetricSource, field: Field): void {
  for (const path of names.map((name) => name.split('.')))
    if (!textAt(source, ...path)) field.at(...path).refuse('must be set')
  const [target, at] = [valueAt(source, ['target']), field.at('target')]
  at.at('type').oneOf(textAt(target, 'type') ?? '', ['Utilization', 'Value', 'AverageValue'])
  at.at('averageUtilization').between(numberAt(target, 'averageUtilization'), 1)
  for (const name of OF_OBJECT) {
    const amount = valueAt(target, [name])
    if (isQuantity(amount) && toMillis(amount) <= 0) at.at(name).refuse('must be more than 0')
  }
  const given = amounts.filter((name) => valueAt(target, [name]) !== undefined)
  if (given.length === 0) at.refuse(`must set ${amounts.join(' or ')}`)
  else if (given.length > 1 && !takesBoth) at.refuse(`must not set both ${given.join(' and ')}`)
}

function checkMetric(metric: unknown, field: Field): void {
  const type = textAt(metric, 'type') ?? ''
  field.at('type').oneOf(type, Object.keys(METRIC_SOURCES))
  if (!Object.hasOwn(METRIC_SOURCES, type)) return
  for (const [each, rules] of Object.entries(METRIC_SOURCES)) {
    const [source, at] = [valueAt(metric, [rules.field]), field.at(rules.field)]
    if ((source !== undefined) !== (each === type)) at.refuse(`must ${source ? 'not ' : ''}be set for the type ${type}`)
    else if (source) checkMetricSource(source, rules, at)
  }
}

function checkRules(rules: unknown, field: Field): void {
  field.at('stabilizationWindowSeconds').between(numberAt(rules, 'stabilizationWindowSeconds'), 0, 3600)
  field.at('selectPolicy').oneOf(textAt(rules, 'selectPolicy'), ['Max', 'Min', 'Disabled'])
  if (listAt(rules, 'policies')?.length === 0) field.at('policies').refuse('must not be empty')
  field.at('policies').each(listAt(rules, 'policies'), (policy, at) => {
    at.at('type').oneOf(textAt(policy, 'type') ?? '', ['Pods', 'Percent'])
    at.at('value').between(numberAt(policy, 'value') ?? 0, 1)
    at.at('periodSeconds').between(numberAt(policy, 'periodSeconds') ?? 0, 1, 1800)
  })
}

export function checkHorizontalPodAutoscaler({ spec = {} }: HorizontalPodAutoscalerObject, root: Field): void {
  const field = root.at('spec')
  const { minReplicas = 1, maxReplicas, behavior } = spec
  checkTarget(spec.scaleTargetRef, field.at('scaleTargetRef'))
  field.at('minReplicas').between(minReplicas, 1)
  if (maxReplicas === undefined) field.at('maxReplicas').refuse('must be set')
  field.at('maxReplicas').between(maxReplicas, Math.max(1, minReplicas))
  field.at('targetCPUUtilizationPercentage').between(numberAt(spec, 'targetCPUUtilizationPercentage'), 1)
  field.at('metrics').each(listAt(spec, 'metrics'), checkMetric)
  for (const direction of ['scaleUp', 'scaleDown'] as const)
    checkRules(behavior?.[direction], field.at('behavior', direction))
}

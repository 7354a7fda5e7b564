import { own } from '../collections.js'
import type {
  BudgetObject,
  LimitRangeItem,
  LimitRangeObject,
  PriorityClassObject,
  ResourceQuotaObject,
  RuntimeClassObject,
} from '../objects/policy.js'
import { SYSTEM_PRIORITIES } from '../well-known.js'
import type { Field } from './field.js'
import { checkLabels } from './metadata.js'
import { PREEMPTION_POLICIES } from './pod.js'
import { checkAmount, checkOverhead, exceeds } from './resources.js'
import { checkLabelSelector, checkOperator, SET_OPERATORS } from './selectors.js'
import { checkShare } from './strategies.js'
import { checkTolerations } from './taints.js'

const HIGHEST_USER_PRIORITY = 1_000_000_000
const SYSTEM_CLASSES = Object.keys(SYSTEM_PRIORITIES)
const QUOTA_SCOPES = [
  ...['Terminating', 'NotTerminating', 'BestEffort', 'NotBestEffort'],
  ...['PriorityClass', 'CrossNamespacePodAffinity'],
]

function quotaScopesOf({ features }: Field): string[] {
  return features.hasAttributesClassScope ? [...QUOTA_SCOPES, 'VolumeAttributesClass'] : QUOTA_SCOPES
}

export function checkBudget({ spec = {} }: BudgetObject, root: Field): void {
  const field = root.at('spec')
  if (spec.minAvailable !== undefined && spec.maxUnavailable !== undefined) {
    field.at('maxUnavailable').refuse('cannot be set together with minAvailable')
  }
  checkShare(spec.minAvailable, field.at('minAvailable'))
  checkShare(spec.maxUnavailable, field.at('maxUnavailable'))
  checkLabelSelector(spec.selector, field.at('selector'))
  field.at('unhealthyPodEvictionPolicy').oneOf(spec.unhealthyPodEvictionPolicy, ['IfHealthyBudget', 'AlwaysAllow'])
}

export function checkPriorityClass({ metadata, value = 0, preemptionPolicy }: PriorityClassObject, root: Field): void {
  root.at('preemptionPolicy').oneOf(preemptionPolicy, PREEMPTION_POLICIES)
  if (SYSTEM_CLASSES.includes(metadata.name)) return
  if (metadata.name.startsWith('system-')) root.at('metadata', 'name').refuse('the prefix "system-" is reserved')
  if (value > HIGHEST_USER_PRIORITY) root.at('value').refuse(`must be at most ${HIGHEST_USER_PRIORITY}, not ${value}`)
}

export function checkRuntimeClass({ overhead, scheduling }: RuntimeClassObject, root: Field): void {
  checkOverhead(overhead?.podFixed, root.at('overhead', 'podFixed'))
  checkLabels(scheduling?.nodeSelector, root.at('scheduling', 'nodeSelector'))
  const tolerations = root.at('scheduling', 'tolerations')
  checkTolerations(scheduling?.tolerations, 'pod', tolerations)
  tolerations.distinct(
    scheduling?.tolerations,
    ({ key, operator, value, effect }) => `${[key, operator, value, effect]}`,
  )
}

const ASCENDING_BOUNDS = ['min', 'defaultRequest', 'default', 'max'] as const

function checkLimitRangeItem(item: LimitRangeItem, field: Field): void {
  if (!item.type?.includes('/')) field.at('type').oneOf(item.type ?? '', ['Container', 'Pod', 'PersistentVolumeClaim'])
  for (const [position, lower] of ASCENDING_BOUNDS.entries()) {
    const amounts = Object.entries(item[lower] ?? {})
    if (item.type === 'Pod' && lower.startsWith('default') && amounts.length > 0) {
      field.at(lower).refuse('can be set only for type Container')
    }
    for (const [name, amount] of amounts) {
      const upper = ASCENDING_BOUNDS.slice(position + 1).find((bound) =>
        exceeds(amount, own(item[bound], name) ?? amount),
      )
      if (upper) field.at(lower, name).refuse(`${amount} is above the ${upper} of ${own(item[upper], name)}`)
    }
  }
}

export function checkLimitRange({ spec }: LimitRangeObject, root: Field): void {
  root.at('spec', 'limits').each(spec?.limits, checkLimitRangeItem)
  root.at('spec', 'limits').distinct(spec?.limits, (item) => item.type)
}

export function checkResourceQuota({ spec = {} }: ResourceQuotaObject, root: Field): void {
  const field = root.at('spec')
  for (const [name, amount] of Object.entries(spec.hard ?? {})) checkAmount(name, amount, field.at('hard', name))
  field.at('scopes').each(spec.scopes, (scope, at) => at.oneOf(scope, quotaScopesOf(root)))
  field.at('scopeSelector', 'matchExpressions').each(spec.scopeSelector?.matchExpressions, (requirement, at) => {
    at.at('scopeName').oneOf(requirement.scopeName, quotaScopesOf(root))
    checkOperator(requirement, requirement.scopeName.endsWith('Class') ? SET_OPERATORS : ['Exists'], at)
  })
}

import { limitRange, podDisruptionBudget, priorityClass, resourceQuota, runtimeClass } from '../kube/objects/policy.js'
import { extended, listWithoutNulls, struct } from '../kube/validation/layout.js'
import { objectHeader, withSpec, withSpecAndStatus } from '../kube/validation/layouts/objects.js'
import { labelSelector, labels, quantities, strings, toleration } from '../kube/validation/layouts/pod.js'
import {
  checkBudget,
  checkLimitRange,
  checkPriorityClass,
  checkResourceQuota,
  checkRuntimeClass,
} from '../kube/validation/policy.js'
import { anyName } from '../kube/validation/syntax.js'
import { checkKept } from '../kube/validation/updates.js'
import { DEFAULT_PREEMPTION_POLICY } from '../kube/well-known.js'
import { budgetAllowsNoEviction } from '../questions/check/workload-warnings.js'
import type { KindDefinition } from '../questions/integration.js'
import type { PodToPlace } from '../questions/verdict/effects.js'

// The kinds that decide which pods are admitted, what admission adds to them, and when they may be evicted.

const isNew = (pod: PodToPlace) => pod.isNew

const limitRangeItem = struct(
  { string: 'type' },
  {
    min: quantities,
    max: quantities,
    default: quantities,
    defaultRequest: quantities,
    maxLimitRequestRatio: quantities,
  },
)

const limitRangeLayout = withSpec(struct({}, { limits: listWithoutNulls(limitRangeItem) }))

export const LIMIT_RANGE: KindDefinition<'LimitRange'> = {
  id: 'LimitRange',
  group: '',
  kind: 'LimitRange',
  plural: 'limitranges',
  namespaced: true,
  schema: limitRange,
  layout: () => limitRangeLayout,
  validate: checkLimitRange,
  whenForbidden: {
    risk: 'default requests and refusals by a LimitRange are missed',
    concerns: isNew,
    changesInDoubt: ['LimitRange', 'PersistentVolumeClaim'],
  },
}

const scopeSelector = struct(
  {},
  { matchExpressions: listWithoutNulls(struct({ string: 'scopeName operator' }, { values: strings })) },
)

const quotaLayout = withSpecAndStatus(struct({}, { hard: quantities, scopes: strings, scopeSelector }))

export const RESOURCE_QUOTA: KindDefinition<'ResourceQuota'> = {
  id: 'ResourceQuota',
  group: '',
  kind: 'ResourceQuota',
  plural: 'resourcequotas',
  shortNames: ['quota'],
  namespaced: true,
  schema: resourceQuota,
  layout: () => quotaLayout,
  validate: checkResourceQuota,
  // Only the quota controller writes the status.
  mutate: (quota, stored) => ({ ...quota, status: stored?.status }),
  whenForbidden: {
    risk: 'pods and objects that a quota would refuse are shown as made',
    concerns: isNew,
    changesInDoubt: ['ResourceQuota', 'PersistentVolumeClaim', 'ResourceClaim', 'Service', 'Secret', 'ConfigMap'],
  },
}

const budgetLayout = withSpecAndStatus(
  struct(
    { intOrString: 'minAvailable maxUnavailable', string: 'unhealthyPodEvictionPolicy' },
    { selector: labelSelector },
  ),
)

export const POD_DISRUPTION_BUDGET: KindDefinition<'PodDisruptionBudget'> = {
  id: 'PodDisruptionBudget',
  group: 'policy',
  kind: 'PodDisruptionBudget',
  plural: 'poddisruptionbudgets',
  shortNames: ['pdb'],
  namespaced: true,
  schema: podDisruptionBudget,
  layout: () => budgetLayout,
  nameSyntax: anyName,
  validate: checkBudget,
  // The stored status was worked out for the old spec.
  mutate: (budget, stored) => (budget.status === stored?.status ? { ...budget, status: undefined } : budget),
  whenForbidden: { risk: 'preemption may choose other victims', concerns: () => false, changesInDoubt: [] },
  warnings: budgetAllowsNoEviction,
}

const priorityClassLayout = extended(
  objectHeader,
  struct({ int32: 'value', boolean: 'globalDefault', string: 'description preemptionPolicy' }),
)

export const PRIORITY_CLASS: KindDefinition<'PriorityClass'> = {
  id: 'PriorityClass',
  group: 'scheduling.k8s.io',
  kind: 'PriorityClass',
  plural: 'priorityclasses',
  namespaced: false,
  schema: priorityClass,
  keptWithoutBase: [['value'], ['preemptionPolicy']],
  layout: () => priorityClassLayout,
  validate: checkPriorityClass,
  validateUpdate({ value = 0, preemptionPolicy = DEFAULT_PREEMPTION_POLICY }, applied, root) {
    checkKept(value, applied.value ?? 0, root.at('value'))
    checkKept(preemptionPolicy, applied.preemptionPolicy ?? DEFAULT_PREEMPTION_POLICY, root.at('preemptionPolicy'))
  },
  whenForbidden: { risk: 'the priority of new pods, and so preemption, is uncertain', concerns: isNew },
}

const runtimeClassLayout = extended(
  objectHeader,
  struct(
    { string: 'handler' },
    {
      overhead: struct({}, { podFixed: quantities }),
      scheduling: struct({}, { nodeSelector: labels, tolerations: listWithoutNulls(toleration) }),
    },
  ),
)

export const RUNTIME_CLASS: KindDefinition<'RuntimeClass'> = {
  id: 'RuntimeClass',
  group: 'node.k8s.io',
  kind: 'RuntimeClass',
  plural: 'runtimeclasses',
  namespaced: false,
  schema: runtimeClass,
  layout: () => runtimeClassLayout,
  validate: checkRuntimeClass,
  whenForbidden: {
    risk: 'the overhead and node rules of a runtime class are missed',
    concerns: (pod) => pod.isNew && Boolean(pod.shape.spec.runtimeClassName),
  },
}

import {
  fields,
  fieldsWith,
  flag,
  type Infer,
  integer,
  intOrString,
  list,
  quantityMap,
  text,
  textMap,
  texts,
} from './fields.js'
import { header, labelSelector } from './meta.js'
import { toleration } from './pod.js'

// The schemas of the kinds that limit or configure pods, such as quotas, budgets and classes.

/** The schema for kinds of which only the metadata matters. */
export const bare = fieldsWith(header, {})

export const service = fieldsWith(header, {
  spec: fields({
    selector: textMap,
    type: text,
    ports: list(fields({ nodePort: integer })),
    allocateLoadBalancerNodePorts: flag,
  }),
})

/** A Secret or ConfigMap. Decoding blanks every value, so only the key names get this far. */
export const keyed = fieldsWith(header, { data: textMap, immutable: flag })
export type KeyedObject = Infer<typeof keyed>

export const priorityClass = fieldsWith(header, { value: integer, globalDefault: flag, preemptionPolicy: text })
export type PriorityClassObject = Infer<typeof priorityClass>

export const runtimeClass = fieldsWith(header, {
  overhead: fields({ podFixed: quantityMap }),
  scheduling: fields({ nodeSelector: textMap, tolerations: list(toleration) }),
})
export type RuntimeClassObject = Infer<typeof runtimeClass>

const limitRangeItem = fields({
  type: text,
  min: quantityMap,
  max: quantityMap,
  default: quantityMap,
  defaultRequest: quantityMap,
  maxLimitRequestRatio: quantityMap,
})
export type LimitRangeItem = Infer<typeof limitRangeItem>

export const limitRange = fieldsWith(header, { spec: fields({ limits: list(limitRangeItem) }) })
export type LimitRangeObject = Infer<typeof limitRange>

export const resourceQuota = fieldsWith(header, {
  spec: fields({
    hard: quantityMap,
    scopes: texts,
    scopeSelector: fields({
      matchExpressions: list(fieldsWith({ scopeName: text, operator: text }, { values: texts })),
    }),
  }),
  status: fields({ used: quantityMap }),
})
export type ResourceQuotaObject = Infer<typeof resourceQuota>

export const podDisruptionBudget = fieldsWith(header, {
  spec: fields({
    selector: labelSelector,
    minAvailable: intOrString,
    maxUnavailable: intOrString,
    unhealthyPodEvictionPolicy: text,
  }),
  status: fields({ disruptionsAllowed: integer, disruptedPods: textMap, conditions: list(fields({ reason: text })) }),
})
export type BudgetObject = Infer<typeof podDisruptionBudget>

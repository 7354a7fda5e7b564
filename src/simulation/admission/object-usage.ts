import { classNameOf, requestedBytes } from '../../cluster/volumes/claims.js'
import { type ApiKind, type KubeObject, type ObjectOf, resourceName } from '../../kube/kinds.js'
import type { ResourceClaimSpec } from '../../kube/objects/devices.js'
import type { ResourceQuotaObject } from '../../kube/objects/policy.js'
import type { Amounts } from '../../kube/requests.js'
import { satisfies } from '../../kube/selectors.js'
import { requestsOf } from '../../scheduler/devices/requests.js'
import { scopesOf } from './quota-rules.js'

// What an object other than a pod counts for, by every name that a quota can have for it.

type Usage = [name: string, amount: number][]

/** The resources that a quota may count without the prefix `count/`. */
const COUNTED_BY_PLURAL = [
  'services',
  'secrets',
  'configmaps',
  'persistentvolumeclaims',
  'replicationcontrollers',
  'resourcequotas',
]
/** A request for all devices counts as the most that one claim can hold. */
const MAX_DEVICES_IN_A_CLAIM = 32

/** An unknown kind's plural is not in the input, so it is formed as in English. */
function resourceOf(definition: ApiKind): string {
  if (!definition.isUnknown) return resourceName(definition)
  const plural = `${definition.kind.toLowerCase()}s`
    .replace(/(?<=[^aeiou])ys$/, 'ies')
    .replace(/(ss|us|x|ch|sh)s$/, '$1es')
    .replace(/ss$/, 's')
  return resourceName({ ...definition, plural })
}

function claimUsage(claim: ObjectOf<'PersistentVolumeClaim'>): Usage {
  const [bytes, className] = [requestedBytes(claim), classNameOf(claim)]
  const ofClass = `${className}.storageclass.storage.k8s.io/`
  const byClass: Usage = [
    [`${ofClass}requests.storage`, bytes],
    [`${ofClass}persistentvolumeclaims`, 1],
  ]
  return [['requests.storage', bytes], ...(className ? byClass : [])]
}

function serviceUsage({ spec }: ObjectOf<'Service'>): Usage {
  const { type, ports = [], allocateLoadBalancerNodePorts } = spec ?? {}
  if (type === 'NodePort') return [['services.nodeports', ports.length]]
  if (type !== 'LoadBalancer') return []
  const allocated = ports.filter(({ nodePort }) => nodePort || allocateLoadBalancerNodePorts !== false)
  return [
    ['services.loadbalancers', 1],
    ['services.nodeports', allocated.length],
  ]
}

/** Any alternative of a request may be the one chosen, so each class counts with its largest. */
function deviceUsage(spec: ResourceClaimSpec | undefined): Usage {
  return requestsOf(spec).flatMap((alternatives) => {
    const largest = new Map<string, number>()
    for (const { className, count } of alternatives) {
      const name = `${className}.deviceclass.resource.k8s.io/devices`
      largest.set(name, Math.max(largest.get(name) ?? 0, count === 'All' ? MAX_DEVICES_IN_A_CLAIM : count))
    }
    return [...largest]
  })
}

export function addUsage(
  total: Map<string, number>,
  usage: Iterable<[string, number]>,
  times = 1,
): Map<string, number> {
  for (const [name, amount] of usage) total.set(name, (total.get(name) ?? 0) + times * amount)
  return total
}

function usageBeyondCount({ id }: ApiKind, object: KubeObject): Usage {
  if (id === 'PersistentVolumeClaim') return claimUsage(object)
  if (id === 'Service') return serviceUsage(object)
  return id === 'ResourceClaim' ? deviceUsage((object as ObjectOf<'ResourceClaim'>).spec) : []
}

/** A quota with scopes covers only pods, and the claims of a VolumeAttributesClass. */
function isInScope(quota: ResourceQuotaObject, { id }: ApiKind, { spec }: ObjectOf<'PersistentVolumeClaim'>): boolean {
  return scopesOf(quota).every(
    ({ scopeName, ...requirement }) =>
      id === 'PersistentVolumeClaim' &&
      scopeName === 'VolumeAttributesClass' &&
      satisfies({ key: '', ...requirement }, spec?.volumeAttributesClassName || undefined),
  )
}

/** What an object counts for under this quota. */
export function usageUnder(quota: ResourceQuotaObject, definition: ApiKind, object: KubeObject): Amounts {
  if (!isInScope(quota, definition, object)) return new Map()
  const resource = resourceOf(definition)
  const counts = [`count/${resource}`, ...(COUNTED_BY_PLURAL.includes(resource) ? [resource] : [])]
  return addUsage(new Map(counts.map((name) => [name, 1])), usageBeyondCount(definition, object))
}

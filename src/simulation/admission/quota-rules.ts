import { affinityTermsOf } from '../../cluster/affinity-terms.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { ObjectStore } from '../../cluster/store.js'
import { own } from '../../kube/collections.js'
import { allContainers } from '../../kube/objects/pod.js'
import type { ResourceQuotaObject } from '../../kube/objects/policy.js'
import { amountOf } from '../../kube/quantity.js'
import { type Amounts, isBestEffort, isExtendedResource, podLimits } from '../../kube/requests.js'
import { satisfies } from '../../kube/selectors.js'

// How to read a ResourceQuota: its resource names, its scopes, and what a pod counts for.

/** Splits a quota's resource name, such as `limits.cpu`. `cpu` is short for `requests.cpu`. */
export function parseName(name: string): { side: 'requests' | 'limits'; resource: string } {
  const [, side, resource = name] = /^(?:(requests|limits)\.)?(.*)$/.exec(name) ?? []
  return { side: side === 'limits' ? side : 'requests', resource }
}

/** What one pod uses, by every name that a quota can have for it. */
export function usageOf({ demands, spec }: PodShape): Amounts {
  const usage = new Map(Object.entries({ pods: 1, 'count/pods': 1 }))
  for (const [resource, amount] of demands.requests) {
    usage.set(`requests.${resource}`, amount)
    if (!isExtendedResource(resource)) usage.set(resource, amount)
  }
  for (const [resource, amount] of podLimits(spec)) {
    if (!isExtendedResource(resource)) usage.set(`limits.${resource}`, amount)
  }
  return usage
}

/** A quota's `scopes` and `scopeSelector`, in the form of the latter. */
export function scopesOf({ spec }: ResourceQuotaObject): { scopeName: string; operator: string; values?: string[] }[] {
  return [
    ...(spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists' })),
    ...(spec?.scopeSelector?.matchExpressions ?? []),
  ]
}

/** Whether the pod is within all of the quota's scopes. */
export function covers(quota: ResourceQuotaObject, shape: PodShape, objects: ObjectStore): boolean {
  const { spec, namespace } = shape
  return scopesOf(quota).every(({ scopeName, ...requirement }) => {
    switch (scopeName) {
      case 'PriorityClass':
        return satisfies({ key: '', ...requirement }, spec.priorityClassName || undefined)
      case 'Terminating':
        return spec.activeDeadlineSeconds !== undefined
      case 'NotTerminating':
        return spec.activeDeadlineSeconds === undefined
      case 'BestEffort':
        return isBestEffort(spec)
      case 'NotBestEffort':
        return !isBestEffort(spec)
      case 'CrossNamespacePodAffinity':
        return affinityTermsOf(shape, objects).some(({ query }) => query.namespaces?.join() !== namespace)
      default:
        return false
    }
  })
}

/** The quota's name for a CPU or memory amount that some container does not state. The quota refuses such a pod. */
export function unstatedAmount({ spec: quota }: ResourceQuotaObject, { spec }: PodShape): string | undefined {
  if (spec.resources?.requests || spec.resources?.limits) return undefined
  return Object.keys(quota?.hard ?? {}).find((name) => {
    const { side, resource } = parseName(name)
    const isUnstated = allContainers(spec).some(({ resources }) => own(resources?.[side], resource) === undefined)
    return (resource === 'cpu' || resource === 'memory') && isUnstated
  })
}

/** What one amount of a quota has to hold: what is `used`, and what one more pod or object needs. */
export interface QuotaDemand {
  readonly quota: ResourceQuotaObject
  /** The amount's name in the quota, such as `requests.cpu`. */
  readonly name: string
  /** The resource in whose units the numbers are. */
  readonly resource: string
  readonly needed: number
  readonly used: number
}

/** For how many more such pods or objects the quota has room. It is negative if the quota is exceeded already. */
export function roomFor({ quota, name, resource, needed, used }: QuotaDemand): number {
  return Math.floor((amountOf(resource, own(quota.spec?.hard, name) ?? 0) - used) / needed)
}

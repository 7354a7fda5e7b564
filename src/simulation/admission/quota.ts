import { affinityTermsOf } from '../../cluster/affinity-terms.js'
import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { getOrCreate, own, sumOf } from '../../kube/collections.js'
import { allContainers } from '../../kube/objects/pod.js'
import type { ResourceQuotaObject } from '../../kube/objects/policy.js'
import { amountOf, describeAmount } from '../../kube/quantity.js'
import { type Amounts, isBestEffort, isExtendedResource, podLimits } from '../../kube/requests.js'
import { satisfies } from '../../kube/selectors.js'

/** A quota's name for a resource, taken apart. `cpu` is short for `requests.cpu`. */
function parseName(name: string): { side: 'requests' | 'limits'; resource: string } {
  const [, side, resource = name] = /^(?:(requests|limits)\.)?(.*)$/.exec(name) ?? []
  return { side: side === 'limits' ? side : 'requests', resource }
}

/** ResourceQuotas, as far as they are about pods. Usage is counted from the pods that there are. */
export class Quotas {
  readonly #cluster: Cluster
  readonly #usages = new Map<PodShape['demands'], Amounts>()

  constructor(cluster: Cluster) {
    this.#cluster = cluster
  }

  #usageOf({ demands, spec }: PodShape): Amounts {
    return getOrCreate(this.#usages, demands, () => {
      const usage = new Map([
        ['pods', 1],
        ['count/pods', 1],
      ])
      for (const [resource, amount] of demands.requests) {
        usage.set(`requests.${resource}`, amount)
        if (!isExtendedResource(resource)) usage.set(resource, amount)
      }
      for (const [resource, amount] of podLimits(spec))
        if (!isExtendedResource(resource)) usage.set(`limits.${resource}`, amount)
      return usage
    })
  }

  #covers({ spec: quota }: ResourceQuotaObject, shape: PodShape): boolean {
    const { spec, namespace } = shape
    const scopes = [
      ...(quota?.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists' })),
      ...(quota?.scopeSelector?.matchExpressions ?? []),
    ]
    return scopes.every(({ scopeName, ...requirement }) => {
      if (scopeName === 'PriorityClass')
        return satisfies({ key: '', ...requirement }, spec.priorityClassName || undefined)
      if (scopeName.endsWith('Terminating'))
        return (spec.activeDeadlineSeconds !== undefined) === (scopeName === 'Terminating')
      if (scopeName.endsWith('BestEffort')) return isBestEffort(spec) === (scopeName === 'BestEffort')
      const reachesOut = affinityTermsOf(shape, this.#cluster.objects).some(
        ({ query }) => query.namespaces?.join() !== namespace,
      )
      return scopeName === 'CrossNamespacePodAffinity' && reachesOut
    })
  }

  /** A quota on CPU or memory takes no pod that leaves that amount open. */
  #unstated({ spec: quota }: ResourceQuotaObject, { spec }: PodShape): string | undefined {
    if (spec.resources?.requests || spec.resources?.limits) return undefined
    return Object.keys(quota?.hard ?? {}).find((name) => {
      const { side, resource } = parseName(name)
      const isOpen = allContainers(spec).some(({ resources }) => own(resources?.[side], resource) === undefined)
      return (resource === 'cpu' || resource === 'memory') && isOpen
    })
  }

  #excess(quota: ResourceQuotaObject, shape: PodShape): string | undefined {
    const inNamespace = this.#cluster.shapes.selectedBy({ namespaces: [shape.namespace], requirements: [] })
    const counted = inNamespace.filter((other) => other.pods.size > 0 && this.#covers(quota, other))
    for (const [name, quantity] of Object.entries(quota.spec?.hard ?? {})) {
      const needed = this.#usageOf(shape).get(name)
      if (!needed) continue
      const { resource } = parseName(name)
      const used = sumOf(counted, (other) => other.pods.size * (this.#usageOf(other).get(name) ?? 0))
      if (used + needed <= amountOf(resource, quantity)) continue
      return `the next pod needs ${describeAmount(resource, needed)} of ${name}, and ${describeAmount(resource, used)} of ${quantity} is used`
    }
    return undefined
  }

  /** Why one more pod of this shape may not be made. It is `lasting` if no other pod's going could help. */
  objectionTo(shape: PodShape): { readonly message: string; readonly lasting: boolean } | undefined {
    for (const quota of this.#cluster.objects.list('ResourceQuota', shape.namespace)) {
      if (!this.#covers(quota, shape)) continue
      const unstated = this.#unstated(quota, shape)
      const problem = unstated ? `every container must state ${unstated}` : this.#excess(quota, shape)
      if (problem)
        return { message: `ResourceQuota ${quota.metadata.name}: ${problem}`, lasting: unstated !== undefined }
    }
    return undefined
  }
}

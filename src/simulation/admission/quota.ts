import type { Cluster } from '../../cluster/cluster.js'
import { Cell, JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { WeakCache } from '../../kube/collections.js'
import { getOrCreate } from '../../kube/collections.js'
import type { ResourceQuotaObject } from '../../kube/objects/policy.js'
import { describeAmount } from '../../kube/quantity.js'
import type { Amounts } from '../../kube/requests.js'
import { covers, parseName, type QuotaDemand, roomFor, unstatedAmount, usageOf } from './quota-rules.js'

/** Enforces ResourceQuotas on pods. Usage is counted from the existing pods, and then updated incrementally. */
export class Quotas {
  readonly #cluster: Cluster
  readonly #usages: WeakCache<PodShape['demands'], Amounts> = new WeakMap()
  readonly #used: JournalledMap<ResourceQuotaObject, ReadonlyMap<string, number>>
  readonly #uncounted: JournalledSet<Pod>
  /** The shape last passed to `refusalOf`, and the id that its pod gets if it is created. */
  readonly #lastAsked: Cell<{ readonly shape: PodShape; readonly podId: number } | undefined>

  constructor(cluster: Cluster) {
    this.#cluster = cluster
    this.#used = new JournalledMap(cluster.journal)
    this.#uncounted = new JournalledSet(cluster.journal)
    this.#lastAsked = new Cell(cluster.journal, undefined)
    cluster.releasers.push((pod) => this.#uncounted.has(pod) || this.#charge(pod.shape, -1))
  }

  #usageOf(shape: PodShape): Amounts {
    return getOrCreate(this.#usages, shape.demands, () => usageOf(shape))
  }

  #quotasOver(shape: PodShape): ResourceQuotaObject[] {
    const { objects } = this.#cluster
    return objects.list('ResourceQuota', shape.namespace).filter((quota) => covers(quota, shape, objects))
  }

  #add(used: ReadonlyMap<string, number>, shape: PodShape, pods: number): void {
    const usage = this.#usageOf(shape)
    for (const [name, sum] of used) this.#cluster.journal.put(used, name, sum + pods * (usage.get(name) ?? 0))
  }

  #charge(shape: PodShape, pods: number): void {
    if (this.#used.size === 0) return
    for (const quota of this.#quotasOver(shape)) {
      const used = this.#used.get(quota)
      if (used) this.#add(used, shape, pods)
    }
  }

  #count(quota: ResourceQuotaObject, namespace: string): ReadonlyMap<string, number> {
    const { shapes, objects } = this.#cluster
    const used = new Map(Object.keys(quota.spec?.hard ?? {}).map((name) => [name, 0]))
    for (const shape of shapes.selectedBy({ namespaces: [namespace], requirements: [] })) {
      const pods = [...shape.pods].filter((pod) => !this.#uncounted.has(pod)).length
      if (pods > 0 && covers(quota, shape, objects)) this.#add(used, shape, pods)
    }
    this.#used.set(quota, used)
    return used
  }

  /**
   * Charges the pod that was created since the last `refusalOf`, which is called just before each creation. If more
   * than one was created, all usage is counted again.
   */
  #catchUp(): void {
    const lastAsked = this.#lastAsked.value
    const { nextPodId } = this.#cluster
    if (!lastAsked || nextPodId === lastAsked.podId) return
    if (nextPodId === lastAsked.podId + 1) this.#charge(lastAsked.shape, 1)
    else this.#used.clear()
  }

  #demandsOn(quota: ResourceQuotaObject, shape: PodShape): QuotaDemand[] {
    const usedByName = this.#used.get(quota) ?? this.#count(quota, shape.namespace)
    return Object.keys(quota.spec?.hard ?? {}).flatMap((name) => {
      const [needed = 0, used = 0] = [this.#usageOf(shape).get(name), usedByName.get(name)]
      return needed > 0 ? { quota, name, resource: parseName(name).resource, needed, used } : []
    })
  }

  #excess(quota: ResourceQuotaObject, shape: PodShape): string | undefined {
    const demand = this.#demandsOn(quota, shape).find((each) => roomFor(each) < 1)
    if (!demand) return undefined
    const { name, resource, needed, used } = demand
    const [more, taken] = [needed, used].map((amount) => describeAmount(resource, amount))
    return `the next pod needs ${more} of ${name}, and ${taken} of ${quota.spec?.hard?.[name]} is used`
  }

  /** What one more pod of this shape needs of each amount of the quotas over it. */
  demandsOf(shape: PodShape): QuotaDemand[] {
    // This brings the usage up to date.
    this.refusalOf(shape)
    return this.#quotasOver(shape).flatMap((quota) => this.#demandsOn(quota, shape))
  }

  /** Why a quota refuses one more pod of this shape. `isPermanent` is set if deleting other pods would not help. */
  refusalOf(shape: PodShape): { readonly message: string; readonly isPermanent: boolean } | undefined {
    const { objects, nextPodId } = this.#cluster
    if (!this.#lastAsked.value && objects.count('ResourceQuota') === 0) return undefined
    this.#catchUp()
    this.#lastAsked.set({ shape, podId: nextPodId })
    for (const quota of this.#quotasOver(shape)) {
      const unstated = unstatedAmount(quota, shape)
      const problem = unstated ? `every container must state ${unstated}` : this.#excess(quota, shape)
      if (problem)
        return { message: `ResourceQuota ${quota.metadata.name}: ${problem}`, isPermanent: Boolean(unstated) }
    }
    return undefined
  }

  /** A pod that is still terminating when its grace period is over stops counting. */
  stopCounting(pod: Pod): void {
    if (pod.gone || this.#uncounted.has(pod)) return
    this.#uncounted.add(pod)
    this.#charge(pod.shape, -1)
  }
}

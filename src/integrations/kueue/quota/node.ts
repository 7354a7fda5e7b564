import { type Cache, getOrCreate, groupBy, sumOf } from '../../../kube/collections.js'
import { Account, noQuota, type Quota, quotaKey } from './account.js'

/** A ClusterQueue or cohort, worked out from the leaves up, before it has a parent. */
export interface NodeSpec {
  readonly name: string
  readonly weight: number
  /** By `quotaKey`, and including all that any child has. */
  readonly quotas: ReadonlyMap<string, Quota>
  readonly children: readonly NodeSpec[]
  create(parent: QuotaNode | undefined): QuotaNode
}

/** A node's accounts of one resource, in all flavors. */
interface ResourceAccounts {
  readonly resource: string
  readonly accounts: readonly Account[]
}

/** A cohort, and what a ClusterQueue has in common with one. */
export class QuotaNode {
  readonly name: string
  readonly weight: number
  readonly parent: QuotaNode | undefined
  readonly root: QuotaNode
  readonly resources: readonly ResourceAccounts[]
  readonly children: readonly QuotaNode[]
  /** The distance to its furthest leaf. */
  readonly height: number
  readonly #quotas: ReadonlyMap<string, Quota>
  readonly #accounts: Cache<string, Account> = new Map()
  readonly #lendable: Cache<string, number> = new Map()

  constructor({ name, weight, quotas, children }: NodeSpec, parent: QuotaNode | undefined) {
    this.name = name
    this.weight = weight
    this.parent = parent
    this.root = parent?.root ?? this
    this.#quotas = quotas
    this.resources = [...groupBy(quotas.values(), ({ resource }) => resource)].map(([resource, ofResource]) => ({
      resource,
      accounts: ofResource.map(({ flavor }) => this.account(flavor, resource)),
    }))
    this.children = children.map((child) => child.create(this))
    this.height = this.children.reduce((height, child) => Math.max(height, child.height + 1), 0)
  }

  /** It has one even where it has no quota, since a workload outlives the quota that admitted it. */
  account(flavor: string, resource: string): Account {
    const key = quotaKey(flavor, resource)
    const create = () =>
      new Account(this.#quotas.get(key) ?? noQuota(flavor, resource), this.parent?.account(flavor, resource))
    return getOrCreate(this.#accounts, key, create)
  }

  /** Its account of the same flavor and resource as another node's, unless it has neither quota nor use of them. */
  counterpartOf({ key }: Account): Account | undefined {
    return this.#accounts.get(key)
  }

  borrowsAnyOf(accounts: readonly Account[]): boolean {
    return accounts.some((account) => this.counterpartOf(account)?.borrowsWith(0))
  }

  /** The most of a resource, in all flavors, that its children could get from it. */
  lendable(resource: string): number {
    return this.#lendable.get(resource) ?? getOrCreate(this.#lendable, resource, () => this.#capacityOf(resource))
  }

  #capacityOf(resource: string): number {
    const accounts = this.root.resources.find((each) => each.resource === resource)?.accounts ?? []
    return sumOf(accounts, ({ quota }) => this.account(quota.flavor, resource).capacity)
  }

  /** Whether the other node is this one, or lies below it. */
  contains(other: QuotaNode | undefined): boolean {
    return other !== undefined && (other === this || this.contains(other.parent))
  }

  /** The lowest node, from this one up, whose own total has room for more in one of this node's accounts. */
  lowestWithRoom(account: Account, amount: number): QuotaNode {
    if (!this.parent || !account.parent || !account.borrowsWith(amount)) return this
    return this.parent.lowestWithRoom(account.parent, account.passedOn(amount))
  }
}

import type { Journal } from '../../../cluster/journal.js'

/** What a ClusterQueue or cohort has of one resource in one flavor. */
export interface Quota {
  readonly flavor: string
  readonly resource: string
  readonly nominal: number
  /** The nominal quota, and all that its children lend. */
  readonly total: number
  /** The part of the total that its lendingLimit keeps from its parent. */
  readonly kept: number
  /** `Infinity` if it has none. */
  readonly borrowingLimit: number
}

export function quotaKey(flavor: string, resource: string): string {
  return `${flavor} ${resource}`
}

export function noQuota(flavor: string, resource: string): Quota {
  return { flavor, resource, nominal: 0, total: 0, kept: 0, borrowingLimit: Infinity }
}

/** A quota and its use. Only the use beyond the kept part is charged to the parent's account. */
export class Account {
  readonly key: string
  readonly quota: Quota
  readonly parent: Account | undefined
  readonly root: Account
  /** The most that it could use if nobody else used anything. */
  readonly capacity: number
  readonly used: number = 0
  /** What the workloads in and below it hold, by their priority. */
  readonly #held: ReadonlyMap<number, number> = new Map()

  constructor(quota: Quota, parent: Account | undefined) {
    const { flavor, resource, total, kept, borrowingLimit } = quota
    this.key = quotaKey(flavor, resource)
    this.quota = quota
    this.parent = parent
    this.root = parent?.root ?? this
    this.capacity = parent ? Math.min(kept + parent.capacity, total + borrowingLimit) : total
  }

  get unusedKept(): number {
    return Math.max(0, this.quota.kept - this.used)
  }

  /** What it could use now, with all that it may borrow. It is negative after a quota was lowered below its use. */
  get available(): number {
    const { total, borrowingLimit } = this.quota
    if (!this.parent) return total - this.used
    return Math.min(this.unusedKept + this.parent.available, total + borrowingLimit - this.used)
  }

  fits(amount: number): boolean {
    return amount <= Math.max(0, this.available)
  }

  /** Whether it would borrow with this much more in use. */
  borrowsWith(amount: number): boolean {
    return this.used + amount > this.quota.total
  }

  /** By how much the parent's use would change if this account's did. */
  passedOn(change: number): number {
    const beyondKept = this.used - this.quota.kept
    return Math.max(0, beyondKept + change) - Math.max(0, beyondKept)
  }

  charge(journal: Journal, change: number): void {
    if (change === 0) return
    this.parent?.charge(journal, this.passedOn(change))
    journal.set<Account, 'used'>(this, 'used', this.used + change)
  }

  countHeld(journal: Journal, priority: number, change: number): void {
    journal.put(this.#held, priority, (this.#held.get(priority) ?? 0) + change || undefined)
    this.parent?.countHeld(journal, priority, change)
  }

  /** What the workloads in and below it hold that have at most this priority. */
  heldUpTo(priority: number): number {
    let sum = 0
    if (priority === -Infinity) return sum
    for (const [each, amount] of this.#held) if (each <= priority) sum += amount
    return sum
  }
}

export interface Charge {
  readonly account: Account
  readonly amount: number
}

/** Amounts in the accounts of one queue or cohort, each account once. */
export type Usage = readonly Charge[]

export function amountIn(usage: Usage, account: Account): number {
  for (const charge of usage) if (charge.account === account) return charge.amount
  return 0
}

export function addCharge(usage: Charge[], account: Account, amount: number): void {
  const position = usage.findIndex((charge) => charge.account === account)
  usage[position < 0 ? usage.length : position] = { account, amount: amount + amountIn(usage, account) }
}

export function fits(usage: Usage): boolean {
  return usage.every(({ account, amount }) => account.fits(amount))
}

/** What the parent would be charged for this usage. */
export function passedOn(usage: Usage): Usage {
  return usage.map(({ account, amount }) => ({ account: account.parent ?? account, amount: account.passedOn(amount) }))
}

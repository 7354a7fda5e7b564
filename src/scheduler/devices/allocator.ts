import type { Counters, Device } from '../../cluster/devices/slices.js'
import { getOrCreate, sumOf } from '../../kube/collections.js'
import type { Features } from '../../kube/features.js'
import type { Undecided, Verdict } from './cel/evaluator.js'
import { attributeOf, countersLeft, type DeviceChoice, PartialAllocation } from './partial-allocation.js'
import type { Pool } from './pools.js'
import type { Alternative, Request } from './requests.js'

/** A ResourceClaim that devices are to be allocated for. */
export interface Claim {
  /** `namespace/name` */
  readonly key: string
  readonly requests: readonly Request[]
}

/** What the allocator needs to know about the cluster's devices. */
export interface DeviceFacts {
  readonly features: Pick<Features, 'confusesAlternativesWithAll'>
  isTaken(device: Device): boolean
  /** Whether the device matches the selectors of the DeviceClass, and then those of the request. */
  isSelected(device: Device, alternative: Alternative, claim: Claim): Verdict
  isTolerated(device: Device, alternative: Alternative): boolean
}

/** The devices chosen; `undefined` if the claims cannot be met; or why the search has no answer. */
export type AllocationResult = DeviceChoice[] | undefined | Undecided

const MAX_DEVICES_PER_CLAIM = 32
/** The most partial allocations that are tried on one node. kube-scheduler gives up after ten seconds instead. */
const MAX_STEPS = 20_000

export const TOO_MANY_COMBINATIONS: Undecided = {
  kind: 'unknown',
  message: `the combinations of devices to try are past the limit of ${MAX_STEPS}`,
}

/** An alternative as it applies to one node. For allocation mode `All`, `all` lists the devices. */
interface NodeAlternative {
  readonly claim: number
  readonly alternative: Alternative
  readonly count: number
  readonly all?: readonly Device[]
}

/** Thrown to end a search that has no answer. */
class SearchStopped extends Error {
  readonly reason: Undecided

  constructor(reason: Undecided) {
    super(reason.message)
    this.reason = reason
  }
}

function stop(kind: Undecided['kind'], message: string): never {
  throw new SearchStopped({ kind, message })
}

/**
 * A depth-first search through claims, requests, alternatives and devices, each in order. It stops at the first full
 * solution, which is the one that kube-scheduler finds. It skips only branches equivalent to one that has failed.
 */
class AllocationSearch {
  readonly #claims: readonly Claim[]
  readonly #pools: readonly Pool[]
  readonly #facts: DeviceFacts
  readonly #partial = new PartialAllocation()
  readonly #requests: (readonly NodeAlternative[])[]
  #stepsLeft: number
  #countersLeft: Counters | undefined
  #equivalenceKeys: Map<Device, string> | undefined

  constructor(claims: readonly Claim[], pools: readonly Pool[], facts: DeviceFacts, mostSteps: number) {
    this.#claims = claims
    this.#pools = pools
    this.#facts = facts
    this.#stepsLeft = mostSteps
    this.#requests = claims.flatMap(({ key, requests }, claim) => {
      const options = requests.map((request) => this.#optionsFor(claim, request))
      const fewest = sumOf(options, (some) => Math.min(...some.map(({ count }) => count)))
      if (fewest > MAX_DEVICES_PER_CLAIM) {
        const problem = `number of requested devices ${fewest} exceeds the claim limit of ${MAX_DEVICES_PER_CLAIM}`
        stop('error', `claim ${key}: ${problem}`)
      }
      return options
    })
  }

  run(): DeviceChoice[] | undefined {
    return this.#meetRequest(0) ? this.#partial.choices : undefined
  }

  #optionsFor(claim: number, request: Request): NodeAlternative[] {
    return request.map((alternative, rank) => {
      if (alternative.count !== 'All') return { claim, alternative, count: alternative.count }
      // Where upstream confuses them, a second alternative that follows an `All` gets the devices that the first selected.
      const isConfused = this.#facts.features.confusesAlternativesWithAll && rank === 1
      const selecting = isConfused && request[0]?.count === 'All' ? request[0] : alternative
      const all = this.#pools.flatMap(({ id, devices, complete, duplicate }) => {
        const state = complete ? duplicate && 'invalid' : 'being updated'
        if (state) this.#fail(claim, alternative, `asks for all devices, but resource pool ${id} is currently ${state}`)
        return devices.filter((device) => this.#isSelected({ claim, alternative: selecting, device }))
      })
      return { claim, alternative, count: all.length, all }
    })
  }

  #meetRequest(request: number): boolean {
    const options = this.#requests[request]
    return !options || options.some((option) => option.count > 0 && this.#chooseDevice(request, option, 0, 0))
  }

  /** Chooses an option's next device, and all that follows. `from` keeps a set from being tried in several orders. */
  #chooseDevice(request: number, option: NodeAlternative, chosen: number, from: number): boolean {
    if (chosen >= option.count) return this.#meetRequest(request + 1)
    if (--this.#stepsLeft < 0) throw new SearchStopped(TOO_MANY_COMBINATIONS)
    const { claim, alternative, all } = option
    if (this.#partial.countFor(claim) + option.count - chosen > MAX_DEVICES_PER_CLAIM) return false

    const required = all?.[chosen]
    if (required) {
      const choice = { claim, alternative, device: required }
      if (!this.#isFree(choice) || !this.#isUsable(choice)) return false
      if (!this.#partial.meetsConstraints(choice)) {
        const problem = `cannot add device ${required.id} because a claim constraint would not be satisfied`
        this.#fail(claim, alternative, problem)
      }
      // Where upstream confuses them, it goes on with the first alternative after the first device of an `All`.
      const next = (this.#facts.features.confusesAlternativesWithAll && this.#requests[request]?.[0]) || option
      return this.#tryWith(choice, () => next.count > 0 && this.#chooseDevice(request, next, chosen + 1, 0))
    }

    let failed: Set<string> | undefined
    let position = 0
    for (const { id, devices, duplicate } of this.#pools) {
      if (duplicate) {
        stop('error', `pool ${id.slice(id.indexOf('/') + 1)} is invalid: duplicate device name ${duplicate}`)
      }
      for (const device of devices) {
        if (position++ < from) continue
        const choice = { claim, alternative, device }
        if (!this.#isFree(choice) || !this.#isSelected(choice) || !this.#isUsable(choice)) continue
        if (!this.#partial.meetsConstraints(choice) || failed?.has(this.#equivalenceKeyOf(device))) continue
        if (this.#tryWith(choice, () => this.#chooseDevice(request, option, chosen + 1, position))) return true
        if (!failed && this.#mostUsable(option, position) < option.count - chosen) return false
        failed = (failed ?? new Set<string>()).add(this.#equivalenceKeyOf(device))
      }
    }
    return false
  }

  /**
   * An upper bound for the usable devices from this position on. It is infinite if the search would meet an error or an
   * undecided selector there, since the search must then get that far.
   */
  #mostUsable({ claim, alternative }: NodeAlternative, from: number): number {
    if (this.#pools.some(({ duplicate }) => duplicate)) return Number.POSITIVE_INFINITY
    return sumOf(this.#pools.flatMap(({ devices }) => devices).slice(from), (device) => {
      const choice = { claim, alternative, device }
      const verdict = this.#isFree(choice) && this.#verdictOn(choice)
      return typeof verdict === 'boolean' ? Number(verdict && this.#isUsable(choice)) : Number.POSITIVE_INFINITY
    })
  }

  #tryWith(choice: DeviceChoice, rest: () => boolean): boolean {
    this.#partial.choices.push(choice)
    if (rest()) return true
    this.#partial.choices.pop()
    return false
  }

  #isFree(choice: DeviceChoice): boolean {
    return (choice.alternative.adminAccess || !this.#facts.isTaken(choice.device)) && !this.#partial.excludes(choice)
  }

  #verdictOn({ claim, alternative, device }: DeviceChoice): Verdict {
    return this.#facts.isSelected(device, alternative, this.#claims[claim] as Claim)
  }

  #isSelected(choice: DeviceChoice): boolean {
    const verdict = this.#verdictOn(choice)
    return typeof verdict === 'boolean' ? verdict : stop(verdict.kind, verdict.message)
  }

  #isUsable({ alternative, device }: DeviceChoice): boolean {
    if (!this.#facts.isTolerated(device, alternative)) return false
    if (device.consumes.size === 0) return true
    this.#countersLeft ??= countersLeft(this.#pools, (each) => this.#facts.isTaken(each))
    return this.#partial.leavesCountersFor(device, this.#countersLeft)
  }

  /** A key that is equal for devices that no request can tell apart. Where one has failed, the other would too. */
  #equivalenceKeyOf(device: Device): string {
    this.#equivalenceKeys ??= new Map()
    return getOrCreate(this.#equivalenceKeys, device, () => {
      const options = this.#requests.flat()
      if (options.some(({ alternative, all }) => alternative.adminAccess || all?.includes(device))) return device.id
      const answers = options.map(({ claim, alternative }) => [
        this.#verdictOn({ claim, alternative, device }),
        this.#facts.isTolerated(device, alternative),
        alternative.constraints.map((constraint) => attributeOf(device, constraint)),
      ])
      return JSON.stringify([[...device.consumes].join(), answers])
    })
  }

  #fail(claim: number, { name }: Alternative, problem: string): never {
    return stop('error', `claim ${this.#claims[claim]?.key}, request ${name.slice(name.indexOf('/') + 1)}: ${problem}`)
  }
}

/** Finds devices for all the claims at once among one node's pools. It changes nothing. */
export function allocate(
  claims: readonly Claim[],
  pools: readonly Pool[],
  facts: DeviceFacts,
  mostSteps = MAX_STEPS,
): AllocationResult {
  try {
    return new AllocationSearch(claims, pools, facts, mostSteps).run()
  } catch (error) {
    if (error instanceof SearchStopped) return error.reason
    throw error
  }
}

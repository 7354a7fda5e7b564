import type { Counters, Device } from '../../cluster/devices/slices.js'
import { getOrCreate, sumOf } from '../../kube/collections.js'
import type { Undecided, Verdict } from './cel/evaluator.js'
import { attributeOf, countersLeft, type DeviceChoice, PartialAllocation } from './partial-allocation.js'
import type { Pool } from './pools.js'
import type { Alternative, Request } from './requests.js'

export interface Claim {
  /** `namespace/name` */
  readonly key: string
  readonly requests: readonly Request[]
}

/** What the search needs to know of the cluster. */
export interface DeviceFacts {
  isTaken(device: Device): boolean
  /** By the class's selectors, then the request's. */
  isSelected(device: Device, alternative: Alternative, claim: Claim): Verdict
  isTolerated(device: Device, alternative: Alternative): boolean
}

/** The devices chosen, `undefined` if there is no way, or why there is no answer. */
export type AllocationResult = DeviceChoice[] | undefined | Undecided

const MOST_DEVICES_PER_CLAIM = 32
/** Partial allocations tried on one node. kube-scheduler gives up after ten seconds instead. */
const MOST_STEPS = 20_000

export const TOO_MANY_COMBINATIONS: Undecided = {
  kind: 'unknown',
  message: `the combinations of devices to try are past the limit of ${MOST_STEPS}`,
}

/** An alternative on one node, where `All` has become a list. */
interface Option {
  readonly claim: number
  readonly alternative: Alternative
  readonly count: number
  readonly all?: readonly Device[]
}

class Stop extends Error {
  readonly reason: Undecided

  constructor(reason: Undecided) {
    super(reason.message)
    this.reason = reason
  }
}

function stop(kind: Undecided['kind'], message: string): never {
  throw new Stop({ kind, message })
}

/**
 * Depth first through claims, requests, alternatives and devices, each in its order, to the first full solution: the
 * one that kube-scheduler finds. It leaves out only branches that are equivalent to one which has failed.
 */
class Search {
  readonly #claims: readonly Claim[]
  readonly #pools: readonly Pool[]
  readonly #facts: DeviceFacts
  readonly #selection = new PartialAllocation()
  readonly #requests: (readonly Option[])[]
  #stepsLeft: number
  #countersLeft: Counters | undefined
  #likenesses: Map<Device, string> | undefined

  constructor(claims: readonly Claim[], pools: readonly Pool[], facts: DeviceFacts, mostSteps: number) {
    this.#claims = claims
    this.#pools = pools
    this.#facts = facts
    this.#stepsLeft = mostSteps
    this.#requests = claims.flatMap(({ key, requests }, claim) => {
      const options = requests.map((request) => this.#optionsFor(claim, request))
      const fewest = sumOf(options, (some) => Math.min(...some.map(({ count }) => count)))
      if (fewest > MOST_DEVICES_PER_CLAIM) {
        const problem = `number of requested devices ${fewest} exceeds the claim limit of ${MOST_DEVICES_PER_CLAIM}`
        stop('error', `claim ${key}: ${problem}`)
      }
      return options
    })
  }

  run(): DeviceChoice[] | undefined {
    return this.#meetRequest(0) ? this.#selection.choices : undefined
  }

  #optionsFor(claim: number, request: Request): Option[] {
    return request.map((alternative, rank) => {
      if (alternative.count !== 'All') return { claim, alternative, count: alternative.count }
      // A quirk of 1.34: a second alternative that follows an `All` is given the devices that the first selected.
      const selecting = rank === 1 && request[0]?.count === 'All' ? request[0] : alternative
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
  #chooseDevice(request: number, option: Option, chosen: number, from: number): boolean {
    if (chosen >= option.count) return this.#meetRequest(request + 1)
    if (--this.#stepsLeft < 0) throw new Stop(TOO_MANY_COMBINATIONS)
    const { claim, alternative, all } = option
    if (this.#selection.countFor(claim) + option.count - chosen > MOST_DEVICES_PER_CLAIM) return false

    const required = all?.[chosen]
    if (required) {
      const choice = { claim, alternative, device: required }
      if (!this.#isFree(choice) || !this.#isUsable(choice)) return false
      if (!this.#selection.meetsConstraints(choice)) {
        const problem = `cannot add device ${required.id} because a claim constraint would not be satisfied`
        this.#fail(claim, alternative, problem)
      }
      // A quirk of 1.34: after the first device of an `All`, it goes on with the first alternative, whichever it was at.
      const [next = option] = this.#requests[request] ?? []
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
        if (!this.#selection.meetsConstraints(choice) || failed?.has(this.#likenessOf(device))) continue
        if (this.#tryWith(choice, () => this.#chooseDevice(request, option, chosen + 1, position))) return true
        if (!failed && this.#mostUsable(option, position) < option.count - chosen) return false
        failed = (failed ?? new Set<string>()).add(this.#likenessOf(device))
      }
    }
    return false
  }

  /** An upper bound for the devices from this position on. One without a verdict has to be reached, so it lifts it. */
  #mostUsable({ claim, alternative }: Option, from: number): number {
    if (this.#pools.some(({ duplicate }) => duplicate)) return Number.POSITIVE_INFINITY
    return sumOf(this.#pools.flatMap(({ devices }) => devices).slice(from), (device) => {
      const choice = { claim, alternative, device }
      const verdict = this.#isFree(choice) && this.#verdictOn(choice)
      return typeof verdict === 'boolean' ? Number(verdict && this.#isUsable(choice)) : Number.POSITIVE_INFINITY
    })
  }

  #tryWith(choice: DeviceChoice, rest: () => boolean): boolean {
    this.#selection.choices.push(choice)
    if (rest()) return true
    this.#selection.choices.pop()
    return false
  }

  #isFree(choice: DeviceChoice): boolean {
    return (choice.alternative.adminAccess || !this.#facts.isTaken(choice.device)) && !this.#selection.excludes(choice)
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
    return this.#selection.leavesCountersFor(device, this.#countersLeft)
  }

  /** Equal for devices that no request can tell apart: where one has failed, the other would too. */
  #likenessOf(device: Device): string {
    this.#likenesses ??= new Map()
    return getOrCreate(this.#likenesses, device, () => {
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
  mostSteps = MOST_STEPS,
): AllocationResult {
  try {
    return new Search(claims, pools, facts, mostSteps).run()
  } catch (error) {
    if (error instanceof Stop) return error.reason
    throw error
  }
}

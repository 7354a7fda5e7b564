import type { Device } from '../../cluster/devices/slices.js'
import type { Node } from '../../cluster/node.js'
import { distinct, groupBy } from '../../kube/collections.js'
import { formatTaint } from '../../kube/tolerations.js'
import { plural } from '../../kube/wording.js'
import type { Cause, ClaimShortage, RequestShortage } from '../causes.js'
import type { Blocker } from '../plugin.js'
import { type DeviceIndex, type DeviceTaint, describeTaint } from './device-index.js'
import { attributeOf, countersLeft, PartialAllocation } from './partial-allocation.js'
import type { PodClaim } from './pod-claims.js'
import type { Alternative, Constraint } from './requests.js'

// Explains why claims get no devices on a node: as data for the fixes, and in words.

/** A node's devices as one alternative sees them. A matching device is counted once, under the first that holds. */
interface DeviceCounts {
  readonly claim: PodClaim
  readonly alternative: Alternative
  /** The devices that match the class and the selectors, and those that do not. */
  readonly matching: Device[]
  readonly others: Device[]
  taken: number
  /** Free, but other partitions of the same hardware have used up the counters that they share. */
  lackingCounters: number
  /** For each tainted device, the taints that are not tolerated. */
  readonly tainted: DeviceTaint[][]
  usable: number
}

/** The parts of a blocker that say which devices a node lacks. */
export type DeviceShortage = Required<Pick<Blocker, 'cause' | 'describe'>>

function countDevices(claim: PodClaim, alternative: Alternative, node: Node, deviceIndex: DeviceIndex): DeviceCounts {
  const none = { matching: [], others: [], taken: 0, lackingCounters: 0, tainted: [], usable: 0 }
  const counts: DeviceCounts = { claim, alternative, ...none }
  const pools = deviceIndex.poolsOn(node)
  const left = countersLeft(pools, (device) => deviceIndex.isTaken(device))
  for (const device of pools.flatMap(({ devices }) => devices)) {
    if (deviceIndex.isSelected(device, alternative, claim) !== true) {
      counts.others.push(device)
      continue
    }
    counts.matching.push(device)
    if (!alternative.adminAccess && deviceIndex.isTaken(device)) {
      counts.taken++
    } else if (!new PartialAllocation().leavesCountersFor(device, left)) {
      counts.lackingCounters++
    } else if (!deviceIndex.isTolerated(device, alternative)) {
      counts.tainted.push(deviceIndex.taintsAgainst(device, alternative))
    } else {
      counts.usable++
    }
  }
  return counts
}

/** For each request of the claims, the counts of each of its alternatives. */
function countAll(claims: readonly PodClaim[], node: Node, deviceIndex: DeviceIndex): DeviceCounts[][] {
  return claims.flatMap((claim) =>
    claim.requests.map((request) => request.map((alternative) => countDevices(claim, alternative, node, deviceIndex))),
  )
}

function needed({ alternative, matching }: DeviceCounts): number {
  return alternative.count === 'All' ? Math.max(1, matching.length) : alternative.count
}

function taintsAreInTheWay(counts: DeviceCounts): boolean {
  return counts.tainted.length > 0 && counts.usable + counts.tainted.length >= needed(counts)
}

function describeTaints(taints: readonly DeviceTaint[]): string {
  return distinct(taints.map(describeTaint)).join(' and ')
}

function detailOf(counts: DeviceCounts): string {
  const { claim, alternative, matching, others, taken, lackingCounters, tainted, usable } = counts
  const wanted = alternative.count === 'All' ? 'all selected devices' : plural(alternative.count, 'device')
  const byTaints = groupBy(tainted, describeTaints)
  const parts: [number, string][] = [
    [taken, 'taken'],
    [lackingCounters, 'short of shared counters'],
    ...[...byTaints].map(([taints, { length }]): [number, string] => [length, `tainted ${taints}`]),
    [others.length, 'not selected'],
    [usable, 'usable'],
  ]
  const found = parts.filter(([count]) => count > 0).map(([count, what]) => `${count} ${what}`)
  const total = matching.length + others.length
  const here = total === 0 ? 'there are none here' : `of ${total} here: ${found.join(', ')}`
  return `claim ${claim.reference.name}, request ${alternative.name} needs ${wanted}; ${here}`
}

function summaryOf(counts: DeviceCounts): string {
  const { alternative, matching, others, tainted } = counts
  const request = `request ${alternative.name}`
  if (taintsAreInTheWay(counts)) return `device taint ${describeTaints(tainted.flat())}`
  if (matching.length + others.length === 0) return 'no devices'
  if (matching.length === 0) return `no device matches the class and selectors of ${request}`
  return matching.length < needed(counts) ? `too few devices match ${request}` : `devices for ${request} are taken`
}

function toRequestShortage(counts: DeviceCounts, deviceIndex: DeviceIndex): RequestShortage {
  const { alternative, matching, others, usable } = counts
  const { name, className, path, count } = alternative
  const selectors = deviceIndex.selectorsExcluding(others, alternative)
  return { name, className, path, wanted: count, matching: matching.length, free: usable, selectors }
}

/** Whether some choice among the matching devices would break the constraint. */
function mayBreak(constraint: Constraint, all: readonly DeviceCounts[]): boolean {
  const covered = all.filter(({ alternative }) => alternative.constraints.includes(constraint))
  const values = distinct(covered.flatMap(({ matching }) => matching)).map((device) => attributeOf(device, constraint))
  const different = new Set(values).size
  return values.includes(undefined) || (constraint.values === 'same' ? different > 1 : different < values.length)
}

function toClaimShortages(all: readonly DeviceCounts[], deviceIndex: DeviceIndex): ClaimShortage[] {
  return [...groupBy(all, ({ claim }) => claim)].map(([{ reference }, ofClaim]) => ({
    claim: { kind: reference.kind, name: reference.name },
    requests: ofClaim.map((counts) => toRequestShortage(counts, deviceIndex)),
    constraints: distinct(ofClaim.flatMap(({ alternative }) => alternative.constraints))
      .filter((constraint) => mayBreak(constraint, ofClaim))
      .map(({ position }) => position)
      .sort((a, b) => a - b),
  }))
}

/** The data on every request of the claims, for a blocker that cannot be put down to one of them. */
export function claimShortagesOn(node: Node, claims: readonly PodClaim[], deviceIndex: DeviceIndex): ClaimShortage[] {
  return toClaimShortages(countAll(claims, node, deviceIndex).flat(), deviceIndex)
}

/**
 * The failing alternatives and, where their devices are taken, the pod's others that use the same pools. The pod's
 * replicas may hold the devices through those.
 */
function withCompeting(failing: readonly DeviceCounts[], all: readonly DeviceCounts[]): DeviceCounts[] {
  const poolOf = ({ driver, pool }: Device) => `${driver}/${pool}`
  const contended = failing.filter(({ taken, lackingCounters }) => taken + lackingCounters > 0)
  const pools = new Set(contended.flatMap(({ matching }) => matching.map(poolOf)))
  return all.filter((counts) => failing.includes(counts) || counts.matching.some((device) => pools.has(poolOf(device))))
}

function taintCauseOf({ claim, alternative, tainted }: DeviceCounts, claims: readonly ClaimShortage[]): Cause {
  const { kind, name } = claim.reference
  const taints = [...groupBy(tainted.flat(), formatTaint).values()].flatMap((alike) => alike.slice(0, 1))
  const path = [...(kind === 'ResourceClaim' ? ['spec'] : ['spec', 'spec']), ...alternative.path]
  return { type: 'device-taint', taints, claim: { kind, name }, path, claims }
}

/**
 * Why a pod's unallocated claims cannot be allocated on a node. There is one shortage for each request that has too few
 * devices even by itself; if there is no such request, one for all of them together.
 */
export function shortagesOn(node: Node, claims: readonly PodClaim[], deviceIndex: DeviceIndex): DeviceShortage[] {
  const ofAllClaims = countAll(claims, node, deviceIndex)
  const requests = ofAllClaims.filter((request) => request.every(({ claim }) => !claim.allocation))
  const unmet = requests.filter((request) => request.every((counts) => counts.usable < needed(counts)))
  const explain = (failing: DeviceCounts[], summary?: string): DeviceShortage => {
    const tainted = failing.find(taintsAreInTheWay)
    const shortages = toClaimShortages(withCompeting(failing, ofAllClaims.flat()), deviceIndex)
    return {
      cause: tainted ? taintCauseOf(tainted, shortages) : { type: 'device-shortage', claims: shortages },
      describe: () => ({
        summary: summary ?? (tainted ? [tainted] : failing.slice(-1)).map(summaryOf).join(),
        detail: [...(summary ? [summary] : []), ...failing.map(detailOf)].join('. '),
      }),
    }
  }
  if (unmet.length > 0) return unmet.map((request) => explain(request))

  const all = requests.flat()
  const constraints = all.flatMap(({ alternative }) => alternative.constraints)
  const attributes = distinct(constraints.map(({ attribute }) => attribute))
  const summary =
    attributes.length > 0
      ? `no set of usable devices meets the constraint on ${attributes.join(', ')}`
      : 'too few usable devices for all that is asked together'
  return [explain(all, summary)]
}

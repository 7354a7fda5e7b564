import type { Node } from '../../cluster/node.js'
import { distinct, groupBy } from '../../kube/collections.js'
import { formatTaint } from '../../kube/tolerations.js'
import { plural } from '../../kube/wording.js'
import type { Cause } from '../causes.js'
import type { Description } from '../plugin.js'
import { type DeviceIndex, type DeviceTaint, describeTaint } from './device-index.js'
import { countersLeft, PartialAllocation } from './partial-allocation.js'
import type { PodClaim } from './pod-claims.js'
import type { Alternative } from './requests.js'

/** What stands between one alternative and a node's devices. Each device counts once, under the first that holds. */
interface Census {
  readonly claim: PodClaim
  readonly alternative: Alternative
  unselected: number
  taken: number
  /** Free, but too much of what they share with other partitions is taken. */
  crowded: number
  /** For each tainted device, the taints that are not tolerated. */
  readonly tainted: DeviceTaint[][]
  usable: number
}

export interface DeviceShortage {
  readonly cause: Cause | undefined
  describe(): Description
}

function takeCensus(claim: PodClaim, alternative: Alternative, node: Node, deviceIndex: DeviceIndex): Census {
  const census: Census = { claim, alternative, unselected: 0, taken: 0, crowded: 0, tainted: [], usable: 0 }
  const pools = deviceIndex.poolsOn(node)
  const left = countersLeft(pools, (device) => deviceIndex.isTaken(device))
  for (const device of pools.flatMap(({ devices }) => devices)) {
    if (deviceIndex.isSelected(device, alternative, claim) !== true) {
      census.unselected++
    } else if (!alternative.adminAccess && deviceIndex.isTaken(device)) {
      census.taken++
    } else if (!new PartialAllocation().leavesCountersFor(device, left)) {
      census.crowded++
    } else if (!deviceIndex.isTolerated(device, alternative)) {
      census.tainted.push(deviceIndex.taintsAgainst(device, alternative))
    } else {
      census.usable++
    }
  }
  return census
}

function selected({ taken, crowded, tainted, usable }: Census): number {
  return taken + crowded + tainted.length + usable
}

function needed(census: Census): number {
  return census.alternative.count === 'All' ? Math.max(1, selected(census)) : census.alternative.count
}

function taintsAreInTheWay(census: Census): boolean {
  return census.tainted.length > 0 && census.usable + census.tainted.length >= needed(census)
}

function describeTaints(taints: readonly DeviceTaint[]): string {
  return distinct(taints.map(describeTaint)).join(' and ')
}

function detailOf(census: Census): string {
  const { claim, alternative, unselected, taken, crowded, tainted, usable } = census
  const wanted = alternative.count === 'All' ? 'all selected devices' : plural(alternative.count, 'device')
  const byTaints = groupBy(tainted, describeTaints)
  const counts: [number, string][] = [
    [taken, 'taken'],
    [crowded, 'short of shared counters'],
    ...[...byTaints].map(([taints, { length }]): [number, string] => [length, `tainted ${taints}`]),
    [unselected, 'not selected'],
    [usable, 'usable'],
  ]
  const found = counts.filter(([count]) => count > 0).map(([count, what]) => `${count} ${what}`)
  const total = selected(census) + unselected
  const here = total === 0 ? 'there are none here' : `of ${total} here: ${found.join(', ')}`
  return `claim ${claim.reference.name}, request ${alternative.name} needs ${wanted}; ${here}`
}

function summaryOf(census: Census): string {
  const request = `request ${census.alternative.name}`
  if (taintsAreInTheWay(census)) return `device taint ${describeTaints(census.tainted.flat())}`
  if (selected(census) + census.unselected === 0) return 'no devices'
  if (selected(census) === 0) return `no device matches the class and selectors of ${request}`
  return selected(census) < needed(census) ? `too few devices match ${request}` : `devices for ${request} are taken`
}

function causeOf(census: Census): Cause {
  const { claim, alternative, tainted } = census
  const { kind, name } = claim.reference
  const taints = [...groupBy(tainted.flat(), formatTaint).values()].flatMap((alike) => alike.slice(0, 1))
  const path = [...(kind === 'ResourceClaim' ? ['spec'] : ['spec', 'spec']), ...alternative.path]
  return { type: 'device-taint', taints, claim: { kind, name }, path }
}

/** Why claims cannot be allocated on a node: one entry for each request that has too few devices even by itself. */
export function shortagesOn(node: Node, claims: readonly PodClaim[], deviceIndex: DeviceIndex): DeviceShortage[] {
  const requests = claims.flatMap((claim) =>
    claim.requests.map((request) => request.map((alternative) => takeCensus(claim, alternative, node, deviceIndex))),
  )
  const unmet = requests.filter((request) => request.every((census) => census.usable < needed(census)))
  const explain = (censuses: Census[], summary?: string): DeviceShortage => {
    const tainted = censuses.find(taintsAreInTheWay)
    return {
      cause: tainted && causeOf(tainted),
      describe: () => ({
        summary: summary ?? (tainted ? [tainted] : censuses.slice(-1)).map(summaryOf).join(),
        detail: [...(summary ? [summary] : []), ...censuses.map(detailOf)].join('. '),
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

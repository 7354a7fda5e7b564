import { compareText } from '../../../kube/collections.js'
import { plural } from '../../../kube/wording.js'
import { endsInHosts } from './assignment.js'
import { levelOf, totalRoom } from './choose-domains.js'
import type { Domain } from './domain-tree.js'
import { NO_LEADER, type PodRoom } from './pod-room.js'
import type { TopologyFlavor, TopologyPodSet, TopologyRequest } from './request.js'

/** Why a pod set has no place in its flavor's topology. */
export interface Misfit {
  readonly podSet: TopologyPodSet
  readonly flavor: TopologyFlavor
  /** A clause, without a capital or a full stop. */
  readonly message: string
}

function describeObstacles({ obstacles, tree }: PodRoom): string {
  const counts = [...obstacles].sort(([a, ofA], [b, ofB]) => ofB - ofA || compareText(a, b))
  const unit = endsInHosts(tree.labels) ? 'node' : 'domain'
  const reasons = counts.slice(0, 3).map(([reason, count]) => `${plural(count, unit)}: ${reason}`)
  return reasons.length > 0 ? ` (${reasons.join('; ')})` : ''
}

/** Says how far the flavor is from holding `count` pods: in its largest domain if one is required, or else in all. */
export function describeShortage(room: PodRoom, request: TopologyRequest, count: number): string {
  const { flavor, labels, levels, leaves } = room.tree
  if (leaves.length === 0)
    return `no node has the labels of flavor ${flavor.name} and of each level (${labels.join(', ')})`
  const total = totalRoom(room, levels[0] ?? [])
  if (total === NO_LEADER) return `flavor ${flavor.name} has no room for the leader${describeObstacles(room)}`
  const slices = request.slices.map(({ topology, size }) => `${size} to a ${topology}`).join(' and ')
  const pods = `${plural(count, 'pod')}${slices && ` in slices of ${slices}`}${room.hasLeader ? ' beside the leader' : ''}`
  if (request.mode !== 'required' || total === 0) {
    return `the nodes of flavor ${flavor.name} have room for ${total} of ${pods}${describeObstacles(room)}`
  }
  const holds = ({ id }: Domain) => (room.hasLeader ? room.besideLeader : room.usable)[id] ?? 0
  const largest = (levels[levelOf(request, labels)] ?? []).reduce((best, each) =>
    holds(each) > holds(best) ? each : best,
  )
  const amounts = `the largest, ${largest.values.at(-1)}, holds ${holds(largest)}, and all together hold ${total}`
  return `no ${request.level} of flavor ${flavor.name} has room for ${pods}: ${amounts}`
}

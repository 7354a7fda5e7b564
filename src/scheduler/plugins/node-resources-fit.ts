import type { Node } from '../../cluster/node.js'
import type { NodeResources } from '../../cluster/node-resources.js'
import type { Rows } from '../../cluster/partitions.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { describeAmount } from '../../kube/quantity.js'
import { isExtendedResource } from '../../kube/requests.js'
import type { Blocker, Description, Filter, Plugin } from '../plugin.js'
import { allocationScorer, type ScoringStrategy } from './resource-scoring.js'

export interface NodeResourcesFitArgs {
  readonly scoringStrategy?: ScoringStrategy | undefined
  readonly ignoredResources?: readonly string[] | undefined
  readonly ignoredResourceGroups?: readonly string[] | undefined
}

interface Demand {
  readonly resource: string
  readonly amount: number
  /** kube-scheduler's words for a shortage. */
  readonly reason: string
  readonly allocatable: Float64Array
  readonly requested: Float64Array
}

function isShort({ amount, allocatable, requested }: Demand, index: number): boolean {
  return amount > (allocatable[index] ?? 0) - (requested[index] ?? 0)
}

function withRoomFor(rows: Rows, demand: Demand): Rows {
  let kept = 0
  for (let each = 0; each < rows.length; each++) {
    const index = rows[each] ?? 0
    if (!isShort(demand, index)) rows[kept++] = index
  }
  return kept === rows.length ? rows : rows.subarray(0, kept)
}

function describeShortage(resource: string, requested: number, free: number, allocatable: number): Description {
  if (resource === 'pods') return { summary: 'no free pod slot', detail: `already has its most pods, ${allocatable}` }
  const describe = (amount: number) => describeAmount(resource, amount)
  const [needed, left, all] = [requested, Math.max(0, free), allocatable].map(describe)
  if (allocatable === 0) return { summary: `no ${resource}`, detail: `needs ${needed} ${resource}; the node has none` }
  const isTooSmall = requested > allocatable
  return {
    summary: isTooSmall ? `too small for ${needed} ${resource}, even if empty` : `less than ${needed} ${resource} free`,
    detail: `needs ${needed} ${resource}; ${left} of ${all} is free`,
  }
}

function shortageOf(demand: Demand, { index }: Node): Blocker {
  const { resource, amount: requested, reason } = demand
  const allocatable = demand.allocatable[index] ?? 0
  const free = allocatable - (demand.requested[index] ?? 0)
  return {
    reason,
    status: resource !== 'pods' && requested > allocatable ? 'UnschedulableAndUnresolvable' : 'Unschedulable',
    cause: { type: 'shortage', resource, requested, free, allocatable },
    describe: () => describeShortage(resource, requested, free, allocatable),
  }
}

function roomFilter({ demands }: PodShape, room: NodeResources, isIgnored: (resource: string) => boolean): Filter {
  const needs: Demand[] = []
  for (const [resource, amount] of [['pods', 1] as const, ...demands.requests]) {
    const { allocatable, requested } = room.of(resource)
    const reason = resource === 'pods' ? 'Too many pods' : `Insufficient ${resource}`
    if (amount > 0 && !isIgnored(resource)) needs.push({ resource, amount, reason, allocatable, requested })
  }
  for (const { resource, amount } of needs) room.throwIfInexact(resource, amount)
  return {
    kind: 'node',
    passes: ({ index }) => !needs.some((need) => isShort(need, index)),
    keepPassing: (rows) => needs.reduce(withRoomFor, rows),
    blockers: (node) => needs.filter((need) => isShort(need, node.index)).map((need) => shortageOf(need, node)),
  }
}

export function nodeResourcesFit(args: NodeResourcesFitArgs = {}): Plugin {
  const { scoringStrategy = {}, ignoredResources = [], ignoredResourceGroups = [] } = args
  const isIgnored = (resource: string) =>
    isExtendedResource(resource) &&
    (ignoredResources.includes(resource) || ignoredResourceGroups.some((group) => resource.startsWith(`${group}/`)))
  return {
    name: 'NodeResourcesFit',
    prepare: (shape, { index: { resources: room } }) => ({
      filters: [roomFilter(shape, room, isIgnored)],
      scorer: allocationScorer(scoringStrategy, shape, room),
    }),
  }
}

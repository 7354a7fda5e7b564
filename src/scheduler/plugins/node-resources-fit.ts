import type { Node } from '../../cluster/node.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { Room } from '../../cluster/room.js'
import { describeAmount } from '../../kube/quantity.js'
import { isExtendedResource } from '../../kube/requests.js'
import { InputError } from '../../kube/source.js'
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
  readonly allocatable: Float64Array
  readonly requested: Float64Array
}

function isShort({ amount, allocatable, requested }: Demand, { index }: Node): boolean {
  return amount > (allocatable[index] ?? 0) - (requested[index] ?? 0)
}

function describeShortage(resource: string, requested: number, free: number, allocatable: number): Description {
  if (resource === 'pods') return { summary: 'no free pod slot', detail: `already has its most pods, ${allocatable}` }
  const [needed, left, all] = [requested, Math.max(0, free), allocatable].map((amount) =>
    describeAmount(resource, amount),
  )
  if (allocatable === 0) return { summary: `no ${resource}`, detail: `needs ${needed} ${resource}; the node has none` }
  return {
    summary:
      requested > allocatable
        ? `too small for ${needed} ${resource}, even if empty`
        : `less than ${needed} ${resource} free`,
    detail: `needs ${needed} ${resource}; ${left} of ${all} is free`,
  }
}

function shortageOf(demand: Demand, { index }: Node): Blocker {
  const { resource, amount: requested } = demand
  const allocatable = demand.allocatable[index] ?? 0
  const free = allocatable - (demand.requested[index] ?? 0)
  return {
    reason: resource === 'pods' ? 'Too many pods' : `Insufficient ${resource}`,
    unresolvable: resource !== 'pods' && requested > allocatable,
    cause: { type: 'shortage', resource, requested, free, allocatable },
    describe: () => describeShortage(resource, requested, free, allocatable),
  }
}

/** A thousand requests of this size still add up exactly. */
const LARGEST_EXACT_REQUEST = 2 ** 43

/** Amounts past 2^53 are rounded. That can sway a verdict only if a node has that much, and pods might fill it. */
function refuseIfInexact({ resource, amount, allocatable }: Demand): void {
  if (amount > LARGEST_EXACT_REQUEST && allocatable.some((each) => each > Number.MAX_SAFE_INTEGER)) {
    throw new InputError(`a pod asks for over 2^43 of ${resource} and a node has over 2^53, the limit of exact sums`)
  }
}

export function roomFilter({ demands }: PodShape, room: Room, isIgnored = (_resource: string) => false): Filter {
  const needs: Demand[] = []
  for (const [resource, amount] of [['pods', 1] as const, ...demands.requests]) {
    const { allocatable, requested } = room.of(resource)
    if (amount > 0 && !isIgnored(resource)) needs.push({ resource, amount, allocatable, requested })
  }
  needs.forEach(refuseIfInexact)
  return {
    passes(node) {
      for (const need of needs) if (isShort(need, node)) return false
      return true
    },
    blockers: (node) => needs.filter((need) => isShort(need, node)).map((need) => shortageOf(need, node)),
  }
}

export function nodeResourcesFit(args: NodeResourcesFitArgs = {}): Plugin {
  const { scoringStrategy = {}, ignoredResources = [], ignoredResourceGroups = [] } = args
  const isIgnored = (resource: string) =>
    isExtendedResource(resource) &&
    (ignoredResources.includes(resource) || ignoredResourceGroups.some((group) => resource.startsWith(`${group}/`)))
  return {
    name: 'NodeResourcesFit',
    prepare: (shape, { index: { room } }) => ({
      filters: [roomFilter(shape, room, isIgnored)],
      scorer: allocationScorer(scoringStrategy, shape, room),
    }),
  }
}

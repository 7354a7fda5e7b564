import type { Cluster } from '../../cluster/cluster.js'
import { ExtendedResources, mayAskForDevices } from '../../cluster/devices/extended-resources.js'
import type { Node } from '../../cluster/node.js'
import type { Rows } from '../../cluster/partitions.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { describeAmount } from '../../kube/quantity.js'
import { isExtendedResource } from '../../kube/requests.js'
import { absentDevices } from '../devices/caveats.js'
import { unknownShareFilter, unknownSharesOf } from '../devices/unknown-shares.js'
import type { Blocker, Description, Filter, Plugin } from '../plugin.js'
import { allocationScorer, type ScoringStrategy } from './resource-scoring.js'

/** The plugin's arguments in a scheduler configuration. */
export interface NodeResourcesFitArgs {
  readonly scoringStrategy?: ScoringStrategy | undefined
  readonly ignoredResources?: readonly string[] | undefined
  readonly ignoredResourceGroups?: readonly string[] | undefined
  /** For another scheduler, to which a DeviceClass does not stand in for an extended resource. */
  readonly ignoresDeviceClasses?: boolean
}

/** The amount of one resource that the pod requests, with that resource's columns. */
interface ResourceRequest {
  readonly resource: string
  readonly amount: number
  /** kube-scheduler's words for a shortage. */
  readonly reason: string
  readonly allocatable: Float64Array
  readonly requested: Float64Array
}

function isShort({ amount, allocatable, requested }: ResourceRequest, index: number): boolean {
  return amount > (allocatable[index] ?? 0) - (requested[index] ?? 0)
}

/** Moves the rows that have room to the front, and returns their number. */
function gatherWithRoom(rows: Rows, request: ResourceRequest): number {
  let kept = 0
  for (let each = 0; each < rows.length; each++) {
    const index = rows[each] ?? 0
    if (!isShort(request, index)) rows[kept++] = index
  }
  return kept
}

// The loop stands apart because V8 compiles it before any row has failed, and would deoptimise at each `subarray`.
function withRoomFor(rows: Rows, request: ResourceRequest): Rows {
  const kept = gatherWithRoom(rows, request)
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

function shortageOf(request: ResourceRequest, { index }: Node, cluster: Cluster): Blocker {
  const { resource, amount: requested, reason } = request
  const allocatable = request.allocatable[index] ?? 0
  const free = allocatable - (request.requested[index] ?? 0)
  // What a node does not offer may come from the devices of a class that the dump lacks. Its slices are a sign of that,
  // and so are pods that hold the resource there.
  const { version, has } = cluster.features
  const hasSign =
    free < 0 ||
    (isExtendedResource(resource) &&
      cluster.objects.count('ResourceSlice') > 0 &&
      cluster.objects.count('DeviceClass') === 0)
  const mayBeDevices = allocatable === 0 && hasSign && version && has('DRAExtendedResource')
  return {
    reason,
    caveat: mayBeDevices ? absentDevices(cluster, 'DeviceClass') : undefined,
    status: resource !== 'pods' && requested > allocatable ? 'UnschedulableAndUnresolvable' : 'Unschedulable',
    cause: { type: 'shortage', resource, requested, free, allocatable },
    describe: () => describeShortage(resource, requested, free, allocatable),
  }
}

/** A node's amounts of a resource. One that a DeviceClass stands in for sets no limit where a node has none of it. */
function allocatableOf(resource: string, cluster: Cluster): Float64Array {
  const { index } = cluster
  const { allocatable } = index.resources.of(resource)
  if (!cluster.part(ExtendedResources).classes().has(resource)) return allocatable
  return index.indexer(`unless from devices ${resource}`, () => {
    const column = new Float64Array(allocatable.length)
    const add = ({ index: row }: Node) => {
      column[row] = allocatable[row] || Number.POSITIVE_INFINITY
    }
    return { column, add }
  }).column
}

function fitFilter(
  { demands }: PodShape,
  cluster: Cluster,
  isIgnored: (resource: string) => boolean,
  ignoresDeviceClasses: boolean,
): Filter {
  const { resources } = cluster.index
  const requests: ResourceRequest[] = []
  for (const [resource, amount] of [['pods', 1] as const, ...demands.requests]) {
    const { requested, allocatable: offered } = resources.of(resource)
    const allocatable = ignoresDeviceClasses ? offered : allocatableOf(resource, cluster)
    const reason = resource === 'pods' ? 'Too many pods' : `Insufficient ${resource}`
    if (amount > 0 && !isIgnored(resource)) requests.push({ resource, amount, reason, allocatable, requested })
  }
  for (const { resource, amount } of requests) resources.throwIfInexact(resource, amount)
  return {
    kind: 'node',
    passes: ({ index }) => !requests.some((request) => isShort(request, index)),
    keepPassing: (rows) => requests.reduce(withRoomFor, rows),
    blockers: (node) =>
      requests.filter((request) => isShort(request, node.index)).map((request) => shortageOf(request, node, cluster)),
  }
}

/** Keeps a pod off nodes that lack the resources it requests, and scores nodes by how full they would be. */
export function nodeResourcesFit(args: NodeResourcesFitArgs = {}): Plugin {
  const { scoringStrategy = {}, ignoredResources = [], ignoredResourceGroups = [], ignoresDeviceClasses = false } = args
  const isIgnored = (resource: string) =>
    isExtendedResource(resource) &&
    (ignoredResources.includes(resource) || ignoredResourceGroups.some((group) => resource.startsWith(`${group}/`)))
  return {
    name: 'NodeResourcesFit',
    prepare(shape, cluster) {
      const shares = mayAskForDevices(shape) ? unknownSharesOf(shape, cluster) : undefined
      const isSkipped = (resource: string) => isIgnored(resource) || (shares?.unlisted?.includes(resource) ?? false)
      return {
        filters: [
          fitFilter(shape, cluster, isSkipped, ignoresDeviceClasses),
          ...(shares ? [unknownShareFilter(shares)] : []),
        ],
        scorer: allocationScorer(scoringStrategy, shape, cluster.index.resources),
        isStale: cluster.part(ExtendedResources).watch(shape),
      }
    },
  }
}

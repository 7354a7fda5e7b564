import type { Cluster } from '../../cluster/cluster.js'
import { claimKeyOf } from '../../cluster/devices/claims.js'
import type { Node } from '../../cluster/node.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { matchesNodeSelector } from '../../kube/selectors.js'
import { type AllocationCache, AllocationCaches } from '../devices/allocation-cache.js'
import { allocate, TOO_MANY_COMBINATIONS } from '../devices/allocator.js'
import { absentDevices, lateAllNotes, unknownDevices } from '../devices/caveats.js'
import { DeviceIndex } from '../devices/device-index.js'
import { type PodClaim, podClaimsOf, toAllocation } from '../devices/pod-claims.js'
import { shortagesOn } from '../devices/shortages.js'
import { type Blocker, type Filter, type Plugin, type PreFilterBlocker, sameOnEveryNode } from '../plugin.js'

// Every blocker here is unresolvable: kube-scheduler never preempts a pod to get at its devices.

const MOST_CONSUMERS = 256

export const CLAIM_NOT_AVAILABLE = 'resourceclaim not available on the node'

function blocker(reason: string, text: string, rest?: Partial<Blocker>): Blocker {
  return { reason, status: 'UnschedulableAndUnresolvable', describe: () => sameOnEveryNode(text), ...rest }
}

function isFull({ allocation }: PodClaim): boolean {
  return allocation !== undefined && allocation.consumers.length >= MOST_CONSUMERS
}

function preFilterBlockerOf(
  claims: readonly PodClaim[],
  shape: PodShape,
  cluster: Cluster,
): PreFilterBlocker | undefined {
  for (const { key, state, reference } of claims) {
    const { kind, name } = reference
    if (state === 'being deleted') {
      const text = `${kind} ${key} is being deleted`
      return { ...blocker(`resourceclaim "${name}" is being deleted`, text), stage: 'PreEnqueue' }
    }
    if (state === 'present') continue
    const reason = kind === 'ResourceClaim' ? `could not find ResourceClaim "${key}"` : 'ResourceClaim not created yet'
    const caveat = absentDevices(cluster, kind, shape.generatedClaims !== undefined)
    const text = `${kind} ${key} is in neither the cluster nor the files`
    return { ...blocker(reason, text, { caveat }), stage: 'PreEnqueue' }
  }
  for (const claim of claims) {
    if (isFull(claim)) {
      const text = `claim ${claim.key} already has ${MOST_CONSUMERS} users, the most allowed`
      return { ...blocker('resourceclaim in use', text), stage: 'PreFilter' }
    }
    const alternatives = claim.allocation ? [] : claim.requests.flat()
    const classless = alternatives.find(({ className }) => !cluster.objects.get('DeviceClass', className))
    if (!classless) continue
    const reason = `request ${classless.name}: device class ${classless.className} does not exist`
    const caveat = absentDevices(cluster, 'DeviceClass')
    return { ...blocker(reason, `claim ${claim.reference.name}, ${reason}`, { caveat }), stage: 'PreFilter' }
  }
  return undefined
}

function reachFilter(claims: readonly PodClaim[]): Filter {
  const beyondReach = (node: Node) =>
    claims.filter(({ allocation }) => allocation?.nodeSelector && !matchesNodeSelector(allocation.nodeSelector, node))
  return {
    kind: 'node',
    passes: (node) => beyondReach(node).length === 0,
    blockers: (node) =>
      beyondReach(node).map(({ reference }) =>
        blocker(CLAIM_NOT_AVAILABLE, `claim ${reference.name} already has devices elsewhere`),
      ),
  }
}

function allocationBlockers(
  claims: readonly PodClaim[],
  node: Node,
  cluster: Cluster,
  prospects: AllocationCache,
): Blocker[] {
  const deviceIndex = cluster.part(DeviceIndex)
  const reason = 'cannot allocate all claims'
  const outcome = prospects.wereAbandonedOn(node)
    ? TOO_MANY_COMBINATIONS
    : allocate(claims, deviceIndex.poolsOn(node), deviceIndex)
  if (!outcome || Array.isArray(outcome)) {
    const caveat = absentDevices(cluster, 'ResourceSlice')
    return shortagesOn(node, claims, deviceIndex).map((each) => ({
      reason,
      status: 'UnschedulableAndUnresolvable',
      caveat,
      ...each,
    }))
  }
  const { kind, message } = outcome
  if (kind === 'unknown') return [blocker(reason, `cannot tell: ${message}`, { caveat: unknownDevices(message) })]
  const text = `the scheduler gives up at an error on ${node.name}: ${message}`
  return [blocker(`running "DynamicResources" filter plugin: ${message}`, text, { status: 'Error' })]
}

export const dynamicResources: Plugin = {
  name: 'DynamicResources',

  prepare(shape, cluster) {
    if (!shape.spec.resourceClaims?.length) return {}
    const { devices } = cluster.part(DeviceIndex)
    const shared = cluster.part(AllocationCaches)
    const [revision, lastChange] = [shared.revision(), cluster.lastChange]
    const claims = podClaimsOf(shape, cluster)
    const named = claims.filter(({ reference }) => reference.kind === 'ResourceClaim')
    const wereFull = named.map(isFull)
    const claimsChanged = () =>
      shared.revision() !== revision ||
      named.some((claim, at) => devices.allocationOf(claim.key) !== claim.allocation || isFull(claim) !== wereFull[at])

    const preFilterBlocker = preFilterBlockerOf(claims, shape, cluster)
    if (preFilterBlocker) return { preFilterBlocker, isStale: claimsChanged }
    const unallocated = claims.filter(({ allocation }) => !allocation)
    const filters = unallocated.length < claims.length ? [reachFilter(claims)] : []
    if (unallocated.length === 0) return { filters, isStale: claimsChanged }

    const prospects = shared.of(unallocated)
    const allocatable: Filter = {
      kind: 'node',
      passes: (node) => prospects.areMetOn(node),
      blockers: (node) => allocationBlockers(unallocated, node, cluster, prospects),
    }
    const hasFilterError = prospects.failSomewhere
    return {
      filters: [allocatable, ...filters],
      hasFilterError,
      notes: lateAllNotes(unallocated),
      isStale: () => claimsChanged() || (hasFilterError ? cluster.lastChange !== lastChange : prospects.failSomewhere),
    }
  },

  reserve(pod, node, cluster) {
    if (!pod.shape.spec.resourceClaims?.length) return
    const deviceIndex = cluster.part(DeviceIndex)
    const unallocated = podClaimsOf(pod.shape, cluster).filter(({ allocation }) => !allocation)
    const choices = allocate(unallocated, deviceIndex.poolsOn(node), deviceIndex)
    if (!Array.isArray(choices)) throw new Error(`${pod.key} was placed on ${node.name}, which lacks its devices`)
    for (const [position, { reference }] of unallocated.entries()) {
      const own = choices.filter(({ claim }) => claim === position)
      deviceIndex.devices.allocate(toAllocation(claimKeyOf(pod, reference), own))
    }
    deviceIndex.devices.reserve(pod)
  },
}

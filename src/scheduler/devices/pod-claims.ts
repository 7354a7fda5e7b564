import type { Cluster } from '../../cluster/cluster.js'
import { type ClaimReference, claimReferencesOf } from '../../cluster/devices/claims.js'
import { type Allocation, Devices } from '../../cluster/devices/devices.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { NodeSelector, NodeSelectorTerm } from '../../kube/objects/pod.js'
import type { Claim } from './allocator.js'
import type { DeviceChoice } from './partial-allocation.js'
import { requestsOf } from './requests.js'

/** A claim of a pod as it stands now. One that is yet to be made from a template goes by the template's key. */
export interface PodClaim extends Claim {
  readonly reference: ClaimReference
  readonly state: 'present' | 'missing' | 'being deleted'
  readonly allocation: Allocation | undefined
}

function resolve(reference: ClaimReference, namespace: string, cluster: Cluster): PodClaim {
  const { kind, name } = reference
  const key = `${namespace}/${name}`
  if (kind === 'ResourceClaimTemplate') {
    const template = cluster.objects.get(kind, name, namespace)
    const state = template ? 'present' : 'missing'
    return { key, reference, state, requests: requestsOf(template?.spec?.spec), allocation: undefined }
  }
  const claim = cluster.objects.get(kind, name, namespace)
  const state = claim ? (claim.metadata.deletionTimestamp ? 'being deleted' : 'present') : 'missing'
  const allocation = cluster.part(Devices).allocationOf(key)
  return { key, reference, state, requests: requestsOf(claim?.spec), allocation }
}

/** A claim that the pod names twice is allocated once. */
export function podClaimsOf(shape: PodShape, cluster: Cluster): PodClaim[] {
  const distinct = new Map(
    claimReferencesOf(shape).map((each) => [each.kind === 'ResourceClaim' ? each.name : `/${each.entry}`, each]),
  )
  return [...distinct.values()].map((reference) => resolve(reference, shape.namespace, cluster))
}

/** One local device ties the claim to its node; otherwise a node must meet every device's selector. */
function nodeSelectorFor(choices: readonly DeviceChoice[]): NodeSelector | undefined {
  const reaches = choices.map(({ device }) => device.access)
  const nodeName = reaches.find((reach) => reach.nodeName)?.nodeName
  if (nodeName) {
    return { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }] }
  }
  const terms = reaches.flatMap(({ nodeSelector }) => nodeSelector?.nodeSelectorTerms ?? [])
  const all = (field: keyof NodeSelectorTerm) => terms.flatMap((term) => term[field] ?? [])
  if (terms.length === 0) return undefined
  return { nodeSelectorTerms: [{ matchExpressions: all('matchExpressions'), matchFields: all('matchFields') }] }
}

/** Tolerations are copied in, since it is there that eviction looks for them. */
export function toAllocation(claimKey: string, choices: readonly DeviceChoice[]): Allocation {
  const devices = choices.map(({ device: { driver, pool, name }, alternative }) => ({
    request: alternative.name,
    driver,
    pool,
    device: name,
    adminAccess: alternative.adminAccess,
    tolerations: [...alternative.tolerations],
  }))
  return { claimKey, devices, nodeSelector: nodeSelectorFor(choices), consumers: [] }
}

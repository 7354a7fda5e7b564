import type { Cluster } from '../../cluster/cluster.js'
import { type ClaimReference, claimKeyOf, claimReferencesOf, EXTENDED_RESOURCES } from '../../cluster/devices/claims.js'
import { type Allocation, Devices } from '../../cluster/devices/devices.js'
import { ExtendedResources } from '../../cluster/devices/extended-resources.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { own } from '../../kube/collections.js'
import type { NodeSelector, NodeSelectorTerm } from '../../kube/objects/pod.js'
import { toUnits } from '../../kube/quantity.js'
import type { Claim } from './allocator.js'
import type { DeviceChoice } from './partial-allocation.js'
import { type Request, requestsOf } from './requests.js'

/** A pod's ResourceClaim in its present state. One that is yet to be made from a template has the template's key. */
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

function extendedResourceClaims(shape: PodShape, cluster: Cluster): PodClaim[] {
  const requests = cluster
    .part(ExtendedResources)
    .requestedBy(shape)
    .flatMap(({ resource, className, count }) =>
      requestsOf({ devices: { requests: [{ name: resource, exactly: { deviceClassName: className, count } }] } }).map(
        (request) => request.map((alternative) => ({ ...alternative, extendedResource: resource })),
      ),
    )
  const [reference, key] = [EXTENDED_RESOURCES, `${shape.namespace}/${EXTENDED_RESOURCES.entry}`]
  return requests.length > 0 ? [{ key, reference, state: 'present', requests, allocation: undefined }] : []
}

/** The claims as they are on one node: without the requests for extended resources that a device plugin offers there. */
export function claimsOn<C extends Claim>({ allocatable }: Node, claims: readonly C[]): readonly C[] {
  const isOffered = ([only]: Request) => toUnits(own(allocatable, only?.extendedResource ?? '') ?? 0) > 0
  if (!claims.some(({ requests }) => requests[0]?.[0]?.extendedResource)) return claims
  return claims.map((claim) => ({ ...claim, requests: claim.requests.filter((request) => !isOffered(request)) }))
}

/** The claims of a pod of this shape. A claim that the pod names twice is listed once. */
export function podClaimsOf(shape: PodShape, cluster: Cluster): PodClaim[] {
  const distinct = new Map(
    claimReferencesOf(shape).map((each) => [each.kind === 'ResourceClaim' ? each.name : `/${each.entry}`, each]),
  )
  const named = [...distinct.values()].map((reference) => resolve(reference, shape.namespace, cluster))
  return [...named, ...extendedResourceClaims(shape, cluster)]
}

/** The nodes that can use all chosen devices: the node of a local device, else those that match every selector. */
function nodeSelectorFor(choices: readonly DeviceChoice[]): NodeSelector | undefined {
  const accesses = choices.map(({ device }) => device.access)
  const nodeName = accesses.find((access) => access.nodeName)?.nodeName
  if (nodeName) {
    return { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }] }
  }
  const terms = accesses.flatMap(({ nodeSelector }) => nodeSelector?.nodeSelectorTerms ?? [])
  const all = (field: keyof NodeSelectorTerm) => terms.flatMap((term) => term[field] ?? [])
  if (terms.length === 0) return undefined
  return { nodeSelectorTerms: [{ matchExpressions: all('matchExpressions'), matchFields: all('matchFields') }] }
}

/** Turns chosen devices into a claim's allocation. Tolerations are copied in, since eviction reads them there. */
export function toAllocation(pod: Pod, reference: ClaimReference, choices: readonly DeviceChoice[]): Allocation {
  const devices = choices.map(({ device: { driver, pool, name }, alternative }) => ({
    request: alternative.name,
    driver,
    pool,
    device: name,
    adminAccess: alternative.adminAccess,
    tolerations: [...alternative.tolerations],
  }))
  const madeFor = reference === EXTENDED_RESOURCES ? pod.key : undefined
  return {
    claimKey: claimKeyOf(pod, reference),
    devices,
    nodeSelector: nodeSelectorFor(choices),
    consumers: [],
    madeFor,
  }
}

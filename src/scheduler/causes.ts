import type { AffinityTerm } from '../cluster/affinity-terms.js'
import type { ClaimReference } from '../cluster/devices/claims.js'
import type { HostPort } from '../cluster/pod-shape.js'
import type { Requirement } from '../kube/objects/meta.js'
import type { Taint } from '../kube/objects/pod.js'
import type { FieldPath } from '../kube/source.js'

/**
 * Why a pod cannot go on a node, as data that fixes are made from. Each `position` is an index into the list in the
 * pod's spec that the cause comes from, such as its spread constraints.
 */
export type Cause =
  | { type: 'cordon' }
  | { type: 'taint'; taint: Taint }
  | { type: 'node-selector'; key: string; value: string }
  | { type: 'node-affinity'; position: number; unmet: readonly Requirement[] }
  | { type: 'host-port'; port: HostPort }
  | { type: 'shortage'; resource: string; requested: number; free: number; allocatable: number }
  /** `position` is absent for a default constraint of the scheduler's. */
  | { type: 'spread'; position: number | undefined; topologyKey: string; skew: number; domains: number }
  | { type: 'spread-label'; position: number | undefined; topologyKey: string }
  | { type: 'pod-affinity'; position: number; term: AffinityTerm }
  | { type: 'pod-anti-affinity'; position: number; term: AffinityTerm }
  | { type: 'others-anti-affinity'; term: AffinityTerm }
  | { type: 'scheduling-gates' }
  | DeviceCause

/** Why a pod's ResourceClaims keep it off a node. `claims` says how their requests fare there. */
export type DeviceCause = {
  claims: readonly ClaimShortage[]
} /** Too few devices match, are free, or meet the constraints. */ & (
  | { type: 'device-shortage' }
  /** A shortage that tolerating `taints` would end. `path` leads, in `claim`, to the map with `tolerations`. */
  | { type: 'device-taint'; taints: readonly Taint[]; claim: ClaimName; path: FieldPath }
  /** A claim already has devices that this node cannot use. */
  | { type: 'device-elsewhere' }
  /** The search for devices ended in an error, or stowage cannot tell how it ends. */
  | { type: 'device-undecided' }
)

/** A ResourceClaim or ResourceClaimTemplate in the pod's namespace. */
export type ClaimName = Omit<ClaimReference, 'entry'>

/** The parts of one claim that may keep it from getting devices on a node. */
export interface ClaimShortage {
  readonly claim: ClaimName
  /** The requests that fail, and those that compete with them for devices that are taken. */
  readonly requests: readonly RequestShortage[]
  /** The positions of the claim's constraints that some choice of matching devices would break. */
  readonly constraints: readonly number[]
}

/** How one request, or one entry of its `firstAvailable`, fares among a node's devices. */
export interface RequestShortage {
  /** `request`, or `request/subrequest`. */
  readonly name: string
  readonly className: string
  /** The path from the claim's spec to the map with this request's `count` and `selectors`. */
  readonly path: FieldPath
  readonly wanted: number | 'All'
  /** How many devices match its class and selectors. */
  readonly matching: number
  /** How many of those it could have: they are not taken, and it tolerates their taints. */
  readonly free: number
  /** The positions of its selectors that rule out a device of its class, or cannot be evaluated for one. */
  readonly selectors: readonly number[]
}

export function isDeviceCause(cause: Cause): cause is DeviceCause {
  return 'claims' in cause
}

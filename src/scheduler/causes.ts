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
  /** Tolerating these would give a request enough devices. `path` leads, in `claim`, to the map with its `tolerations`. */
  | { type: 'device-taint'; taints: readonly Taint[]; claim: Omit<ClaimReference, 'entry'>; path: FieldPath }

import type { Labels } from '../../../kube/objects/meta.js'
import type { Amounts } from '../../../kube/requests.js'
import type { Placement } from '../topology/assignment.js'
import type { TopologyPodSet } from '../topology/request.js'

export interface QuotaPodSet extends TopologyPodSet {
  /** The fewest pods with which it may be admitted, if fewer than `count` will do. */
  readonly minCount?: number | undefined
  /** What one pod is charged, where Kueue's configuration makes that differ from its `requests`. */
  readonly quotaRequests?: Amounts | undefined
}

/** A Kueue Workload: all that admission knows of a job. */
export interface QuotaWorkload {
  readonly key: string
  /** The job's `Kind namespace/name`. */
  readonly title: string
  /** It decides between workloads of equal age. */
  readonly name: string
  /** The ClusterQueue that it is submitted to. */
  readonly queue: string
  readonly priority: number
  /** In seconds, from any origin. */
  readonly queuedAt: number
  readonly namespaceLabels: Labels | undefined
  readonly podSets: readonly QuotaPodSet[]
}

export interface PodSetAdmission {
  readonly name: string
  readonly count: number
  /** By resource. */
  readonly flavors: ReadonlyMap<string, string>
  /** Of all its pods. */
  readonly usage: Amounts
}

/** The quota that a workload holds. */
export interface Admission {
  readonly queue: string
  readonly admittedAt: number
  /** The cycle that made it, which orders the admissions of one instant. A stored one has none. */
  readonly cycle?: number | undefined
  readonly podSets: readonly PodSetAdmission[]
  readonly placement?: Placement | undefined
}

/** The reasons of a Workload's condition `Preempted`. */
export type PreemptionReason =
  'InClusterQueue' | 'InCohortReclamation' | 'InCohortReclaimWhileBorrowing' | 'InCohortFairSharing'

/** What one scheduling cycle has decided. */
export interface Decisions<W extends QuotaWorkload = QuotaWorkload> {
  readonly admitted: readonly { readonly workload: W; readonly admission: Admission }[]
  /** Each keeps its quota until it is added again or removed. */
  readonly evicted: readonly { readonly workload: W; readonly by: W; readonly reason: PreemptionReason }[]
}

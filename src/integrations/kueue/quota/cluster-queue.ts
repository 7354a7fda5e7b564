import { compareText } from '../../../kube/collections.js'
import type { ClusterQueueSpec } from '../versions.js'
import type { Usage } from './account.js'
import type { Flavor } from './flavor.js'
import { type NodeSpec, QuotaNode } from './node.js'
import type { Admission, QuotaWorkload } from './workload.js'

/** Resources that a pod set must get from one flavor, and the flavors to try, in order. */
export interface ResourceGroup {
  readonly resources: readonly string[]
  readonly flavors: readonly Flavor[]
}

/** An admitted workload. */
export interface Holder {
  readonly workload: QuotaWorkload
  readonly admission: Admission
  readonly usage: Usage
  /** Whether it has been preempted, and has not yet given its quota back. */
  readonly isEvicted: boolean
}

/** The order of victims: those already evicted, then lower priority, then later admitted. */
export function compareHolders(a: Holder, b: Holder): number {
  return (
    Number(b.isEvicted) - Number(a.isEvicted) ||
    a.workload.priority - b.workload.priority ||
    b.admission.admittedAt - a.admission.admittedAt ||
    (b.admission.cycle ?? 0) - (a.admission.cycle ?? 0) ||
    compareWaiting(b.workload, a.workload)
  )
}

/** The order of waiting workloads: higher priority, then older. */
export function compareWaiting(a: QuotaWorkload, b: QuotaWorkload): number {
  return b.priority - a.priority || a.queuedAt - b.queuedAt || compareText(a.name, b.name) || compareText(a.key, b.key)
}

export interface QueueSetup {
  readonly spec: ClusterQueueSpec
  readonly groups: readonly ResourceGroup[]
  /** Why it admits nothing, if it does not. Its quota is still lent, and its workloads cannot be preempted. */
  readonly inactive: string | undefined
}

export class ClusterQueue extends QuotaNode {
  readonly spec: ClusterQueueSpec
  readonly groups: readonly ResourceGroup[]
  readonly inactive: string | undefined
  readonly isStrict: boolean
  readonly withinClusterQueue: string
  readonly reclaimWithinCohort: string
  readonly hasTopologyFlavors: boolean
  readonly hasOnlyTopologyFlavors: boolean
  /** Its admitted workloads, with the first victim last. The `Ledger` writes it. */
  readonly holders: readonly Holder[] = []

  constructor(node: NodeSpec, parent: QuotaNode | undefined, { spec, groups, inactive }: QueueSetup) {
    super(node, parent)
    const flavors = groups.flatMap((group) => group.flavors)
    this.spec = spec
    this.groups = groups
    this.inactive = inactive
    this.isStrict = spec.queueingStrategy === 'StrictFIFO'
    this.withinClusterQueue = spec.preemption?.withinClusterQueue || 'Never'
    this.reclaimWithinCohort = spec.preemption?.reclaimWithinCohort || 'Never'
    this.hasTopologyFlavors = flavors.some(({ topology }) => topology)
    this.hasOnlyTopologyFlavors = this.hasTopologyFlavors && flavors.every(({ topology }) => topology)
  }

  get mayPreempt(): boolean {
    return this.withinClusterQueue !== 'Never' || this.reclaimWithinCohort !== 'Never'
  }

  /** The highest priority that a workload may preempt in other queues while this one borrows. */
  highestWhileBorrowing(priority: number): number {
    const { policy, maxPriorityThreshold = Infinity } = this.spec.preemption?.borrowWithinCohort ?? {}
    return Math.min(highestPreemptible(policy, priority), maxPriorityThreshold)
  }

  get mayPreemptWhileBorrowing(): boolean {
    return this.spec.preemption?.borrowWithinCohort?.policy === 'LowerPriority'
  }
}

/** The highest priority that a preemption policy lets a workload of this priority evict. */
export function highestPreemptible(policy: string | undefined, priority: number): number {
  if (policy === 'Any') return Infinity
  if (policy === 'LowerOrNewerEqualPriority') return priority
  return policy === 'LowerPriority' ? priority - 1 : -Infinity
}

/** The ClusterQueues in and below a node, leaving out each node that `isEntered` rejects, and all below it. */
export function queuesIn(node: QuotaNode, isEntered: (node: QuotaNode) => boolean = () => true): ClusterQueue[] {
  if (!isEntered(node)) return []
  return node instanceof ClusterQueue ? [node] : node.children.flatMap((child) => queuesIn(child, isEntered))
}

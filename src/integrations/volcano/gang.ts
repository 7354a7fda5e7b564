import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { own } from '../../kube/collections.js'
import type { Caveat } from '../../kube/notes.js'
import type { Amounts } from '../../kube/requests.js'
import type { GangSpec } from '../../scheduler/gangs/gang.js'
import { Gang, isGated, type MemberCount } from '../../scheduler/gangs/gang.js'
import type { NetworkTopology } from './objects.js'
import { DEFAULT_QUEUE } from './scheduler/queues.js'
import { SubGroupCount, type SubGroupRule } from './topology/sub-groups.js'

/** What pods write in `schedulerName`. */
export const VOLCANO_SCHEDULER = 'volcano'

/** The minimums, queue and priority class of a Volcano PodGroup. */
export interface VolcanoGangSpec extends GangSpec {
  readonly minResources?: Amounts | undefined
  readonly queue?: string | undefined
  readonly priorityClassName?: string | undefined
  /** For the sla plugin, in seconds. */
  readonly waitingTime?: number | undefined
  readonly networkTopology?: NetworkTopology | undefined
  readonly subGroups?: readonly SubGroupRule[] | undefined
}

/** The annotation or label that names a pod's task. */
export const TASK_KEY = 'volcano.sh/task-spec'

/** A PodGroup's phase: not admitted, admitted and waiting, started, and fallen below its minimum. */
export type Phase = 'Pending' | 'Inqueue' | 'Running' | 'Unknown'

/** The name of the pod's task, or an empty string if it has none. */
export function taskOf({ annotations, labels }: Pick<PodShape, 'annotations' | 'labels'>): string {
  return own(annotations, TASK_KEY) || own(labels, TASK_KEY) || ''
}

/** The pod's index in its task, read from a name of three or more parts such as `job-task-0`. Other pods sort last. */
export function podIndexOf({ name }: Pod): number {
  return Number(/-.*-(\d+)$/.exec(name)?.[1] ?? Number.MAX_SAFE_INTEGER)
}

/** Whether the pod requests no resources. Volcano calls it best-effort, and leaves it to the backfill action. */
export function isRequestless({ shape }: Pod): boolean {
  for (const amount of shape.demands.requests.values()) if (amount > 0) return false
  return true
}

const PRIORITY_ANNOTATION = 'volcano.sh/task-priority'

export function taskPriorityOf({ shape }: Pod): number {
  const override = Number.parseInt(own(shape.annotations, PRIORITY_ANNOTATION) ?? '', 10)
  return Number.isNaN(override) ? shape.priority : override
}

/** The annotation or label with which a pod, or the Job that makes it, can forbid its eviction. */
export const PREEMPTABLE_KEY = 'volcano.sh/preemptable'

export function isPreemptable({ shape }: Pod): boolean {
  const written = own(shape.annotations, PREEMPTABLE_KEY) ?? own(shape.labels, PREEMPTABLE_KEY)
  return written === undefined || /^(1|t|T|true|True|TRUE)$/.test(written)
}

/**
 * Sorts pods by priority and then by the index in their names, so that tasks interleave. Volcano breaks the last ties
 * by uid, which is random; `drawOf` stands in for the uid.
 */
export function inPodOrder(pods: readonly Pod[], drawOf?: (pod: Pod) => number, byPriority = true): Pod[] {
  const keyed = pods.map((pod) => ({
    pod,
    priority: byPriority ? taskPriorityOf(pod) : 0,
    index: podIndexOf(pod),
    uid: drawOf?.(pod) ?? pod.id,
  }))
  keyed.sort(
    (a, b) => b.priority - a.priority || a.index - b.index || a.pod.createdAt - b.pod.createdAt || a.uid - b.uid,
  )
  return keyed.map(({ pod }) => pod)
}

const UNADMITTED: Caveat = {
  code: 'autoscaler-and-gang',
  message:
    'Volcano makes no pods for a job until it has admitted it, and an autoscaler that only watches pods adds no ' +
    'node for it. The new nodes here take one that does: if yours does not, add them first.',
}

/** A Volcano PodGroup with its member pods and its phase. */
export class VolcanoGang extends Gang<VolcanoGangSpec> {
  readonly phase: Phase = 'Pending'
  /** Seconds since 1970. */
  readonly createdAt: number = 0
  /** A counter that orders the groups created at the same time. 0 for groups loaded from the dump. */
  readonly serial: number = 0
  /** How often pods were evicted for it. */
  readonly evictions: number = 0
  /** When its waiting time under the sla plugin ends, and whether it has. */
  readonly deadline: number | undefined = undefined
  readonly isOverdue: boolean = false

  inSchedulingOrder(): Pod[] {
    return inPodOrder(this.waiting.filter((pod) => !isRequestless(pod) && !isGated(pod)))
  }

  decidesAbout(pod: Pod): boolean {
    return this.awaits(pod)
  }

  override taskOf(shape: PodShape): string {
    return taskOf(shape)
  }

  get subGroupRules(): readonly SubGroupRule[] {
    return this.spec?.subGroups ?? []
  }

  /** The gang's own, and those of its sub-groups. */
  get networkTopologies(): NetworkTopology[] {
    return [this.spec, ...this.subGroupRules].flatMap((each) => each?.networkTopology ?? [])
  }

  get hasNetworkTopology(): boolean {
    return this.networkTopologies.length > 0
  }

  /** Whether its pods are placed by a `HyperNodeSearch`, and not simply one after another. */
  get needsSearch(): boolean {
    return this.subGroupRules.length > 0 || this.hasNetworkTopology
  }

  get hasSucceeded(): boolean {
    return [...(this.spec?.succeeded?.values() ?? [])].some((count) => count > 0)
  }

  /** Pods that have succeeded are not known by their sub-group, so with any the minimums of sub-groups are dropped. */
  override count(pods: readonly Pod[]): MemberCount {
    const { spec, subGroupRules } = this
    if (!spec || subGroupRules.length === 0 || this.hasSucceeded) return super.count(pods)
    return new SubGroupCount(spec, subGroupRules, pods, taskOf)
  }

  override get queueName(): string | undefined {
    return this.spec && (this.spec.queue || DEFAULT_QUEUE)
  }

  override get isAdmitted(): boolean {
    return this.phase !== 'Pending'
  }

  /** Whether it is not admitted yet, or has Pending pods. */
  get isWaiting(): boolean {
    return this.spec !== undefined && (!this.isAdmitted || this.members.some((pod) => this.awaits(pod)))
  }

  override get whileUnadmitted(): Caveat | undefined {
    return this.spec && !this.isAdmitted && this.members.length === 0 ? UNADMITTED : undefined
  }

  /** A member may name another scheduler, which then places it alone. */
  override awaits(pod: Pod): boolean {
    return super.awaits(pod) && pod.shape.schedulerName === VOLCANO_SCHEDULER
  }

  /** Includes the Pending pods without requests, since Volcano assumes that they will be placed. */
  override get placedCount(): MemberCount {
    return this.count([...this.placed, ...this.waiting.filter(isRequestless)])
  }

  /** The phase that the PodGroup should have, given the state of its members. */
  get nextPhase(): Phase {
    const { placed } = this
    if (placed.length > 0 && !this.placedCount.isMet) return 'Unknown'
    const { task, count } = this.count(this.members.filter((pod) => pod.node)).shortfall ?? {}
    if (count === undefined || task !== undefined) return 'Running'
    return this.phase === 'Inqueue' ? 'Inqueue' : 'Pending'
  }
}

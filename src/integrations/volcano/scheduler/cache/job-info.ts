import type { Pod } from '../../../../cluster/pod.js'
import { sumOf } from '../../../../kube/collections.js'
import { isGated } from '../../../../scheduler/gangs/gang.js'
import { isRequestless, type VolcanoGang, type VolcanoGangSpec } from '../../gang.js'
import { ResourceSum, totalRequestsOf } from '../amounts.js'
import type { QueueInfo } from './queue-info.js'

const NOTHING = new ResourceSum()

/**
 * What the scheduler knows of a gang. As in Volcano, "job" means any PodGroup with its pods. `held` and the counts of
 * placed pods follow each pod that comes or goes. After any other change, a new one takes its place.
 */
export class JobInfo {
  readonly gang: VolcanoGang
  readonly spec: VolcanoGangSpec
  readonly queue: QueueInfo
  readonly priority: number
  readonly isAdmitted: boolean
  /** The Pending pods that allocate may place. */
  readonly pending: readonly Pod[]
  /** The Pending pods that are left to backfill. */
  readonly requestless: readonly Pod[]
  /** How many pods are placed or Pending. */
  readonly size: number
  readonly succeeded: number
  /** Whether it can have pods above its minimum without getting new ones. */
  readonly isElastic: boolean
  /** How many pods are placed or pipelined. */
  placed: number
  pipelined: number

  /** These are the job's parts of its queue's sums of the same names. */
  readonly held: ResourceSum
  readonly demand: ResourceSum
  readonly essential: ResourceSum
  readonly claimed: ResourceSum = NOTHING
  /** Like `claimed`, for the overcommit plugin, which counts a waiting job's claim in full. */
  readonly claimedOfCluster: ResourceSum = NOTHING

  constructor(
    gang: VolcanoGang,
    spec: VolcanoGangSpec,
    { queue, priority, isPipelined }: { queue: QueueInfo; priority: number; isPipelined(pod: Pod): boolean },
  ) {
    const { placed, waiting, phase } = gang
    const ungated = waiting.filter((pod) => !isGated(pod))
    this.gang = gang
    this.spec = spec
    this.queue = queue
    this.priority = priority
    this.isAdmitted = gang.isAdmitted
    this.pending = ungated.filter((pod) => !isRequestless(pod))
    this.requestless = this.pending.length < ungated.length ? ungated.filter(isRequestless) : []
    this.size = placed.length + waiting.length
    this.succeeded = sumOf(spec.succeeded?.values() ?? [], (count) => count)
    this.isElastic = gang.members.length + this.succeeded > spec.minMember
    this.placed = placed.length
    this.pipelined = placed.filter(isPipelined).length
    this.held = totalRequestsOf(placed)
    this.demand = totalRequestsOf(waiting).add(this.held)
    const minimum = new ResourceSum(spec.minResources)
    this.essential = placed.length > 0 ? minimum.upTo(this.held) : NOTHING
    if (phase === 'Inqueue' || (phase === 'Running' && placed.length >= spec.minMember)) {
      const whole = ungated.length < waiting.length ? minimum.beyond(totalRequestsOf(waiting.filter(isGated))) : minimum
      this.claimed = whole.beyond(this.held)
      this.claimedOfCluster = phase === 'Inqueue' ? whole : this.claimed
    }
  }

  /** How many pods it has above its minimum, or below it. Pipelined pods do not count. */
  get spare(): number {
    return this.placed - this.pipelined + this.succeeded - this.spec.minMember
  }

  /** Whether it has its minimum. Volcano assumes that the pods without requests will be placed. */
  get isReady(): boolean {
    return this.spare + this.requestless.length >= 0
  }

  /** How many pods it lacks for its minimum, with the pipelined ones in place. */
  get lacking(): number {
    return -(this.spare + this.pipelined + this.requestless.length)
  }
}

/** A pod with its job. */
export interface Task {
  readonly pod: Pod
  readonly job: JobInfo
}

import type { Pod } from '../../../cluster/pod.js'
import { type Cache, getOrCreate } from '../../../kube/collections.js'
import type { Gang } from '../../../scheduler/gangs/gang.js'
import { quietPlacer } from '../../../scheduler/gangs/other-placements.js'
import { Turns } from '../../../scheduler/gangs/turns.js'
import type { PendingReason } from '../../../scheduler/pending-reason.js'
import { pendingReasonOf } from '../../../scheduler/pending-reason.js'
import { Scheduler } from '../../../scheduler/scheduler.js'
import type { ControlPlane } from '../../../simulation/control-plane.js'
import { type GangWait, GangWaits, waitBecause } from '../../../simulation/gangs/waits.js'
import type { VolcanoConfig } from '../config/config.js'
import { VOLCANO_SCHEDULER, type VolcanoGang } from '../gang.js'
import { podWithOtherScheduler } from '../membership.js'
import { PodGroups } from '../pod-groups.js'
import { TopologyWaits } from '../topology/waits.js'
import { withinShare } from './cycle.js'
import { Enqueue } from './enqueue.js'
import { notAdmitted, overShare, queueProblem } from './messages.js'
import { volcanoProfile } from './profile.js'
import { Session } from './session.js'

/** Explains why Volcano's gangs wait. To the reasons of `GangWaits` it adds those of admission and queue shares. */
export class VolcanoWaits extends GangWaits {
  readonly #scheduler: Scheduler
  readonly #session: Session
  readonly #topologyWaits: Cache<VolcanoGang, TopologyWaits> = new Map()
  #enqueue: Enqueue | undefined
  #packer: Scheduler | undefined

  constructor(deps: Pick<ControlPlane, 'cluster' | 'workloads'>, scheduler: Scheduler, config: VolcanoConfig) {
    super(deps, () => scheduler)
    this.#scheduler = scheduler
    this.#session = new Session(deps.cluster, deps.cluster.part(PodGroups).all, config)
  }

  /** Why a member is Pending, even if its gang has its minimum already. */
  ofPod(pod: Pod, gang: VolcanoGang): PendingReason {
    const { shape } = pod
    const wait = this.of(gang)
    if (wait) return wait
    const job = this.#session.jobs.get(gang)
    if (!job?.queue.isOpen) return waitBecause(queueProblem(this.deps.cluster, gang))
    const fits = this.#scheduler.bestNode(shape) !== undefined
    const apart = fits && this.#topologyWaitsOf(gang)?.ofPod(pod)
    if (apart) return apart
    const resource = fits && job.queue.overdrawnBy(shape.demands.requests)
    return resource
      ? waitBecause(overShare(this.#session, job, resource))
      : pendingReasonOf(this.#scheduler.pluginsFor(shape))
  }

  #topologyWaitsOf(gang: VolcanoGang): TopologyWaits | undefined {
    if (!gang.needsSearch) return undefined
    return getOrCreate(this.#topologyWaits, gang, () => new TopologyWaits(gang, this.#session, this.#scheduler))
  }

  protected override whyNotTogether(gang: VolcanoGang): PendingReason | undefined {
    return this.#topologyWaitsOf(gang)?.ofGang
  }

  protected override whyNotTried(gang: VolcanoGang): GangWait | undefined {
    const job = this.#session.jobs.get(gang)
    if (!job?.queue.isOpen) return waitBecause(queueProblem(this.deps.cluster, gang))
    if (gang.isAdmitted) return undefined
    this.#enqueue ??= new Enqueue(this.#session)
    const excesses = this.#enqueue.excessesOf(job)
    return excesses.length > 0 ? waitBecause(notAdmitted(this.deps.workloads, this.#session, job, excesses)) : undefined
  }

  protected override whyOverShare(gang: VolcanoGang): GangWait | undefined {
    const job = this.#session.jobs.get(gang)
    if (!job) return undefined
    return this.deps.cluster.journal.trial(() => {
      const turns = new Turns(gang)
      const limited = withinShare(
        quietPlacer(() => this.#scheduler),
        job.queue,
      )
      if (turns.advance(limited)) return undefined
      const resource = turns.left.map((pod) => limited.overdrawnBy(pod)).find((each) => each)
      return resource ? waitBecause(overShare(this.#session, job, resource, turns.headcount.shortfall)) : undefined
    })
  }

  protected override get otherSchedulers(): Scheduler[] {
    const packing = { NodeResourcesFit: { scoringStrategy: { type: 'MostAllocated' as const } } }
    this.#packer ??= new Scheduler(this.deps.cluster, volcanoProfile(this.#session.config, 1, packing))
    return [this.#packer]
  }

  protected override whyFew(gang: Gang): string {
    const misdirected = podWithOtherScheduler(gang, this.deps.cluster)
    if (!misdirected) return super.whyFew(gang)
    return `${misdirected.name} lacks schedulerName: ${VOLCANO_SCHEDULER}, so it is not scheduled as a part of the gang.`
  }
}

import type { Pod } from '../../../cluster/pod.js'
import type { Gang } from '../../../scheduler/gangs/gang.js'
import { quietPlacer } from '../../../scheduler/gangs/other-placements.js'
import { Turns } from '../../../scheduler/gangs/turns.js'
import type { PendingReason } from '../../../scheduler/pending-reason.js'
import { pendingReasonOf } from '../../../scheduler/pending-reason.js'
import { Scheduler } from '../../../scheduler/scheduler.js'
import type { ControlPlane } from '../../../simulation/control-plane.js'
import { certain, type Wait, Waits } from '../../../simulation/gangs/waits.js'
import { VOLCANO_SCHEDULER, type VolcanoGang } from '../gang.js'
import { strayOf } from '../membership.js'
import { PodGroups } from '../pod-groups.js'
import { withinShare } from './cycle.js'
import { Gate } from './enqueue.js'
import { notAdmitted, overShare, queueProblem } from './messages.js'
import { volcanoProfile } from './profile.js'
import { Session } from './session.js'

/** Adds the reasons for which Volcano's queues hold a gang back. */
export class VolcanoWaits extends Waits {
  readonly #scheduler: Scheduler
  readonly #session: Session
  #gate: Gate | undefined
  #packer: Scheduler | undefined

  constructor(deps: Pick<ControlPlane, 'cluster' | 'workloads'>, scheduler: Scheduler) {
    super(deps, () => scheduler)
    this.#scheduler = scheduler
    this.#session = new Session(deps.cluster, deps.cluster.part(PodGroups).all)
  }

  /** For a Pending member, whose gang may have its minimum already. */
  ofPod({ shape }: Pod, gang: VolcanoGang): PendingReason {
    const wait = this.of(gang)
    if (wait) return wait
    const standing = this.#session.standings.get(gang)
    if (!standing?.queue.isOpen) return certain(queueProblem(this.deps.cluster, gang))
    const resource = this.#scheduler.bestNode(shape) && standing.queue.overdrawnBy(shape.demands.requests)
    return resource
      ? certain(overShare(this.#session, standing, resource))
      : pendingReasonOf(this.#scheduler.pluginsFor(shape))
  }

  protected override whyNotTried(gang: VolcanoGang): Wait | undefined {
    const standing = this.#session.standings.get(gang)
    if (!standing?.queue.isOpen) return certain(queueProblem(this.deps.cluster, gang))
    if (gang.isAdmitted) return undefined
    this.#gate ??= new Gate(this.#session)
    const objections = this.#gate.objectionsTo(standing)
    return objections.length > 0
      ? certain(notAdmitted(this.deps.workloads, this.#session, standing, objections))
      : undefined
  }

  protected override whyOverShare(gang: VolcanoGang): Wait | undefined {
    const standing = this.#session.standings.get(gang)
    if (!standing) return undefined
    return this.deps.cluster.journal.trial(() => {
      const turns = new Turns(gang)
      const limited = withinShare(
        quietPlacer(() => this.#scheduler),
        standing.queue,
      )
      if (turns.advance(limited)) return undefined
      const resource = turns.left.map((pod) => limited.overdrawnBy(pod)).find((each) => each)
      return resource ? certain(overShare(this.#session, standing, resource, turns.headcount.shortfall)) : undefined
    })
  }

  protected override get otherSchedulers(): Scheduler[] {
    const packing = { NodeResourcesFit: { scoringStrategy: { type: 'MostAllocated' as const } } }
    this.#packer ??= new Scheduler(this.deps.cluster, volcanoProfile(1, packing))
    return [this.#packer]
  }

  protected override whyFew(gang: Gang): string {
    const stray = strayOf(gang, this.deps.cluster)
    if (!stray) return super.whyFew(gang)
    return `${stray.name} lacks schedulerName: ${VOLCANO_SCHEDULER}, so it is not scheduled as a part of the gang.`
  }
}

import type { Pod } from '../../cluster/pod.js'
import type { PodShape, ShapeFields } from '../../cluster/pod-shape.js'
import type { Caveat } from '../../kube/notes.js'
import type { Gang, GroupName } from '../../scheduler/gangs/gang.js'
import type { Scheduler } from '../../scheduler/scheduler.js'
import type { Controller } from '../controller.js'
import type { GangWait } from '../gangs/waits.js'
import type { QueueSystem } from '../queues/queue-system.js'
import type { Workload } from '../workloads/workload.js'

/** A scheduler, as the rest of the simulation and the questions see it. As a `Controller`, it places its own pods. */
export interface SchedulerBackEnd extends Controller {
  /** The `Scheduler` that filters and scores nodes for this shape. `undefined` if its scheduler is not modelled. */
  schedulerFor(shape: PodShape): Scheduler | undefined
  /** Like `schedulerFor`, but with scores on their usual scale, for explanations. */
  explainerFor(shape: PodShape): Scheduler | undefined
  /** Caveats for what is not modelled and could change where such a pod goes. `workload` is the pod's top owner. */
  caveatsFor(shape: PodShape, workload: Workload, isPlaced: boolean): (Caveat | undefined)[]

  /** The group that a pod says it belongs to. */
  groupNamedBy(pod: Pick<ShapeFields, 'namespace' | 'annotations' | 'spec'>): GroupName | undefined
  /** The gang that a pod joins if its owner has no gang. */
  gangFor(pod: Pod, owner: Workload): Gang | undefined
  /** Tries to schedule this gang and no other. `makeMembers` makes the gang's owner create its pods. */
  tryAlone(gang: Gang, makeMembers: () => void): void
  /** Why one of this scheduler's gangs is below its minimum at present. */
  whyWaiting(gang: Gang): GangWait | undefined
}

/** A scheduler other than kube-scheduler. */
export interface NamedBackEnd extends SchedulerBackEnd {
  /** The value of `schedulerName` that selects this scheduler. */
  readonly schedulerName: string
  /** Set if the scheduler has queues. */
  readonly queues?: QueueSystem
  owns(gang: Gang): boolean
}

/** All schedulers of a cluster. kube-scheduler answers for each pod or gang that belongs to no other. */
export class Schedulers {
  readonly #kubeScheduler: SchedulerBackEnd
  readonly #others: readonly NamedBackEnd[]

  constructor(kubeScheduler: SchedulerBackEnd, others: readonly NamedBackEnd[]) {
    this.#kubeScheduler = kubeScheduler
    this.#others = others
  }

  backEndFor({ schedulerName }: { readonly schedulerName?: string | undefined }): SchedulerBackEnd {
    return this.#others.find((each) => each.schedulerName === schedulerName) ?? this.#kubeScheduler
  }

  backEndOf(gang: Gang): SchedulerBackEnd {
    return this.#others.find((each) => each.owns(gang)) ?? this.#kubeScheduler
  }

  schedulerFor(shape: PodShape): Scheduler | undefined {
    return this.backEndFor(shape).schedulerFor(shape)
  }

  whyWaiting(gang: Gang): GangWait | undefined {
    return this.backEndOf(gang).whyWaiting(gang)
  }
}

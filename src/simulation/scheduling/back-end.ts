import type { Pod } from '../../cluster/pod.js'
import type { PodShape, ShapeFields } from '../../cluster/pod-shape.js'
import type { Caveat } from '../../kube/notes.js'
import type { Gang, GroupName } from '../../scheduler/gangs/gang.js'
import type { Scheduler } from '../../scheduler/scheduler.js'
import type { Controller } from '../controller.js'
import type { GangWait } from '../gangs/waits.js'
import type { Workload } from '../workloads/workload.js'

/** A scheduler, as the rest of the simulation and the questions see it. As a `Controller`, it places its own pods. */
export interface SchedulerBackEnd extends Controller {
  /** Filters and scores nodes for a pod of this shape. `undefined` if stowage cannot tell where it goes. */
  schedulerFor(shape: PodShape): Scheduler | undefined
  /** The same with scores as people know them, for explanations. */
  explainerFor(shape: PodShape): Scheduler | undefined
  /** What is not modelled, and could send such a pod elsewhere or nowhere. `workload` is its top owner. */
  caveatsFor(shape: PodShape, workload: Workload, isPlaced: boolean): (Caveat | undefined)[]

  /** The group that a pod says it belongs to. */
  groupNamedBy(pod: Pick<ShapeFields, 'namespace' | 'annotations' | 'spec'>): GroupName | undefined
  /** The gang that a pod joins, if its owner has none. */
  gangFor(pod: Pod, owner: Workload): Gang | undefined
  /** Gives one of its gangs a turn, and no other. `makeMembers` has the gang's owner make the pods that it would. */
  tryAlone(gang: Gang, makeMembers: () => void): void
  /** Why one of its gangs is below its minimum, as things are now. */
  whyWaiting(gang: Gang): GangWait | undefined
}

/** A scheduler other than kube-scheduler. */
export interface NamedBackEnd extends SchedulerBackEnd {
  /** What pods write in `schedulerName` to choose it. */
  readonly schedulerName: string
  owns(gang: Gang): boolean
}

/** All schedulers of a cluster. kube-scheduler answers for whatever no other has claimed. */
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

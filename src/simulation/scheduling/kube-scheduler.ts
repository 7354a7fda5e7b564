import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { identityOf } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { PendingReason } from '../../scheduler/pending-reason.js'
import type { Scheduler } from '../../scheduler/scheduler.js'
import type { ControlPlane } from '../control-plane.js'
import type { ObjectChange } from '../controller.js'
import { Gangs } from '../gangs/gangs.js'
import { NativeGang, nativeGang, nativeGroupNamedBy } from '../gangs/native-gangs.js'
import type { GangWait } from '../gangs/waits.js'
import { GangWaits } from '../gangs/waits.js'
import type { Workload } from '../workloads/workload.js'
import type { SchedulerBackEnd } from './back-end.js'
import { whyNoNode } from './no-node.js'
import { Profiles } from './profiles.js'
import type { QueueDeps } from './queue.js'
import { SchedulingQueue } from './queue.js'

type Deps = QueueDeps & Pick<ControlPlane, 'settings' | 'service' | 'workloads'>

/** kube-scheduler as a back end, with Kubernetes' own gangs. Its `queue` is the controller that places the pods. */
export class KubeScheduler implements SchedulerBackEnd {
  readonly profiles: Profiles
  readonly queue: SchedulingQueue
  readonly #deps: Deps
  readonly #gangs: Gangs
  readonly #waits: () => GangWaits

  constructor(deps: Deps) {
    this.profiles = new Profiles(deps)
    this.queue = new SchedulingQueue(deps, this.profiles)
    this.#deps = deps
    this.#gangs = deps.cluster.part(Gangs)
    this.#waits = this.#gangs.derived(() => new GangWaits(deps, ({ shape }) => this.schedulerFor(shape)))
  }

  schedulerFor(shape: PodShape): Scheduler | undefined {
    return this.profiles.schedulerFor(shape)
  }

  explainerFor(shape: PodShape): Scheduler | undefined {
    return this.schedulerFor(shape)
  }

  caveatsFor(shape: PodShape, _workload: Workload, isPlaced: boolean): (Caveat | undefined)[] {
    return [this.profiles.caveat, ...(isPlaced ? this.#unknownFilters(shape) : [this.#gangPreemption(shape)])]
  }

  #unknownFilters(shape: PodShape): Caveat[] {
    const { unknownFilters = [] } = this.profiles.profileFor(shape.schedulerName) ?? {}
    const asksFor = (resource: string) => shape.demands.requests.has(resource)
    return unknownFilters.flatMap(({ resources, ...caveat }) => ((resources?.some(asksFor) ?? true) ? caveat : []))
  }

  #gangPreemption(shape: PodShape): Caveat | undefined {
    const [pod] = shape.pods
    const gang = pod && this.#unstartedGangOf(pod)
    if (!gang?.existingCount.isMet || !this.#deps.cluster.hasPlacedPodBelow(shape.priority)) return undefined
    const message = `Gang ${gang.key} outranks running pods. Preemption for a gang is not modelled, so it may start where stowage says that it waits. Try it on a test cluster.`
    return { code: 'gang-preemption', message }
  }

  #unstartedGangOf(pod: Pod): Gang | undefined {
    const gang = this.#gangs.of(pod)
    return gang instanceof NativeGang && !gang.placedCount.isMet ? gang : undefined
  }

  readonly groupNamedBy = nativeGroupNamedBy

  gangFor({ shape }: Pod): Gang | undefined {
    const group = nativeGroupNamedBy(shape)
    return group && nativeGang(this.#deps.cluster, group)
  }

  tryAlone(gang: Gang, makeMembers: () => void): void {
    makeMembers()
    this.queue.startGang(gang)
  }

  whyWaiting(gang: Gang): GangWait | undefined {
    return this.#waits().of(gang)
  }

  objectChanged({ key }: ObjectChange): void {
    if (key.kind !== 'PodGroup' && key.kind !== 'Workload') return
    for (const gang of this.#gangs.all) {
      if (gang instanceof NativeGang && identityOf(gang.group) === identityOf(key)) gang.readSpec(this.#deps.cluster)
    }
  }

  whyPending(pod: Pod): PendingReason | undefined {
    const gang = this.#unstartedGangOf(pod)
    if (gang) return gang.awaits(pod) ? this.whyWaiting(gang) : undefined
    const scheduler = this.schedulerFor(pod.shape)
    return scheduler?.withoutOwnNomination(pod, () => whyNoNode(pod.shape, scheduler, this.#deps.service))
  }
}

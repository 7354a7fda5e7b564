import { Cell, JournalledList, JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { getOrCreate, positionInDescending } from '../../kube/collections.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import { Turns } from '../../scheduler/gangs/turns.js'
import { pendingReasonOf } from '../../scheduler/pending-reason.js'
import type { PreparedPlugins } from '../../scheduler/prepared-plugins.js'
import { PREEMPTED, type Scheduler } from '../../scheduler/scheduler.js'
import type { Preemption } from '../../scheduler/victims.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import type { DisruptionBudgets } from '../controllers/disruption-budgets.js'
import type { Termination } from '../events.js'
import { Gangs } from '../gangs/gangs.js'
import { NativeGang } from '../gangs/native-gangs.js'
import { WorkQueue } from '../work-queue.js'
import type { Profiles } from './profiles.js'
import { type Failure, inQueueOrder, UnschedulablePods } from './unschedulable.js'

export type QueueDeps = Pick<ControlPlane, 'cluster' | 'timeline' | 'pods'> & {
  readonly budgets: Pick<DisruptionBudgets, 'allowance'>
}

/** The most helpful change since the unschedulable pods were last tried. It decides which are tried again. */
const WakeLevel = { none: 0, podsMoved: 1, roomMade: 2 } as const
type WakeLevel = (typeof WakeLevel)[keyof typeof WakeLevel]

/** After this many preemptions on one node, a pod is taken to be in a loop in which others take the room. */
const MAX_PREEMPTIONS_ON_A_NODE = 10

/** A pod to try. One that was woken leads the others of its failure, which are tried only for as long as they fit. */
interface Attempt {
  readonly pod: Pod
  readonly woken?: { readonly failure: Failure; readonly position: number }
}

function wokenAt(failure: Failure, position: number): Attempt | undefined {
  const pod = failure.pods[position]
  return pod && { pod, woken: { failure, position } }
}

const inAttemptOrder = (a: Attempt, b: Attempt) => inQueueOrder(a.pod, b.pod)

/**
 * kube-scheduler's queue and loop. It takes Pending pods by priority, and binds each, preempts for it, or marks it
 * unschedulable.
 */
export class SchedulingQueue implements Controller {
  readonly #deps: QueueDeps
  readonly #profiles: Profiles
  readonly #gangs: Gangs
  readonly #unschedulable: UnschedulablePods
  /** The pods whose first failure is in the timeline. */
  readonly #reported: JournalledSet<Pod>
  /** The pods that were bound or began to terminate since the unschedulable pods were last tried. */
  readonly #moved: WorkQueue<Pod>
  /** The node of each preemption that a pod has made. */
  readonly #preemptedOn: JournalledMap<Pod, readonly Node[]>
  /** The pods that have not been tried yet. */
  readonly #active: JournalledList<Pod>
  /** The pods that have preempted others, and wait for room on their nominated nodes. */
  readonly #nominees: JournalledList<Pod>
  /** The pods whose gang could not start. They are in every batch, since any change, even a new member, may help. */
  readonly #waitingForGang: JournalledList<Pod>
  /** The pods whose `schedulerName` has no profile. Kept only if an object in the cluster can add one. */
  readonly #withoutProfile: JournalledList<Pod>
  readonly #wakeLevel: Cell<WakeLevel>

  constructor(deps: QueueDeps, profiles: Profiles) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#unschedulable = new UnschedulablePods(deps.cluster, profiles, deps.budgets.allowance)
    this.#reported = new JournalledSet(journal)
    this.#preemptedOn = new JournalledMap(journal)
    this.#profiles = profiles
    this.#gangs = deps.cluster.part(Gangs)
    this.#moved = new WorkQueue(journal)
    this.#active = new JournalledList(journal)
    this.#nominees = new JournalledList(journal)
    this.#waitingForGang = new JournalledList(journal)
    this.#withoutProfile = new JournalledList(journal)
    this.#wakeLevel = new Cell<WakeLevel>(journal, WakeLevel.none)
  }

  #raiseWakeLevel(level: WakeLevel): void {
    if (level > this.#wakeLevel.value) this.#wakeLevel.set(level)
  }

  /** Retries all unschedulable pods. Call it after making room in a way that no hook reports. */
  wakeAll(): void {
    this.#raiseWakeLevel(WakeLevel.roomMade)
  }

  start(): void {
    for (const pod of this.#deps.pods.newOrPending) if (pod.stored) this.podCreated(pod)
  }

  podCreated(pod: Pod): void {
    if (!pod.shape.spec.nodeName) this.#active.push(pod)
  }

  podBound(pod: Pod): void {
    if (!this.#unschedulable.isEmpty) this.#moved.add(pod)
    this.#raiseWakeLevel(WakeLevel.podsMoved)
  }

  podChanged(pod: Pod): void {
    if (pod.terminating) this.podBound(pod)
  }

  /** Requeues a pod that was unschedulable with its old shape. Retries the others too, as its labels may help them. */
  podUpdated(pod: Pod, before: PodShape): void {
    if (this.#unschedulable.remove(pod, before)) this.#active.push(pod)
    this.wakeAll()
  }

  /** Only a user's write or a deletion can help a Pending pod. Controllers write objects for pods not yet created. */
  objectChanged({ key, after, isApplied }: ObjectChange): void {
    if (key.kind === this.#profiles.configuredBy) for (const pod of this.#withoutProfile.take()) this.#active.push(pod)
    if (isApplied || !after) this.wakeAll()
  }

  podGone(pod: Pod): void {
    this.#preemptedOn.delete(pod)
    this.wakeAll()
  }

  nodeChanged(_node: Node, opened: boolean): void {
    this.#raiseWakeLevel(opened ? WakeLevel.roomMade : WakeLevel.podsMoved)
  }

  /** Takes out the waiting pods that the changes since the last attempt may have helped. */
  #wake(): Attempt[] {
    const level = this.#wakeLevel.value
    if (level === WakeLevel.none) return []
    this.#wakeLevel.set(WakeLevel.none)
    const moved = this.#moved.take()
    const firstOf = (failures: Failure[]) => failures.flatMap((failure) => wokenAt(failure, 0) ?? [])
    if (level === WakeLevel.podsMoved) return firstOf(this.#unschedulable.takeAfterMoves(moved))
    return [...this.#nominees.take().map((pod) => ({ pod })), ...firstOf(this.#unschedulable.takeAfterAnyChange())]
  }

  run(): boolean {
    if (this.#active.length === 0 && this.#wakeLevel.value === WakeLevel.none) return false
    const untried = this.#active.take().concat(this.#waitingForGang.take())
    // Last first, so that the next one comes off the end.
    const batch = [...untried.map((pod): Attempt => ({ pod })), ...this.#wake()].sort(inAttemptOrder).reverse()
    const hasWork = batch.length > 0
    const started = new Map<Gang, boolean>()

    for (let attempt = batch.pop(); attempt; attempt = batch.pop()) {
      const { pod } = attempt
      // The start of its gang may have placed it.
      if (!pod.gone && !pod.node && this.#gangHasStarted(pod, started) && !pod.node) this.#schedule(pod)
      const next = this.#nextAfter(attempt)
      if (next) batch.splice(positionInDescending(batch, next, inAttemptOrder), 0, next)
    }
    return hasWork
  }

  /** The next of the pods that were woken together. If their shape has failed again, they all go back untried. */
  #nextAfter({ woken }: Attempt): Attempt | undefined {
    const next = woken && wokenAt(woken.failure, woken.position + 1)
    const again = next && this.#unschedulable.failureOf(next.pod.shape)
    if (!woken || again?.plugins.shape !== woken.failure.plugins.shape) return next
    this.#unschedulable.putBack(woken.failure.pods.slice(woken.position + 1), again)
    return undefined
  }

  /** Whether the pod's native gang, if any, has its minimum. The gang is tried once in a batch, at its first pod. */
  #gangHasStarted(pod: Pod, started: Map<Gang, boolean>): boolean {
    const gang = this.#gangs.of(pod)
    if (!(gang instanceof NativeGang) || getOrCreate(started, gang, () => this.startGang(gang))) return true
    this.#waitingForGang.push(pod)
    return false
  }

  /** Places a gang's minimum, or nothing. Returns whether the gang then has its minimum. */
  startGang(gang: Gang): boolean {
    if (gang.placedCount.isMet) return true
    if (!gang.existingCount.isMet) return false
    const { cluster, pods } = this.#deps
    return new Turns(gang).take(cluster.journal, {
      nodeFor: ({ shape }) => this.#profiles.schedulerFor(shape)?.bestNode(shape),
      bind: (pod, node) => pods.bind(pod, node, this.#profiles.schedulerFor(pod.shape)),
    })
  }

  #schedule(pod: Pod): void {
    const deps = this.#deps
    const { cluster } = deps
    const scheduler = this.#profiles.schedulerFor(pod.shape)
    if (!scheduler) {
      if (this.#profiles.configuredBy) this.#withoutProfile.push(pod)
      return
    }
    const nominated = pod.nominatedNode
    if (!nominated && this.#unschedulable.failureOf(pod.shape)) {
      this.#markUnschedulable(pod, scheduler)
      return
    }

    const node = scheduler.nodeFor(pod)
    if (node) {
      deps.pods.bind(pod, node, scheduler)
    } else if (scheduler.awaitsVictims(pod)) {
      this.#nominees.push(pod)
    } else {
      cluster.nominate(pod, undefined)
      const preemption = scheduler.preemptionFor(pod.shape, deps.budgets.allowance)
      if (preemption && !this.#isInPreemptionLoop(pod, preemption.node)) this.#preempt(pod, preemption)
      else this.#markUnschedulable(pod, scheduler)
    }
    if (nominated && nominated !== (node ?? pod.nominatedNode)) this.wakeAll()
  }

  #isInPreemptionLoop(pod: Pod, node: Node): boolean {
    const earlier = this.#preemptedOn.get(pod)?.filter((each) => each === node) ?? []
    if (earlier.length < MAX_PREEMPTIONS_ON_A_NODE) return false
    const loop = `${pod.key} preempts on ${node.name} again and again, and other pods take the room each time.`
    this.#deps.cluster.notes.add('preemption-loop', `${loop} It is left Pending after ${earlier.length} rounds.`)
    return true
  }

  #preempt(pod: Pod, { node, victims }: Preemption): void {
    const { cluster, pods } = this.#deps
    for (const outranked of node.nominees.filter(({ shape }) => shape.priority < pod.shape.priority)) {
      cluster.nominate(outranked, undefined)
      this.wakeAll()
    }
    cluster.nominate(pod, node)
    this.#preemptedOn.set(pod, [...(this.#preemptedOn.get(pod) ?? []), node])
    this.#nominees.push(pod)
    const termination: Termination = {
      type: 'Preempted',
      reason: `to make room for ${pod.key}`,
      disruption: PREEMPTED,
      by: pod,
    }
    for (const victim of victims) pods.terminate(victim, termination)
  }

  #markUnschedulable(pod: Pod, scheduler: Scheduler): void {
    const deps = this.#deps
    const describe = (plugins: PreparedPlugins) =>
      deps.timeline.isRecording ? pendingReasonOf(plugins).message : undefined
    const unschedulable =
      this.#unschedulable.failureOf(pod.shape) ?? this.#unschedulable.fail(pod.shape, scheduler, describe)
    this.#unschedulable.add(pod, unschedulable)
    if (!deps.timeline.isRecording || this.#reported.has(pod)) return
    this.#reported.add(pod)
    deps.timeline.record('Unschedulable', pod, undefined, unschedulable.message)
  }
}

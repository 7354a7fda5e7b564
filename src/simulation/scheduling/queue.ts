import { Cell, JournalledList, JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { getOrCreate, groupBy } from '../../kube/collections.js'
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

export type QueueDeps = Pick<ControlPlane, 'cluster' | 'timeline' | 'pods'> & {
  readonly budgets: Pick<DisruptionBudgets, 'allowance'>
}

/** Pending pods of one shape that fit no node. One failure answers for them all. */
interface Parked {
  readonly pods: readonly Pod[]
  /** Set if a pod that arrives or begins to leave elsewhere could help them. */
  readonly counting: PreparedPlugins | undefined
  readonly message: string | undefined
}

/** What has happened since the parked pods were last tried. */
const News = { none: 0, podsMoved: 1, roomMade: 2 } as const
type News = (typeof News)[keyof typeof News]

/** A pod that has lost the room that it made on one node so often will go on losing it. */
const MOST_PREEMPTIONS_ON_A_NODE = 10

function inQueueOrder(a: Pod, b: Pod): number {
  return b.shape.priority - a.shape.priority || a.createdAt - b.createdAt || a.id - b.id
}

/** kube-scheduler's loop: takes Pending pods by priority, and places them, preempts for them or parks them. */
export class SchedulingQueue implements Controller {
  readonly #deps: QueueDeps
  readonly #profiles: Profiles
  readonly #gangs: Gangs
  readonly #parked: JournalledMap<PodShape, Parked>
  /** The pods whose first failure is in the timeline. */
  readonly #announced: JournalledSet<Pod>
  /** The pods that have arrived or begun to leave since the parked pods were last tried. */
  readonly #moved: WorkQueue<Pod>
  /** Where each pod has preempted, once for each time. */
  readonly #preemptedOn: JournalledMap<Pod, readonly Node[]>
  /** The pods that have not been tried yet. */
  readonly #active: JournalledList<Pod>
  /** Those that have preempted, and wait for their nodes. */
  readonly #nominees: JournalledList<Pod>
  /** Those whose gang could not start. Anything may help them, a new member included. */
  readonly #held: JournalledList<Pod>
  readonly #news: Cell<News>

  constructor(deps: QueueDeps, profiles: Profiles) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#parked = new JournalledMap(journal)
    this.#announced = new JournalledSet(journal)
    this.#preemptedOn = new JournalledMap(journal)
    this.#profiles = profiles
    this.#gangs = deps.cluster.part(Gangs)
    this.#moved = new WorkQueue(journal)
    this.#active = new JournalledList(journal)
    this.#nominees = new JournalledList(journal)
    this.#held = new JournalledList(journal)
    this.#news = new Cell<News>(journal, News.none)
  }

  #hear(news: News): void {
    if (news > this.#news.value) this.#news.set(news)
  }

  /** For whoever has made room that no hook tells of. */
  wakeAll(): void {
    this.#hear(News.roomMade)
  }

  start(): void {
    for (const pod of this.#deps.pods.newcomers) if (pod.stored) this.podCreated(pod)
  }

  podCreated(pod: Pod): void {
    if (!pod.shape.spec.nodeName) this.#active.push(pod)
  }

  podBound(pod: Pod): void {
    if (this.#parked.size > 0) this.#moved.add(pod)
    this.#hear(News.podsMoved)
  }

  podChanged(pod: Pod): void {
    if (pod.terminating) this.podBound(pod)
  }

  /** A pod that was parked under its old shape is tried afresh, and its new labels may help others. */
  podUpdated(pod: Pod, before: PodShape): void {
    const parked = this.#parked.get(before)?.pods
    if (parked?.includes(pod)) {
      this.#deps.cluster.journal.remove(parked, pod)
      this.#active.push(pod)
    }
    this.wakeAll()
  }

  /** What a controller makes or edits is for pods that are yet to come, so only a user's write or a deletion can help. */
  objectChanged({ after, isApplied }: ObjectChange): void {
    if (isApplied || !after) this.wakeAll()
  }

  podGone(): void {
    this.wakeAll()
  }

  nodeChanged(_node: Node, opened: boolean): void {
    this.#hear(opened ? News.roomMade : News.podsMoved)
  }

  #preemptionFor(shape: PodShape, scheduler: Scheduler): Preemption | undefined {
    return scheduler.preemptionFor(shape, this.#deps.budgets.allowance)
  }

  /** The parked pods for which something has opened up. */
  #wake(): Pod[] {
    const news = this.#news.value
    if (news === News.none) return []
    const woken = news === News.roomMade ? [this.#nominees.take()] : []
    this.#news.set(News.none)
    const oneOfEachShape = [...groupBy(this.#moved.take(), ({ shape }) => shape).values()].map(([pod]) => pod as Pod)
    for (const [shape, { pods, counting }] of this.#parked) {
      if (news === News.podsMoved && !counting?.isStale && !counting?.countsAnyOf(oneOfEachShape)) continue
      const scheduler = this.#profiles.schedulerFor(shape)
      const isHopeless = scheduler && !scheduler.bestNode(shape) && !this.#preemptionFor(shape, scheduler)
      if (isHopeless && pods.some((pod) => !pod.gone)) continue
      this.#parked.delete(shape)
      woken.push(pods)
    }
    return woken.flat()
  }

  run(): boolean {
    if (this.#active.length === 0 && this.#news.value === News.none) return false
    const batch = this.#active.take().concat(this.#held.take(), this.#wake()).sort(inQueueOrder)
    const started = new Map<Gang, boolean>()

    for (const pod of batch) {
      if (pod.gone || pod.node || !this.#clearsGang(pod, started)) continue
      // The start of its gang may have placed it.
      if (!pod.node) this.#schedule(pod)
    }
    return batch.length > 0
  }

  /** The first pod of a gang to come up starts it, or shows for the whole batch that it is stuck. */
  #clearsGang(pod: Pod, started: Map<Gang, boolean>): boolean {
    const gang = this.#gangs.of(pod)
    if (!(gang instanceof NativeGang) || getOrCreate(started, gang, () => this.startGang(gang))) return true
    this.#held.push(pod)
    return false
  }

  /** Places a gang's minimum, or nothing. Says whether it has its minimum now. */
  startGang(gang: Gang): boolean {
    if (gang.secured.isMet) return true
    if (!gang.present.isMet) return false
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
    if (!scheduler) return
    const promised = pod.nominatedNode
    if (!promised && this.#parked.has(pod.shape)) {
      this.#park(pod, scheduler)
      return
    }

    const node = scheduler.nodeFor(pod)
    if (node) {
      deps.pods.bind(pod, node, scheduler)
    } else if (scheduler.awaitsVictims(pod)) {
      this.#nominees.push(pod)
    } else {
      cluster.nominate(pod, undefined)
      const preemption = this.#preemptionFor(pod.shape, scheduler)
      if (preemption && !this.#preemptsInVain(pod, preemption.node)) this.#preempt(pod, preemption)
      else this.#park(pod, scheduler)
    }
    if (promised && promised !== (node ?? pod.nominatedNode)) this.wakeAll()
  }

  #preemptsInVain(pod: Pod, node: Node): boolean {
    const earlier = this.#preemptedOn.get(pod)?.filter((each) => each === node) ?? []
    if (earlier.length < MOST_PREEMPTIONS_ON_A_NODE) return false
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

  #park(pod: Pod, scheduler: Scheduler): void {
    const deps = this.#deps
    const { journal } = deps.cluster
    let parked = this.#parked.get(pod.shape)
    if (!parked) {
      const rules = scheduler.pluginsFor(pod.shape)
      const message = deps.timeline.isRecording ? pendingReasonOf(rules).message : undefined
      parked = { pods: [], counting: rules.podFilters.length > 0 ? rules : undefined, message }
      this.#parked.set(pod.shape, parked)
    }
    journal.push(parked.pods, pod)
    if (!deps.timeline.isRecording || this.#announced.has(pod)) return
    this.#announced.add(pod)
    deps.timeline.record('Unschedulable', pod, undefined, parked.message)
  }
}

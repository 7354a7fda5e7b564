import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { getOrCreate, groupBy } from '../../kube/collections.js'
import { readProfiles } from '../../scheduler/configuration.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import { type PendingReason, pendingReasonOf } from '../../scheduler/pending-reason.js'
import type { PreparedPlugins } from '../../scheduler/prepared-plugins.js'
import type { Profile } from '../../scheduler/profile.js'
import { PREEMPTED, Scheduler } from '../../scheduler/scheduler.js'
import type { Preemption } from '../../scheduler/victims.js'
import type { Controller } from '../controller.js'
import { gangAwaitedBy, startNativeGang } from '../gangs/native-gangs.js'
import type { Ending } from '../pod-lifecycle.js'
import type { Simulation } from '../simulation.js'
import { WorkQueue } from '../work-queue.js'

/** Pending pods of one shape. One failure answers for them all. */
interface Parked {
  readonly pods: Pod[]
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
  readonly #sim: Simulation
  readonly profileFor: (schedulerName: string) => Profile | undefined
  readonly #schedulers = new Map<Profile, Scheduler>()
  readonly #parked = new Map<PodShape, Parked>()
  /** The pods whose first failure is in the timeline. */
  readonly #announced = new Set<Pod>()
  /** The pods that have arrived or begun to leave since the parked pods were last tried. */
  readonly #moved: WorkQueue<Pod>
  /** Where each pod has preempted, once for each time. */
  readonly #preemptedOn = new Map<Pod, readonly Node[]>()
  /** The same for when any node that fits may be chosen. */
  readonly #unscored = new Map<Profile, Scheduler>()
  fresh: Pod[] = []
  /** Those that have preempted, and wait for their nodes. */
  nominees: Pod[] = []
  /** Those whose gang could not start. Anything may help them, a new member included. */
  held: Pod[] = []
  news: News = News.none

  constructor(sim: Simulation) {
    const { schedulerConfig } = sim.settings
    this.#sim = sim
    this.#moved = new WorkQueue(sim.cluster.journal)
    this.profileFor = readProfiles(schedulerConfig, sim.cluster.notes)
  }

  /** `undefined` if the pod asks for a scheduler that is none of the profiles. */
  schedulerFor({ schedulerName }: PodShape): Scheduler | undefined {
    const profile = this.profileFor(schedulerName)
    if (!profile) return undefined
    const { cluster } = this.#sim
    if (!profile.unknownScores || !cluster.chance.ignoresUnknownScores) {
      return getOrCreate(this.#schedulers, profile, () => new Scheduler(cluster, profile))
    }
    const unscored = () => ({ ...profile, plugins: profile.plugins.map((each) => ({ ...each, weight: 0 })) })
    return getOrCreate(this.#unscored, profile, () => new Scheduler(cluster, unscored()))
  }

  #set<K extends 'fresh' | 'nominees' | 'held' | 'news'>(field: K, value: SchedulingQueue[K]): void {
    this.#sim.cluster.journal.set<SchedulingQueue, K>(this, field, value)
  }

  #hear(news: News): void {
    if (news > this.news) this.#set('news', news)
  }

  /** For whoever has made room that no hook tells of. */
  wakeAll(): void {
    this.#hear(News.roomMade)
  }

  start(): void {
    for (const pod of this.#sim.pods.newcomers) if (pod.stored) this.podCreated(pod)
  }

  podCreated(pod: Pod): void {
    if (!pod.shape.spec.nodeName) this.#sim.cluster.journal.push(this.fresh, pod)
  }

  podBound(pod: Pod): void {
    if (this.#parked.size > 0) this.#moved.add(pod)
    this.#hear(News.podsMoved)
  }

  podChanged(pod: Pod): void {
    if (pod.terminating) this.podBound(pod)
  }

  podGone(): void {
    this.wakeAll()
  }

  objectChanged(): void {
    this.wakeAll()
  }

  nodeChanged(_node: Node, opened: boolean): void {
    this.#hear(opened ? News.roomMade : News.podsMoved)
  }

  #preemptionFor(shape: PodShape, scheduler: Scheduler): Preemption | undefined {
    return scheduler.preemptionFor(shape, this.#sim.budgets.allowance)
  }

  /** The parked pods for which something has opened up. */
  #wake(): Pod[] {
    const { news } = this
    if (news === News.none) return []
    const woken = news === News.roomMade ? [this.nominees] : []
    if (news === News.roomMade) this.#set('nominees', [])
    this.#set('news', News.none)
    const oneOfEachShape = [...groupBy(this.#moved.take(), ({ shape }) => shape).values()].map(([pod]) => pod as Pod)
    for (const [shape, { pods, counting }] of this.#parked) {
      if (news === News.podsMoved && !counting?.isStale && !counting?.countsAnyOf(oneOfEachShape)) continue
      const scheduler = this.schedulerFor(shape)
      const isHopeless = scheduler && !scheduler.bestNode(shape) && !this.#preemptionFor(shape, scheduler)
      if (isHopeless && pods.some((pod) => !pod.gone)) continue
      this.#sim.cluster.journal.put(this.#parked, shape, undefined)
      woken.push(pods)
    }
    return woken.flat()
  }

  run(): boolean {
    if (this.fresh.length === 0 && this.news === News.none) return false
    const batch = this.fresh.concat(this.held, this.#wake()).sort(inQueueOrder)
    const started = new Map<Gang, boolean>()
    this.#set('fresh', [])
    this.#set('held', [])
    for (const pod of batch) {
      if (pod.gone || pod.node || !this.#clearsGang(pod, started)) continue
      // The start of its gang may have placed it.
      if (!pod.node) this.#schedule(pod)
    }
    return batch.length > 0
  }

  /** The first pod of a gang to come up starts it, or shows for the whole batch that it is stuck. */
  #clearsGang(pod: Pod, started: Map<Gang, boolean>): boolean {
    const sim = this.#sim
    const gang = sim.gangs.of(pod)
    if (!gang || gang.isVolcano || getOrCreate(started, gang, () => startNativeGang(sim, gang))) return true
    sim.cluster.journal.push(this.held, pod)
    return false
  }

  #schedule(pod: Pod): void {
    const sim = this.#sim
    const { cluster } = sim
    const scheduler = this.schedulerFor(pod.shape)
    if (!scheduler) return
    const promised = pod.nominatedNode
    if (!promised && this.#parked.has(pod.shape)) {
      this.#park(pod, scheduler)
      return
    }

    const node = scheduler.nodeFor(pod)
    if (node) {
      sim.pods.bind(pod, node, scheduler)
    } else if (scheduler.awaitsVictims(pod)) {
      cluster.journal.push(this.nominees, pod)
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
    this.#sim.cluster.notes.add('preemption-loop', `${loop} It is left Pending after ${earlier.length} rounds.`)
    return true
  }

  #preempt(pod: Pod, { node, victims }: Preemption): void {
    const { cluster, pods } = this.#sim
    for (const outranked of node.nominees.filter(({ shape }) => shape.priority < pod.shape.priority)) {
      cluster.nominate(outranked, undefined)
      this.wakeAll()
    }
    cluster.nominate(pod, node)
    cluster.journal.put(this.#preemptedOn, pod, [...(this.#preemptedOn.get(pod) ?? []), node])
    cluster.journal.push(this.nominees, pod)
    const ending: Ending = { type: 'Preempted', reason: `to make room for ${pod.key}`, disruption: PREEMPTED, by: pod }
    for (const victim of victims) pods.terminate(victim, ending)
  }

  #park(pod: Pod, scheduler: Scheduler): void {
    const sim = this.#sim
    const { journal } = sim.cluster
    let parked = this.#parked.get(pod.shape)
    if (!parked) {
      const rules = scheduler.pluginsFor(pod.shape)
      const message = sim.recordsEvents ? pendingReasonOf(rules).message : undefined
      parked = { pods: [], counting: rules.podFilters.length > 0 ? rules : undefined, message }
      journal.put(this.#parked, pod.shape, parked)
    }
    journal.push(parked.pods, pod)
    if (!sim.recordsEvents || this.#announced.has(pod)) return
    journal.include(this.#announced, pod, true)
    sim.record('Unschedulable', pod, undefined, parked.message)
  }

  whyPending(pod: Pod): PendingReason | undefined {
    const scheduler = gangAwaitedBy(this.#sim, pod) ? undefined : this.schedulerFor(pod.shape)
    return scheduler?.withoutOwnNomination(pod, () => pendingReasonOf(scheduler.pluginsFor(pod.shape)))
  }
}

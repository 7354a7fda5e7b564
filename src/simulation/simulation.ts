import { seededTieBreaker } from '../cluster/chance.js'
import type { Cluster } from '../cluster/cluster.js'
import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import { getOrCreate } from '../kube/collections.js'
import type { Entry } from '../kube/kinds.js'
import type { Caveat } from '../kube/notes.js'
import type { Named } from '../kube/objects/meta.js'
import type { Taint } from '../kube/objects/pod.js'
import type { PendingReason } from '../scheduler/pending-reason.js'
import { Admission } from './admission/admission.js'
import { Clock } from './clock.js'
import type { Controller } from './controller.js'
import { Autoscaler } from './controllers/autoscaler.js'
import { DeviceTaintEviction } from './controllers/device-taint-eviction.js'
import { DisruptionBudgets } from './controllers/disruption-budgets.js'
import { Drains } from './controllers/drains.js'
import { Kubelets } from './controllers/kubelets.js'
import { MissingConfig } from './controllers/missing-config.js'
import { NodeLifecycle } from './controllers/node-lifecycle.js'
import { ResourceClaims } from './controllers/resource-claims.js'
import { SchedulingQueue } from './controllers/scheduling-queue.js'
import { TaintEviction } from './controllers/taint-eviction.js'
import { VolumeAttachments } from './controllers/volume-attachments.js'
import { VolumeClaims } from './controllers/volume-claims.js'
import type { EventType, TimelineEvent } from './events.js'
import { Gangs } from './gangs/gangs.js'
import { Volcano } from './gangs/volcano.js'
import { Namespaces } from './namespaces.js'
import { PodLifecycle } from './pod-lifecycle.js'
import type { Settings } from './settings.js'
import { Workloads } from './workloads/workloads.js'

/** The control plane around one cluster, on a virtual clock. Every question is put to this loop. */
export class Simulation {
  readonly cluster: Cluster
  readonly settings: Settings
  readonly clock: Clock
  readonly admission: Admission
  readonly namespaces: Namespaces
  readonly pods: PodLifecycle
  readonly workloads: Workloads
  readonly budgets: DisruptionBudgets
  readonly kubelets: Kubelets
  readonly nodeLifecycle: NodeLifecycle
  readonly drains: Drains
  readonly queue: SchedulingQueue
  readonly gangs: Gangs
  readonly volcano: Volcano
  readonly missingConfig: MissingConfig
  readonly autoscaler: Autoscaler
  /** In the order in which they get to run. Fixed from `start` on, since `listeningTo` remembers its answers. */
  readonly controllers: Controller[]
  readonly #byHook = new Map<keyof Controller, Controller[]>()
  readonly events: TimelineEvent[] = []
  /** Turned off by questions that make many trials and show no timeline. */
  recordsEvents = true
  /** Whether an applied template that may differ only in what a snapshot leaves out is taken to differ. */
  assumesHiddenChanges = false
  /** Whether `start` has placed a Pending pod that had a choice of nodes. */
  startedByChance = false
  /** Those that came up on the way. Others are read off the end of the run. */
  readonly doubts: (Caveat & { readonly subject: Named | undefined })[] = []
  /** The time of the scenario's next step. */
  horizon = Number.POSITIVE_INFINITY

  constructor(cluster: Cluster, settings: Settings = {}) {
    cluster.now = settings.now ?? cluster.now
    cluster.chance.tieBreaker = settings.seed === undefined ? undefined : seededTieBreaker(settings.seed)
    this.cluster = cluster
    this.settings = settings
    this.clock = new Clock(cluster)
    this.admission = new Admission(cluster, settings)
    this.namespaces = new Namespaces(this)
    this.pods = new PodLifecycle(this)
    this.workloads = new Workloads(this)
    this.budgets = new DisruptionBudgets(this)
    this.kubelets = new Kubelets(this)
    this.nodeLifecycle = new NodeLifecycle(this)
    this.drains = new Drains(this)
    this.queue = new SchedulingQueue(this)
    this.gangs = new Gangs(this)
    this.volcano = new Volcano(this)
    this.missingConfig = new MissingConfig(this)
    this.autoscaler = new Autoscaler(this)
    this.controllers = [
      this.gangs,
      this.budgets,
      this.nodeLifecycle,
      new TaintEviction(this),
      new DeviceTaintEviction(this),
      new VolumeAttachments(this),
      new VolumeClaims(this),
      this.missingConfig,
      this.kubelets,
      this.workloads,
      this.drains,
      this.queue,
      this.volcano,
      new ResourceClaims(this),
      this.autoscaler,
    ]
    this.workloads.load()
    this.gangs.load()
  }

  /** The controllers that have this hook. To ask all of them about every pod would cost more than most hooks do. */
  listeningTo(hook: keyof Controller): readonly Controller[] {
    return getOrCreate(this.#byHook, hook, () => this.controllers.filter((controller) => controller[hook]))
  }

  /** Lets the controllers catch up with the cluster as it was loaded, without letting time pass. */
  start(): void {
    for (const controller of this.controllers) controller.start?.()
    this.settleInstant()
    const { chance } = this.cluster
    const started = chance.log.continued()
    this.startedByChance = started.choices > 0
    this.workloads.noteBaseline()
    chance.log = started
  }

  /** Runs the controllers until none has anything left to do at this instant. */
  settleInstant(): void {
    while (this.controllers.some((controller) => controller.run?.()));
    this.workloads.sampleServing()
    this.budgets.noteBreaches()
  }

  /** Lets time pass up to `horizon`, or without one until nothing more changes. */
  settle(horizon = Number.POSITIVE_INFINITY): void {
    const { clock, controllers } = this
    const isFinal = horizon === Number.POSITIVE_INFINITY
    this.cluster.journal.set<Simulation, 'horizon'>(this, 'horizon', horizon)
    for (;;) {
      this.settleInstant()
      const next = clock.nextTimer
      if (next !== undefined && next <= horizon) clock.jumpTo(next)
      else if (next !== undefined || !controllers.some((controller) => controller.idle?.(isFinal))) break
    }
    if (!isFinal) clock.jumpTo(horizon)
  }

  record(
    type: EventType,
    pod: Pod | undefined,
    node: Node | undefined,
    reason?: string,
    more?: Partial<TimelineEvent>,
  ): void {
    if (!this.recordsEvents) return
    const event = { at: this.clock.elapsed, type, pod: pod?.key, node: node?.name, reason }
    this.cluster.journal.push(this.events, more ? { ...event, ...more } : event)
  }

  /** What the pod's scheduler, or its kubelet, says of a Pending pod. */
  whyPending(pod: Pod): PendingReason {
    for (const controller of this.controllers) {
      const refusal = controller.whyPending?.(pod)
      if (refusal) return refusal
    }
    const message = `Scheduler ${pod.shape.schedulerName} is not modelled, so stowage cannot tell where its pods go.`
    const advice = 'If it is a kube-scheduler profile, pass --scheduler-config.'
    return { message, caveat: { code: 'unknown-scheduler', message: `${message} ${advice}` } }
  }

  doubt(caveat: Caveat, subject?: Named): void {
    this.cluster.journal.push(this.doubts, { ...caveat, subject })
  }

  nodeChanged(node: Node, opened: boolean): void {
    for (const controller of this.controllers) controller.nodeChanged?.(node, opened)
  }

  objectChanged(before: Entry | undefined, after: Entry | undefined): void {
    for (const controller of this.controllers) controller.objectChanged?.(before, after)
  }

  /** Adds a taint, in place of one with the same key and effect. */
  taint(node: Node, taint: Taint): void {
    const others = node.taints.filter(({ key, effect }) => key !== taint.key || effect !== taint.effect)
    const replaces = others.length < node.taints.length
    this.cluster.setTaints(node, [...others, taint])
    this.nodeChanged(node, replaces)
  }

  /** Removes the taints with this key, or just the one with this effect too. Gives those that there were. */
  untaint(node: Node, key: string, effect?: string): Taint[] {
    const lifted = node.taints.filter((taint) => taint.key === key && (!effect || taint.effect === effect))
    if (lifted.length === 0) return lifted
    const kept = node.taints.filter((taint) => !lifted.includes(taint))
    this.cluster.setTaints(node, kept)
    this.nodeChanged(node, true)
    return lifted
  }
}

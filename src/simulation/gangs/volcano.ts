import type { NodeChange } from '../../cluster/history.js'
import type { Pod } from '../../cluster/pod.js'
import type { Entry } from '../../kube/kinds.js'
import { timestampOf } from '../../kube/time.js'
import { runCycle } from '../../scheduler/gangs/cycle.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import { volcanoProfile } from '../../scheduler/gangs/profile.js'
import { Session } from '../../scheduler/gangs/session.js'
import type { Placer } from '../../scheduler/gangs/turns.js'
import type { PendingReason } from '../../scheduler/pending-reason.js'
import { Scheduler } from '../../scheduler/scheduler.js'
import type { Controller } from '../controller.js'
import type { Simulation } from '../simulation.js'
import { WorkQueue } from '../work-queue.js'
import { Waits } from './waits.js'

const STEPS_PER_POINT = 1000
const DEFAULTS_ASSUMED =
  'Volcano is taken to run with its default configuration, in which it never preempts or reclaims.'

/** Volcano's scheduler. It runs a cycle whenever a gang waits and something has changed since the last. */
export class Volcano implements Controller {
  readonly #sim: Simulation
  readonly #placer: Placer
  readonly #changed: WorkQueue<Gang>
  /** Those that have yet to be admitted, or have Pending pods. */
  readonly #waiting = new Set<Gang>()
  #diagnosis: { readonly stamp: object; readonly lastChange: NodeChange; readonly waits: Waits } | undefined
  readonly scheduler: Scheduler
  /** The same in whole points, for showing scores. */
  readonly explainer: Scheduler
  /** Replaced at every change that a gang could care about. */
  stamp = {}
  stampOfLastCycle = this.stamp

  constructor(sim: Simulation) {
    const scheduler = new Scheduler(sim.cluster, volcanoProfile(STEPS_PER_POINT))
    this.#sim = sim
    this.#changed = new WorkQueue(sim.cluster.journal)
    this.#placer = {
      nodeFor: (pod) => scheduler.bestNode(pod.shape),
      bind: (pod, node) => sim.pods.bind(pod, node, scheduler),
    }
    this.scheduler = scheduler
    this.explainer = new Scheduler(sim.cluster, volcanoProfile(1))
  }

  #stir(): void {
    if (this.#sim.gangs.all.length > 0) this.#sim.cluster.journal.set<Volcano, 'stamp'>(this, 'stamp', {})
  }

  gangChanged(gang: Gang): void {
    if (gang.isVolcano) this.#changed.add(gang)
    this.#stir()
  }

  start(): void {
    for (const gang of this.#sim.gangs.all) this.gangChanged(gang)
  }

  podBound(): void {
    this.#stir()
  }

  podGone(): void {
    this.#stir()
  }

  nodeChanged(): void {
    this.#stir()
  }

  objectChanged(): void {
    this.#stir()
  }

  /** Applying a Queue does not touch its state or its age. */
  admit(applied: Entry, stored: Entry | undefined): Entry | undefined {
    if (applied.kind !== 'Queue') return undefined
    const old = stored?.kind === applied.kind ? stored.object : undefined
    const now = timestampOf(this.#sim.cluster.now)
    const metadata = { ...applied.object.metadata, creationTimestamp: old ? old.metadata.creationTimestamp : now }
    return { ...applied, object: { status: old?.status, ...applied.object, metadata } }
  }

  #review(gang: Gang): void {
    const { cluster, gangs } = this.#sim
    const phase = gang.terms ? gang.nextPhase : gang.phase
    if (phase !== gang.phase) {
      cluster.journal.set(gang, 'phase', phase)
      gangs.workloadOf(gang)?.phaseChanged()
    }
    const waits = phase === 'Pending' || gang.members.some((pod) => gang.awaits(pod))
    cluster.journal.include(this.#waiting, gang, waits && gang.terms !== undefined)
  }

  /** One cycle in which only these gangs get a turn. The others keep their claims and their part in the shares. */
  cycle(contenders: readonly Gang[]): void {
    const { cluster, gangs } = this.#sim
    const session = new Session(cluster, gangs.all)
    cluster.notes.add('volcano-defaults', DEFAULTS_ASSUMED)
    for (const gang of runCycle(session, contenders, this.#placer)) {
      gangs.workloadOf(gang)?.phaseChanged()
      this.gangChanged(gang)
    }
  }

  run(): boolean {
    if (this.stamp === this.stampOfLastCycle) return false
    const { cluster, gangs } = this.#sim
    cluster.journal.set<Volcano, 'stampOfLastCycle'>(this, 'stampOfLastCycle', this.stamp)
    for (const gang of this.#changed.take()) this.#review(gang)
    if (this.#waiting.size > 0) this.cycle(gangs.all.filter((gang) => this.#waiting.has(gang)))
    return true
  }

  /** Why gangs wait, as things are now. */
  get waits(): Waits {
    const { stamp } = this
    const { lastChange } = this.#sim.cluster
    if (this.#diagnosis?.stamp !== stamp || this.#diagnosis.lastChange !== lastChange)
      this.#diagnosis = { stamp, lastChange, waits: new Waits(this.#sim) }
    return this.#diagnosis.waits
  }

  whyPending(pod: Pod): PendingReason | undefined {
    const gang = this.#sim.gangs.of(pod)
    return gang?.awaits(pod) ? this.waits.ofPod(pod, gang) : undefined
  }
}

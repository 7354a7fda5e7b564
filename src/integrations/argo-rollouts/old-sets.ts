import { JournalledMap } from '../../cluster/journalled.js'
import { own, sumOf } from '../../kube/collections.js'
import { epochSeconds } from '../../kube/time.js'
import type { ReplicaSet } from '../../simulation/workloads/replica-set.js'
import { limitsInPods, shrink } from '../../simulation/workloads/rolling-update.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { basicCanaryOf, type Canary, DEADLINE_ANNOTATION, type RolloutSpec, strategyOf } from './objects.js'
import { ASSUMED_WAIT } from './steps.js'

export const DEFAULT_SCALE_DOWN_DELAY = 30

/** A Rollout's ReplicaSets that have replicas, or a role. `old` ones are neither new nor stable, and come oldest first. */
export interface Sets {
  readonly newest: ReplicaSet
  readonly stable: ReplicaSet
  readonly old: readonly ReplicaSet[]
}

/** Scales down the ReplicaSets that a Rollout no longer needs, each when its strategy allows. */
export class OldSets {
  readonly #rollout: Workload
  /** When each set goes, in seconds from the start. */
  readonly #deadlines: JournalledMap<ReplicaSet, number>

  constructor(rollout: Workload) {
    this.#rollout = rollout
    this.#deadlines = new JournalledMap(rollout.journal)
  }

  /** Takes over the deadlines that Argo has written on stored sets. */
  load(sets: readonly ReplicaSet[]): void {
    for (const set of sets) {
      const deadline = epochSeconds(own(set.metadata.annotations, DEADLINE_ANNOTATION))
      if (deadline && set.replicas > 0) this.setDeadline(set, deadline - this.#rollout.deps.cluster.now)
    }
  }

  hasDeadline(set: ReplicaSet): boolean {
    return this.#deadlines.has(set)
  }

  /** Has a set scaled to 0 after this many seconds, unless it has a deadline already. */
  setDeadline(set: ReplicaSet, seconds: number): void {
    if (this.hasDeadline(set) || set.replicas === 0) return
    const { clock, workloads } = this.#rollout.deps
    this.#deadlines.set(set, clock.elapsed + seconds)
    clock.after(seconds, () => workloads.requeue(this.#rollout))
  }

  /** For a set that is needed again. */
  keep(set: ReplicaSet): void {
    this.#deadlines.delete(set)
  }

  scaleDownOverdue(): void {
    for (const [set, deadline] of [...this.#deadlines]) {
      if (deadline > this.#rollout.deps.clock.elapsed) continue
      this.#deadlines.delete(set)
      set.scaleTo(0)
    }
  }

  scaleDown(sets: Sets, spec: RolloutSpec): void {
    const { canary, blueGreen } = spec.strategy ?? {}
    if (sets.old.length === 0) return
    if (blueGreen) {
      this.#delay(sets.old, spec)
      // Until then a set follows the Rollout's replicas, even one that was a small preview.
      for (const set of sets.old) if (set.replicas > 0 && this.hasDeadline(set)) set.scaleTo(this.#rollout.desired)
    } else if (canary) this.#scaleDownCanaries(sets, canary, spec)
  }

  #scaleDownCanaries({ newest, stable, old }: Sets, canary: Canary, spec: RolloutSpec): void {
    const { desired } = this.#rollout
    for (const set of old) set.scaleTo(Math.min(set.replicas, set.available))
    const available = sumOf(new Set([newest, stable, ...old]), (set) => set.available)
    const spare = available - (desired - limitsInPods(canary, desired).maxUnavailable)
    if (spare <= 0) return
    if (basicCanaryOf(spec)) shrink(old.toReversed(), spare, (set) => set.replicas)
    else if (newest !== stable) {
      // The canary of an interrupted update goes once the canary Service can point at the next one.
      const isReferenced = canary.canaryService !== undefined && newest.available === 0
      for (const set of old) if (!isReferenced && !this.hasDeadline(set)) set.scaleTo(0)
    } else if (!canary.dynamicStableScale) this.#delay(old, spec)
    // After a rollback, the last canary keeps the traffic that the stable set cannot take yet.
    else if (stable.available >= desired) for (const set of old) set.scaleTo(0)
  }

  #delay(old: readonly ReplicaSet[], spec: RolloutSpec): void {
    const { scaleDownDelaySeconds: written, scaleDownDelayRevisionLimit: limit = old.length } = strategyOf(spec) ?? {}
    const analysis = spec.strategy?.blueGreen?.postPromotionAnalysis ? ASSUMED_WAIT : 0
    for (const [position, set] of old.toReversed().entries()) {
      if (position >= limit) set.scaleTo(0)
      else if (written !== 0) this.setDeadline(set, analysis + (written ?? DEFAULT_SCALE_DOWN_DELAY))
      else if (!this.hasDeadline(set)) {
        const message = `${this.#rollout.title} keeps its old pods: with scaleDownDelaySeconds: 0, Argo sets no time for them to go. Set it to 1.`
        this.#rollout.deps.cluster.notes.add('old-pods-stay', message)
      }
    }
  }
}

import { Cell } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { limitsInPods } from '../../simulation/workloads/rolling-update.js'
import { Stage } from '../../simulation/workloads/stages.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { type RolloutSpec, strategyOf } from './objects.js'

/** A Rollout's restart. It makes no ReplicaSet and does not surge: it evicts the pods, a few at a time. */
export class Restart {
  readonly #rollout: Workload
  readonly #pods: Cell<readonly Pod[]>
  /** The pods before this position have been replaced. */
  readonly #next: Cell<number>
  /** Why the Eviction API last refused a pod. */
  readonly refusal: Cell<string | undefined>

  constructor(rollout: Workload) {
    const { journal } = rollout
    this.#rollout = rollout
    this.#pods = new Cell<readonly Pod[]>(journal, [])
    this.#next = new Cell(journal, 0)
    this.refusal = new Cell<string | undefined>(journal, undefined)
  }

  get isUnderWay(): boolean {
    return this.#next.value < this.#pods.value.length
  }

  /** Makes these the pods to replace, in place of any others. */
  begin(pods: readonly Pod[]): void {
    this.#pods.set(pods)
    this.#next.set(0)
    this.refusal.set(undefined)
  }

  /** Evicts as many pods as `maxUnavailable` allows, and at least one at a time. The sets have `replicas` together. */
  evict(spec: RolloutSpec, replicas: number): void {
    const { desired } = this.#rollout
    const fewest = Math.max(desired, replicas) - Math.max(1, limitsInPods(strategyOf(spec), desired).maxUnavailable)
    const most = this.#rollout.countFrom(Stage.available) - fewest
    const { budgets, pods, clock, workloads } = this.#rollout.deps
    const all = this.#pods.value
    let refusal: string | undefined
    // A budget that refuses one pod refuses all Ready ones like it.
    let guarded: PodShape | undefined
    for (let position = this.#next.value, left = most; position < all.length; position++) {
      const pod = all[position] as Pod
      if (!pod.terminating && !pod.gone) {
        if (left <= 0) break
        if (pod.ready && pod.shape === guarded) continue
        const refused = budgets.whyNotEvictable(pod)
        if (refused) {
          refusal = refused.reason
          guarded = pod.shape
          continue
        }
        pods.terminate(pod, { type: 'Evicted', reason: 'restart', disruption: 'EvictionByEvictionAPI' })
        left--
      }
      if (position === this.#next.value) this.#next.set(position + 1)
    }
    this.refusal.set(refusal)
    // Argo asks again every 30 seconds. The answer can change only when something else happens.
    const next = refusal && clock.nextTimer
    if (next) clock.after(next - clock.elapsed, () => workloads.requeue(this.#rollout))
  }
}

import { JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import type { StatefulSet } from '../../simulation/workloads/stateful-set.js'
import type { Workload } from '../../simulation/workloads/workload.js'

/** The StatefulSets of a LeaderWorkerSet's workers. Each lives as long as the leader Pod that it was made for. */
export class WorkerSets {
  readonly #owner: Workload
  /** By group index, the latest. It may be deleted. */
  readonly #sets: JournalledMap<number, StatefulSet>
  readonly #leaders: JournalledMap<StatefulSet, Pod>
  /** The sets that have lost a pod, for which their group restarts. */
  readonly #broken: JournalledSet<StatefulSet>

  constructor(owner: Workload) {
    this.#owner = owner
    this.#sets = new JournalledMap(owner.journal)
    this.#leaders = new JournalledMap(owner.journal)
    this.#broken = new JournalledSet(owner.journal)
  }

  add(index: number, workers: StatefulSet): void {
    this.#sets.set(index, workers)
  }

  at(index: number): StatefulSet | undefined {
    const workers = this.#sets.get(index)
    return workers?.deleted ? undefined : workers
  }

  /** The groups that have workers, in order. */
  get indexes(): number[] {
    return [...this.#sets.keys()].filter((index) => this.at(index)).sort((a, b) => a - b)
  }

  restartGroupOf(workers: StatefulSet): void {
    this.#broken.add(workers)
  }

  /** The workers that a restarting group waits for. Its leader is deleted in the foreground, and outlasts them. */
  awaitedAt(index: number): StatefulSet | undefined {
    const workers = this.#sets.get(index)
    return workers && this.#broken.has(workers) && workers.pods.length > 0 ? workers : undefined
  }

  /** Deletes a group's workers if their leader has gone, and the whole group if it has to restart. */
  follow(index: number, present: Pod | undefined): void {
    const workers = this.at(index)
    if (!workers) return
    const { api, pods } = this.#owner.deps
    const leader = this.#leaders.get(workers) ?? present
    if (leader && !this.#leaders.has(workers)) this.#leaders.set(workers, leader)
    if (leader?.terminating !== false) this.#broken.delete(workers)
    const isBroken = this.#broken.has(workers)
    if (leader && isBroken) pods.terminate(leader, { type: 'Deleted', reason: 'its group lost a pod' })
    if (isBroken || leader?.gone) api.delete(workers.key)
  }
}

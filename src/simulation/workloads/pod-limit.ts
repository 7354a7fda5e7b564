import type { Cluster } from '../../cluster/cluster.js'
import { Cell, JournalledMap } from '../../cluster/journalled.js'
import { InputError } from '../../kube/source.js'
import { MAX_PODS } from '../settings.js'
import type { Workload } from './workload.js'

/** How many pods the workloads want, each and together. */
class WantedPods {
  readonly #byWorkload: JournalledMap<Workload, number>
  readonly total: Cell<number>

  constructor({ journal }: Cluster) {
    this.#byWorkload = new JournalledMap(journal)
    this.total = new Cell(journal, 0)
  }

  set(workload: Workload, pods: number): void {
    const before = this.#byWorkload.get(workload) ?? 0
    if (pods === before) return
    this.#byWorkload.set(workload, pods || undefined)
    this.total.set(this.total.value + pods - before)
  }
}

/** Stops counting the pods of a top owner that is deleted, which may never reconcile again. */
export function releasePodLimit(workload: Workload): void {
  workload.deps.cluster.part(WantedPods).set(workload, 0)
}

/** Throws if the workloads together want more than `MAX_PODS`. Call it before a workload creates pods. */
export function checkPodLimit(workload: Workload): void {
  const { root } = workload
  const wanted = Math.max(root.desired, workload.desired)
  const wantedPods = root.deps.cluster.part(WantedPods)
  wantedPods.set(root, wanted)
  if (wantedPods.total.value <= MAX_PODS) return

  const others = wanted > MAX_PODS ? '' : `, which makes ${wantedPods.total.value} with other workloads`
  const problem = `${root.title} wants ${wanted} pods${others}: past the limit of ${MAX_PODS} in one run`
  throw new InputError(problem, root.origin?.source)
}

import type { Cluster } from '../../cluster/cluster.js'
import type { Journal } from '../../cluster/journal.js'
import { InputError } from '../../kube/source.js'
import { MOST_PODS } from '../settings.js'
import type { Workload } from './workload.js'

class Demand {
  readonly #journal: Journal
  readonly #byWorkload = new Map<Workload, number>()
  total = 0

  constructor({ journal }: Cluster) {
    this.#journal = journal
  }

  declare(workload: Workload, pods: number): void {
    const before = this.#byWorkload.get(workload) ?? 0
    if (pods === before) return
    this.#journal.put(this.#byWorkload, workload, pods)
    this.#journal.set<Demand, 'total'>(this, 'total', this.total + pods - before)
  }
}

/** Refuses a run whose workloads want more pods than it could hold. To be called before they make any. */
export function checkPodLimit(workload: Workload): void {
  const { root } = workload
  const wanted = Math.max(root.desired, workload.desired)
  const demand = root.sim.cluster.part(Demand)
  demand.declare(root, wanted)
  if (demand.total <= MOST_PODS) return

  const others = wanted > MOST_PODS ? '' : `, which makes ${demand.total} with other workloads`
  const problem = `${root.title} wants ${wanted} pods${others}: past the limit of ${MOST_PODS} in one run`
  throw new InputError(problem, root.origin?.source)
}

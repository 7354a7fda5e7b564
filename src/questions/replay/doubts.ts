import type { DoubtCode } from '../../kube/codes.js'
import { getOrCreate } from '../../kube/collections.js'
import type { Caveat } from '../../kube/notes.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { doubtsAboutApplied, doubtsAboutRunning } from '../doubts/doubts.js'
import { podsToPlace } from '../verdict/effects.js'
import { isOfTrace } from './jobs.js'
import type { Arrival } from './trace/trace.js'

/** A message may name its job, and so come once for each. */
const MAX_OF_ONE_CODE = 5

/** What the doubts about a job can depend on. Amounts are left out, since every job may have its own. */
function sortOf({ namespace, queue, priority, scheduler, requests, selector, count }: Arrival): string {
  const keys = [...requests.keys(), ...selector.map(({ key }) => key)]
  return [namespace, queue, priority, scheduler, count > 1, ...keys].join()
}

/** The doubts about the jobs of a trace. They are about the replay as a whole, so they name no workload. */
export class TraceDoubts {
  readonly #sim: Simulation
  readonly #sorts = new Set<string>()
  readonly #byCode = new Map<DoubtCode, Map<string, Caveat>>()

  constructor(sim: Simulation) {
    this.#sim = sim
  }

  add(caveats: Iterable<Caveat>): void {
    for (const { code, message, declaration } of caveats) {
      const known = getOrCreate(this.#byCode, code, () => new Map())
      if (known.size < MAX_OF_ONE_CODE) known.set(message, { code, message, declaration })
    }
  }

  /** Adds the doubts about a job as it is now. */
  addAbout(workload: Workload): void {
    const sim = this.#sim
    const entry = sim.cluster.objects.find(workload.key)
    if (entry) this.add(doubtsAboutApplied(sim, entry))
    this.add(podsToPlace(sim, workload.allPods).flatMap(doubtsAboutRunning))
  }

  /** Adds those about a job that has just started, if it is the first of its sort. */
  started(arrival: Arrival, workload: Workload): void {
    const { size } = this.#sorts
    if (this.#sorts.add(sortOf(arrival)).size > size) this.addAbout(workload)
  }

  /** Takes over what controllers have raised about the jobs, which would otherwise keep each in memory. */
  collect(): void {
    const { doubts } = this.#sim
    this.add(doubts.items.filter(({ subject }) => isOfTrace(subject)))
    doubts.retain(({ subject }) => !isOfTrace(subject))
  }

  get all(): Caveat[] {
    return [...this.#byCode.values()].flatMap((known) => [...known.values()])
  }
}

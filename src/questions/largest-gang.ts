import { trialKeepingNotes } from '../cluster/trials.js'
import { groupBy } from '../kube/collections.js'
import type { Entry } from '../kube/kinds.js'
import { apply } from '../simulation/apply.js'
import { MAX_PODS } from '../simulation/settings.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import type { Fitted } from './fit-replicas.js'
import { assessSize } from './fit-replicas.js'
import { definitionOf } from './integration.js'
import { largestSize } from './largest-size.js'
import { hasProblem, WorkloadResults } from './workload-results.js'

export function smallestGang(entry: Entry): number | undefined {
  return definitionOf(entry).gangSizes?.(entry).smallest
}

/**
 * The largest gang like this object that would start; `undefined` if its kind is no gang. `sim` has started, and the
 * object has not been applied to it. The cluster is left as it was.
 */
export function largestGang(sim: Simulation, entry: Entry, most = MAX_PODS): (Fitted & { fits: number }) | undefined {
  const sizes = definitionOf(entry).gangSizes?.(entry)
  if (!sizes) return undefined
  const { smallest, resized } = sizes
  const attempt = <T>(size: number, ask: (job: Workload) => T): T =>
    trialKeepingNotes(sim.cluster, () => {
      const job = apply(sim, resized(size)) as Workload
      sim.loop.settle()
      return ask(job)
    })

  const starts = largestSize(smallest, most, (size) => ({ runs: !attempt(size, hasProblem) }))
  const fits = starts < smallest ? 0 : starts
  const problemOf = (job: Workload) => new WorkloadResults(sim).of(job).problems[0]
  const problem = starts >= most ? undefined : attempt(starts + 1, problemOf)
  const spreadOf = ({ allPods }: Workload) =>
    [...groupBy(allPods, ({ node }) => node?.name ?? '')].map(([name, pods]) => [name, pods.length]).sort()
  const nodes = Object.fromEntries(fits > 0 ? attempt(fits, spreadOf) : [])
  const assessment = attempt(Math.max(fits, smallest), (job) => assessSize(sim, job, fits))
  return { ...assessment, fits, message: problem?.message ?? null, causes: problem?.causes ?? [], nodes }
}

import { trialKeepingNotes } from '../cluster/trials.js'
import { sumOf } from '../kube/collections.js'
import type { Entry } from '../kube/kinds.js'
import { plural } from '../kube/wording.js'
import { apply } from '../simulation/apply.js'
import { MAX_PODS } from '../simulation/settings.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { assessSize, countByName, type Fitted, type Stop, whyOnlyByPreempting } from './fit-replicas.js'
import { definitionOf } from './integration.js'
import { largestSize } from './largest-size.js'
import { hasProblem, WorkloadResults } from './workload-results.js'

export function smallestGang(entry: Entry): number | undefined {
  return definitionOf(entry).gangSizes?.(entry).smallest
}

/**
 * The largest size at which the objects that `sized` builds would start, without preempting. `sim` has started, and
 * they have not been applied to it. The cluster is left as it was.
 */
export function largestRun(
  sim: Simulation,
  sized: (size: number) => Entry[],
  smallest: number,
  most: number,
): Fitted & { fits: number } {
  const disrupted = sim.pods.disrupted.length
  const attempt = <T>(size: number, ask: (jobs: Workload[], size: number) => T): T =>
    trialKeepingNotes(sim.cluster, () => {
      const jobs = sized(size).map((entry) => apply(sim, entry) as Workload)
      sim.loop.settle()
      return ask(jobs, size)
    })
  // A queue may admit a job with fewer pods than it asks for, and the job then wants no more.
  const placedOf = (jobs: readonly Workload[]) => sumOf(jobs, ({ placed }) => placed)
  const isCutDown = (jobs: Workload[], size: number) => jobs.some(({ gang }) => !gang) && placedOf(jobs) < size
  const runs = (jobs: Workload[], size: number) =>
    !jobs.some(hasProblem) && !isCutDown(jobs, size) && !whyOnlyByPreempting(sim, disrupted)
  const stopOf = (jobs: Workload[]): Stop | undefined => {
    const short = jobs.find(hasProblem)
    if (short) return new WorkloadResults(sim).of(short).problems[0]
    return whyOnlyByPreempting(sim, disrupted) ?? { message: `It would run only ${plural(placedOf(jobs), 'pod')}.` }
  }

  const starts = largestSize(smallest, most, (size) => ({ runs: attempt(size, runs) }))
  const fits = starts < smallest ? 0 : starts
  const stop = starts >= most ? undefined : attempt(starts + 1, stopOf)
  const spreadOf = (jobs: Workload[]) =>
    countByName(jobs.flatMap(({ allPods }) => allPods.flatMap(({ node }) => node ?? [])))
  const nodes = fits > 0 ? attempt(fits, spreadOf) : {}
  const assessment = attempt(Math.max(fits, smallest), (jobs) => assessSize(sim, jobs.at(-1) as Workload, fits))
  return { ...assessment, fits, message: stop?.message ?? null, causes: stop?.causes ?? [], nodes }
}

/** The largest gang like this object that would start; `undefined` if its kind is no gang. */
export function largestGang(sim: Simulation, entry: Entry, most = MAX_PODS): (Fitted & { fits: number }) | undefined {
  const sizes = definitionOf(entry).gangSizes?.(entry)
  return sizes && largestRun(sim, (size) => [sizes.resized(size)], sizes.smallest, most)
}

import { groupBy, sumOf } from '../kube/collections.js'
import type { Entry } from '../kube/kinds.js'
import { type VolcanoTask, withVolcanoDefaults } from '../kube/volcano-defaults.js'
import { apply } from '../simulation/apply.js'
import { MOST_PODS } from '../simulation/settings.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { doubtsAboutSpecimens, NONE_FITS } from './fit-replicas.js'
import type { CauseGroup } from './results.js'
import type { Assessment } from './verdict/verdict.js'
import { about } from './verdict/verdict.js'
import { hasProblem, WorkloadResults } from './workload-results.js'

export interface LargestGang extends Assessment {
  /** Pods, of all tasks together. */
  readonly fits: number
  /** What stops the next larger gang; `null` if `most` was reached. */
  readonly message: string | null
  readonly causes: CauseGroup[]
  /** How many of its pods go on each node. */
  readonly nodes: Record<string, number>
}

/** The job with `size` pods, all of which it needs. Its largest task, the last of equals, takes up the difference. */
function resized(entry: Entry<'VolcanoJob'>) {
  const { spec } = withVolcanoDefaults(entry.object)
  const growing = spec.tasks.toSorted((a, b) => a.replicas - b.replicas).at(-1)
  const others = sumOf(spec.tasks, (task) => (task === growing ? 0 : task.replicas))
  const firstPods = (tasks: readonly VolcanoTask[]) => sumOf(tasks, (task) => (task.dependsOn ? 0 : task.replicas))
  const to = (size: number): Entry => {
    const tasks = spec.tasks.map((task) => {
      const replicas = task === growing ? size - others : task.replicas
      return { ...task, replicas, minAvailable: replicas, partitionPolicy: undefined }
    })
    // Tasks that wait for each other start only if the minimum leaves out those that wait.
    const minAvailable = spec.minAvailable <= firstPods(spec.tasks) ? firstPods(tasks) : size
    return { ...entry, object: { ...entry.object, spec: { ...spec, tasks, minAvailable } } }
  }
  return { smallest: others + 1, to }
}

export function smallestGang(entry: Entry): number | undefined {
  return entry.kind === 'VolcanoJob' ? resized(entry).smallest : undefined
}

/**
 * The largest gang like this Volcano Job that would start; `undefined` for any other object. `sim` has started, and the
 * resource has not been applied to it. The cluster is left as it was.
 */
export function largestGang(sim: Simulation, entry: Entry, most = MOST_PODS): LargestGang | undefined {
  if (entry.kind !== 'VolcanoJob') return undefined
  const { smallest, to } = resized(entry)
  const attempt = <T>(size: number, ask: (job: Workload) => T): T =>
    sim.cluster.journal.trial(() => {
      const job = apply(sim, to(size)) as Workload
      sim.settle()
      return ask(job)
    })

  // Doubles until a size fails, and then halves the gap.
  let [starts, fails] = [smallest - 1, most + 1]
  while (fails - starts > 1) {
    const size = fails > most ? Math.min(most, Math.max(smallest, 2 * starts)) : Math.floor((starts + fails) / 2)
    if (attempt(size, hasProblem)) fails = size
    else starts = size
  }

  const fits = starts < smallest ? 0 : starts
  const problemOf = (job: Workload) => new WorkloadResults(sim).of(job).problems[0]
  const problem = fails > most ? undefined : attempt(fails, problemOf)
  const spreadOf = ({ allPods }: Workload) =>
    [...groupBy(allPods, ({ node }) => node?.name ?? '')].map(([name, pods]) => [name, pods.length]).sort()
  const nodes = Object.fromEntries(fits > 0 ? attempt(fits, spreadOf) : [])
  const weigh = (job: Workload): Assessment => {
    const untold = new WorkloadResults(sim, 0).caveatsOf(job)
    const findings = fits === 0 && untold.length === 0 ? about(job, [NONE_FITS]) : []
    return { findings, doubts: [...about(job, untold), ...doubtsAboutSpecimens(job, fits > 0), ...sim.doubts] }
  }
  const assessment = attempt(Math.max(fits, smallest), weigh)
  return { ...assessment, fits, message: problem?.message ?? null, causes: problem?.causes ?? [], nodes }
}

import { formatDuration } from '../../kube/duration.js'
import { isInferred } from '../../kube/inferred.js'
import { type Entry, titleOf } from '../../kube/kinds.js'
import { InputError } from '../../kube/source.js'
import { describeValue, listSome } from '../../kube/wording.js'
import type { ControlPlane } from '../control-plane.js'
import type { Step } from '../scenario.js'
import { runsEnd } from './durations.js'
import { countRuns, Schedules } from './schedules.js'

// What `until` refuses before a run, and says after it.

const LONGEST_RUN = 366 * 24 * 3600
const MAX_CRON_RUNS = 50_000

function cronJobsOf({ cluster }: ControlPlane, steps: readonly Step[]): Entry<'CronJob'>[] {
  const applied = steps.flatMap((step) => (step.type === 'apply' ? step.entries : []))
  const all = [...cluster.objects.entries('CronJob'), ...applied].filter((entry) => entry.kind === 'CronJob')
  return [...new Map(all.map((entry) => [titleOf(entry), entry])).values()].filter(({ object }) => !object.spec.suspend)
}

/** Refuses a horizon that leaves a step out, or that would take too long to reach. */
export function checkUntil(plane: ControlPlane, until: number, steps: readonly Step[]): void {
  const { cluster } = plane
  const horizon = formatDuration(until)
  if (until > LONGEST_RUN) throw new InputError(`--until ${horizon} is past the limit of a year (8784h)`)
  const late = steps.find(({ at }) => at > until)
  if (late) {
    const problem = `the ${late.type} at ${formatDuration(late.at)} comes after the end of the run, which --until puts at ${horizon}`
    throw new InputError(problem, late.source)
  }
  let runs = 0
  for (const entry of cronJobsOf(plane, steps)) {
    const nextRun = cluster.part(Schedules).of(entry.object)
    runs += nextRun ? countRuns(nextRun, cluster.now, cluster.now + until, MAX_CRON_RUNS - runs) : 0
    if (runs > MAX_CRON_RUNS)
      throw new InputError(`CronJobs fire more than ${MAX_CRON_RUNS} times in ${horizon}; lower --until`)
  }
}

/** Says what the end of the run has cut off, and which CronJobs could not be followed. */
export function noteHorizon(plane: ControlPlane, until: number): void {
  const { cluster, clock, doubts, settings } = plane
  if (clock.nextTimer !== undefined) {
    const message = `The run ends at ${formatDuration(until)}, while pods or nodes are still starting, stopping or waiting to be evicted.`
    cluster.notes.add('unsettled', message)
  }
  const cronJobs = cronJobsOf(plane, []).filter(({ object }) => !isInferred(object.metadata))
  for (const entry of cronJobs.filter(({ object }) => !cluster.part(Schedules).of(object))) {
    const { metadata, spec } = entry.object
    const zone = spec.timeZone === undefined ? '' : ` in the time zone ${describeValue(spec.timeZone)}`
    const message = `${titleOf(entry)} is taken never to fire, since its schedule ${describeValue(spec.schedule)}${zone} cannot be read.`
    doubts.raise({ code: 'unknown-schedule', message }, metadata)
  }
  const endless = cronJobs.filter(({ object }) => !runsEnd(object, settings)).map(titleOf)
  if (endless.length === 0) return
  const message = `Nothing says when the Jobs of ${listSome(endless)} end, so they never do. Annotate them with stowage.dev/duration, or pass --job-duration.`
  cluster.notes.add('endless-job', message)
}

import type { Pod } from '../../cluster/pod.js'
import type { DoubtCode, FindingCode } from '../../kube/codes.js'
import { sumOf } from '../../kube/collections.js'
import { formatDuration } from '../../kube/duration.js'
import { plural } from '../../kube/wording.js'
import type { Step } from '../../simulation/scenario.js'
import type { Simulation } from '../../simulation/simulation.js'
import { performSteps } from '../../simulation/steps.js'
import { checkUntil } from '../../simulation/time/until.js'
import { byIdentity } from '../../simulation/workloads/workloads.js'
import type { Answer } from '../answer.js'
import type { ReplayResult } from '../results/replay.js'
import type { Verdict } from '../results.js'
import { type Inputs, type Simulated, setUp } from '../setup.js'
import { effectsOf, podsToPlace, type RunEffects } from '../verdict/effects.js'
import { outcomeOfRun } from '../verdict/variations.js'
import { type Assessment, type Policy, type Raised, verdictOf } from '../verdict/verdict.js'
import { explanationsFor, hasProblem, isPreexisting, markUnknown } from '../workload-results.js'
import { type ArrivalOptions, Arrivals } from './arrivals.js'
import { noteCluster, noteTrace, unreadRequests } from './assumptions.js'
import { isOfTrace } from './jobs.js'
import { stuckJobs } from './stuck.js'
import type { Trace } from './trace/trace.js'

/** The inputs of `simulate --arrivals`. */
export interface ReplayInputs extends Inputs, ArrivalOptions {
  readonly trace: Trace
}

function runToEnd(sim: Simulation, steps: readonly Step[], arrivals: Arrivals): void {
  const { until } = sim.settings
  if (until !== undefined) checkUntil(sim, until, steps)
  performSteps(sim, steps, { refusesNoOps: true })
  if (until === undefined) sim.loop.settle(undefined, (isQuiet) => isQuiet && arrivals.isOver)
  else sim.loop.finishAt(until)
}

/** Runs the steps among the arrivals, and returns what they did to all but the jobs of the trace. */
function effectsOnOthers(sim: Simulation, steps: readonly Step[], arrivals: Arrivals): RunEffects {
  const { pods, workloads, doubts } = sim
  const run = effectsOf(sim, steps, () => runToEnd(sim, steps, arrivals))
  arrivals.doubts.collect()
  // The simulation forgets what has gone, so `effectsOf` cannot tell what is new by its position in a list.
  const isOther = (pod: Pod) => !isOfTrace(workloads.ownerOf(pod).root)
  return {
    ...run,
    workloads: run.workloads.filter((workload) => !isOfTrace(workload)),
    pods: podsToPlace(
      sim,
      pods.newOrPending.items.filter((pod) => !pod.gone && !pod.stored && isOther(pod)),
    ),
    disrupted: pods.disrupted.items.flatMap(({ pod }) => (isOther(pod) ? pod : [])),
    doubts: doubts.items,
  }
}

function assess(
  { stuck, cutShort, seconds, total, otherPreemptions }: Omit<ReplayResult, keyof Verdict | 'notes'>,
  { failOn = [] }: Policy = {},
): Assessment {
  const findings: Raised<FindingCode>[] = []
  const doubts: Raised<DoubtCode>[] = []
  const countOf = (groups: typeof stuck) => sumOf(groups, ({ jobs }) => jobs)
  const certain = countOf(stuck.filter(({ code }) => code !== 'cannot-tell'))
  if (cutShort && stuck.length > 0) {
    const message = `At ${formatDuration(seconds)}, ${plural(countOf(stuck), 'job still waits', 'jobs still wait')}. Leave out --until to see whether all start.`
    doubts.push({ code: 'cut-short', message })
  } else if (certain > 0) {
    const again = countOf(stuck) > total.arrived - total.started ? ', or never again' : ''
    findings.push({
      code: 'never-starts',
      message: `${plural(certain, 'job never starts', 'jobs never start')}${again}.`,
    })
  }
  const preemptions = total.preemptions + otherPreemptions
  if (failOn.includes('preemption') && preemptions > 0)
    findings.push({ code: 'preemption', message: `The replay has ${plural(preemptions, 'preemption')}.` })
  return { findings, doubts }
}

/** Submits each job of a trace at its time, and lets it run for its duration once it has started. */
export function replay(inputs: ReplayInputs): Answer<ReplayResult> & Simulated<ReplayInputs> {
  const { trace, steps, policy, settings } = inputs
  if (settings?.jobDuration === undefined) trace.requireDurations()
  const sim = setUp({ ...inputs, settings: { ...settings, keepsHistory: false } }, { recordsEvents: false })
  const { notes } = sim.cluster
  noteTrace(trace, notes)
  sim.start()
  const arrivals = new Arrivals(sim, trace, inputs)
  if (trace.table.columns.has('queue'))
    arrivals.doubts.add(sim.queues.systems.flatMap((each) => each.usageCaveats?.() ?? []))
  const perform = () => effectsOnOthers(sim, steps, arrivals)
  const { outcome, results, run } = outcomeOfRun(sim, inputs, perform, explanationsFor(sim))

  const isAnythingDue = (sim.clock.nextTimer ?? sim.loop.jobClock.value?.nextTimer) !== undefined
  const cutShort = settings?.until !== undefined && isAnythingDue && !arrivals.haveAllFinished
  if (cutShort) arrivals.ledger.extendTo(sim.clock.elapsed)
  const measured = arrivals.ledger.figures(arrivals.gpus.resource)
  // A job that still runs when all is over has lost a pod for good.
  const waiting = [...arrivals.live].filter(({ waitingSince }) => !cutShort || waitingSince !== undefined)
  const troubled = run.workloads.filter((workload) => hasProblem(workload) && !isPreexisting(workload))
  const figures = {
    cutShort,
    jobs: trace.length,
    ...measured,
    stuck: stuckJobs(sim, waiting, measured.seconds, arrivals.doubts),
    newNodes: [...sim.launcher.launched.items],
    workloads: troubled.sort(byIdentity).map((workload) => results.of(workload)),
  }
  noteCluster(sim, arrivals.gpus.resource)
  const own = assess(figures, policy)
  const findings = [...own.findings, ...outcome.findings]
  const doubts = [...unreadRequests(trace), ...arrivals.doubts.all, ...outcome.doubts, ...own.doubts]
  const verdict = verdictOf({ findings, doubts }, policy, notes)
  markUnknown(figures.workloads, verdict)
  return { result: { ...verdict, ...figures, notes: notes.list() }, inputs, sim }
}

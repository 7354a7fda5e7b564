import { Devices } from '../cluster/devices/devices.js'
import { claimsDevices } from '../cluster/devices/extended-resources.js'
import type { Pod } from '../cluster/pod.js'
import type { Entry } from '../kube/kinds.js'
import type { Step } from '../simulation/scenario.js'
import type { Simulation } from '../simulation/simulation.js'
import { runSteps } from '../simulation/steps.js'
import { Starts } from '../simulation/time/starts.js'
import { checkUntil } from '../simulation/time/until.js'
import { byIdentity } from '../simulation/workloads/workloads.js'
import type { RunAnswer } from './answer.js'
import { Before } from './changes/before.js'
import { changesOf } from './changes/changes.js'
import { LoadedCluster } from './changes/cluster-summary.js'
import { NodesBefore } from './changes/nodes.js'
import { notePatchedIn } from './changes/patched-in.js'
import { Room } from './changes/room.js'
import { noteDeadNodes } from './dead-nodes.js'
import { noteDisagreements } from './doubts/scheduler-record.js'
import { driftResults } from './drift.js'
import { addFixesToRun } from './fixes/for-runs.js'
import { luckOf } from './luck.js'
import { blockedPods, drainResult } from './maintenance/drains.js'
import { maintenanceResults } from './maintenance/operations.js'
import type { PodResult } from './results.js'
import { runAnswer } from './run-answer.js'
import { type Inputs, type Simulated, setUp } from './setup.js'
import { addStartTimes } from './start-times.js'
import { appliedIn, effectsOf } from './verdict/effects.js'
import { recreationAfter } from './verdict/recreation.js'
import { warningsAfter } from './verdict/run-warnings.js'
import type { Replay } from './verdict/variations.js'
import { outcomeOfRun, Variations } from './verdict/variations.js'
import { mergedByMessage, verdictOf } from './verdict/verdict.js'
import { warningsOn } from './verdict/warnings.js'
import { explanationsFor, hasProblem, markUnknown, type WorkloadResults } from './workload-results.js'

/** The inputs of `plan` and `simulate`. */
export interface SimulateInputs extends Inputs {
  readonly steps: readonly Step[]
  /** How often to repeat the run with random tie-breaks, beyond what is tried anyway. */
  readonly trials?: number | undefined
  readonly onProgress?: ((done: number, total: number) => void) | undefined
  /** Whether to look for fixes. On unless turned off. */
  readonly fixes?: boolean | undefined
}

/** A finished `plan` or `simulate`: its answer, its inputs and its simulation. */
export type Run = RunAnswer & Simulated<SimulateInputs>

export function applyStep(entries: readonly Entry[], pruned?: readonly Entry[]): Step {
  return { at: 0, type: 'apply', entries, pruned }
}

function podResults(sim: Simulation, results: WorkloadResults): PodResult[] {
  const podResult = (pod: Pod): PodResult => ({
    namespace: pod.shape.namespace,
    name: pod.name,
    workload: sim.workloads.ownerOf(pod).root.title,
    node: pod.node?.name ?? null,
    message: pod.node ? (pod.waitingReason ?? null) : results.whyPending(pod).message,
    devices: pod.node && claimsDevices(pod.shape, sim.cluster) ? sim.cluster.part(Devices).devicesOf(pod) : undefined,
  })
  return sim.pods.newOrPending.items.filter((pod) => !pod.terminating).map(podResult)
}

/** Reads the result off a simulation that has settled. */
function detailsOf(sim: Simulation, inputs: SimulateInputs, results: WorkloadResults, starts: Starts) {
  const { involved, withBaseline } = sim.workloads
  const workloads = [...involved].sort(byIdentity).map((workload) => results.of(workload))
  const uninvolved = withBaseline.value.filter((workload) => !involved.has(workload) && hasProblem(workload))
  const failing = [...involved].filter(hasProblem)
  noteDeadNodes(sim, failing)
  failing.forEach(notePatchedIn)
  const reported = [...involved, ...uninvolved].sort(byIdentity)
  addStartTimes(sim, inputs, starts, new Map(reported.map((workload) => [workload, results.of(workload)])))
  return {
    workloads,
    alreadyShort: uninvolved.sort(byIdentity).map((workload) => results.of(workload)),
    pods: podResults(sim, results),
    events: [...sim.timeline.events],
    blocked: blockedPods(sim.drains.all),
    drains: sim.drains.all.map(drainResult),
    maintenance: maintenanceResults(sim),
    drift: driftResults(sim),
    newNodes: [...sim.launcher.launched.items],
  }
}

/** Runs the steps, and the controllers and schedulers until nothing more changes. A plan is one `applyStep`. */
export function simulate(inputs: SimulateInputs): Run {
  const sim = setUp(inputs)
  sim.start()
  const { steps, policy, trials } = inputs
  if (sim.settings.until !== undefined) checkUntil(sim, sim.settings.until, steps)
  const starts = new Starts(sim)
  const nodesBefore = new NodesBefore(sim)
  const anyway = nodesBefore.anyway()
  const { lastChange: started, notes } = sim.cluster
  const perform = () => effectsOf(sim, steps, () => runSteps(sim, steps, { refusesNoOps: true }))
  const [before, roomBefore] = [new Before(sim, inputs), new Room(sim.cluster)]
  const { outcome, results } = outcomeOfRun(sim, inputs, perform, explanationsFor(sim))
  const recreation = recreationAfter(sim, steps, before)
  for (const workload of recreation.workloads) sim.workloads.involve(workload)
  for (const [workload, problem] of recreation.problems) results.of(workload).problems.push(problem)
  const warnings = warningsAfter(sim, before)
  const details = detailsOf(sim, inputs, results, starts)

  const replay: Replay = (other) => outcomeOfRun(other, inputs, () => effectsOf(other, steps)).outcome
  const variations = new Variations(inputs, sim)
  const luck = trials === undefined ? undefined : luckOf(inputs, trials, outcome, replay)
  const ofChance = luck?.doubts.length ? luck.doubts : variations.ofChance(outcome, replay)
  const findings = [...outcome.findings, ...recreation.findings, ...warningsOn(inputs, appliedIn(steps), warnings)]
  noteDisagreements(sim, outcome.doubts)
  const doubts = [...outcome.doubts, ...recreation.doubts, ...variations.ofHiddenChanges(outcome, replay), ...ofChance]
  const verdict = verdictOf({ findings, doubts }, policy, notes)
  markUnknown(details.workloads, verdict)

  const nodeChange = nodesBefore.change()
  const result = {
    ...verdict,
    warnings: mergedByMessage(warnings),
    cluster: sim.cluster.part(LoadedCluster).summary,
    until: sim.settings.until,
    changes: changesOf(sim, before, roomBefore),
    ...details,
    nodeChange: nodeChange && { ...nodeChange, anyway },
    luck: luck?.luck,
    notes: notes.list(),
  }
  const run = { ...runAnswer(result, inputs, sim), inputs, sim }
  if (inputs.fixes !== false) addFixesToRun(run, started)
  return run
}

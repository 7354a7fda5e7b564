import { sumOf } from '../kube/collections.js'
import type { Resource } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import { listSome } from '../kube/wording.js'
import type { Simulation } from '../simulation/simulation.js'
import { runSteps } from '../simulation/steps.js'
import type { SurviveResult, Trial } from './results.js'
import { type Answer, type Inputs, setUp } from './setup.js'
import { applyStep } from './simulate.js'
import { weakest } from './survive-causes.js'
import { targetsOf } from './survive-targets.js'
import { runTrial } from './survive-trial.js'
import { isFinding, isInTrouble, WorkloadResults } from './workload-results.js'

export interface SurviveInputs extends Inputs {
  /** `node`, `zone`, `device-pool` or the key of a node label. */
  readonly each: string
  /** `fail` unless given. */
  readonly by?: SurviveResult['by'] | undefined
  /** Applied before any trial. */
  readonly changes?: readonly Resource[] | undefined
  readonly onProgress?: ((done: number, total: number) => void) | undefined
}

/** Saying what blocks a pod takes a look at every node, and names them all. Later trials go without. */
const MOST_NODES_EXPLAINED = 200_000

/** Makes the cluster as it has settled the one that trials are measured against. */
function startAfresh({ workloads, clock }: Simulation): void {
  for (const workload of workloads.all()) {
    workload.altered = false
    workload.refusal = undefined
    workload.serving.splice(0, Number.POSITIVE_INFINITY, {
      at: clock.elapsed,
      serving: workload.available,
      desired: workload.desired,
    })
  }
  workloads.involved.clear()
  workloads.baselines.clear()
  workloads.noteBaseline()
}

function worstFirst(a: Trial, b: Trial): number {
  const broken = ({ workloads, drains }: Trial) => workloads.filter(isFinding).length + drains.length
  const podsShort = ({ workloads }: Trial) =>
    sumOf(workloads, ({ desired, serving }) => desired - (serving.at(-1)?.serving ?? 0))
  const secondsOut = ({ outages }: Trial) => sumOf(outages, ({ seconds }) => seconds)
  return broken(b) - broken(a) || podsShort(b) - podsShort(a) || secondsOut(b) - secondsOut(a)
}

/** Lets the cluster settle, and then loses each node, zone, device pool or value of a label in turn. */
export function survive(inputs: SurviveInputs): Answer<SurviveResult, SurviveInputs> {
  const { each, by = 'fail', changes = [], onProgress } = inputs
  const sim = setUp(inputs)
  const { cluster, workloads } = sim
  sim.recordsEvents = false
  sim.start()
  runSteps(sim, [applyStep(changes)])
  const results = new WorkloadResults(sim)
  const alreadyShort = workloads
    .all()
    .filter((workload) => !workload.parent && isInTrouble(workload))
    .map((workload) => results.of(workload))
  const spoiled = alreadyShort.filter(isFinding).map(keyOf)
  if (spoiled.length > 0) {
    const message = `Even with nothing lost, what was applied leaves these short or refused: ${listSome(spoiled)}. See stowage plan.`
    cluster.notes.add('short-before-trials', message)
  }
  startAfresh(sim)

  const targets = targetsOf(cluster, each, by)
  let explanations = Math.ceil(MOST_NODES_EXPLAINED / cluster.nodes.length)
  const outcomes = targets.map((target, position) => {
    const outcome = runTrial(sim, target, explanations)
    explanations -= outcome.trial.workloads.length
    onProgress?.(position + 1, targets.length)
    return outcome
  })
  const trials = outcomes.map(({ trial }) => trial).sort(worstFirst)
  const breakages = outcomes.flatMap(({ trial: { target }, breakages }) =>
    breakages.map((each) => ({ ...each, target })),
  )
  const ok = trials.every(({ survived }) => survived) && spoiled.length === 0
  const result = { ok, each, by, trials, weakest: weakest(breakages), alreadyShort, notes: cluster.notes.list() }
  return { result, inputs, sim }
}

import type { Resource } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import type { NodeObject } from '../kube/objects/node.js'
import { InputError } from '../kube/source.js'
import { listSome } from '../kube/wording.js'
import { makesPods } from '../simulation/apply.js'
import { MOST_NEW_NODES, MOST_PODS } from '../simulation/settings.js'
import type { Simulation } from '../simulation/simulation.js'
import { runSteps } from '../simulation/steps.js'
import { fitNodes } from './fit-nodes.js'
import { type Fitted, fitReplicas } from './fit-replicas.js'
import { largestGang } from './largest-gang.js'
import type { FitResult } from './results.js'
import { type Answer, type Inputs, setUp } from './setup.js'
import { applyStep } from './simulate.js'

export interface FitInputs extends Inputs {
  /** One pod or workload, and whatever it needs. With `addNode`, any number. */
  readonly changes: readonly Resource[]
  /** Where to stop counting replicas, or with `addNode` nodes. */
  readonly max?: number | undefined
  /** A node, or the name of one in the cluster: asks how many copies of it let everything run. */
  readonly addNode?: string | NodeObject | undefined
}

function titleOf({ object }: Resource): string {
  return `${object.kind} ${keyOf(object.metadata)}`
}

function fitOne(sim: Simulation, { changes, max = MOST_PODS }: FitInputs): Fitted & { fits: number } {
  const workloads = changes.filter(makesPods)
  const [workload, second] = workloads
  if (!workload) throw new InputError('there is nothing to fit: expected a Pod, or a workload such as a Deployment')
  if (second) {
    const problem = `fit counts the replicas of one workload, found ${listSome(workloads.map(titleOf))}`
    throw new InputError(problem, second.origin?.source)
  }
  runSteps(sim, [applyStep(changes.filter((resource) => resource !== workload))])
  for (const { refusal, title } of sim.workloads.involved)
    if (refusal) sim.cluster.notes.add('refused', `${title} would be refused, and is left out: ${refusal}`)

  const most = Math.min(max, MOST_PODS)
  const gang = largestGang(sim, workload, most)
  const fitted = gang ? { ok: gang.fits > 0, ...gang } : fitReplicas(sim, workload, most)
  if (fitted.fits === MOST_PODS) sim.cluster.notes.add('fit-limit', `Counting stops at ${MOST_PODS} pods.`)
  return fitted
}

/** How many more replicas fit without preempting anyone, or how many more nodes let everything run. */
export function fit(inputs: FitInputs): Answer<FitResult, FitInputs> {
  const { changes, addNode, max } = inputs
  if (max !== undefined && !(Number.isInteger(max) && max >= 1))
    throw new InputError(`expected a maximum of 1 or more, found ${max}`)
  const sim = setUp(inputs)
  sim.recordsEvents = false
  sim.start()
  const { ok, ...fitted } =
    addNode === undefined
      ? fitOne(sim, inputs)
      : fitNodes(sim, changes, addNode, Math.min(max ?? MOST_NEW_NODES, MOST_NEW_NODES))
  const workloads = changes.filter(makesPods).map(titleOf)
  return { result: { ok, workloads, ...fitted, notes: sim.cluster.notes.list() }, inputs, sim }
}

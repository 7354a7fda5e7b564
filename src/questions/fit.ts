import type { Resource } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import type { NodeObject } from '../kube/objects/node.js'
import { InputError } from '../kube/source.js'
import { listSome } from '../kube/wording.js'
import { makesPods } from '../simulation/apply.js'
import { MOST_NEW_NODES, MOST_PODS } from '../simulation/settings.js'
import type { Simulation } from '../simulation/simulation.js'
import { runSteps } from '../simulation/steps.js'
import { doubtsAboutApplied } from './doubts/doubts.js'
import { fitNodes } from './fit-nodes.js'
import { type Fitted, fitReplicas } from './fit-replicas.js'
import { largestGang } from './largest-gang.js'
import type { FitResult } from './results.js'
import { type Answer, type Inputs, setUp, startAfresh } from './setup.js'
import { applyStep } from './simulate.js'
import { newNodesFinding, refusedCompanions } from './verdict/findings.js'
import { hiddenChangeDoubt } from './verdict/possibilities.js'
import { verdictOf } from './verdict/verdict.js'
import { warningsOn } from './verdict/warnings.js'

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
  const refused = refusedCompanions(sim)

  const most = Math.min(max, MOST_PODS)
  const gang = largestGang(sim, workload, most)
  const fitted = gang ?? fitReplicas(sim, workload, most)
  if (fitted.fits === MOST_PODS) sim.cluster.notes.add('fit-limit', `Counting stops at ${MOST_PODS} pods.`)
  const doubts = [...fitted.doubts, ...sim.doubts, ...changes.flatMap((resource) => doubtsAboutApplied(sim, resource))]
  return { ...fitted, findings: [...refused, ...fitted.findings], doubts }
}

function fitAll(
  sim: Simulation,
  inputs: FitInputs,
  addNode: string | NodeObject,
): Fitted & { nodesNeeded: number | null } {
  const count = (on: Simulation) =>
    fitNodes(on, inputs.changes, addNode, Math.min(inputs.max ?? MOST_NEW_NODES, MOST_NEW_NODES))
  const fitted = count(sim)
  const { nodesNeeded } = fitted
  const added = nodesNeeded && inputs.policy?.failOn?.includes('new-nodes') ? [newNodesFinding(nodesNeeded)] : []
  const suspects = [...sim.workloads.involved].filter(({ mayHaveChanged }) => mayHaveChanged)
  const needsOthers =
    suspects.length > 0 &&
    count(Object.assign(startAfresh(inputs), { assumesHiddenChanges: true })).nodesNeeded !== nodesNeeded
  const hidden = needsOthers
    ? suspects.map((subject) => hiddenChangeDoubt({ message: 'Its rollout needs more nodes.', subject }))
    : []
  return { ...fitted, findings: [...fitted.findings, ...added], doubts: [...fitted.doubts, ...hidden] }
}

/** How many more replicas fit without preempting anyone, or how many more nodes let everything run. */
export function fit(inputs: FitInputs): Answer<FitResult, FitInputs> {
  const { changes, addNode, max } = inputs
  if (max !== undefined && !(Number.isInteger(max) && max >= 1))
    throw new InputError(`expected a maximum of 1 or more, found ${max}`)
  const sim = setUp(inputs)
  sim.recordsEvents = false
  sim.start()
  const { findings, doubts, ...fitted } = addNode === undefined ? fitOne(sim, inputs) : fitAll(sim, inputs, addNode)
  const verdict = verdictOf(
    { findings: [...findings, ...warningsOn(inputs, changes)], doubts },
    inputs.policy,
    sim.cluster.notes,
  )
  const workloads = changes.filter(makesPods).map(titleOf)
  return { result: { ...verdict, workloads, ...fitted, notes: sim.cluster.notes.list() }, inputs, sim }
}

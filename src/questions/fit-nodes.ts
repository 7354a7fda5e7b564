import type { DoubtCode } from '../kube/codes.js'
import { distinct, sumOf } from '../kube/collections.js'
import type { Resource } from '../kube/kinds.js'
import type { NodeObject } from '../kube/objects/node.js'
import { InputError } from '../kube/source.js'
import { didYouMean } from '../kube/suggest.js'
import { grow } from '../simulation/autoscaling/growth.js'
import { Pool } from '../simulation/autoscaling/pool.js'
import type { Simulation } from '../simulation/simulation.js'
import { runSteps } from '../simulation/steps.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { byIdentity } from '../simulation/workloads/workloads.js'
import { doubtsAboutPlacing, doubtsIn } from './doubts/doubts.js'
import { gapsInDump } from './doubts/input-gaps.js'
import { countByName, type Fitted } from './fit-replicas.js'
import { applyStep } from './simulate.js'
import { troubleOf } from './verdict/findings.js'
import { askedPods, touchedBy } from './verdict/touched.js'
import type { Raised } from './verdict/verdict.js'
import { about } from './verdict/verdict.js'
import { isInTrouble, isPreexisting, WorkloadResults } from './workload-results.js'

function templateNamed({ cluster: { nodesByName } }: Simulation, name: string): NodeObject {
  const node = nodesByName.get(name)
  if (!node) throw new InputError(`there is no node or file ${name}${didYouMean(name, nodesByName.keys())}`)
  return node.object
}

/** Those that the change touches, and those that were short without it. */
function concerned({ workloads }: Simulation): Workload[] {
  return distinct([...workloads.involved, ...workloads.baselines.keys()])
}

function podsShort(workload: Workload): number {
  const { missing, desired, updated, rollout } = workload
  return isInTrouble(workload) ? Math.max(1, missing, rollout === 'stalled' ? desired - updated : 0) : 0
}

/** With nothing applied, the question is about every pod that was Pending. */
function doubtsAboutPending(sim: Simulation): Raised<DoubtCode>[] {
  return [...gapsInDump(sim.cluster), ...askedPods(sim, sim.pods.newcomers).flatMap(doubtsAboutPlacing)]
}

/** The fewest copies of a node that have to be there, before the changes are applied, for everything to run. */
export function fitNodes(
  sim: Simulation,
  changes: readonly Resource[],
  model: string | NodeObject,
  most: number,
): Fitted & { nodesNeeded: number | null } {
  const template = typeof model === 'string' ? templateNamed(sim, model) : model
  const pool = new Pool(sim, { name: template.metadata.name, templates: [template], maxSize: most, bootTime: 0 })
  const applyChanges = () => runSteps(sim, [applyStep(changes)])
  const onceApplied = (amountOf: (workload: Workload) => number) =>
    sim.cluster.journal.trial(() => {
      applyChanges()
      return sumOf(concerned(sim), amountOf)
    })
  // With a change, old trouble that no copy can end is not held against it.
  const mustRun = (workload: Workload) =>
    changes.length === 0 || workload.origin !== undefined || !isPreexisting(workload)
  const isObstacle = (workload: Workload) => isInTrouble(workload) && mustRun(workload)

  const added = grow(pool, { pods: onceApplied(({ desired }) => desired), shortfall: () => onceApplied(podsShort) })
  // One copy, for the causes to show what is wrong with it.
  if (added.length === 0 && onceApplied((workload) => Number(isObstacle(workload))) > 0) pool.boot(pool.moulds)
  const run = touchedBy(sim, [applyStep(changes)])

  const results = new WorkloadResults(sim)
  const obstacles = concerned(sim).filter(isObstacle).sort(byIdentity)
  const left = obstacles.map((workload) => ({ ...results.of(workload), title: workload.title }))
  const certain = left.find(({ verdict }) => verdict !== 'unknown')
  const obstacle = certain ?? left[0]
  const problem = obstacle?.problems[0]
  const applied = concerned(sim).filter(({ origin }) => origin)
  return {
    findings: certain ? about(certain, [troubleOf({ ...certain, preexisting: false })]) : [],
    doubts: [
      ...obstacles.flatMap((workload) => about(workload, results.caveatsOf(workload))),
      ...doubtsIn(run, results, undefined),
      ...(changes.length === 0 ? doubtsAboutPending(sim) : []),
    ],
    nodesNeeded: obstacle ? null : added.length,
    message: obstacle ? `${obstacle.title}: ${problem?.message ?? 'it stays short of replicas.'}` : null,
    causes: problem?.causes ?? [],
    nodes: countByName(
      applied.flatMap(({ allPods }) => allPods.flatMap(({ node, stored }) => (stored ? [] : (node ?? [])))),
    ),
  }
}

import type { Pod } from '../../cluster/pod.js'
import type { DoubtCode } from '../../kube/codes.js'
import { distinct } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import { makesPods } from '../../kube/pod-templates.js'
import { dipsIn } from '../../kube/serving.js'
import { absentDevices } from '../../scheduler/devices/caveats.js'
import { PREEMPTED } from '../../scheduler/scheduler.js'
import { evictsPods, type Step } from '../../simulation/scenario.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { PodToPlace, RunEffects } from '../verdict/effects.js'
import { outagesOf } from '../verdict/findings.js'
import type { Policy, Raised } from '../verdict/verdict.js'
import { about } from '../verdict/verdict.js'
import type { WorkloadResults } from '../workload-results.js'
import { hasProblem, isPreexisting } from '../workload-results.js'
import { admissionCaveats } from './admission.js'
import { forbiddenFor, forbiddenForObject, forbiddenOwnersOf } from './forbidden-kinds.js'
import { absentNodeGap, absentNodeGaps, budgetGap, gapsInDump } from './input-gaps.js'
import { replacementCaveat } from './owners.js'
import { doubtsAboutAutoscaler, doubtsAboutLevel, doubtsAboutSize } from './pod-autoscalers.js'
import { podPolicyCaveats } from './pod-policy.js'
import { disagreementsIn } from './scheduler-record.js'
import { schedulingCaveats } from './scheduling.js'

// Collects the doubts about a question: what is missing from the input or not modelled, and could change the verdict.

type Doubt = Raised<DoubtCode>

/** The doubts about whether a pod is admitted, and where it is placed. */
export function doubtsAboutPlacing(pod: PodToPlace): Doubt[] {
  const { sim, workload } = pod
  return about(workload, [
    ...gapsInDump(sim.cluster),
    absentNodeGap(pod),
    ...forbiddenFor(pod),
    ...admissionCaveats(pod),
    ...podPolicyCaveats(pod),
    ...schedulingCaveats(pod),
  ])
}

/** The doubts about whether a pod is admitted, where it is placed, and whether it starts. */
export function doubtsAboutRunning(pod: PodToPlace): Doubt[] {
  const { sim, shape, workload } = pod
  return [...doubtsAboutPlacing(pod), ...about(workload, sim.missingConfig.caveatsFor(shape))]
}

export function doubtsAboutApplied(sim: Simulation, entry: Entry): Doubt[] {
  const caveats = [
    ...forbiddenForObject(sim.cluster, entry.kind),
    makesPods(entry) ? sim.queues.gate?.caveatFor(entry) : undefined,
  ]
  return about(entry.object.metadata, caveats)
}

/** The doubts about a step itself. A step that evicts pods is in doubt if the input may lack some of them. */
function doubtsAboutStep(sim: Simulation, step: Step): Doubt[] {
  const { cluster } = sim
  if (step.type === 'delete')
    return step.references.flatMap((each) => about(each, forbiddenForObject(cluster, cluster.registry.find(each).id)))
  if (step.type === 'resize') return doubtsAboutLevel(sim, step.hpa)
  if (step.type === 'scale' || step.type === 'restart') return []
  if (step.type === 'untaint') return forbiddenForObject(cluster, 'Node')
  if (step.type !== 'apply') {
    return evictsPods(step) ? [...gapsInDump(cluster), ...('selector' in step.nodes ? absentNodeGaps(sim) : [])] : []
  }
  const taintsDevices = step.entries.some(({ kind }) => kind === 'DeviceTaintRule')
  const mayEvict = taintsDevices || step.entries.some(({ kind }) => kind === 'Node')
  return [
    ...step.entries.flatMap((entry) => doubtsAboutApplied(sim, entry)),
    ...step.entries.flatMap((entry) => doubtsAboutAutoscaler(sim, entry)),
    ...(step.pruned ?? []).flatMap(({ kind, object }) => about(object.metadata, forbiddenForObject(cluster, kind))),
    ...(mayEvict ? gapsInDump(cluster) : []),
    ...(taintsDevices
      ? about(undefined, [absentDevices(cluster, 'ResourceSlice') ?? absentDevices(cluster, 'ResourceClaim')])
      : []),
  ]
}

function doubtsAboutLosses({ sim, disrupted, workloads }: RunEffects, { failOn }: Policy = {}): Doubt[] {
  const { cluster } = sim
  const budgets = budgetGap(cluster)
  const needsBudgets = cluster.coverage.isForbidden('PodDisruptionBudget') || failOn?.includes('budget')
  const dependsOnBudgets = (pod: Pod) =>
    pod.disruption === 'EvictionByEvictionAPI' || (pod.disruption === PREEMPTED && needsBudgets)
  const ownersOf = (pods: readonly Pod[]) => distinct(pods.map((pod) => sim.workloads.ownerOf(pod).root))
  // With a budget, even the outage of a single replica is a finding.
  const mayHaveOne = (workload: Workload) =>
    (failOn?.includes('budget') ? dipsIn(workload.serving) : outagesOf(workload)).length > 0
  const unbudgeted = budgets
    ? [...ownersOf(disrupted.filter(dependsOnBudgets)), ...(needsBudgets ? workloads.filter(mayHaveOne) : [])]
    : []
  return [
    ...unbudgeted.flatMap((workload) => about(workload, [budgets])),
    ...ownersOf(disrupted).flatMap((workload) =>
      about(workload, [replacementCaveat(sim, workload), ...forbiddenOwnersOf(cluster, workload)]),
    ),
  ]
}

/** The doubts about every workload, pod and step of a run. */
export function doubtsIn(run: RunEffects, results: WorkloadResults, policy: Policy | undefined): Doubt[] {
  const { sim } = run
  const withProblems = run.workloads.filter(
    (workload) => hasProblem(workload) && (workload.origin || !isPreexisting(workload)),
  )
  return [
    ...withProblems.flatMap((workload) => about(workload, results.caveatsOf(workload))),
    ...run.workloads.flatMap((workload) => doubtsAboutSize(sim, workload)),
    ...run.pods.flatMap(doubtsAboutRunning),
    ...disagreementsIn(run),
    ...run.steps.flatMap((step) => doubtsAboutStep(sim, step)),
    ...doubtsAboutLosses(run, policy),
    ...(run.newNodes > 0 ? forbiddenForObject(sim.cluster, 'Node') : []),
    ...run.doubts,
  ]
}

import { hookOf } from '../../kube/apply/hooks.js'
import { groupBy } from '../../kube/collections.js'
import { type ObjectKey, titleOf } from '../../kube/kinds.js'
import { keyOf, type Named } from '../../kube/objects/meta.js'
import { makesPods } from '../../kube/pod-templates.js'
import { listSome, plural } from '../../kube/wording.js'
import type { Drain } from '../../simulation/controllers/drains.js'
import type { Simulation } from '../../simulation/simulation.js'
import { Stage, stageOf } from '../../simulation/workloads/stages.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { definitionOf } from '../integration.js'
import { hasProblem } from '../workload-results.js'
import { budgetChanges } from './changes/budgets.js'
import { finalizerRemoval } from './changes/finalizers.js'
import { addsOnlyNodes } from './changes/new-nodes.js'
import { scaleDown } from './changes/replicas.js'
import { freeRoomForPods } from './changes/whole-nodes.js'
import { combinations, eachAlone, type FixChange, type FixHint } from './fix-change.js'
import type { TrialState, TrialSuccess } from './search.js'
import type { TrialContext } from './trial-context.js'
import type { UnfixedRun } from './unfixed-run.js'
import { hintsForWorkload } from './workload-hints.js'

/** Looks at the end of a run, and says whether one workload's problem or one blocked drain is solved. */
export type SuccessCheck = (context: TrialContext) => TrialState

/** A failed trial that suggests nothing more to try. */
export const FAILED: TrialState = { success: undefined, hints: () => [] }

/** A phrase for the workload's pods being placed, if all that they still lack is a Secret or a ConfigMap. */
function describeUnstarted({ missingConfig }: Simulation, workload: Workload): string | undefined {
  const { allPods, active, placed, problem } = workload
  const reasons = allPods
    .filter((pod) => stageOf(pod) === Stage.cannotStart)
    .map(({ shape }) => missingConfig.missingFor(shape))
  const isAllElseWell = active === placed && !problem && reasons.length > 0 && reasons.every(Boolean)
  return isAllElseWell
    ? `${plural(reasons.length, 'pod is', 'pods are')} placed, but cannot start: ${reasons[0]}`
    : undefined
}

/**
 * A phrase for the fix's result, or `undefined` if the workload still has a problem. For a gang that could not start,
 * starting is enough.
 */
function describeSuccess(sim: Simulation, workload: Workload, unfixed: UnfixedRun): string | undefined {
  const { desired, placed, rollout, gang, problem, refusal } = workload
  const before = unfixed.endingOf(workload.key)
  const inQueue = sim.queues.statusOf(workload)
  // A job that has left its queue, and stays suspended, lacks no pods either.
  if (before?.hasQueue && refusal === undefined && (inQueue?.isAdmitted === false || placed === 0)) return undefined
  if (!hasProblem(workload)) {
    if (!sim.workloads.involved.has(workload) && before) return 'it keeps running'
    if (desired === 0 && hookOf(workload.origin?.written)) return 'runs to its end'
    if (rollout === 'complete') return 'rolls out'
    const flavors = inQueue?.flavors.length ? ` on ${listSome(inQueue.flavors)}` : ''
    return `${plural(desired, 'pod is', 'pods are')} placed${flavors}`
  }
  if (refusal !== undefined) return undefined
  if (gang?.placedCount.isMet && !before?.hasGangStarted && !problem)
    return `the gang starts with ${placed} of ${desired} pods`
  return before?.pending ? describeUnstarted(sim, workload) : undefined
}

/**
 * The state of a trial that has solved its problem. It fails if another workload or a drain ends worse, and more nodes
 * may then make up for that. What others suffer only for a while is added to what the fix gives up. So are the jobs
 * that wait in their queues for one that `takesTurns` with them, since making jobs wait is what a queue is for.
 */
export function unlessHarmful(
  context: TrialContext,
  unfixed: UnfixedRun,
  success: TrialSuccess,
  takesTurns = false,
): TrialState {
  const { sim } = context
  const worse = unfixed.harmedIn(sim)
  const harmed = worse.find((workload) => !(takesTurns && waitsItsTurn(sim, workload)))
  // A workload that the fix patches anyway may be patched further, as when its own rollout stalls.
  const isPatched = (workload: Workload) =>
    context.changes.some(({ patch }) => patch?.originals.some(({ entry }) => titleOf(entry) === workload.title))
  if (harmed)
    return {
      success: undefined,
      hints: () => hintsForWorkload(context, harmed).filter((hint) => isPatched(harmed) || addsOnlyNodes(hint)),
    }
  if (!unfixed.drainsStillCompleteIn(sim)) return FAILED
  const givesUp = [...(success.givesUp ?? []), ...unfixed.sideEffectsIn(sim), ...describeWaiting(worse)]
  return { success: { ...success, givesUp }, hints: () => [] }
}

/**
 * Whether a workload that lacks pods only has to wait: its queue holds it, or it is a queue's job that lacks room. To
 * make another that the user applies wait would only move the problem.
 */
function waitsItsTurn({ queues }: Simulation, workload: Workload): boolean {
  const status = queues.statusOf(workload)
  if (!status || workload.origin || workload.problem || workload.refusal !== undefined) return false
  return !status.isAdmitted || definitionOf(workload).isBatch === true
}

function describeWaiting(jobs: readonly Workload[]): string[] {
  const titles = listSome(jobs.map(({ title }) => title))
  return jobs.length > 0 ? [`${titles} then ${jobs.length > 1 ? 'wait' : 'waits'} instead`] : []
}

export function describeReplaced(pods: number): string[] {
  return pods > 0 ? [`its rollout replaces ${plural(pods, 'running pod')}`] : []
}

/** Says why a fix adds more nodes than the workload itself needs: others are ahead of it in the queue. */
export function describeOthersPlaced({ sim, changes }: TrialContext, unfixed: UnfixedRun, workload: Workload): string {
  const others = changes.some((change) => addsOnlyNodes([change])) ? unfixed.othersPlacedBeside(sim, workload) : 0
  return others > 0 ? `, and ${plural(others, 'other Pending pod gets', 'other Pending pods get')} a node` : ''
}

/** The workload that a result reports for this key. */
export function findWorkload({ workloads }: Simulation, key: ObjectKey): Workload | undefined {
  return workloads.find(key, 'refused') ?? workloads.findLive(key) ?? workloads.findLive(key, 'unmodelled')
}

/** Checks that the whole workload runs as asked, and that no other workload or drain is worse off. */
export function workloadCheck(unfixed: UnfixedRun, key: ObjectKey): SuccessCheck {
  return (context) => {
    const { sim } = context
    const workload = findWorkload(sim, key)
    // An object that makes no pods has a workload only for as long as it is refused.
    if (!workload && unfixed.endingOf(key)?.isRefused && sim.cluster.objects.find(key))
      return unlessHarmful(context, unfixed, { nodes: [], tried: 'it is accepted' })
    if (!workload) return FAILED
    const tried = describeSuccess(sim, workload, unfixed)
    if (tried === undefined) {
      const fewerReplicas = () => (workload.refusal === undefined ? eachAlone(scaleDown(context, workload)) : [])
      const moves = () => eachAlone(freeRoomForPods(context, workload))
      return {
        success: undefined,
        hints: () => [...hintsForWorkload(context, workload), ...fewerReplicas(), ...moves()],
      }
    }
    const success = {
      nodes: unfixed.nodesGainedBy(workload),
      tried: tried + describeOthersPlaced(context, unfixed, workload),
      givesUp: describeReplaced(unfixed.podsReplacedOf(workload)),
    }
    return unlessHarmful(context, unfixed, success, unfixed.endingOf(key)?.hasQueue)
  }
}

/** Adds the workload's name to the change's summary, because a drain's fix can patch any workload. */
export function withWorkloadName(workload: Workload, change: FixChange): FixChange {
  const { summary, patch, smaller } = change
  if (patch?.originals[0]?.entry.kind !== workload.key.kind) return change
  const named = ` ${patch.originals[0].entry.object.kind} ${workload.name} `
  return {
    ...change,
    summary: summary.includes(named)
      ? summary.replace(named, ` ${workload.title} `)
      : `${summary} in ${workload.title}`,
    smaller: smaller && { ...smaller, at: (position) => withWorkloadName(workload, smaller.at(position)) },
  }
}

/**
 * Hints for a blocked drain. Each one deals with every budget that blocks an eviction: it loosens the budget, or places
 * the pods that the budget waits for.
 */
export function hintsForDrain(context: TrialContext, drain: Drain, harmed: readonly Workload[]): FixHint[] {
  const { workloads } = context.sim
  const hintsOf = (workload: Workload) =>
    hintsForWorkload(context, workload).map((hint) => hint.map((change) => withWorkloadName(workload, change)))
  const unevicted = drain.remaining
    .filter((pod) => !drain.finalizers.has(pod))
    .map((pod) => ({ pod, budgets: drain.refusals.get(pod)?.budgets ?? [] }))
  const byBudgets = groupBy(unevicted, ({ budgets }) => budgets.map(({ metadata }) => keyOf(metadata)).join())
  const ofBudgets = [...byBudgets.values()]
    .flatMap((alike) => alike.slice(0, 1))
    .map(({ pod, budgets }) => [
      ...eachAlone(budgetChanges(context, pod, budgets)),
      ...hintsOf(workloads.ownerOf(pod).root),
    ])
  const ofHarmed = harmed.slice(0, 1).map(hintsOf)
  const ofBlockers = [...ofBudgets, ...finalizerRemoval(drain).map((change) => [[change]])]
  return combinations(ofBlockers.length > 0 ? ofBlockers : ofHarmed)
}

/** Whether a rollout has only happened to move pods off the node, while a budget that blocked the drain still allows no eviction. */
function dodgesBudget({ sim, changes }: TrialContext, blocking: readonly Named[]): boolean {
  const allowsNone = ({ name, namespace }: Named) => {
    const budget = sim.cluster.objects.get('PodDisruptionBudget', name, namespace)
    return budget && sim.budgets.whyAlwaysBlocks(budget)
  }
  return (
    changes.some(({ patch }) => patch?.originals.some(({ entry }) => makesPods(entry))) && blocking.some(allowsNone)
  )
}

/**
 * Checks that the drain completes, and that the evicted pods find other nodes. A pod without an owner is lost, which
 * the fix lists under `givesUp`.
 */
export function drainCheck(unfixed: UnfixedRun, position: number): SuccessCheck {
  const { node, stuck, budgets = [] } = unfixed.drains[position] ?? {}
  const blocked = new Set(stuck)
  return (context) => {
    const { sim } = context
    // A trial that follows the run drains the node again.
    const drain =
      sim.drains.all.slice(unfixed.drains.length).find((each) => each.node.name === node) ?? sim.drains.all[position]
    const isLost = (workload: Workload) => workload.problem?.code === 'lost' && blocked.has(keyOf(workload))
    const worse = unfixed.harmedIn(sim)
    const harmed = worse.filter((workload) => !isLost(workload))
    if (
      drain?.state === 'drained' &&
      !dodgesBudget(context, budgets) &&
      harmed.length === 0 &&
      unfixed.drainsStillCompleteIn(sim)
    ) {
      const lost = worse.map(({ title }) => `${title} is then lost, since nothing replaces it`)
      const givesUp = [...lost, ...unfixed.sideEffectsIn(sim)]
      return { success: { nodes: [], tried: 'the drain completes', givesUp }, hints: () => [] }
    }
    return { success: undefined, hints: () => (drain ? hintsForDrain(context, drain, harmed) : []) }
  }
}

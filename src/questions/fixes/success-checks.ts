import type { Pod } from '../../cluster/pod.js'
import { hookOf } from '../../kube/apply/hooks.js'
import { groupBy } from '../../kube/collections.js'
import { identityOf } from '../../kube/kinds.js'
import { keyOf } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import type { Drain } from '../../simulation/controllers/drains.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { WorkloadResult } from '../results.js'
import { hasProblem } from '../workload-results.js'
import { budgetChanges } from './changes/budgets.js'
import { scaleDown } from './changes/workloads.js'
import { combinations, eachAlone, type FixChange, type FixHint } from './fix-change.js'
import type { TrialState } from './search.js'
import type { TrialContext } from './trial-context.js'
import { hintsForWorkload } from './workload-hints.js'

/** Looks at the end of a run, and says whether one workload's problem or one blocked drain is solved. */
export type SuccessCheck = (context: TrialContext) => TrialState

/** The workload's placed pods, by node. During a stalled rollout, the pods that ran before it are left out. */
function currentPodsOf({ allPods, updated, placed }: Workload): Map<string, Pod[]> {
  const isCurrent = ({ stored }: Pod) => updated === placed || stored?.spec.nodeName === undefined
  const pods = allPods.filter((pod) => pod.node && !pod.terminating && isCurrent(pod))
  return groupBy(pods, ({ node }) => node?.name ?? '')
}

/**
 * How the run ended without any fix. Each trial is compared with it, to see what a fix helps or harms. Workloads are
 * matched by key, because each run has its own `Workload` objects.
 */
export class UnfixedRun {
  readonly drains: readonly Drain[]
  readonly workloads: ReadonlyMap<string, Workload>

  constructor({ workloads, drains }: Simulation) {
    this.drains = drains.all
    this.workloads = new Map(
      [...workloads.withBaseline.value, ...workloads.involved].map((each) => [identityOf(each.key), each]),
    )
  }

  /** The workloads that another run leaves worse off. */
  harmedIn({ workloads }: Simulation): Workload[] {
    return [...workloads.involved].filter(hasProblem).filter(({ key, missing, rollout }) => {
      const before = this.workloads.get(identityOf(key))
      return (
        !before ||
        !hasProblem(before) ||
        missing > before.missing ||
        (rollout === 'stalled' && before.rollout !== rollout)
      )
    })
  }

  /** Whether every drain that completed here also completes in another run. */
  drainsStillCompleteIn({ drains }: Simulation): boolean {
    return this.drains.every(({ state }, position) => state !== 'drained' || drains.all[position]?.state === state)
  }

  /** The nodes that hold more of the workload's pods with the fix than without it. */
  nodesGainedBy(workload: Workload): string[] {
    const before = this.workloads.get(identityOf(workload.key))
    const held = before && currentPodsOf(before)
    const gains = [...currentPodsOf(workload)].filter(([name, pods]) => pods.length > (held?.get(name)?.length ?? 0))
    return gains.map(([name]) => name).sort()
  }
}

/** A failed trial that suggests nothing more to try. */
const FAILED: TrialState = { success: undefined, hints: () => [] }

/**
 * A phrase for the fix's result, or `undefined` if the workload still has a problem. For a gang that could not start,
 * starting is enough.
 */
function describeSuccess(workload: Workload, before: Workload | undefined): string | undefined {
  const { desired, placed, rollout, gang, problem, refusal } = workload
  if (!hasProblem(workload)) {
    if (desired === 0 && hookOf(workload.origin?.written)) return 'runs to its end'
    return rollout === 'complete' ? 'rolls out' : `${plural(desired, 'pod is', 'pods are')} placed`
  }
  const hasStarted = gang?.placedCount.isMet && !before?.gang?.placedCount.isMet && !problem && refusal === undefined
  return hasStarted ? `the gang starts with ${placed} of ${desired} pods` : undefined
}

/** Checks that the workload runs as asked, and that no other workload or drain is worse off. */
export function workloadCheck(unfixed: UnfixedRun, result: WorkloadResult): SuccessCheck {
  return (context) => {
    const { sim } = context
    const identity = identityOf({ ...result, kind: sim.cluster.registry.find(result).id })
    const isWanted = (each: Workload) => identityOf(each.key) === identity
    const involved = [...sim.workloads.involved].find(isWanted)
    // A fix may keep the workload out of the run altogether, as when a new node saves it from preemption.
    const workload = involved ?? sim.workloads.all().find(isWanted)
    if (!workload) return FAILED
    const isUnaffected = !involved && !hasProblem(workload)
    const tried = isUnaffected ? 'it keeps running' : describeSuccess(workload, unfixed.workloads.get(identity))
    if (tried === undefined) {
      const patched = context.patchedObjectOf(workload.key)
      const fewerReplicas = () => (patched ? eachAlone(scaleDown(patched, workload)) : [])
      return { success: undefined, hints: () => [...hintsForWorkload(context, workload), ...fewerReplicas()] }
    }
    if (unfixed.harmedIn(sim).length > 0 || !unfixed.drainsStillCompleteIn(sim)) return FAILED
    return { success: { nodes: unfixed.nodesGainedBy(workload), tried }, hints: () => [] }
  }
}

/** Adds the workload's name to the change's summary, because a drain's fix can patch any workload. */
function withWorkloadName(workload: Workload, change: FixChange): FixChange {
  const { summary, patch, smaller } = change
  if (patch?.originals[0]?.entry.kind !== workload.key.kind) return change
  return {
    ...change,
    summary: `${summary} in ${workload.title}`,
    smaller: smaller && { ...smaller, at: (position) => withWorkloadName(workload, smaller.at(position)) },
  }
}

/**
 * Hints for a blocked drain. Each one deals with every budget that blocks an eviction: it loosens the budget, or places
 * the pods that the budget waits for.
 */
function hintsForDrain(context: TrialContext, drain: Drain, harmed: readonly Workload[]): FixHint[] {
  const { workloads } = context.sim
  const hintsOf = (workload: Workload) =>
    hintsForWorkload(context, workload).map((hint) => hint.map((change) => withWorkloadName(workload, change)))
  const unevicted = drain.remaining.map((pod) => ({ pod, budgets: drain.refusals.get(pod)?.budgets ?? [] }))
  const byBudgets = groupBy(unevicted, ({ budgets }) => budgets.map(({ metadata }) => keyOf(metadata)).join())
  const ofBudgets = [...byBudgets.values()]
    .flatMap((alike) => alike.slice(0, 1))
    .map(({ pod, budgets }) => [
      ...eachAlone(budgetChanges(context, pod, budgets)),
      ...hintsOf(workloads.ownerOf(pod).root),
    ])
  const ofHarmed = harmed.slice(0, 1).map(hintsOf)
  return combinations(ofBudgets.length > 0 ? ofBudgets : ofHarmed)
}

/**
 * Checks that the drain completes, and that the evicted pods find other nodes. A pod without an owner is lost, which
 * the fix lists under `givesUp`.
 */
export function drainCheck(unfixed: UnfixedRun, position: number): SuccessCheck {
  const blocked = new Set(unfixed.drains[position]?.remaining.map(({ key }) => key))
  return (context) => {
    const { sim } = context
    const drain = sim.drains.all[position]
    const isLost = (workload: Workload) => workload.problem?.code === 'lost' && blocked.has(keyOf(workload))
    const worse = unfixed.harmedIn(sim)
    const harmed = worse.filter((workload) => !isLost(workload))
    if (drain?.state === 'drained' && harmed.length === 0 && unfixed.drainsStillCompleteIn(sim)) {
      const givesUp = worse.map(({ title }) => `${title} is then lost, since nothing replaces it`)
      return { success: { nodes: [], tried: 'the drain completes', givesUp }, hints: () => [] }
    }
    return { success: undefined, hints: () => (drain ? hintsForDrain(context, drain, harmed) : []) }
  }
}

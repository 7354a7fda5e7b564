import type { Pod } from '../../cluster/pod.js'
import { groupBy } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import type { Drain } from '../../simulation/controllers/drains.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { WorkloadResult } from '../results.js'
import { hasProblem } from '../workload-results.js'
import { budgetRemedies } from './remedies/budgets.js'
import { scaleDown } from './remedies/workloads.js'
import { combinations, eachAlone, type Lead, type Remedy } from './remedy.js'
import type { Scene } from './search.js'
import type { Worksite } from './site.js'
import { leadsForWorkload } from './workload-leads.js'

/** Reads off the end of a run whether one trouble is over. */
export type Goal = (worksite: Worksite) => Scene

/** By node. While a rollout is stalled, the pods that ran before are of no account. */
function currentPodsOf({ allPods, updated, placed }: Workload): Map<string, Pod[]> {
  const isCurrent = ({ stored }: Pod) => updated === placed || stored?.spec.nodeName === undefined
  const pods = allPods.filter((pod) => pod.node && !pod.terminating && isCurrent(pod))
  return groupBy(pods, ({ node }) => node?.name ?? '')
}

/** How the run ended without a fix. Workloads go by title, since each run has its own. */
export class Reference {
  readonly drains: readonly Drain[]
  readonly workloads: ReadonlyMap<string, Workload>

  constructor({ workloads, drains }: Simulation) {
    this.drains = drains.all
    this.workloads = new Map([...workloads.baselines.keys(), ...workloads.involved].map((each) => [each.title, each]))
  }

  /** The workloads that another run leaves worse off. */
  harmedIn({ workloads }: Simulation): Workload[] {
    return [...workloads.involved].filter(hasProblem).filter(({ title, missing, rollout }) => {
      const before = this.workloads.get(title)
      return (
        !before ||
        !hasProblem(before) ||
        missing > before.missing ||
        (rollout === 'stalled' && before.rollout !== rollout)
      )
    })
  }

  drainsHoldIn({ drains }: Simulation): boolean {
    return this.drains.every(({ state }, position) => state !== 'drained' || drains.all[position]?.state === state)
  }

  /** The nodes that hold more of its pods in another run. */
  nodesOpenedTo(workload: Workload): string[] {
    const before = this.workloads.get(workload.title)
    const held = before && currentPodsOf(before)
    const gains = [...currentPodsOf(workload)].filter(([name, pods]) => pods.length > (held?.get(name)?.length ?? 0))
    return gains.map(([name]) => name).sort()
  }
}

const DEAD_END: Scene = { proof: undefined, leads: () => [] }

/** How it went, if that is good enough. Of a gang that could not start, no more is asked than that it does. */
function successOf(workload: Workload, before: Workload | undefined): string | undefined {
  const { desired, placed, rollout, gang, problem, refusal } = workload
  if (!hasProblem(workload))
    return rollout === 'complete' ? 'rolls out' : `${plural(desired, 'pod is', 'pods are')} placed`
  const hasStarted = gang?.secured.isMet && !before?.gang?.secured.isMet && !problem && refusal === undefined
  return hasStarted ? `the gang starts with ${placed} of ${desired} pods` : undefined
}

/** The workload runs as asked, and no other workload or drain is the worse for it. */
export function workloadGoal(reference: Reference, result: WorkloadResult): Goal {
  const title = `${result.kind} ${keyOf(result)}`
  return (worksite) => {
    const { sim } = worksite
    const isWanted = (each: Workload) => each.title === title
    const involved = [...sim.workloads.involved].find(isWanted)
    // A remedy may spare a bystander altogether, as a new node spares the victim of a preemption.
    const workload = involved ?? sim.workloads.all().find(isWanted)
    if (!workload) return DEAD_END
    const isSpared = !involved && !hasProblem(workload)
    const tried = isSpared ? 'it keeps running' : successOf(workload, reference.workloads.get(title))
    if (tried === undefined) {
      const draft = worksite.draftOf(workload)
      const smaller = () => (draft ? eachAlone(scaleDown(draft, workload)) : [])
      return { proof: undefined, leads: () => [...leadsForWorkload(worksite, workload), ...smaller()] }
    }
    if (reference.harmedIn(sim).length > 0 || !reference.drainsHoldIn(sim)) return DEAD_END
    return { ...DEAD_END, proof: { nodes: reference.nodesOpenedTo(workload), tried } }
  }
}

/** A drain's fix has to say whose pods it changes. */
function naming(workload: Workload, remedy: Remedy): Remedy {
  const { summary, patch, milder } = remedy
  if (patch?.originals[0]?.entry.object.kind !== workload.kind) return remedy
  return {
    ...remedy,
    summary: `${summary} in ${workload.title}`,
    milder: milder && { ...milder, at: (position) => naming(workload, milder.at(position)) },
  }
}

/** Every obstacle has to go, so each lead takes on all: a budget is loosened, or the pods that it waits for are placed. */
function leadsForDrain(worksite: Worksite, drain: Drain, harmed: readonly Workload[]): Lead[] {
  const { workloads } = worksite.sim
  const leadsOf = (workload: Workload) =>
    leadsForWorkload(worksite, workload).map((lead) => lead.map((remedy) => naming(workload, remedy)))
  const refused = drain.remaining.map((pod) => ({ pod, budgets: drain.objections.get(pod)?.budgets ?? [] }))
  const byBudgets = groupBy(refused, ({ budgets }) => budgets.map(({ metadata }) => keyOf(metadata)).join())
  const ofBudgets = [...byBudgets.values()]
    .flatMap((alike) => alike.slice(0, 1))
    .map(({ pod, budgets }) => [
      ...eachAlone(budgetRemedies(worksite, pod, budgets)),
      ...leadsOf(workloads.ownerOf(pod).root),
    ])
  const ofHarmed = harmed.slice(0, 1).map(leadsOf)
  return combinations(ofBudgets.length > 0 ? ofBudgets : ofHarmed)
}

/** The drain completes, and the pods that it evicts find another node. One that has no owner cannot, and that is said. */
export function drainGoal(reference: Reference, position: number): Goal {
  const blocked = new Set(reference.drains[position]?.remaining.map(({ key }) => key))
  return (worksite) => {
    const { sim } = worksite
    const drain = sim.drains.all[position]
    const isLost = (workload: Workload) => workload.problem?.code === 'lost' && blocked.has(keyOf(workload))
    const worse = reference.harmedIn(sim)
    const harmed = worse.filter((workload) => !isLost(workload))
    if (drain?.state === 'drained' && harmed.length === 0 && reference.drainsHoldIn(sim)) {
      const givesUp = worse.map(({ title }) => `${title} is then lost, since nothing replaces it`)
      return { proof: { nodes: [], tried: 'the drain completes', givesUp }, leads: () => [] }
    }
    return { proof: undefined, leads: () => (drain ? leadsForDrain(worksite, drain, harmed) : []) }
  }
}

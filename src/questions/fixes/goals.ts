import type { Pod } from '../../cluster/pod.js'
import { groupBy } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import type { Drain } from '../../simulation/controllers/drains.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { blockedNodes, blockedOnOwnNode, nodesOfInterest } from '../causes.js'
import type { WorkloadResult } from '../results.js'
import { isInTrouble } from '../workload-results.js'
import { type Effort, PRICE } from './effort.js'
import { leadsFor, placeOfSpec } from './leads.js'
import { budgetRemedies } from './remedies/budgets.js'
import { rolloutLeads, scaleDown } from './remedies/workloads.js'
import { combinations, eachAlone, type Lead } from './remedy.js'
import type { Scene } from './search.js'
import type { Worksite } from './site.js'

/** Reads off the end of a run whether one trouble is over. */
export type Goal = (worksite: Worksite, effort: Effort) => Scene

function nodesOfNewPods({ allPods }: Workload): Set<string> {
  return new Set(allPods.flatMap(({ node, stored }) => (node && stored?.spec.nodeName === undefined ? node.name : [])))
}

/** How the run ended without a fix. Workloads go by title, since each run has its own. */
export class Reference {
  readonly drains: readonly Drain[]
  readonly #workloads: Map<string, Workload>

  constructor({ workloads, drains }: Simulation) {
    this.drains = drains.all
    this.#workloads = new Map([...workloads.baselines.keys(), ...workloads.involved].map((each) => [each.title, each]))
  }

  /** The workloads that another run leaves worse off. */
  harmedIn({ workloads }: Simulation): Workload[] {
    return [...workloads.involved].filter(isInTrouble).filter(({ title, missing, rollout }) => {
      const before = this.#workloads.get(title)
      return (
        !before ||
        !isInTrouble(before) ||
        missing > before.missing ||
        (rollout === 'stalled' && before.rollout !== rollout)
      )
    })
  }

  drainsHoldIn({ drains }: Simulation): boolean {
    return this.drains.every(({ state }, position) => state !== 'drained' || drains.all[position]?.state === state)
  }

  nodesOpenedTo(workload: Workload): string[] {
    const before = this.#workloads.get(workload.title)
    const used = before && nodesOfNewPods(before)
    return [...nodesOfNewPods(workload)].filter((name) => !used?.has(name)).sort()
  }
}

function leadsForPod(worksite: Worksite, workload: Workload, pod: Pod, effort: Effort): Lead[] {
  const { sim } = worksite
  const { shape } = pod
  const wanted = Math.max(1, workload.missing, workload.desired - workload.updated)
  const stuck = { ...worksite, shape, wanted, ...placeOfSpec(worksite.draftOf(workload), shape) }
  if (shape.spec.nodeName) return leadsFor(stuck, blockedOnOwnNode(sim, shape))
  const rules = sim.queue.schedulerFor(shape)?.rulesFor(shape)
  const nodes = rules ? nodesOfInterest(rules) : []
  effort.spend(PRICE.blockedNode * nodes.length)
  return rules ? leadsFor(stuck, blockedNodes(rules, nodes)) : []
}

/** Its newest Pending pod stands for the others: it is of the template that a patch would change. */
function leadsForWorkload(worksite: Worksite, workload: Workload, effort: Effort): Lead[] {
  const pod = workload.allPods.findLast(({ node, terminating }) => !node && !terminating)
  const draft = worksite.draftOf(workload)
  return [...(pod ? leadsForPod(worksite, workload, pod, effort) : []), ...(draft ? rolloutLeads(draft, workload) : [])]
}

/** The workload runs as asked, and no other workload or drain is the worse for it. */
export function workloadGoal(reference: Reference, result: WorkloadResult): Goal {
  const title = `${result.kind} ${keyOf(result)}`
  return (worksite, effort) => {
    const { sim } = worksite
    const workload = [...sim.workloads.involved].find((each) => each.title === title)
    if (workload && isInTrouble(workload)) {
      const draft = worksite.draftOf(workload)
      const smaller = () => (draft ? eachAlone(scaleDown(draft, workload)) : [])
      return { proof: undefined, leads: () => [...leadsForWorkload(worksite, workload, effort), ...smaller()] }
    }
    if (!workload || reference.harmedIn(sim).length > 0 || !reference.drainsHoldIn(sim))
      return { proof: undefined, leads: () => [] }
    const tried =
      workload.rollout === 'complete' ? 'rolls out' : `${plural(workload.desired, 'pod is', 'pods are')} placed`
    return { proof: { nodes: reference.nodesOpenedTo(workload), tried }, leads: () => [] }
  }
}

/** Every obstacle has to go, so each lead takes on all: a budget is loosened, or the pods that it waits for are placed. */
function leadsForDrain(worksite: Worksite, drain: Drain, harmed: readonly Workload[], effort: Effort): Lead[] {
  const { workloads } = worksite.sim
  const refused = drain.remaining.map((pod) => ({ pod, budgets: drain.objections.get(pod)?.budgets ?? [] }))
  const byBudgets = groupBy(refused, ({ budgets }) => budgets.map(({ metadata }) => keyOf(metadata)).join())
  const ofBudgets = [...byBudgets.values()]
    .flatMap((alike) => alike.slice(0, 1))
    .map(({ pod, budgets }) => [
      ...eachAlone(budgetRemedies(worksite, pod, budgets)),
      ...leadsForWorkload(worksite, workloads.ownerOf(pod).root, effort),
    ])
  const ofHarmed = harmed.slice(0, 1).map((workload) => leadsForWorkload(worksite, workload, effort))
  return combinations(ofBudgets.length > 0 ? ofBudgets : ofHarmed)
}

/** The drain completes, and the pods that it evicts find another node. One that has no owner cannot, and that is said. */
export function drainGoal(reference: Reference, position: number): Goal {
  const blocked = new Set(reference.drains[position]?.remaining.map(({ key }) => key))
  return (worksite, effort) => {
    const { sim } = worksite
    const drain = sim.drains.all[position]
    const isLost = (workload: Workload) => workload.trouble?.code === 'lost' && blocked.has(keyOf(workload))
    const worse = reference.harmedIn(sim)
    const harmed = worse.filter((workload) => !isLost(workload))
    if (drain?.state === 'drained' && harmed.length === 0 && reference.drainsHoldIn(sim)) {
      const givesUp = worse.map(({ title }) => `${title} is then lost, since nothing replaces it`)
      return { proof: { nodes: [], tried: 'the drain completes', givesUp }, leads: () => [] }
    }
    return { proof: undefined, leads: () => (drain ? leadsForDrain(worksite, drain, harmed, effort) : []) }
  }
}

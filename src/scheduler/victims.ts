import { Budgets } from '../cluster/budgets.js'
import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import { own, sumOf } from '../kube/collections.js'
import type { BudgetObject } from '../kube/objects/policy.js'
import { requirementsOf } from '../kube/selectors.js'
import type { Filter } from './plugin.js'
import type { PreparedPlugins } from './prepared-plugins.js'

/** Says how many more disruptions a PodDisruptionBudget allows. */
export type DisruptionsAllowed = (budget: BudgetObject) => number

/** One way to make room for a pod: a node, and the pods to remove from it. */
export interface Preemption {
  readonly node: Node
  /** The most important first. */
  readonly victims: readonly Pod[]
  /** How many of the victims go although a PodDisruptionBudget forbids it. */
  readonly violations: number
  /** Upstream's criteria for choosing among nodes, in the order in which it compares them. Lower is better. */
  readonly cost: readonly number[]
}

/**
 * The pods that `selectVictims` is taking off a node and putting back; empty at other times. PodTopologySpread reads
 * them, because upstream counts such pods in an odd way.
 */
export class VictimCandidates {
  pods: readonly Pod[] = []
}

/** Added to each victim's priority, so that one more victim always raises the sum. */
const PRIORITY_OFFSET = 2 ** 31

/** Upstream takes a pod that has not started as starting now, which is after every other. */
function startOf(pod: Pod): number {
  return pod.startedAt ?? Number.MAX_SAFE_INTEGER
}

function byImportance(a: Pod, b: Pod): number {
  return b.shape.priority - a.shape.priority || startOf(a) - startOf(b) || a.id - b.id
}

/** The pods whose removal would violate a budget, if all are removed in this order. */
function violatingAmong(pods: readonly Pod[], budgets: Budgets, disruptionsAllowed: DisruptionsAllowed): Set<Pod> {
  const left = new Map<BudgetObject, number>()
  const violating = new Set<Pod>()
  if (budgets.isEmpty) return violating
  for (const pod of pods) {
    for (const budget of budgets.covering(pod.shape)) {
      // Unlike eviction, preemption takes an empty selector to match nothing, and no selector to match a bare pod.
      const applies = requirementsOf(budget.spec?.selector ?? {}).length > 0 && Object.keys(pod.shape.labels).length > 0
      if (!applies || own(budget.status?.disruptedPods, pod.name) !== undefined) continue
      const remaining = (left.get(budget) ?? disruptionsAllowed(budget)) - 1
      left.set(budget, remaining)
      if (remaining < 0) violating.add(pod)
    }
  }
  return violating
}

/** `leader` is the victim whose priority upstream takes for the highest. */
function costOf(mostImportant: Pod, victims: readonly Pod[], violations: number, leader = mostImportant): number[] {
  const prioritySum = sumOf(victims, (pod) => pod.shape.priority + PRIORITY_OFFSET)
  return [violations, leader.shape.priority, prioritySum, victims.length, -startOf(mostImportant)]
}

/** A lower bound for the cost of preempting on this node: that of its least important pod alone. */
export function lowestCostOn(node: Node, priority: number): number[] | undefined {
  const least = node.pods.reduce<Pod | undefined>((a, b) => (a && byImportance(a, b) > 0 ? a : b), undefined)
  return least && least.shape.priority < priority ? costOf(least, [least], 0) : undefined
}

export function lowerPriorityPods(plugins: PreparedPlugins, node: Node): Pod[] {
  return node.pods.filter((pod) => pod.shape.priority < plugins.shape.priority)
}

/**
 * Chooses the pods that must leave this node for the filters to pass. All pods of lower priority are taken off. Then
 * each is put back if our pod still fits: first those that would violate a budget, and the most important first.
 */
export function selectVictims(
  plugins: PreparedPlugins,
  filters: readonly Filter[],
  node: Node,
  disruptionsAllowed: DisruptionsAllowed,
): Preemption | undefined {
  const { cluster } = plugins
  const candidates = lowerPriorityPods(plugins, node).sort(byImportance)
  if (candidates.length === 0) return undefined
  const violating = violatingAmong(candidates, cluster.part(Budgets), disruptionsAllowed)
  const inOrder = violating.size > 0 ? [...violating, ...candidates.filter((each) => !violating.has(each))] : candidates
  const countsPods = filters.some(({ kind }) => kind === 'pods')
  const move = (pod: Pod, change: 1 | -1) => cluster.occupy(node, pod, change, countsPods)
  const published = cluster.part(VictimCandidates)
  published.pods = candidates

  // A shortcut for when no filter counts pods: stop once our pod fits, since the rest would all be put back.
  let left = inOrder.length
  let fits = false
  while (left > 0 && !fits) {
    move(inOrder[--left] as Pod, -1)
    fits = (left === 0 || !countsPods) && plugins.fitsOn(node, filters)
  }
  const victims: Pod[] = []
  for (const pod of inOrder.slice(left)) {
    move(pod, 1)
    if (!fits || plugins.fitsOn(node, filters)) continue
    move(pod, -1)
    victims.push(pod)
  }
  for (const pod of victims) move(pod, 1)
  published.pods = []

  const leader = cluster.features.sortsVictims ? undefined : victims[0]
  const [mostImportant] = victims.sort(byImportance)
  if (!mostImportant) return undefined
  const violations = victims.filter((pod) => violating.has(pod)).length
  return { node, victims, violations, cost: costOf(mostImportant, victims, violations, leader) }
}

import { Budgets } from '../cluster/budgets.js'
import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import { own, sumOf } from '../kube/collections.js'
import type { BudgetObject } from '../kube/objects/policy.js'
import { requirementsOf } from '../kube/selectors.js'
import type { Filter } from './plugin.js'
import type { PreparedPlugins } from './prepared-plugins.js'

/** How many more disruptions a budget allows. */
export type DisruptionsAllowed = (budget: BudgetObject) => number

export interface Preemption {
  readonly node: Node
  /** The most important first. */
  readonly victims: readonly Pod[]
  /** How many of them go although a budget forbids it. */
  readonly violations: number
  /** Upstream's measures of harm, in the order in which it compares them. Less is better. */
  readonly cost: readonly number[]
}

/** The pods that `selectVictims` is taking off a node and putting back, while it runs. */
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

/** The pods for which some budget has no disruption left, if they go in this order. */
function protectedAmong(pods: readonly Pod[], budgets: Budgets, allowance: DisruptionsAllowed): Set<Pod> {
  const left = new Map<BudgetObject, number>()
  const shielded = new Set<Pod>()
  if (budgets.isEmpty) return shielded
  for (const pod of pods) {
    for (const budget of budgets.covering(pod.shape)) {
      // Unlike eviction, preemption takes an empty selector to match nothing, and no selector to match a bare pod.
      const applies = requirementsOf(budget.spec?.selector ?? {}).length > 0 && Object.keys(pod.shape.labels).length > 0
      if (!applies || own(budget.status?.disruptedPods, pod.name) !== undefined) continue
      const remaining = (left.get(budget) ?? allowance(budget)) - 1
      left.set(budget, remaining)
      if (remaining < 0) shielded.add(pod)
    }
  }
  return shielded
}

function harmOf(foremost: Pod, victims: readonly Pod[], violations: number): number[] {
  const prioritySum = sumOf(victims, (pod) => pod.shape.priority + PRIORITY_OFFSET)
  return [violations, foremost.shape.priority, prioritySum, victims.length, -startOf(foremost)]
}

/** No preemption on this node does less harm than to take its least important pod alone. */
export function lowestCostOn(node: Node, priority: number): number[] | undefined {
  const least = node.pods.reduce<Pod | undefined>((a, b) => (a && byImportance(a, b) > 0 ? a : b), undefined)
  return least && least.shape.priority < priority ? harmOf(least, [least], 0) : undefined
}

export function lowerPriorityPods(rules: PreparedPlugins, node: Node): Pod[] {
  return node.pods.filter((pod) => pod.shape.priority < rules.shape.priority)
}

/**
 * Who would have to leave this node for the filters to pass. All pods of lower priority are taken off; then each is
 * spared if it can be, those under a spent budget first, and the most important first among equals.
 */
export function selectVictims(
  rules: PreparedPlugins,
  filters: readonly Filter[],
  node: Node,
  allowance: DisruptionsAllowed,
): Preemption | undefined {
  const { cluster } = rules
  const suspects = lowerPriorityPods(rules, node).sort(byImportance)
  if (suspects.length === 0) return undefined
  const shielded = protectedAmong(suspects, cluster.part(Budgets), allowance)
  const inTurn = shielded.size > 0 ? [...shielded, ...suspects.filter((each) => !shielded.has(each))] : suspects
  const tallied = filters.some(({ kind }) => kind === 'pods')
  const move = (pod: Pod, change: 1 | -1) => cluster.occupy(node, pod, change, tallied)
  const onTrial = cluster.part(VictimCandidates)
  onTrial.pods = suspects

  // Unless a filter counts pods, fewer never hurt: once the pod fits, all that are still there would be spared.
  let left = inTurn.length
  let fits = false
  while (left > 0 && !fits) {
    move(inTurn[--left] as Pod, -1)
    fits = (left === 0 || !tallied) && rules.fitsOn(node, filters)
  }
  const victims: Pod[] = []
  for (const pod of inTurn.slice(left)) {
    move(pod, 1)
    if (!fits || rules.fitsOn(node, filters)) continue
    move(pod, -1)
    victims.push(pod)
  }
  for (const pod of victims) move(pod, 1)
  onTrial.pods = []

  const [foremost] = victims.sort(byImportance)
  if (!foremost) return undefined
  const violations = victims.filter((pod) => shielded.has(pod)).length
  return { node, victims, violations, cost: harmOf(foremost, victims, violations) }
}

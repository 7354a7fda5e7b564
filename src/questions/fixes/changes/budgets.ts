import { Budgets } from '../../../cluster/budgets.js'
import type { Pod } from '../../../cluster/pod.js'
import { controllerOf, keyOf } from '../../../kube/objects/meta.js'
import type { BudgetObject } from '../../../kube/objects/policy.js'
import { scaleIntOrPercent } from '../../../kube/quantity.js'
import { plural } from '../../../kube/wording.js'
import { remove as deleteObject } from '../../../simulation/remove.js'
import { type Edit, remove, set } from '../edits.js'
import { adjustableChange, COST, type FixChange, withheld } from '../fix-change.js'
import type { TrialContext } from '../trial-context.js'
import { kubectl } from './commands.js'
import { scaleUp } from './replicas.js'

const KIND = 'PodDisruptionBudget'

/** Why no change to a budget would last, if an operator keeps it. Some own theirs without being its controller. */
function whyKept({ metadata }: BudgetObject): string | undefined {
  const owner = controllerOf(metadata) ?? metadata.ownerReferences?.[0]
  return owner && `it belongs to ${owner.kind} ${owner.name}, whose operator would put it back`
}

function deleteBudget(budget: BudgetObject): FixChange {
  const { name, namespace = 'default' } = budget.metadata
  const summary = `delete budget ${keyOf(budget.metadata)}`
  const reason = whyKept(budget)
  if (reason) return withheld(summary, reason)
  return {
    topic: summary,
    summary,
    givesUp: 'pods that only this budget covers may then all be evicted at once',
    actions: [kubectl('delete', 'pdb', '-n', namespace, name)],
    cost: COST.dropping,
    perform: (sim) => deleteObject(sim, { kind: KIND, name, namespace }),
  }
}

function loosen(context: TrialContext, budget: BudgetObject, pod: Pod): FixChange[] {
  const { sim, patchedObjectOf } = context
  const reason = whyKept(budget)
  if (reason) return [withheld(`loosen budget ${keyOf(budget.metadata)}`, reason)]
  const patched = patchedObjectOf({ ...budget.metadata, kind: KIND })
  if (!patched) return []
  const { minAvailable, maxUnavailable, unhealthyPodEvictionPolicy } = budget.spec ?? {}
  const name = keyOf(budget.metadata)
  const size = sim.cluster.part(Budgets).podsUnder(budget).length
  const setField = (field: string, value: number | string, givesUp: string, cost: number, ...more: Edit[]) =>
    patched.propose(
      { topic: `${field} ${name}`, summary: `set ${field}: ${value} in budget ${name}`, givesUp, cost },
      set(['spec', field], value),
      ...more,
    )
  const keep = (count: number) => {
    const givesUp =
      count === 0
        ? 'all of its pods may then be down at once'
        : `evictions may then leave only ${plural(count, 'pod')} Ready`
    return setField('minAvailable', count, givesUp, COST.budget, remove(['spec', 'maxUnavailable']))
  }
  const allow = (count: number) =>
    setField('maxUnavailable', count, `${plural(count, 'pod')} may then be down at once`, COST.budget)

  const changes: FixChange[] = []
  if (!pod.ready && unhealthyPodEvictionPolicy !== 'AlwaysAllow') {
    const givesUp = 'pods that are not Ready may then always be evicted'
    changes.push(setField('unhealthyPodEvictionPolicy', 'AlwaysAllow', givesUp, COST.strategy))
  }
  const owner = sim.workloads.ownerOf(pod).root
  if (maxUnavailable === undefined) {
    const needed = minAvailable === undefined ? size : scaleIntOrPercent(minAvailable, size, 'up')
    if (needed > 0) changes.push(adjustableChange(Math.min(needed, size) - 1, 0, keep))
    return [
      ...changes,
      ...(typeof minAvailable === 'number'
        ? scaleUp(context, owner, pod.shape, needed + 1 - Math.min(size, owner.desired))
        : []),
    ]
  }
  // If the owner has no scale, Kubernetes can evaluate only a budget whose `minAvailable` is a number.
  if (owner.scale === undefined) return [...changes, adjustableChange(size - 1, 0, keep)]
  const allowed = scaleIntOrPercent(maxUnavailable, size, 'up')
  return [...changes, adjustableChange(allowed + 1, Math.max(allowed + 1, size, owner.scale), allow)]
}

/**
 * Changes to the PodDisruptionBudgets that block a pod's eviction. A pod under several can never be evicted, so one
 * must be deleted.
 */
export function budgetChanges(context: TrialContext, pod: Pod, budgets: readonly BudgetObject[]): FixChange[] {
  return budgets.length > 1 ? budgets.map(deleteBudget) : budgets.flatMap((budget) => loosen(context, budget, pod))
}

import { Budgets } from '../../../cluster/budgets.js'
import type { Pod } from '../../../cluster/pod.js'
import { keyOf } from '../../../kube/objects/meta.js'
import type { BudgetObject } from '../../../kube/objects/policy.js'
import { scaleIntOrPercent } from '../../../kube/quantity.js'
import { plural } from '../../../kube/wording.js'
import { remove as deleteObject } from '../../../simulation/remove.js'
import { type Edit, remove, set } from '../edits.js'
import { COST, dial, type Remedy } from '../remedy.js'
import type { Worksite } from '../site.js'
import { kubectl } from './commands.js'
import { scaleUp } from './workloads.js'

const KIND = 'PodDisruptionBudget'

function deleteBudget({ metadata }: BudgetObject): Remedy {
  const { name, namespace = 'default' } = metadata
  const summary = `delete budget ${keyOf(metadata)}`
  return {
    topic: summary,
    summary,
    givesUp: 'pods that only this budget covers may then all be evicted at once',
    action: kubectl('delete', 'pdb', '-n', namespace, name),
    cost: COST.dropping,
    perform: (sim) => deleteObject(sim, { kind: KIND, wireKind: KIND, name, namespace }),
  }
}

function loosen({ sim, draftOf }: Worksite, budget: BudgetObject, pod: Pod): Remedy[] {
  const draft = draftOf({ ...budget.metadata, kind: KIND })
  if (!draft) return []
  const { minAvailable, maxUnavailable, unhealthyPodEvictionPolicy } = budget.spec ?? {}
  const name = keyOf(budget.metadata)
  const size = sim.cluster.part(Budgets).podsUnder(budget).length
  const setField = (field: string, value: number | string, givesUp: string, cost: number, ...more: Edit[]) =>
    draft.remedy(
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

  const remedies: Remedy[] = []
  if (!pod.ready && unhealthyPodEvictionPolicy !== 'AlwaysAllow') {
    const givesUp = 'pods that are not Ready may then always be evicted'
    remedies.push(setField('unhealthyPodEvictionPolicy', 'AlwaysAllow', givesUp, COST.strategy))
  }
  const owner = sim.workloads.ownerOf(pod).root
  if (maxUnavailable === undefined) {
    const needed = minAvailable === undefined ? size : scaleIntOrPercent(minAvailable, size, 'up')
    if (needed > 0) remedies.push(dial(Math.min(needed, size) - 1, 0, keep))
    const ownerDraft = typeof minAvailable === 'number' && draftOf(owner)
    return [...remedies, ...(ownerDraft ? scaleUp(ownerDraft, owner, needed + 1) : [])]
  }
  // Without an owner that has a scale, only a budget with a plain minimum can be worked out.
  if (owner.scale === undefined) return [...remedies, dial(size - 1, 0, keep)]
  const allowed = scaleIntOrPercent(maxUnavailable, size, 'up')
  return [...remedies, dial(allowed + 1, Math.max(allowed + 1, size, owner.scale), allow)]
}

/** For a pod whose eviction these budgets refuse. */
export function budgetRemedies(site: Worksite, pod: Pod, budgets: readonly BudgetObject[]): Remedy[] {
  return budgets.length > 1 ? budgets.map(deleteBudget) : budgets.flatMap((budget) => loosen(site, budget, pod))
}

import { Budgets } from '../../cluster/budgets.js'
import { distinct } from '../../kube/collections.js'
import { keyOf, type Named } from '../../kube/objects/meta.js'
import type { BudgetObject } from '../../kube/objects/policy.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { Before } from '../changes/before.js'
import { isChange } from '../changes/objects.js'
import type { WarningCode } from '../results.js'
import { rulesBrokenBy, worstSkewOf } from './broken-rules.js'
import type { Raised } from './verdict.js'

// The warnings of a run: what it leaves running as asked, but worse off than its author probably meant.

/** A warning about one workload. */
export interface RunWarning extends Raised<WarningCode> {
  /** The budget that it is about, of which `check` may warn too. */
  readonly budget?: Named
}

function scaledDownIn({ workloads }: Simulation): Workload[] {
  return [...workloads.involved].filter(({ desired, serving }) => desired > 0 && desired < (serving[0]?.desired ?? 0))
}

function budgetWarnings(sim: Simulation, before: Before, scaledDown: readonly Workload[]): RunWarning[] {
  const budgets = sim.cluster.part(Budgets)
  const changed = before.writes.flatMap((write) =>
    write.after?.kind === 'PodDisruptionBudget' && isChange(write) ? write.after.object : [],
  )
  const covering = scaledDown.flatMap(({ allPods }) => allPods.flatMap(({ shape }) => budgets.covering(shape)))
  const blockedBefore = ({ metadata: { name, namespace } }: BudgetObject) => {
    const earlier = before.untouched.cluster.objects.get('PodDisruptionBudget', name, namespace)
    return earlier && before.untouched.budgets.whyAlwaysBlocks(earlier)
  }
  const created = new Set(before.writes.flatMap((write) => (write.before ? [] : write.entry.object)))
  return distinct([...changed, ...covering]).flatMap((budget) => {
    const reason = sim.budgets.whyAlwaysBlocks(budget)
    if (!reason || (!created.has(budget) && blockedBefore(budget))) return []
    const { metadata } = budget
    const message = `Budget ${keyOf(metadata)} now blocks every drain of a node with one of its pods: ${reason}.`
    const owners = distinct(budgets.podsUnder(budget).map((pod) => sim.workloads.ownerOf(pod).root))
    return owners.map(
      (subject): RunWarning => ({ code: 'budget-allows-no-eviction', message, subject, budget: metadata }),
    )
  })
}

/** The DoNotSchedule constraint of the workload that its pods exceed most, if they exceed any. */
function worstSkew({ cluster }: Simulation, { allPods }: Workload) {
  const skews = rulesBrokenBy(allPods, cluster).flatMap((rule) =>
    rule.type === 'spread' && rule.spread.selectsItself
      ? { ...rule.spread.constraint, skew: worstSkewOf(rule.spread, rule.offenders) }
      : [],
  )
  return skews.sort((a, b) => b.skew - b.maxSkew - (a.skew - a.maxSkew))[0]
}

function spreadWarning(sim: Simulation, before: Before, workload: Workload): RunWarning[] {
  const now = worstSkew(sim, workload)
  if (!now) return []
  const earlier = before.untouched.workloads.findLive(workload.key)
  const then = earlier && worstSkew(before.untouched, earlier)
  if (then?.topologyKey === now.topologyKey && then.skew >= now.skew) return []
  const effect = `Scaling down leaves a skew of ${now.skew} by ${now.topologyKey}, past its maxSkew of ${now.maxSkew}`
  const message = `${effect}: a controller ignores spread when it picks pods to delete. Delete a pod where there are most, and its replacement evens it out.`
  return [{ code: 'spread-exceeded', message, subject: workload }]
}

export function warningsAfter(sim: Simulation, before: Before): RunWarning[] {
  const scaledDown = scaledDownIn(sim)
  return [
    ...budgetWarnings(sim, before, scaledDown),
    ...scaledDown.flatMap((workload) => spreadWarning(sim, before, workload)),
  ]
}

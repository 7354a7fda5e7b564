import { apply } from '../../../simulation/apply.js'
import { remove } from '../../../simulation/remove.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { definitionOf } from '../../integration.js'
import { COST, type FixChange } from '../fix-change.js'
import { patchedPodSetsOf } from '../patched-pod-sets.js'
import type { TrialContext } from '../trial-context.js'

/** Starts a workload anew whose pods cannot change, once a fix has patched the other object that holds its template. */
export function recreateForTemplate(context: TrialContext, workload: Workload): FixChange[] {
  const { key, title } = workload
  const own = definitionOf(workload).mutableFields && context.patchedObjectOf(key)
  if (!own?.original.exists) return []
  const holders = patchedPodSetsOf(context, own).flatMap(({ patched }) => (patched === own ? [] : patched.original))
  const summary = `delete ${title} and create it again`
  const isOutdated = context.changes.some(({ patch }) => patch?.originals.some((each) => holders.includes(each)))
  if (!isOutdated || context.changes.some((each) => each.summary === summary)) return []
  const change: FixChange = {
    topic: summary,
    summary,
    actions: [`${summary}: it keeps the template that it started with`],
    cost: COST.stalePod,
    performAfterSteps(sim) {
      remove(sim, key)
      sim.loop.settle()
      apply(sim, own.decode(sim.cluster.registry))
    },
  }
  return [change]
}

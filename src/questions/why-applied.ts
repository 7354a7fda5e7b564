import { type Entry, objectKeyOf } from '../kube/kinds.js'
import { apply, applyAll } from '../simulation/apply.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { removePodNamed } from './judgement.js'
import { watchedBy } from './workload-objects.js'

/**
 * Applies one of the objects that `why` judges, a Pod in place of any pod of its name. Of the `others`, it applies only
 * the `companions`, which its operator reads. An object of the cluster is only looked up.
 */
export function applyAlone(
  sim: Simulation,
  entry: Entry,
  others: readonly Entry[],
): { workload: Workload | undefined; companions: Entry[] } {
  const { namespace = 'default', name } = entry.object.metadata
  if (entry.kind === 'Pod') removePodNamed(sim, namespace, name)
  const workload = entry.origin ? apply(sim, entry) : sim.workloads.find(objectKeyOf(entry))
  const companions = workload ? watchedBy(workload, others) : []
  applyAll(sim, companions)
  return { workload, companions }
}

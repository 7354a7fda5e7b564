import { listSome } from '../kube/wording.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { kubectl } from './fixes/changes/commands.js'

/** Adds a note if an applied workload has Pending pods of an earlier template that its controller would leave there. */
export function noteStalePods(sim: Simulation, { outdatedPods, title, namespace }: Workload): void {
  const stale = outdatedPods.filter(({ node, terminating }) => !node && !terminating)
  if (stale.length === 0) return
  const names = sim.cluster.journal.trial(() => {
    sim.start()
    sim.loop.settle()
    return stale.filter(({ node, gone }) => !node && !gone).map(({ name }) => name)
  })
  if (names.length === 0) return
  const command = kubectl('delete', 'pod', '-n', namespace, ...names)
  const message = `Applying is not enough: ${title} keeps the Pending ${listSome(names)} of its earlier template, and the answer is for a new pod. After applying, run: ${command}`
  sim.cluster.notes.add('stale-pods', message)
}

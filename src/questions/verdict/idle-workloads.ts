import { type Entry, objectKeyOf } from '../../kube/kinds.js'
import type { Simulation } from '../../simulation/simulation.js'
import { Job } from '../../simulation/workloads/job.js'
import type { Workload } from '../../simulation/workloads/workload.js'

// The workloads that have no pod now, and will want one without any further change.

/** Gives each stored CronJob of these namespaces a workload: a run that has finished, and that a trial can repeat. */
export function addIdleCronJobs(sim: Simulation, isWanted: (namespace: string) => boolean): void {
  for (const entry of sim.cluster.objects.entries('CronJob')) {
    if (!isWanted(entry.object.metadata.namespace ?? '') || sim.workloads.find(objectKeyOf(entry))) continue
    const run = new Job(sim, entry as Entry<'CronJob'>)
    run.journal.set(run, 'finished', true)
    sim.workloads.add(run)
  }
}

export function isIdle({ podAutoscalers }: Simulation, workload: Workload): boolean {
  if (workload instanceof Job) return workload.kind === 'CronJob' && workload.finished && !workload.spec.suspend
  return podAutoscalers.isIdle(workload)
}

import { getOrCreate } from '../../../../kube/collections.js'
import type { JobInfo } from '../cache/job-info.js'
import type { Line, Minimum } from '../cache/lines.js'
import type { QueueInfo } from '../cache/queue-info.js'
import type { Limit } from '../plugins/plugin.js'
import type { Session } from '../session.js'
import { isOver } from '../tiers.js'

function admit({ cluster, groups, deps, cache }: Session, { gang }: JobInfo): void {
  cluster.journal.set(gang, 'phase', 'Inqueue')
  deps.workloads.ofGang(gang)?.gangChanged()
  groups.markChanged(gang)
  cache.refresh()
}

/** Admits each job whose `minResources` keep within the limits. One that does not blocks no later one. */
export function enqueue(session: Session): void {
  const { cache, tiers } = session
  let admissions = 0
  const testFor = (queue: QueueInfo) => {
    const isShut = tiers.whyAdmitsNone(queue) !== undefined
    let known = { admissions, limits: new Map<string, Limit[]>() }
    return ({ needs, jobs }: Line<Minimum>) => {
      if (jobs[0] && tiers.isAdmittedUnchecked(jobs[0])) return true
      if (isShut) return false
      if (known.admissions !== admissions) known = { admissions, limits: new Map() }
      for (const [resource, amount] of needs) {
        const limits =
          known.limits.get(resource) ??
          getOrCreate(known.limits, resource, () => tiers.admissionLimits(queue, resource))
        for (const limit of limits) if (isOver(limit, amount)) return false
      }
      return true
    }
  }
  for (const job of session.queueByQueue(session.lineups(cache.unadmitted, testFor))) {
    admit(session, job)
    admissions++
  }
}

/** Without the enqueue action, allocate admits every job. */
export function admitAll(session: Session): void {
  for (const job of session.queueByQueue(session.lineups(session.cache.unadmitted, () => () => true)))
    admit(session, job)
}

import type { JobInfo } from '../cache/job-info.js'
import { floorOf } from '../cache/lines.js'
import type { QueueInfo } from '../cache/queue-info.js'
import type { Session } from '../session.js'
import { Headroom } from './headroom.js'

function admit({ cluster, groups, deps, cache }: Session, { gang }: JobInfo): void {
  cluster.journal.set(gang, 'phase', 'Inqueue')
  deps.workloads.ofGang(gang)?.gangChanged()
  groups.markChanged(gang)
  cache.refresh()
}

/** Admits each job whose `minResources` keep within the limits. One that does not blocks no later one. */
export function enqueue(session: Session): void {
  const { cache, tiers } = session
  const headroomOf = (queue: QueueInfo) => new Headroom((resource) => tiers.admissionLimits(queue, resource))
  const queues = session.queuesWith(cache.unadmitted, (queue, floor) => headroomOf(queue).allows(floor))
  for (const queue of queues.sort(tiers.queueOrder)) {
    const [headroom, lines] = [headroomOf(queue), cache.unadmitted.byQueue.get(queue)]
    // The queues before it may have taken what there was.
    if (!lines || !headroom.allows(floorOf(lines))) continue
    const isOpen = tiers.whyAdmitsNone(queue) === undefined
    const lineup = session.lineup(
      cache.unadmitted,
      queue,
      ({ needs, minimum }) => needs.isUnchecked || (isOpen && headroom.allows(minimum)),
    )
    for (const job of lineup) {
      admit(session, job)
      headroom.forget()
    }
  }
}

/** Without the enqueue action, allocate admits every job. */
export function admitAll(session: Session): void {
  const { unadmitted } = session.cache
  for (const { lineup } of session.lineups(unadmitted, session.queuesWith(unadmitted), () => () => true))
    for (const job of lineup) admit(session, job)
}

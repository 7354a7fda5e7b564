import type { Session } from '../session.js'

/** Places the pods without requests wherever the filters allow, whatever their queue holds. */
export function backfill(session: Session): void {
  const { cache, tiers, only } = session
  const jobs = [...cache.backfillable].filter((job) => {
    const mayStart = !tiers.placesWhole || (job.isReady && job.gang.placedCount.isMet)
    return mayStart && (!only || job.gang === only)
  })
  jobs.sort((a, b) => (a.queue === b.queue ? tiers.jobOrder(a, b) : tiers.queueOrder(a.queue, b.queue)))
  for (const pod of jobs.flatMap(({ requestless }) => session.inOrder(requestless))) {
    const node = cache.scheduler.bestNode(pod.shape)
    if (node) session.bind(pod, node)
  }
}

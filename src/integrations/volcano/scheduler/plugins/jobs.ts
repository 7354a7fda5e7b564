import { getOrCreate } from '../../../../kube/collections.js'
import { taskPriorityOf } from '../../gang.js'
import { slaDeadlineOf } from '../../waiting-time.js'
import { describeRounded, ResourceSum } from '../amounts.js'
import type { JobInfo, Task } from '../cache/job-info.js'
import type { PluginMaker, VictimRule } from './plugin.js'

// The plugins that read jobs, and no queue.

/** Higher priority goes first, and may evict lower: between jobs by their priority, within one by that of its pods. */
export const priority: PluginMaker = () => ({
  jobOrder: (a, b) => b.priority - a.priority,
  isStarving: ({ placed, size }) => placed < size,
  preemptable: {
    victims: (preemptor, candidates) =>
      candidates.filter(({ pod, job }) =>
        job === preemptor.job
          ? taskPriorityOf(pod) < taskPriorityOf(preemptor.pod)
          : job.priority < preemptor.job.priority,
      ),
    suspects: ({ priority }) => ({ key: `below ${priority}`, has: ({ job }) => job.priority < priority }),
  },
})

const ABOVE_MINIMUM: VictimRule = {
  victims(_, candidates) {
    const spare = new Map<JobInfo, number>()
    return candidates.filter(({ job }) => {
      const left = spare.get(job) ?? job.spare
      spare.set(job, left - 1)
      return left > 0
    })
  },
  suspects: () => ({ key: 'elastic', has: ({ job }) => job.isElastic }),
}

/** A job starts with its minimum or not at all, evicts only to reach it, and is not evicted below it. */
export const gang: PluginMaker = () => ({
  jobOrder: (a, b) => Number(a.isReady) - Number(b.isReady),
  isStarving: ({ spare, pipelined }) => spare + pipelined < 0,
  isPipelined: ({ gang }) => gang.placedCount.isMet,
  preemptable: ABOVE_MINIMUM,
  reclaimable: ABOVE_MINIMUM,
})

function isUncritical({ pod: { shape } }: Task): boolean {
  return (
    shape.namespace !== 'kube-system' && !/^system-(cluster|node)-critical$/.test(shape.spec.priorityClassName ?? '')
  )
}

const UNCRITICAL: VictimRule = {
  victims: (_, candidates) => candidates.filter(isUncritical),
  suspects: () => ({ key: 'uncritical', has: isUncritical }),
}

/** Critical pods are never evicted. */
export const conformance: PluginMaker = () => ({ preemptable: UNCRITICAL, reclaimable: UNCRITICAL })

/** Shares that differ by no more than this are equal. */
const SHARE_TOLERANCE = 1e-6

/** The job with the lower dominant share goes first, and may evict from one whose share then stays as high as its own. */
export const drf: PluginMaker = ({ nodes }) => ({
  jobOrder: (a, b) => (a.placed + b.placed === 0 ? 0 : nodes.shareOf(a.held) - nodes.shareOf(b.held)),
  preemptable: {
    victims(preemptor, candidates) {
      const own = nodes.shareOf(new ResourceSum(preemptor.job.held).addPod(preemptor.pod, 1))
      const left = new Map<JobInfo, ResourceSum>()
      return candidates.filter(({ pod, job }) => {
        const held = getOrCreate(left, job, () => new ResourceSum(job.held)).addPod(pod, -1)
        return own <= nodes.shareOf(held) + SHARE_TOLERANCE
      })
    },
  },
})

const USUAL_OVERCOMMIT = 1.2

/** Jobs are admitted up to a multiple of the cluster's resources. */
export const overcommit: PluginMaker = ({ nodes, claimed }, args) => {
  const written = args.number('overcommit-factor') ?? 0
  const factor = written >= 1 ? written : USUAL_OVERCOMMIT
  return {
    admissionLimits(_, resource) {
      const total = nodes.total(resource)
      const basis = () => `${factor} times the cluster's ${describeRounded(resource, total)}`
      return [{ resource, limit: factor * total, used: nodes.used(resource), claimed: claimed.of(resource), basis }]
    },
  }
}

/** The job whose waiting time ends first goes first. Once it has ended, later tiers cannot hold the job back. */
export const sla: PluginMaker = (_, args) => {
  const deadlineOf = slaDeadlineOf(args)
  return {
    jobOrder: (a, b) => (deadlineOf(a.gang) ?? Number.MAX_VALUE) - (deadlineOf(b.gang) ?? Number.MAX_VALUE),
    exempts: ({ gang }) => gang.isOverdue,
  }
}

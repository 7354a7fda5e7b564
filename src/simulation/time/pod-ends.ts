import type { Pod } from '../../cluster/pod.js'
import { formatDuration } from '../../kube/duration.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import { Gangs } from '../gangs/gangs.js'
import { Job, podDeadlineIn } from '../workloads/job.js'
import type { Workload } from '../workloads/workload.js'
import { durationOf } from './durations.js'

// The pods of a Job that end one by one, before the Job does.

/** How long each pod runs once it has a node, and how it ends. */
export interface PodEnds {
  readonly after: number
  readonly fails: boolean
  end(pod: Pod): void
}

/** Set if the deadline in a Job's pod template stops each pod before its work is done. */
export function endsAtPodDeadline(job: Workload): PodEnds | undefined {
  if (!(job instanceof Job)) return undefined
  const after = podDeadlineIn(job.spec)
  if (after === undefined || after >= (durationOf(job) ?? Number.POSITIVE_INFINITY)) return undefined
  const reason = `past the pod's activeDeadlineSeconds of ${formatDuration(after)}`
  return { after, fails: true, end: (pod) => job.failPod(pod, reason) }
}

/** The job's own gang, or the one that its pods name. A group that asks for just one pod ties none together. */
export function gangOf({ gang, pods, deps }: Workload): Gang | undefined {
  if (gang) return gang
  const named = pods[0] && deps.cluster.part(Gangs).of(pods[0])
  return (named?.spec?.minMember ?? 1) > 1 ? named : undefined
}

/** Set if a Job's pods work without the others. Those with an index, or in a gang, are taken to need each other. */
export function endsAlone(job: Workload): PodEnds | undefined {
  if (!(job instanceof Job) || job.indexes || job.placed === 0) return undefined
  const after = durationOf(job)
  if (after === undefined || gangOf(job)) return undefined
  return { after, fails: false, end: (pod) => job.completePod(pod) }
}

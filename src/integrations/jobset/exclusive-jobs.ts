import { JournalledMap } from '../../cluster/journalled.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { type Cache, getOrCreate, own } from '../../kube/collections.js'
import type { Job } from '../../simulation/workloads/job.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { exclusivePlacementOf, jobKeyOf } from './jobs.js'
import { EXCLUSIVE_ANNOTATION, JOB_KEY_LABEL, type JobSetObject, replicatedJobsOf } from './objects.js'
import { asFollower, asLeader, exclusiveKeyOf, withPriorityLabel } from './placement.js'
import { placeOfJob } from './stored.js'

const LEADER = 0

/** A pod with the labels by which the Jobs keep apart. One that was written by hand may lack its Job's key. */
function withRivalLabels(shape: PodShape, job: Job): PodShape {
  const labels = { [JOB_KEY_LABEL]: jobKeyOf(job.namespace, job.name), ...shape.labels }
  return withPriorityLabel(shape.with({ labels }))
}

/** The domain of the Job's leader, once that has a node. */
function domainOf(job: Job, topologyKey: string): string | undefined {
  const leader = job.indexes?.holderOf(LEADER)
  return leader?.terminating === false ? own(leader.node?.labels, topologyKey) : undefined
}

/** Does to the pods of a JobSet's Jobs what its pod webhook and its pod controller do. */
export class JobPlacement {
  /** By admitted shape and the leader's domain, so that followers share a shape. */
  readonly #edited: Cache<PodShape, Cache<string | undefined, PodShape>> = new Map()
  /** The domain that each Job's followers were last checked against. */
  readonly #domains: JournalledMap<Job, string>

  readonly #set: Workload & { readonly object: JobSetObject }

  constructor(set: Workload & { readonly object: JobSetObject }) {
    this.#set = set
    this.#domains = new JournalledMap(set.journal)
  }

  #topologyKeyOf(job: Job): string | undefined {
    const { object, name } = this.#set
    // The template of an inferred Job has no annotations.
    const { labels, annotations } = job.revision.storedShape ?? job.spec.template.metadata ?? {}
    if (!job.indexes || (own(annotations, EXCLUSIVE_ANNOTATION) ?? own(labels, JOB_KEY_LABEL)) !== undefined)
      return exclusiveKeyOf({ annotations })
    // A Job that was written by hand may lack all that the JobSet gave it.
    const place = placeOfJob(job, name)
    const replicatedJob = replicatedJobsOf(object).find((each) => each.name === place.replicatedJob)
    return replicatedJob && exclusiveKeyOf({ annotations: exclusivePlacementOf(object, replicatedJob) })
  }

  /** Why a Job with exclusive placement makes no more pods, if that is so. */
  whyNoFollowers(job: Job): string | undefined {
    const topologyKey = this.#topologyKeyOf(job)
    if (topologyKey === undefined || job.active >= job.desired || domainOf(job, topologyKey) !== undefined)
      return undefined
    return job.indexes
      ? `Job ${job.name} makes its other pods only once pod 0 has a domain of ${topologyKey} to itself.`
      : `Job ${job.name} gets no pods: ${EXCLUSIVE_ANNOTATION} needs completionMode Indexed.`
  }

  holdsBack(job: Job, index: number): boolean {
    const topologyKey = this.#topologyKeyOf(job)
    return topologyKey !== undefined && index !== LEADER && domainOf(job, topologyKey) === undefined
  }

  edit(job: Job, index: number, shape: PodShape): PodShape {
    const topologyKey = this.#topologyKeyOf(job)
    const domain = topologyKey === undefined || index === LEADER ? undefined : domainOf(job, topologyKey)
    return getOrCreate(
      getOrCreate(this.#edited, shape, () => new Map()),
      domain,
      () => {
        if (topologyKey === undefined) return withPriorityLabel(shape)
        const labelled = withRivalLabels(shape, job)
        if (domain !== undefined) return asFollower(labelled, topologyKey, domain)
        const written = job.template.isFromPod ? undefined : job.spec.template.spec?.nodeSelector
        return asLeader(labelled, topologyKey, own(written, topologyKey))
      },
    )
  }

  /** Deletes the followers of a leader that has gone to another domain. The Job counts them as failed. */
  followLeader(job: Job): void {
    const topologyKey = this.#topologyKeyOf(job)
    const domain = topologyKey && domainOf(job, topologyKey)
    if (topologyKey === undefined || domain === undefined || this.#domains.get(job) === domain) return
    this.#domains.set(job, domain)
    for (const pod of job.pods.filter(({ shape }) => own(shape.labels, JOB_KEY_LABEL) === undefined))
      job.deps.pods.update(pod, { labels: withRivalLabels(pod.shape, job).labels })
    const reason = `its leader has moved to ${topologyKey} ${domain}`
    for (const pod of job.pods.filter(({ shape }) => (own(shape.spec.nodeSelector, topologyKey) ?? domain) !== domain))
      job.deps.pods.terminate(pod, { type: 'Deleted', reason, disruption: 'ExclusivePlacementViolation' })
  }
}

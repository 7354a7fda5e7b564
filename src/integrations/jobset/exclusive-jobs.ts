import type { Journal } from '../../cluster/journal.js'
import { JournalledMap } from '../../cluster/journalled.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { type Cache, getOrCreate, own } from '../../kube/collections.js'
import type { Job } from '../../simulation/workloads/job.js'
import { EXCLUSIVE_ANNOTATION } from './objects.js'
import { asFollower, asLeader, exclusiveKeyOf, withPriorityLabel } from './placement.js'

const LEADER = 0

function topologyKeyOf(job: Job): string | undefined {
  // The template of an inferred Job has no annotations.
  return exclusiveKeyOf(job.revision.storedShape ?? { annotations: job.spec.template.metadata?.annotations })
}

/** The domain of the Job's leader, once that has a node. */
function domainOf(job: Job, topologyKey: string): string | undefined {
  const leader = job.indexes?.holderOf(LEADER)
  return leader?.terminating === false ? own(leader.node?.labels, topologyKey) : undefined
}

/** Why a Job with exclusive placement makes no more pods, if that is so. */
export function whyNoFollowers(job: Job): string | undefined {
  const topologyKey = topologyKeyOf(job)
  if (topologyKey === undefined || job.active >= job.desired || domainOf(job, topologyKey) !== undefined)
    return undefined
  return job.indexes
    ? `Job ${job.name} makes its other pods only once pod 0 has a domain of ${topologyKey} to itself.`
    : `Job ${job.name} gets no pods: ${EXCLUSIVE_ANNOTATION} needs completionMode Indexed.`
}

/** Does to the pods of a JobSet's Jobs what its pod webhook and its pod controller do. */
export class JobPlacement {
  /** By admitted shape and the leader's domain, so that followers share a shape. */
  readonly #edited: Cache<PodShape, Cache<string | undefined, PodShape>> = new Map()
  /** The domain that each Job's followers were last checked against. */
  readonly #domains: JournalledMap<Job, string>

  constructor(journal: Journal) {
    this.#domains = new JournalledMap(journal)
  }

  holdsBack(job: Job, index: number): boolean {
    const topologyKey = topologyKeyOf(job)
    return topologyKey !== undefined && index !== LEADER && domainOf(job, topologyKey) === undefined
  }

  edit(job: Job, index: number, shape: PodShape): PodShape {
    const topologyKey = topologyKeyOf(job)
    const domain = topologyKey === undefined || index === LEADER ? undefined : domainOf(job, topologyKey)
    return getOrCreate(
      getOrCreate(this.#edited, shape, () => new Map()),
      domain,
      () => {
        const labelled = withPriorityLabel(shape)
        if (topologyKey === undefined) return labelled
        if (domain !== undefined) return asFollower(labelled, topologyKey, domain)
        const written = job.template.isFromPod ? undefined : job.spec.template.spec?.nodeSelector
        return asLeader(labelled, topologyKey, own(written, topologyKey))
      },
    )
  }

  /** Deletes the followers of a leader that has gone to another domain. The Job counts them as failed. */
  followLeader(job: Job): void {
    const topologyKey = topologyKeyOf(job)
    const domain = topologyKey && domainOf(job, topologyKey)
    if (topologyKey === undefined || domain === undefined || this.#domains.get(job) === domain) return
    this.#domains.set(job, domain)
    const reason = `its leader has moved to ${topologyKey} ${domain}`
    for (const pod of job.pods.filter(({ shape }) => (own(shape.spec.nodeSelector, topologyKey) ?? domain) !== domain))
      job.deps.pods.terminate(pod, { type: 'Deleted', reason, disruption: 'ExclusivePlacementViolation' })
  }
}

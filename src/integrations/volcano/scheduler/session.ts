import type { Cluster } from '../../../cluster/cluster.js'
import { totalOf } from '../../../cluster/totals.js'
import { compareText, getOrCreate } from '../../../kube/collections.js'
import { dominantShare } from '../../../kube/requests.js'
import type { VolcanoConfig } from '../config/config.js'
import type { VolcanoGang, VolcanoGangSpec } from '../gang.js'
import { amountsIn, ResourceSum, totalRequestsOf } from './amounts.js'
import { DEFAULT_QUEUE, findQueue, inQueueOrder, QueueShare, shareOut } from './queues.js'

/** A gang's state in one scheduling cycle. As in Volcano, "job" means any PodGroup with its pods. */
export interface JobInfo {
  readonly gang: VolcanoGang
  readonly spec: VolcanoGangSpec
  readonly queue: QueueShare
  readonly priority: number
  /** The requests of the gang's placed pods. */
  readonly held: ResourceSum
  /** Whether the gang has its minimum placed. */
  isReady: boolean
  /** The gang's dominant resource share of the cluster. */
  share: number
}

export function inJobOrder(a: JobInfo, b: JobInfo): number {
  return (
    b.priority - a.priority ||
    Number(a.isReady) - Number(b.isReady) ||
    a.share - b.share ||
    a.gang.createdAt - b.gang.createdAt ||
    a.gang.serial - b.gang.serial ||
    compareText(a.gang.key, b.gang.key)
  )
}

export function byQueueThenJob(a: JobInfo, b: JobInfo): number {
  return a.queue === b.queue ? inJobOrder(a, b) : inQueueOrder(a.queue, b.queue)
}

/** The state of one Volcano scheduling cycle: the cluster's totals, and what each job and queue holds and deserves. */
export class Session {
  readonly cluster: Cluster
  readonly config: VolcanoConfig
  /** Has only the gangs whose PodGroup and Queue exist. */
  readonly jobs = new Map<VolcanoGang, JobInfo>()
  readonly queues = new Map<string, QueueShare>()
  readonly #guaranteed = new ResourceSum()

  constructor(cluster: Cluster, gangs: Iterable<VolcanoGang>, config: VolcanoConfig) {
    this.config = config
    this.cluster = cluster
    for (const { spec } of cluster.objects.list('Queue')) this.#guaranteed.add(amountsIn(spec?.guarantee?.resource))
    const defaultPriority = cluster.objects.list('PriorityClass').find((each) => each.globalDefault)?.value ?? 0
    for (const gang of gangs) if (gang.spec) this.#enter(gang, gang.spec, defaultPriority)

    const queues = [...this.queues.values()].sort((a, b) => compareText(a.name, b.name))
    const resources = new Set(queues.flatMap(({ demand }) => [...demand.keys()]))
    for (const resource of resources) shareOut(resource, this.total(resource), queues)
  }

  #enter(gang: VolcanoGang, spec: VolcanoGangSpec, defaultPriority: number): void {
    const object = findQueue(this.cluster, spec.queue || DEFAULT_QUEUE)
    if (!object) return
    const unguaranteed = (resource: string) => Math.max(0, this.total(resource) - this.#guaranteed.of(resource))
    const queue = getOrCreate(this.queues, object.metadata.name, () => new QueueShare(object, unguaranteed))
    const priority = this.cluster.objects.get('PriorityClass', spec.priorityClassName ?? '')?.value ?? defaultPriority
    const held = totalRequestsOf(gang.placed)
    queue.held.add(held)
    queue.demand.add(held).add(totalRequestsOf(gang.waiting))
    const share = this.shareOf(held)
    this.jobs.set(gang, { gang, spec, queue, priority, held, share, isReady: gang.placedCount.isMet })
  }

  total(resource: string): number {
    return totalOf(resource, this.cluster)
  }

  shareOf(held: ResourceSum): number {
    return dominantShare(held, (resource) => this.total(resource))
  }
}

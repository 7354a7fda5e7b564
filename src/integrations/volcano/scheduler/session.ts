import type { Cluster } from '../../../cluster/cluster.js'
import type { Node } from '../../../cluster/node.js'
import type { Pod } from '../../../cluster/pod.js'
import { compareText } from '../../../kube/collections.js'
import { hashOf } from '../../../kube/random.js'
import type { ControlPlane } from '../../../simulation/control-plane.js'
import type { VolcanoConfig } from '../config/config.js'
import { inPodOrder, type VolcanoGang } from '../gang.js'
import { PodGroups } from '../pod-groups.js'
import type { SchedulerCache } from './cache/cache.js'
import { floorOf, type Line, type Lines, Lineup, type Minimum } from './cache/lines.js'
import type { QueueInfo } from './cache/queue-info.js'
import type { Tiers } from './tiers.js'

export type SessionDeps = Pick<ControlPlane, 'cluster' | 'doubts' | 'pods' | 'workloads'>

interface QueueLineup<Needs> {
  readonly queue: QueueInfo
  readonly lineup: Lineup<Needs>
}

/** One scheduling cycle, as its actions see it. */
export class Session {
  readonly deps: SessionDeps
  readonly cache: SchedulerCache
  readonly cluster: Cluster
  readonly config: VolcanoConfig
  readonly tiers: Tiers
  readonly groups: PodGroups
  /** If it is set, no other gang is scheduled. The others keep their claims, and count in the queues' shares. */
  readonly only: VolcanoGang | undefined

  constructor(deps: SessionDeps, cache: SchedulerCache, only?: VolcanoGang) {
    this.deps = deps
    this.cache = cache
    this.cluster = cache.cluster
    this.config = cache.config
    this.tiers = cache.tiers
    this.groups = this.cluster.part(PodGroups)
    this.only = only
    this.tiers.open()
  }

  /** The queues that have such lines, unless `mayAnyGoOn` rules all of a queue's lines out by their floor. */
  queuesWith<Needs>(
    lines: Lines<Needs>,
    mayAnyGoOn: (queue: QueueInfo, floor: Minimum) => boolean = () => true,
  ): QueueInfo[] {
    const queues: QueueInfo[] = []
    const onlyQueue = this.only && this.cache.jobs.get(this.only)?.queue
    lines.byQueue.forEach((ofQueue, queue) => {
      if ((!this.only || queue === onlyQueue) && mayAnyGoOn(queue, floorOf(ofQueue))) queues.push(queue)
    })
    return queues
  }

  lineup<Needs>(lines: Lines<Needs>, queue: QueueInfo, mayGoOn: (line: Line<Needs>) => boolean): Lineup<Needs> {
    if (!this.only) return new Lineup(lines.byQueue.get(queue)?.byKey.values() ?? [], this.tiers.jobOrder, mayGoOn)
    const job = this.cache.jobs.get(this.only)
    const line = job && lines.lineOf(job)
    return new Lineup(line ? [{ ...line, jobs: [job] }] : [], this.tiers.jobOrder, mayGoOn)
  }

  /** A lineup for each of the queues that has a line that may go on, in the order of queues. */
  lineups<Needs>(
    lines: Lines<Needs>,
    queues: readonly QueueInfo[],
    testFor: (queue: QueueInfo) => (line: Line<Needs>) => boolean,
  ): QueueLineup<Needs>[] {
    return queues
      .map((queue) => ({ queue, lineup: this.lineup(lines, queue, testFor(queue)) }))
      .filter(({ lineup }) => !lineup.isEmpty)
      .sort((a, b) => this.tiers.queueOrder(a.queue, b.queue))
  }

  /** Those of the pods that are still Pending, in the order in which they are tried. */
  inOrder(pods: readonly Pod[]): Pod[] {
    const { tieBreaker } = this.cluster.chance
    const anyNode = tieBreaker && this.cluster.nodes[0]
    const drawOf = anyNode && ((pod: Pod) => tieBreaker(hashOf(pod.key), anyNode))
    const pending = pods.filter(({ node, terminating }) => !node && !terminating)
    return inPodOrder(pending, drawOf, this.tiers.ordersPodsByPriority)
  }

  bind(pod: Pod, node: Node): void {
    this.deps.pods.bind(pod, node, this.cache.scheduler)
  }

  /** Keeps room for a pod until the cycle ends. The pod is on the node meanwhile, but no controller is told. */
  pipeline(pod: Pod, node: Node): void {
    this.groups.pipelined.add(pod)
    this.cluster.bind(pod, node)
  }

  /** Gives up the room of the pipelined pods, which the next cycle finds anew. Returns the jobs that they belong to. */
  close(): VolcanoGang[] {
    if (this.groups.pipelined.size === 0) return []
    const gangs = new Set<VolcanoGang>()
    for (const pod of this.groups.pipelined) {
      const job = this.cache.jobOf(pod)
      if (job) gangs.add(job.gang)
      this.cluster.unbind(pod)
    }
    this.groups.pipelined.clear()
    return [...gangs].sort((a, b) => compareText(a.key, b.key))
  }
}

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
import type { JobInfo } from './cache/job-info.js'
import { type Line, type Lines, Lineup } from './cache/lines.js'
import type { QueueInfo } from './cache/queue-info.js'
import type { Tiers } from './tiers.js'

export type SessionDeps = Pick<ControlPlane, 'cluster' | 'doubts' | 'pods' | 'workloads'>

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

  /** A lineup for each queue that has a line that may go on. `testFor` gives the test, or nothing to skip the queue. */
  lineups<Needs>(
    lines: Lines<Needs>,
    testFor: (queue: QueueInfo) => ((line: Line<Needs>) => boolean) | undefined,
  ): Map<QueueInfo, Lineup<Needs>> {
    const lineups = new Map<QueueInfo, Lineup<Needs>>()
    const consider = (queue: QueueInfo, ofQueue: Iterable<Line<Needs>>) => {
      const mayGoOn = testFor(queue)
      const lineup = mayGoOn && new Lineup(ofQueue, this.tiers.jobOrder, mayGoOn)
      if (lineup && !lineup.isEmpty) lineups.set(queue, lineup)
    }
    const job = this.only && this.cache.jobs.get(this.only)
    const line = job && lines.lineOf(job)
    if (line) consider(job.queue, [{ ...line, jobs: [job] }])
    if (!this.only) for (const [queue, ofQueue] of lines.byQueue) consider(queue, ofQueue.values())
    return lineups
  }

  /** The jobs of the lineups, one queue after another. */
  *queueByQueue<Needs>(lineups: Map<QueueInfo, Lineup<Needs>>): Generator<JobInfo> {
    for (const [, lineup] of [...lineups].sort(([a], [b]) => this.tiers.queueOrder(a, b))) {
      for (let job = lineup.next(); job; job = lineup.next()) yield job
    }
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

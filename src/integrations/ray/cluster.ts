import { JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import { own, sumOf } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry, KubeObject } from '../../kube/kinds.js'
import { controllerOf, type Metadata } from '../../kube/objects/meta.js'
import { BatchOperator } from '../../simulation/operators/batch-operator.js'
import { adoptInferred } from '../../simulation/operators/inferred-children.js'
import type { Wanted } from '../../simulation/operators/operator.js'
import { compareParts } from '../../simulation/operators/spec-changes.js'
import type { SelfScaling } from '../../simulation/scaling/scale.js'
import { whyStuckOnDeadNodes } from '../../simulation/workloads/dead-nodes.js'
import { revisionHash } from '../../simulation/workloads/revision.js'
import { Stage } from '../../simulation/workloads/stages.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { areInPodGroup, noteAssumedGang, VOLCANO_SCHEDULER } from '../volcano/operators.js'
import { doubtSubGroups, podGroupName, podGroupOf, scheduledBy, schedulerOf } from './gangs.js'
import { type GroupPodSet, groupsOf, headName, podCountOf, REPLICA_LABEL, UNBOUNDED, withoutSizes } from './groups.js'
import type { ClusterSpec, RayClusterObject, WorkerGroup } from './objects.js'

/** A workload that runs something on a cluster. */
interface ClusterUser extends Workload {
  headLost(pod: Pod, reason: string): void
}

/** The RayCluster that a RayJob or a RayService makes. It has its owner's labels. */
export function clusterObject(name: string, owner: KubeObject, spec: ClusterSpec): RayClusterObject {
  const origin = { 'ray.io/originated-from-cr-name': owner.metadata.name, 'ray.io/originated-from-crd': owner.kind }
  const metadata: Metadata = { name, labels: { ...owner.metadata.labels, ...origin } }
  return { apiVersion: 'ray.io/v1', kind: 'RayCluster', metadata, spec }
}

/** The cluster of this name in a workload's namespace. */
export function clusterNamed(name: string | undefined, { deps, namespace }: Workload): RayCluster | undefined {
  const found = name && deps.workloads.findLive({ kind: 'RayCluster', namespace, name })
  return found instanceof RayCluster ? found : undefined
}

/** A name for the `number`th cluster of a workload. Real suffixes are random; these are the same in every run. */
export function freshClusterName(owner: Workload, number: number): string {
  const name = `${owner.name}-${revisionHash(owner.title, number).slice(0, 5)}`
  return clusterNamed(name, owner) ? freshClusterName(owner, number + 1) : name
}

/** Has a workload whose status names no cluster adopt those that the input lacks, and that KubeRay would have named so. */
export function adoptInferredClusters(owner: Workload): void {
  for (const { metadata } of owner.deps.cluster.objects.list('RayCluster')) {
    const suffix = metadata.name.startsWith(owner.name) ? metadata.name.slice(owner.name.length) : ''
    if (/^-(raycluster-)?[a-z0-9]+$/.test(suffix)) adoptInferred(owner, 'RayCluster', metadata.name)
  }
}

/** The controller of a RayCluster. */
export class RayCluster extends BatchOperator<'RayCluster'> implements SelfScaling {
  /** Where the load is taken to hold the autoscaled groups. */
  readonly level: 'min' | 'max' | undefined = undefined
  /** Whether the cluster's pods in the input are a gang of Volcano's. `undefined` if it had none. */
  readonly hadGang: boolean | undefined = undefined
  readonly #users = new JournalledSet<ClusterUser>(this.journal)
  /** For each lost pod of a replica with several hosts, the others of that replica. They go once it has gone. */
  readonly #doomed = new JournalledMap<Pod, readonly Pod[]>(this.journal)

  get #spec(): ClusterSpec {
    return this.object.spec ?? {}
  }

  /** A cluster runs until it is deleted. */
  override get jobRun(): undefined {
    return undefined
  }

  protected get isSuspended(): boolean {
    return this.#spec.suspend === true
  }

  /** The name of the RayJob that made the cluster. It has the PodGroup. */
  get #job(): string | undefined {
    const owner = controllerOf(this.metadata) ?? this.parent
    return owner?.kind === 'RayJob' ? owner.name : undefined
  }

  /** The batch scheduler of the cluster's pods, if they have one. */
  get scheduler(): string | undefined {
    if (this.hadGang !== undefined) return this.hadGang ? VOLCANO_SCHEDULER : undefined
    return schedulerOf(this.object.metadata, this.deps.cluster)
  }

  get isReady(): boolean {
    return this.isRunning && this.children.length > 0 && this.countFrom(Stage.ready) >= this.desired
  }

  /** Has a workload told when the cluster is ready, and when it loses its head. */
  usedBy(user: ClusterUser): void {
    this.#users.add(user)
  }

  override afterLoad(): void {
    this.set('hadGang', areInPodGroup(this.pods, podGroupName(this.#job ?? this.name)))
    super.afterLoad()
  }

  #countOf({ name, count, includes }: GroupPodSet, group: WorkerGroup | undefined): number {
    if (!group || !this.#spec.enableInTreeAutoscaling) return count
    if (this.level === 'min') return podCountOf(group, 0)
    const most = podCountOf(group, UNBOUNDED)
    if (this.level === 'max' && (group.maxReplicas ?? UNBOUNDED) < UNBOUNDED) return most
    // KubeRay leaves it to the autoscaler to remove workers, which does that only once they are idle.
    const isLive = (pod: Pod) => !pod.terminating && includes?.(pod.shape)
    const running = this.runnerOf(name)?.desired ?? sumOf(this.pods, (pod) => Number(isLive(pod)))
    return Math.max(count, Math.min(running, most))
  }

  protected wantedByRun(): Wanted {
    const { scheduler } = this
    const owner = this.#job ?? this.name
    const podSets = groupsOf(this.name, this.#spec, ['spec']).map((podSet, position) => {
      const count = this.#countOf(podSet, this.#spec.workerGroupSpecs?.[position - 1])
      return scheduledBy(scheduler, { ...podSet, count }, { owner, task: podSet.group })
    })
    if (scheduler === VOLCANO_SCHEDULER && !this.hadGang) noteAssumedGang(this.root)
    if (scheduler === VOLCANO_SCHEDULER) doubtSubGroups(this.root, this.#spec)
    const hasGroup = scheduler === VOLCANO_SCHEDULER && this.#job === undefined
    return { podSets, objects: hasGroup ? [podGroupOf(this.object.metadata, this.#spec)] : [] }
  }

  holdAt(level: 'min' | 'max'): boolean {
    const { enableInTreeAutoscaling, workerGroupSpecs = [] } = this.#spec
    if (!enableInTreeAutoscaling || !this.isRunning) return false
    const open = workerGroupSpecs.find(({ maxReplicas = UNBOUNDED }) => maxReplicas >= UNBOUNDED)
    if (level === 'max' && open) {
      const message = `Worker group ${open.groupName} of ${this.root.title} can grow without end, so it is left at its size. Set its maxReplicas.`
      this.deps.doubts.raise({ code: 'pod-autoscaler', message }, this.root)
    }
    this.set('level', level)
    this.watchedChanged()
    return true
  }

  override update(entry: Entry): void {
    const before = this.entry
    super.update(entry)
    if (this.#spec.upgradeStrategy?.type !== 'Recreate') return
    const partOf = ({ spec }: RayClusterObject) => ({ ...withoutSizes(spec), suspend: undefined })
    if (!this.root.isChange(compareParts<'RayCluster'>([before, entry], partOf, this.deps.cluster.registry))) return
    this.root.permitOutage()
    this.restart()
  }

  #headLost(pod: Pod, reason: string): void {
    for (const user of this.#users) user.headLost(pod, reason)
    if (this.parent?.kind === 'RayJob') return
    const { cluster, doubts } = this.deps
    const mayHaveJob = isInferred(this.metadata) && !cluster.coverage.isComplete('RayJob')
    if (this.#job !== undefined || mayHaveJob) {
      const message = `${this.title} loses its head, and the input lacks any RayJob that would fail with it. ${cluster.coverage.howToAdd('RayCluster', 'RayJob')}`
      doubts.raise({ code: 'inferred-owner', message }, this.root)
    } else {
      const message = `${this.root.title} loses its head. Unless it has GCS fault tolerance, all that runs on it ends.`
      cluster.notes.add('ray-head-lost', message)
    }
  }

  protected override podLost(pod: Pod, reason: string): void {
    const { labels } = pod.shape
    if (this.isIn(pod, headName(this.name))) this.#headLost(pod, reason)
    const replica = own(labels, REPLICA_LABEL)
    if (replica === undefined) return
    const isOtherHost = (other: Pod) => !other.terminating && own(other.shape.labels, REPLICA_LABEL) === replica
    this.#doomed.set(pod, this.deps.workloads.ownerOf(pod).pods.filter(isOtherHost))
  }

  override reconcile(): void {
    super.reconcile()
    for (const lost of [...this.#doomed.keys()].filter(({ gone }) => gone).sort((a, b) => a.id - b.id)) {
      for (const pod of this.#doomed.get(lost) ?? []) this.deletePod(pod, 'its replica has lost a host')
      this.#doomed.delete(lost)
    }
    if (this.restarts > 0) this.#awaitOldPods()
    if (this.isReady) for (const user of this.#users) if (user !== this.parent) this.deps.workloads.requeue(user)
  }

  #awaitOldPods(): void {
    const old = this.children.filter(({ deleted, pods }) => deleted && pods.length > 0)
    const stuck = whyStuckOnDeadNodes(old.flatMap(({ pods }) => pods))
    this.holdAll(old.length > 0 ? (stuck ?? 'No new pod is made until the old ones have gone.') : undefined)
  }
}

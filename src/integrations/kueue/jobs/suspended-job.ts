import type { Pod } from '../../../cluster/pod.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { getOrCreate, own, type WeakCache } from '../../../kube/collections.js'
import { isInferred } from '../../../kube/inferred.js'
import { type Entry, identityOf } from '../../../kube/kinds.js'
import type { Metadata } from '../../../kube/objects/meta.js'
import type { PodSpec } from '../../../kube/objects/pod.js'
import type { Termination } from '../../../simulation/events.js'
import { Owner } from '../../../simulation/operators/owner.js'
import { Job } from '../../../simulation/workloads/job.js'
import { Stage } from '../../../simulation/workloads/stages.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { Injectable, injected } from '../injection.js'
import { MIN_PARALLELISM_ANNOTATION } from '../labels.js'
import { podSetsIn, type QueuedPodSet, setOfPod, storedPodSets } from '../pod-sets.js'
import { jobMetadataOf } from '../scope.js'
import { QueuedJob, type Reservation } from './queued-job.js'

/** By reservation, each pod as it is once admitted. So equal pods keep sharing a shape. */
const ADMITTED_SHAPES: WeakCache<Reservation, WeakCache<PodShape, PodShape>> = new WeakMap()

/** A job of any kind that waits suspended, without pods. */
export class SuspendedJob extends QueuedJob {
  readonly workload: Workload
  readonly root: Workload
  /** Whether the input has it running, so that its templates have what admission added to them. */
  readonly wasInjected: boolean

  constructor(workload: Workload, localQueue: string, queuedAt: number, wasInjected = false) {
    const { key, namespace, name, title, deps } = workload
    super(deps.cluster, { key: identityOf(key), namespace, name, title, localQueue, queuedAt })
    this.workload = workload
    this.root = workload.root
    this.wasInjected = wasInjected
  }

  get metadata(): Pick<Metadata, 'labels' | 'annotations'> {
    const entry = this.cluster.objects.find(this.workload.key)
    return entry ? jobMetadataOf(entry) : this.workload.metadata
  }

  get pods(): Iterable<Pod> {
    return this.workload.allPods
  }

  get hasEnded(): boolean {
    return this.workload.deleted || this.workload.jobRun?.state === 'ended'
  }

  get isReady(): boolean {
    return this.workload.countFrom(Stage.ready) >= this.workload.desired
  }

  /** The object that has its pod sets. A TrainJob's are those of the JobSet that it makes from its runtime. */
  get #source(): Entry | undefined {
    const { workload } = this
    const jobSet =
      workload instanceof Owner ? workload.liveChildren.find(({ key }) => key.kind === 'JobSet') : undefined
    return this.cluster.objects.find((jobSet ?? workload).key)
  }

  /** A pod set's spec as its author wrote it. */
  asWritten({ name, spec }: QueuedPodSet): PodSpec {
    const recorded = this.stored?.spec?.podSets?.find((each) => each.name === name)?.template?.spec
    return this.wasInjected ? this.cluster.part(Injectable).removedFrom(spec, recorded ?? {}) : spec
  }

  readPodSets(): readonly QueuedPodSet[] {
    const { workload, stored, cluster } = this
    const source = this.#source
    const isKnown = source?.definition.podSets && !isInferred(source.object.metadata)
    if (stored && !isKnown) return storedPodSets(stored, cluster)
    return (source ? podSetsIn(source, cluster) : []).map((podSet) => ({
      ...podSet,
      ...(workload instanceof Job && this.#sizeOf(workload)),
      spec: this.asWritten(podSet),
    }))
  }

  /** Partial admission overwrites a Job's parallelism, and leaves what was asked for in its Workload. */
  #sizeOf({ spec, succeeded, origin }: Job): Pick<QueuedPodSet, 'count' | 'minCount'> {
    const least = Number(own(this.metadata.annotations, MIN_PARALLELISM_ANNOTATION))
    const recorded = least > 0 && (this.wasInjected || !origin) ? this.stored?.spec?.podSets?.[0]?.count : undefined
    const left = (spec.completions ?? Number.POSITIVE_INFINITY) - succeeded
    const count = Math.max(0, Math.min(recorded ?? spec.parallelism ?? 1, left))
    return { count, minCount: least > 0 && least < count ? least : undefined }
  }

  start({ admission }: Reservation): void {
    if (!this.workload.hasHold) return
    const [asked, given] = [this.podSets[0], admission.podSets[0]]
    const count = asked?.minCount === undefined ? undefined : given?.count
    this.workload.letStart(count)
    if (!asked || count === undefined || count >= asked.count) return
    const message = `Kueue admits ${count} of the ${asked.count} pods of ${this.title}, as its job-min-parallelism allows. It does not grow back.`
    this.cluster.notes.add('partial-admission', message)
  }

  stop(eviction?: Termination): void {
    this.workload.hold(eviction)
    this.cluster.journal.set(this.workload, 'admittedCount', this.podSets[0]?.minCount && this.podSets[0].count)
  }

  /** One of its pods as admission leaves it. The pod may be a copy of a stored one, from an earlier admission. */
  edit(shape: PodShape): PodShape {
    const { reservation } = this
    const podSet = setOfPod(this.podSets, shape)
    const injection = podSet && reservation?.injections.get(podSet.name)
    if (!reservation || !injection) return shape
    return getOrCreate(
      getOrCreate(ADMITTED_SHAPES, reservation, () => new WeakMap()),
      shape,
      () => {
        const spec = this.wasInjected ? this.cluster.part(Injectable).removedFrom(shape.spec, podSet.spec) : shape.spec
        const edit = injected(shape.with({ spec }), injection)
        return shape.with({ ...edit, spec: { ...spec, ...edit.spec } })
      },
    )
  }
}

import type { Entry, KubeObject } from '../../kube/kinds.js'
import { areEqual } from '../../kube/overlay.js'
import { Field } from '../../kube/validation/field.js'
import { formatRefusal } from '../../kube/validation/validate.js'
import { adoptInferred } from '../../simulation/operators/inferred-children.js'
import { Owner } from '../../simulation/operators/owner.js'
import { isResize } from '../../simulation/operators/spec-changes.js'
import type { JobRun, SamplePod, Workload, WorkloadDeps } from '../../simulation/workloads/workload.js'
import { JobSet } from '../jobset/controller.js'
import { type JobSetObject, replicatedJobsOf } from '../jobset/objects.js'
import { checkJobSet } from '../jobset/validation.js'
import { ineffectiveSettings, isInitializer, jobSetOf, PLAIN_RUNTIME, podGroupOf, type RuntimeSpec } from './job-set.js'
import { hasEnded, isManagedElsewhere, runtimeOf, type TrainJobObject } from './objects.js'

/** A TrainJob: it makes a JobSet from its runtime, and leaves that as it is while it runs. */
export class TrainJob extends Owner {
  readonly entry: Entry<'TrainJob'>
  readonly jobSet: JobSet | undefined = undefined
  /** Whether it was applied since its JobSet was last written. */
  readonly isStale: boolean = false
  /** Whether a question has changed `numNodes`, which no user can do to a running TrainJob. */
  readonly isResized: boolean = false

  constructor(deps: WorkloadDeps, entry: Entry<'TrainJob'>) {
    super(deps, entry)
    this.entry = entry
  }

  get object(): TrainJobObject {
    return this.entry.object
  }

  override adopt(child: Workload): void {
    if (!(child instanceof JobSet)) return
    super.adopt(child)
    this.set('jobSet', child)
    // An initializer only downloads, and what matters is whether the trainer fits after it.
    child.takeAsBrief(
      replicatedJobsOf(child.object)
        .filter(isInitializer)
        .map(({ name }) => name),
    )
  }

  override afterLoad(): void {
    adoptInferred(this, 'JobSet', this.name)
  }

  update(entry: Entry<'TrainJob'>): void {
    const { object } = entry
    const hasNewSize = object.spec.trainer?.numNodes !== this.object.spec.trainer?.numNodes
    if (hasNewSize && isResize(this.entry, entry)) this.set('isResized', true)
    if (Boolean(object.spec.suspend) !== Boolean(this.object.spec.suspend)) this.set('isChanged', true)
    this.set('entry', entry)
    this.set('isStale', true)
    this.deps.workloads.requeue(this)
  }

  #owned<T extends KubeObject>(object: T): T {
    return { ...object, metadata: { ...object.metadata, ownerReferences: [this.referenceToSelf] } }
  }

  #createPodGroup(jobSet: JobSetObject, runtime: RuntimeSpec): void {
    const podGroup = podGroupOf(jobSet, runtime)
    const stored = this.deps.cluster.objects.get('VolcanoPodGroup', this.name, this.namespace)
    if (podGroup && (!stored || this.isResized)) this.deps.api.create(this.#owned(podGroup))
  }

  #whyRefused(jobSet: JobSetObject): string | undefined {
    if (this.deps.cluster.objects.get('JobSet', this.name, this.namespace)) return 'another JobSet has its name'
    return (
      Field.judge((root) => checkJobSet(jobSet, root))
        .refusals.map(formatRefusal)
        .join('; ') || undefined
    )
  }

  /** Only a suspended JobSet is written again, or one that is being suspended. */
  #steer({ object: stored }: JobSet, runtime: RuntimeSpec | undefined): void {
    const { suspend = false } = this.object.spec
    if (!suspend && !stored.spec?.suspend && !this.isResized) return
    const fresh = runtime && jobSetOf(this.object, runtime)
    const namesOf = (jobSet: JobSetObject) => replicatedJobsOf(jobSet).map(({ name }) => name)
    const spec = fresh && areEqual(namesOf(fresh), namesOf(stored)) ? fresh.spec : stored.spec
    this.deps.api.create({ ...stored, spec: { ...spec, suspend } })
    if (fresh) this.#createPodGroup(fresh, runtime)
  }

  #sync(): void {
    const { object, jobSet, isStale } = this
    if (this.deleted || hasEnded(object) || isManagedElsewhere(object)) return
    const known = runtimeOf(object, this.deps.cluster.objects)?.object.spec
    this.set('isStale', false)
    if (jobSet && !jobSet.deleted) {
      if (isStale || (jobSet.object.spec?.suspend && !object.spec.suspend)) this.#steer(jobSet, known)
      return
    }
    // Applying it raises a doubt about the runtime that stands in.
    const runtime = known ?? (this.origin && PLAIN_RUNTIME)
    if (!runtime) return
    const fresh = jobSetOf(object, runtime)
    const refusal = this.#whyRefused(fresh)
    if (refusal) {
      this.reject({ code: 'refused', message: `Its JobSet is refused: ${refusal}` })
      return
    }
    for (const clause of ineffectiveSettings(object, runtime))
      this.deps.cluster.notes.add('runtime-ignores', `In ${this.title}, ${clause}.`)
    this.#createPodGroup(fresh, runtime)
    this.deps.api.create(this.#owned(fresh))
  }

  override get jobRun(): JobRun {
    const { state = 'active', storedStart } = (!this.jobSet?.deleted && this.jobSet?.jobRun) || {}
    if (this.deleted || hasEnded(this.object) || state === 'ended') return { state: 'ended' }
    return { state: this.object.spec.suspend ? 'suspended' : 'active', storedStart }
  }

  override complete(): void {
    this.jobSet?.complete()
    if (this.jobRun.state === 'ended')
      this.deps.api.delete({ kind: 'VolcanoPodGroup', namespace: this.namespace, name: this.name })
  }

  override get whyFewPods(): string | undefined {
    return this.jobSet?.whyFewPods
  }

  override reconcile(): void {
    super.reconcile()
    this.#sync()
  }

  override samplePods(): SamplePod[] {
    this.#sync()
    return super.samplePods()
  }

  override moreReplicas(): Generator<SamplePod> {
    this.#sync()
    return super.moreReplicas()
  }
}

import { Cell, JournalledMap } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape, ShapeFields } from '../../cluster/pod-shape.js'
import { type Cache, getOrCreate, groupBy, own } from '../../kube/collections.js'
import { digest } from '../../kube/digest.js'
import type { Entry } from '../../kube/kinds.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import type { CronJobObject, JobObject } from '../../kube/objects/workloads.js'
import { Template } from '../../kube/template.js'
import { epochSeconds } from '../../kube/time.js'
import { COMPLETION_INDEX, INDEX_FAILURES_ANNOTATION } from '../../kube/well-known.js'
import { plural } from '../../kube/wording.js'
import type { Admitted } from '../admission/admission.js'
import type { Termination } from '../events.js'
import {
  CompletionIndexes,
  countIndexes,
  indexLabel,
  storedIndexOf,
  withIndex,
  withoutIndex,
} from './completion-indexes.js'
import { podsToDelete } from './deletion-order.js'
import { IndexSelectors } from './index-selectors.js'
import { podEditorOf } from './pod-editor.js'
import { checkPodLimit } from './pod-limit.js'
import { Revision } from './revision.js'
import { Stage } from './stages.js'
import { noteSuspended } from './suspension.js'
import type { JobRun, WorkloadDeps } from './workload.js'
import { type SamplePod, Workload } from './workload.js'

const DEFAULT_BACKOFF_LIMIT = 6
const FIRST_BACKOFF_SECONDS = 10
const LONGEST_BACKOFF_SECONDS = 600

const POLICY_SAYS_SO = 'its podFailurePolicy says so'

/** What a `PodEditor` is given for a pod of a Job that is not Indexed. */
const NO_INDEX = -1

function specOf(object: JobObject | CronJobObject): JobObject['spec'] {
  const { spec } = object
  if (!('jobTemplate' in spec)) return spec
  return { ...spec.jobTemplate.spec, suspend: spec.suspend || spec.jobTemplate.spec.suspend }
}

/** The `activeDeadlineSeconds` of a Job's pods, if each has to last as long as the Job. Shorter ones may well keep it. */
export function podDeadlineIn({ parallelism = 1, completions = parallelism, template }: JobObject['spec']) {
  return completions <= parallelism ? template.spec?.activeDeadlineSeconds : undefined
}

/** A Job, or one run of a CronJob. Its pods keep running until `complete` is called. */
export class Job extends Workload {
  readonly spec: JobObject['spec']
  readonly template: Template
  readonly revision: Revision
  readonly succeeded: number
  readonly failures: number
  readonly finished: boolean
  readonly storedStart: number | undefined
  /** The time before which no lost pod is replaced. */
  readonly backoffUntil: number = 0
  /** Set once the whole Job has failed, and wants no more pods: the reason in its condition. */
  readonly failure: string | undefined
  readonly failedIndexes: number
  /** Set for an Indexed Job. */
  readonly indexes: CompletionIndexes | undefined
  /** For `backoffLimitPerIndex`: how often each index has failed. */
  readonly #failuresByIndex = new JournalledMap<number, number>(this.journal)
  readonly #attemptsByIndex = new JournalledMap<number, number>(this.journal)
  readonly #hasFewerCompletions = new Cell(this.journal, false)
  /** Each admitted shape without an index. One that is copied from a stored pod has that pod's. */
  readonly #sharedShapes: Cache<PodShape, PodShape> = new Map()

  constructor(deps: WorkloadDeps, entry: Entry<'Job' | 'CronJob'>) {
    super(deps, entry)
    const { object } = entry
    const status = entry.kind === 'Job' ? (object as JobObject).status : undefined
    this.spec = specOf(object)
    this.template = Template.of(entry)
    this.revision = this.#newRevision()
    this.succeeded = status?.succeeded ?? countIndexes(status?.completedIndexes)
    this.failedIndexes = countIndexes(status?.failedIndexes)
    const ended = [status?.completedIndexes, status?.failedIndexes]
    this.indexes = this.spec.completionMode === 'Indexed' ? new CompletionIndexes(this.journal, ...ended) : undefined
    const failed = status?.conditions?.find(
      (each) => each.status === 'True' && /^Fail(ed|ureTarget)$/.test(each.type ?? ''),
    )
    this.failure = failed && (failed.reason || 'Failed')
    this.failures = status?.failed ?? 0
    this.storedStart = epochSeconds(status?.startTime)
    this.finished = status?.conditions?.some((each) => each.status === 'True' && each.type !== 'Suspended') ?? false
  }

  #newRevision(): Revision {
    const controller = { ...this.referenceToSelf, kind: 'Job' }
    const identity = { 'job-name': this.name, 'controller-uid': this.metadata.uid ?? digest(this.title) }
    // Each label comes with its prefix and, as before Kubernetes 1.27, without.
    const labels = Object.entries(this.spec.manualSelector ? {} : identity).flatMap(([key, value]) => [
      [`batch.kubernetes.io/${key}`, value],
      [key, value],
    ])
    return new Revision(this.deps, this.namespace, controller, this.spec.template, Object.fromEntries(labels))
  }

  override get startsWithoutPods(): boolean {
    return this.isNew || this.kind === 'CronJob'
  }

  override afterLoad(): void {
    this.revision.learnFrom(this.pods.at(-1))
    if (this.indexes) this.#loadIndexes(this.indexes)
  }

  #loadIndexes(indexes: CompletionIndexes): void {
    const byHavingIndex = groupBy(this.pods, (pod) => storedIndexOf(pod) !== undefined)
    // Only a pod that was written by hand has no index.
    for (const pod of [true, false].flatMap((hasIndex) => byHavingIndex.get(hasIndex) ?? [])) {
      const index = storedIndexOf(pod) ?? indexes.next
      indexes.assign(pod, index)
      this.podChanged(pod)
      const failures = Number(own(pod.shape.annotations, INDEX_FAILURES_ANNOTATION))
      if (failures > 0) this.#failuresByIndex.set(index, failures)
    }
  }

  /** Takes what its owner says of it, but for the template. */
  learnSpec(spec: JobObject['spec']): void {
    this.set('spec', { ...spec, suspend: this.spec.suspend, template: this.spec.template })
    if (!this.indexes && spec.completionMode === 'Indexed') {
      const indexes = new CompletionIndexes(this.journal)
      this.set('indexes', indexes)
      this.#loadIndexes(indexes)
    }
    this.deps.workloads.requeue(this)
  }

  suspend(): void {
    if (this.spec.suspend) return
    this.set('spec', { ...this.spec, suspend: true })
    this.deps.workloads.requeue(this)
  }

  /** Resumes a suspended Job, whose template may have gained scheduling rules. */
  resumeWith(template: PodTemplate): void {
    this.set('spec', { ...this.spec, suspend: false, template })
    this.set('revision', this.#newRevision())
    this.deps.workloads.requeue(this)
  }

  override get jobRun(): JobRun {
    const { spec, storedStart } = this
    const hasEnded = this.deleted || this.failure !== undefined || this.isComplete
    const state = hasEnded ? 'ended' : spec.suspend ? 'suspended' : 'active'
    return { state, storedStart, deadline: spec.activeDeadlineSeconds }
  }

  override exceedDeadline(message: string): void {
    this.set('failure', 'DeadlineExceeded')
    this.set('ownProblem', { code: 'failed', message })
  }

  /** Lets its pods succeed, and with them all the completions that are left. */
  override complete(): void {
    for (const pod of [...this.pods]) this.deps.pods.finish(pod)
    this.set('succeeded', Math.max(this.succeeded, this.spec.completions ?? 1))
  }

  /** Lets one pod succeed, and with it all the completions that would have run in its place. */
  completePod(pod: Pod): void {
    const { parallelism = 1, completions = parallelism } = this.spec
    const share = Math.min(Math.ceil(completions / parallelism), this.#indexesLeft)
    this.set('succeeded', this.succeeded + Math.max(0, share - 1))
    this.deps.pods.finish(pod)
  }

  /** Stops a pod that counts as failed, though nothing has disrupted it. */
  failPod(pod: Pod, reason: string): void {
    this.#countFailure(pod, reason, undefined)
    this.deletePod(pod, reason)
  }

  get isComplete(): boolean {
    if (this.failure) return false
    const { completions } = this.spec
    return (
      this.finished ||
      (completions === undefined ? this.succeeded > 0 && this.active === 0 : this.succeeded >= completions)
    )
  }

  /** Whether as many pods are Ready, or have succeeded, as it runs at a time. */
  get isReady(): boolean {
    const { parallelism = 1, completions = parallelism } = this.spec
    return this.succeeded + this.countFrom(Stage.ready) >= Math.min(parallelism, completions)
  }

  get desired(): number {
    const { completions, suspend } = this.spec
    const parallelism = this.admittedCount ?? this.spec.parallelism ?? 1
    if (this.deleted || this.finished || suspend) return 0
    // Without a number of completions, the first success means that the work queue is empty.
    if (completions === undefined) return this.succeeded > 0 ? this.active : parallelism
    return Math.max(0, Math.min(parallelism, completions - this.succeeded))
  }

  update(entry: Entry<'Job' | 'CronJob'>): void {
    const { desired, spec } = this
    this.set('spec', specOf(entry.object))
    if (this.indexes && (this.spec.completions ?? 1) < (spec.completions ?? 1)) this.#hasFewerCompletions.set(true)
    const template = Template.of(entry)
    const hasChanged = this.isChange(this.template.compareSpec(template))
    if (hasChanged || this.template.isFromPod) this.set('revision', this.#newRevision())
    this.set('template', template)
    if (hasChanged || this.desired !== desired) this.set('isChanged', true)
  }

  /** The action of the first `podFailurePolicy` rule that matches `DisruptionTarget`. */
  get #actionOnDisruption(): string | undefined {
    const rules = this.spec.podFailurePolicy?.rules ?? []
    return rules.find((rule) => rule.onPodConditions?.some(({ type }) => type === 'DisruptionTarget'))?.action
  }

  override podSucceeded(pod: Pod): void {
    this.set('succeeded', this.succeeded + 1)
    this.indexes?.end(pod)
  }

  get #waitsForExit(): boolean {
    return (this.spec.podReplacementPolicy ?? (this.spec.podFailurePolicy && 'Failed')) === 'Failed'
  }

  override podChanged(pod: Pod): void {
    if (pod.gone || (pod.terminating && !this.#waitsForExit)) this.indexes?.release(pod)
  }

  override podTerminating(pod: Pod, { disruption, reason }: Termination): void {
    if (this.isHeld || !disruption) return
    podEditorOf(this)?.childPodTerminating?.(this)
    this.#countFailure(pod, reason, this.#actionOnDisruption)
  }

  #countFailure(pod: Pod, reason: string, action: string | undefined): void {
    if (this.failure || action === 'Ignore') return
    const { backoffLimitPerIndex: perIndex, maxFailedIndexes = Number.POSITIVE_INFINITY } = this.spec
    const { backoffLimit = perIndex === undefined ? DEFAULT_BACKOFF_LIMIT : Number.POSITIVE_INFINITY } = this.spec
    const index = this.indexes?.of(pod) ?? 0
    const ofIndex = 1 + (this.#failuresByIndex.get(index) ?? 0)
    const setProblem = (what: string, rule: string) =>
      this.set('ownProblem', { code: 'failed', message: `${what} fails when it loses a pod (${reason}): ${rule}.` })
    const subject = this.parent ? `Job ${this.name}` : 'The Job'
    const fail = (failure: string, rule: string) => {
      this.set('failure', failure)
      setProblem(subject, rule)
    }

    this.set('failures', this.failures + 1)
    if (action === 'FailJob') {
      fail('PodFailurePolicy', POLICY_SAYS_SO)
    } else if (this.failures > backoffLimit) {
      fail('BackoffLimitExceeded', `${plural(this.failures, 'failure')} is past backoffLimit ${backoffLimit}`)
    } else if (perIndex === undefined) {
      this.#backOff(this.failures)
    } else if (ofIndex <= perIndex && action !== 'FailIndex') {
      this.#failuresByIndex.set(index, ofIndex)
      this.#backOff(ofIndex)
    } else {
      this.set('failedIndexes', this.failedIndexes + 1)
      this.indexes?.end(pod)
      const tooMany = `${plural(ofIndex, 'failure')} is past backoffLimitPerIndex ${perIndex}`
      setProblem('An index, and in the end the Job,', ofIndex > perIndex ? tooMany : POLICY_SAYS_SO)
      if (this.failedIndexes > maxFailedIndexes)
        fail('MaxFailedIndexesExceeded', `more than maxFailedIndexes, ${maxFailedIndexes}, have failed`)
      else if (this.#indexesLeft === 0) this.set('failure', 'FailedIndexes')
    }
  }

  get #indexesLeft(): number {
    return (this.spec.completions ?? Number.POSITIVE_INFINITY) - this.succeeded - this.failedIndexes
  }

  #backOff(failures: number): void {
    const { clock, workloads } = this.deps
    const delay = Math.min(LONGEST_BACKOFF_SECONDS, FIRST_BACKOFF_SECONDS * 2 ** (failures - 1))
    this.set('backoffUntil', Math.max(this.backoffUntil, clock.elapsed + delay))
    clock.after(delay, () => workloads.requeue(this))
  }

  /** The pod of an index. It has the label only where something could tell it from its siblings by that. */
  #admitAt(index: number): Admitted {
    const isToldApart = this.deps.cluster.part(IndexSelectors).existFor(this.spec.template.spec)
    const admitted = isToldApart ? this.revision.admitOne(indexLabel(index), () => ({})) : this.revision.admit()
    if (admitted.refusal !== undefined) return admitted
    const { shape } = admitted
    const ofIndex = isToldApart
      ? withIndex(shape, index)
      : getOrCreate(this.#sharedShapes, shape, () => withoutIndex(shape))
    return { shape: podEditorOf(this)?.editPod(this, index, ofIndex) ?? ofIndex }
  }

  #admitNext(): Admitted {
    if (this.indexes) return this.#admitAt(this.indexes.next)
    const admitted = this.revision.admit()
    const edited = admitted.refusal === undefined && podEditorOf(this)?.editPod(this, NO_INDEX, admitted.shape)
    return edited ? { shape: edited } : admitted
  }

  /** An unused name for the pod of an index. Real ones end at random; these count the index's pods. */
  #nameAt(index: number): string {
    const nameOf = (attempt: number) => `${this.name}-${index}-${attempt}`
    let attempt = 1 + (this.#attemptsByIndex.get(index) ?? 0)
    while (this.deps.cluster.podsByKey.has(`${this.namespace}/${nameOf(attempt)}`)) attempt++
    this.#attemptsByIndex.set(index, attempt)
    return nameOf(attempt)
  }

  /** Creates a pod, and returns whether that worked. */
  #startPod(): boolean {
    const index = this.indexes?.next
    if (podEditorOf(this)?.holdsBackPod(this, index ?? NO_INDEX)) return false
    if (index === undefined) return this.createPod(this.#admitNext()) !== undefined
    if (index >= (this.spec.completions ?? 1)) return false
    const pod = this.createPod(this.#admitAt(index), this.#nameAt(index))
    if (pod) this.indexes?.assign(pod, index)
    else this.#attemptsByIndex.set(index, (this.#attemptsByIndex.get(index) ?? 1) - 1)
    return pod !== undefined
  }

  /** Gives each pod its index label, since something now selects by it. */
  labelPodsByIndex(): void {
    for (const pod of this.pods) {
      const index = pod.stored ? undefined : this.indexes?.of(pod)
      if (index === undefined || own(pod.shape.labels, COMPLETION_INDEX) !== undefined) continue
      const { labels, annotations } = withIndex(pod.shape, index)
      this.deps.pods.update(pod, { labels, annotations })
    }
  }

  override describePod(pod: Pod): ShapeFields {
    const index = pod.stored ? undefined : this.indexes?.of(pod)
    if (index === undefined) return pod.shape
    const shape = withIndex(pod.shape, index)
    const hostname = { hostname: `${this.name}-${index}` }
    return { ...shape, spec: { ...shape.spec, ...hostname } }
  }

  #deleteSurplus(wanted: number): void {
    const reason = 'its Job no longer wants it'
    if (this.#hasFewerCompletions.value) {
      const isPastEnd = (pod: Pod) => (this.indexes?.of(pod) ?? 0) >= (this.spec.completions ?? 1)
      for (const pod of this.pods.filter(isPastEnd)) this.deletePod(pod, reason)
      this.#hasFewerCompletions.set(false)
    }
    if (this.active <= wanted) return
    for (const pod of podsToDelete(this.active - wanted, this.pods, this.deps.cluster.chance))
      this.deletePod(pod, reason)
  }

  reconcile(): void {
    checkPodLimit(this)
    if (this.spec.suspend) noteSuspended(this)
    const wanted = this.failure ? 0 : Math.max(0, Math.min(this.desired, this.#indexesLeft))
    if (!this.finished || this.deleted) this.#deleteSurplus(wanted)
    if (this.deps.clock.elapsed < this.backoffUntil) return
    const present = () => this.countFrom(this.#waitsForExit ? Stage.terminating : Stage.pending)
    while (present() < wanted) if (!this.#startPod()) break
  }

  samplePods(): SamplePod[] {
    // With every index taken, the first stands for them.
    const isFull = this.indexes && this.indexes.next >= (this.spec.completions ?? 1)
    return [{ name: this.name, admitted: isFull ? this.#admitAt(0) : this.#admitNext() }]
  }
}

import { JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { sumOf } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry } from '../../kube/kinds.js'
import type { JobObject } from '../../kube/objects/workloads.js'
import { areEqual } from '../../kube/overlay.js'
import { InputError } from '../../kube/source.js'
import { formatRefusal } from '../../kube/validation/validate.js'
import { plural } from '../../kube/wording.js'
import { createService } from '../../simulation/operators/headless-service.js'
import { adoptInferred } from '../../simulation/operators/inferred-children.js'
import { Owner } from '../../simulation/operators/owner.js'
import { isResize } from '../../simulation/operators/spec-changes.js'
import { MAX_PODS } from '../../simulation/settings.js'
import { Job } from '../../simulation/workloads/job.js'
import { JobEnds } from '../../simulation/workloads/job-ends.js'
import type { PodEditor } from '../../simulation/workloads/pod-editor.js'
import { checkPodLimit } from '../../simulation/workloads/pod-limit.js'
import { noteSuspended } from '../../simulation/workloads/suspension.js'
import type { JobRun, SamplePod, Workload, WorkloadDeps } from '../../simulation/workloads/workload.js'
import { JobPlacement } from './exclusive-jobs.js'
import { countedRestartsOf, type Failure, respondTo } from './failure-policy.js'
import { jobNameOf, jobOf, podsPerJob, replicasOf, resumed, sharedClaimsOf } from './jobs.js'
import {
  hasEnded,
  isManagedElsewhere,
  type JobSetObject,
  NAME_LABEL,
  type ReplicatedJob,
  replicatedJobsOf,
} from './objects.js'
import { isEndAwaited, type Wait, type Waits, waitsIn } from './start-order.js'
import { jobRefusals } from './validation.js'

/** A JobSet: it makes its Jobs in order, and restarts or fails as a whole when one of them fails. */
export class JobSet extends Owner implements PodEditor {
  readonly entry: Entry<'JobSet'>
  readonly restarts: number
  readonly countedRestarts: number
  readonly hasFailed: boolean = false
  readonly isComplete: boolean = false
  /** When the first of the Jobs that run in the input started. */
  readonly storedStart: number | undefined = undefined
  /** The pods of its Jobs, those that are yet to be made included, unless they wait for a Job to end. */
  readonly wantedPods: number = 0
  /** The names of the replicated jobs whose pods are taken to succeed at once. */
  readonly brief: readonly string[] = []
  /** Whether a question has written its counts, which no user can. It then wants to see every Job start. */
  readonly isResized: boolean = false
  readonly #noted = new JournalledSet<string>(this.journal)
  /** By name, the latest Job. It may be deleted. */
  readonly #jobs = new JournalledMap<string, Job>(this.journal)
  /** The names of the Jobs that are complete, and that the input lacks. */
  readonly #completeUnseen = new JournalledSet<string>(this.journal)
  readonly #placement = new JobPlacement(this)

  constructor(deps: WorkloadDeps, entry: Entry<'JobSet'>) {
    super(deps, entry)
    this.entry = entry
    this.restarts = entry.object.status?.restarts ?? 0
    this.countedRestarts = countedRestartsOf(entry.object)
    const jobs = sumOf(this.#replicatedJobs, replicasOf)
    if (jobs > MAX_PODS)
      throw new InputError(
        `${this.title} wants ${jobs} Jobs: past the limit of ${MAX_PODS} in one run`,
        entry.origin?.source,
      )
    this.wantedPods = this.#countWantedPods()
  }

  get object(): JobSetObject {
    return this.entry.object
  }

  get #replicatedJobs(): ReplicatedJob[] {
    return replicatedJobsOf(this.object)
  }

  #namesOf(replicatedJob: ReplicatedJob): string[] {
    return Array.from({ length: replicasOf(replicatedJob) }, (_, index) => jobNameOf(this, replicatedJob, index))
  }

  #liveJob(name: string): Job | undefined {
    const job = this.#jobs.get(name)
    return job?.deleted ? undefined : job
  }

  /** The Jobs of a replicated job that exist. */
  jobsOf(replicatedJob: ReplicatedJob): Job[] {
    return this.#namesOf(replicatedJob).flatMap((name) => this.#liveJob(name) ?? [])
  }

  override adopt(child: Workload): void {
    if (!(child instanceof Job)) return
    super.adopt(child)
    this.#jobs.set(child.name, child)
  }

  override afterLoad(): void {
    for (const replicatedJob of this.#replicatedJobs) {
      const names = this.#namesOf(replicatedJob)
      for (const name of names) if (!this.#jobs.has(name)) adoptInferred(this, 'Job', name)
      const absent = names.filter((name) => !this.#jobs.has(name))
      const { succeeded = 0 } =
        this.object.status?.replicatedJobsStatus?.find(({ name }) => name === replicatedJob.name) ?? {}
      const unseen = succeeded - this.jobsOf(replicatedJob).filter(({ isComplete }) => isComplete).length
      for (const name of isInferred(this.metadata) ? absent : absent.slice(0, Math.max(0, unseen)))
        this.#completeUnseen.add(name)
    }
    this.#bringJobsInLine()
    this.set('wantedPods', this.#countWantedPods())
    this.#checkCompletion()
    const starts = this.children.flatMap(({ jobRun }) => (jobRun?.state === 'active' ? (jobRun.storedStart ?? []) : []))
    this.set('storedStart', starts.sort((a, b) => a - b)[0])
  }

  /** Gives its spec to each Job that was inferred from its pods, or that has another size than is now asked for. */
  #bringJobsInLine(): void {
    for (const replicatedJob of isInferred(this.metadata) ? [] : this.#replicatedJobs) {
      const { parallelism } = replicatedJob.template?.spec ?? {}
      for (const [index, name] of this.#namesOf(replicatedJob).entries()) {
        const job = this.#liveJob(name)
        const isResized = job && this.isChanged && job.spec.parallelism !== (parallelism ?? job.spec.parallelism)
        if (job && (isResized || isInferred(job.metadata))) job.learnSpec(this.#jobAt(replicatedJob, index).spec)
      }
    }
  }

  get #isAtRest(): boolean {
    return this.deleted || hasEnded(this.object) || isManagedElsewhere(this.object)
  }

  override get desired(): number {
    return this.deleted ? 0 : this.wantedPods
  }

  override get jobRun(): JobRun {
    const isOver = this.deleted || this.isComplete || this.hasFailed || hasEnded(this.object)
    const state = isOver ? 'ended' : this.object.spec?.suspend ? 'suspended' : 'active'
    return { state, storedStart: this.storedStart }
  }

  #checkCompletion(): void {
    this.set(
      'isComplete',
      this.#replicatedJobs.every((each) => this.#hasReached(each, 'Complete')),
    )
  }

  /** Completes the Jobs that run. Those that have waited for their end then start, and take as long again. */
  override complete(): void {
    for (const job of this.liveChildren) if (job.jobRun?.state === 'active') job.complete()
    this.#checkCompletion()
  }

  #hasReached(replicatedJob: ReplicatedJob, status: string | undefined): boolean {
    return this.#namesOf(replicatedJob).every((name) => {
      const job = this.#liveJob(name)
      return this.#completeUnseen.has(name) || job?.isComplete || (status !== 'Complete' && job?.isReady)
    })
  }

  #waits(): Waits {
    return waitsIn(this.object, {
      hasReached: (replicatedJob, status) => this.#hasReached(replicatedJob, status),
      ends: (replicatedJob) => this.#ends(replicatedJob),
    })
  }

  #countWantedPods(waits = this.#waits()): number {
    if (this.#isAtRest || this.object.spec?.suspend) return 0
    return sumOf(this.#replicatedJobs, (replicatedJob) => {
      const ofUnmade = waits.get(replicatedJob)?.isEndless ? 0 : podsPerJob(replicatedJob)
      return sumOf(this.#namesOf(replicatedJob), (name) => {
        const job = this.#liveJob(name)
        return job && !job.spec.suspend ? job.desired : this.#completeUnseen.has(name) ? 0 : ofUnmade
      })
    })
  }

  /** The waits that keep Jobs from starting. */
  #holdUps(waits = this.#waits()): [ReplicatedJob, Wait][] {
    const isUnstarted = (name: string) =>
      !this.#completeUnseen.has(name) && (!this.#liveJob(name) || this.#liveJob(name)?.spec.suspend)
    return [...waits].filter(([replicatedJob]) => this.#namesOf(replicatedJob).some(isUnstarted))
  }

  override get whyStuck(): string | undefined {
    if (this.hasFailed || this.#isAtRest || this.missing === 0) return undefined
    const stuck = this.children.flatMap((child) =>
      child instanceof Job && (child.deleted || child.failure) ? child.pods.filter(({ node }) => !node?.alive) : [],
    )
    if (stuck[0]) {
      const until = 'until that node is deleted or tainted out-of-service'
      return `${stuck[0].name} stays Terminating on dead ${stuck[0].node?.name}, and the JobSet waits for it ${until}.`
    }
    const [replicatedJob, wait] = this.#holdUps().find(([, { isEndless }]) => !isEndless) ?? []
    const ofOrder =
      wait && `No Job of ${replicatedJob?.name} starts until every pod of ${wait.on.name} is ${wait.status}.`
    return this.liveChildren.map((job) => this.#placement.whyNoFollowers(job as Job)).find(Boolean) ?? ofOrder
  }

  update(entry: Entry<'JobSet'>): void {
    const [before, { object }] = [this.object, entry]
    this.set('isResized', isResize(this.entry, entry) && !this.parent)
    this.set('entry', entry)
    this.set('metadata', object.metadata)
    const steering = ({ spec }: JobSetObject) => [
      spec?.suspend ?? false,
      spec?.replicatedJobs?.map((each) => [podsPerJob(each), each.template?.spec?.template?.spec?.nodeSelector ?? {}]),
    ]
    if (!isInferred(before.metadata) && !areEqual(steering(before), steering(object))) this.set('isChanged', true)
    this.#bringJobsInLine()
    this.set('wantedPods', this.#countWantedPods())
    this.deps.workloads.requeue(this)
  }

  holdsBackPod(job: Workload, index: number): boolean {
    return this.#placement.holdsBack(job as Job, index)
  }

  editPod(job: Workload, index: number, shape: PodShape): PodShape {
    return this.#placement.edit(job as Job, index, shape)
  }

  /** A JobSet that is a top owner gets this doubt as any inferred batch workload does. */
  childPodTerminating(): void {
    const { coverage } = this.deps.cluster
    if (!this.parent || !isInferred(this.metadata) || coverage.provenance.source === 'hand') return
    const message = `The dump lacks the JobSet, which may fail when it loses a pod. ${coverage.howToAdd('JobSet')}`
    this.deps.doubts.raise({ code: 'inferred-owner', message }, this.root)
  }

  override get whyFewPods(): string | undefined {
    const [replicatedJob, wait] = this.#holdUps()[0] ?? []
    return wait && `${replicatedJob?.name} starts only once ${wait.on.name} is ${wait.status}.`
  }

  #jobAt(replicatedJob: ReplicatedJob, index: number): JobObject {
    const earlier = this.#jobs.get(jobNameOf(this, replicatedJob, index))?.spec.template.spec
    const job = jobOf(this.object, replicatedJob, index, { restarts: this.restarts, earlier })
    return { ...job, metadata: { ...job.metadata, ownerReferences: [this.referenceToSelf] } }
  }

  #whyRefused(job: JobObject): string | undefined {
    const { objects, features } = this.deps.cluster
    if (objects.get('Job', job.metadata.name, this.namespace)) return 'another Job has its name'
    const isWhole = this.isNew && this.origin !== undefined && !this.origin.isStripped
    return jobRefusals(job, isWhole, features).map(formatRefusal).join('; ') || undefined
  }

  /** Makes and resumes the Jobs of a replicated job. Returns whether the controller may go on to the next. */
  #start(replicatedJob: ReplicatedJob): boolean {
    for (const [index, name] of this.#namesOf(replicatedJob).entries()) {
      const job = this.#jobs.get(name)
      if (job && !job.deleted) {
        if (job.spec.suspend)
          job.resumeWith(resumed(job.spec.template, this.#jobAt(replicatedJob, index).spec.template))
        continue
      }
      // A Job is deleted in the foreground, so it keeps its name until its pods have gone.
      if (this.#completeUnseen.has(name) || job?.pods.length) continue
      const object = this.#jobAt(replicatedJob, index)
      const refusal = this.#whyRefused(object)
      if (refusal) {
        this.reject({ code: 'refused', message: `Job ${name} is refused: ${refusal}` })
        return false
      }
      this.deps.api.create(object)
    }
    return true
  }

  #deleteJobs(jobs: readonly Workload[]): void {
    for (const { key } of jobs) this.deps.api.delete(key)
  }

  /** A Job counts as failed only once all its pods have gone. */
  #failures(): (Failure & { readonly job: Job })[] {
    return this.#replicatedJobs.flatMap((replicatedJob) =>
      this.jobsOf(replicatedJob).flatMap((job) =>
        job.failure && job.pods.length === 0 ? { job, replicatedJob: replicatedJob.name, reason: job.failure } : [],
      ),
    )
  }

  #followFailurePolicy(): void {
    const [first, ...others] = this.#failures()
    // Without the JobSet, what comes of a failed Job is unknown.
    if (!first || isInferred(this.metadata)) return
    const policy = this.object.spec?.failurePolicy
    const { failure, restart, reason, isUnsure } = respondTo([first, ...others], policy, this.countedRestarts)
    const cause = failure.job.ownProblem?.message ?? `Job ${failure.job.name} has failed.`
    if (isUnsure) {
      const message = `${this.title} has a rule with onJobFailureMessagePatterns, which is taken not to match when Job ${failure.job.name} fails.`
      this.deps.doubts.raise({ code: 'custom-resource', message }, this.root)
    }
    if (!restart) {
      this.set('hasFailed', true)
      this.set('ownProblem', { code: 'failed', message: `${cause} The whole JobSet then fails, since ${reason}.` })
      this.#deleteJobs(this.liveChildren)
      return
    }
    const what = restart.isOfAll ? 'all its Jobs' : 'that Job'
    this.deps.cluster.notes.add('restarted', `${this.title} starts ${what} again. ${cause}`)
    this.set('countedRestarts', this.countedRestarts + Number(restart.counts))
    this.set('restarts', this.restarts + Number(restart.isOfAll))
    if (restart.isOfAll) this.#completeUnseen.clear()
    this.#deleteJobs(restart.isOfAll ? this.liveChildren : [failure.job])
  }

  /** Makes the Service and the claims of a JobSet that had none in the input. */
  #createCompanions(): void {
    const { enableDNSHostnames = true, subdomain } = this.object.spec?.network ?? {}
    if (enableDNSHostnames)
      createService(this, this.referenceToSelf, subdomain || this.name, { [NAME_LABEL]: this.name })
    for (const { claimName: name, template, isRetained } of sharedClaimsOf(this.object)) {
      if (this.deps.cluster.objects.get('PersistentVolumeClaim', name, this.namespace)) continue
      const ownerReferences = isRetained ? undefined : [this.referenceToSelf]
      const metadata = { ...template.metadata, name, namespace: this.namespace, ownerReferences }
      this.deps.api.create({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', metadata, spec: template.spec })
    }
  }

  #run(): void {
    this.#followFailurePolicy()
    if (this.hasFailed) return
    const isSuspended = this.object.spec?.suspend
    for (const job of this.liveChildren as Job[]) {
      if (isSuspended) job.suspend()
      else this.#placement.followLeader(job)
    }
    this.#completeJobs()
    this.#checkCompletion()
    const waits = this.#waits()
    this.set('wantedPods', this.#countWantedPods(waits))
    checkPodLimit(this)
    if (isSuspended) return
    if (this.isNew) this.#createCompanions()
    if (this.#isStarting) this.#noteLaterJobs(waits)
    const isBlocking = this.object.spec?.failurePolicy?.restartStrategy === 'BlockingRecreate'
    if (isBlocking && this.children.some((child) => child.deleted && child.pods.length > 0)) return
    for (const replicatedJob of this.#replicatedJobs)
      if (!waits.has(replicatedJob) && !this.#start(replicatedJob)) break
  }

  override reconcile(): void {
    super.reconcile()
    if (this.object.spec?.suspend) noteSuspended(this.root)
    if (!this.#isAtRest && !this.hasFailed) this.#run()
  }

  /** Whether the question is about the JobSet's start, and not only about the pods that run. */
  get #isStarting(): boolean {
    return this.root.origin !== undefined || this.restarts > (this.object.status?.restarts ?? 0)
  }

  /** Asks for a replay that judges the Jobs which only the end of another would start. */
  #noteLaterJobs(waits: Waits): void {
    const { cluster } = this.deps
    for (const [replicatedJob, { on, status, isEndless }] of this.#holdUps(waits)) {
      if (!isEndless || this.#noted.has(replicatedJob.name)) continue
      this.#noted.add(replicatedJob.name)
      cluster.part(JobEnds).awaitedBy.push(this.root)
      const pods = plural(replicasOf(replicatedJob) * podsPerJob(replicatedJob), 'pod')
      const message = `${this.root.title} starts ${replicatedJob.name} (${pods}) only once ${on.name} is ${status}. That is tried apart, and not counted here.`
      cluster.notes.add('starts-later', message)
    }
  }

  /** Has the new Jobs of these replicated jobs succeed as soon as they are Ready. */
  takeAsBrief(names: readonly string[]): void {
    this.set('brief', names)
  }

  /** Whether a replicated job ends in this run. A brief one that runs in the input is left running. */
  #ends(replicatedJob: ReplicatedJob): boolean {
    const areEndsAssumed = this.isResized || (this.#isStarting && this.deps.cluster.part(JobEnds).areAssumed.value)
    if (areEndsAssumed && isEndAwaited(this.object, replicatedJob)) return true
    const runsAlready = ({ pods }: Job) => pods.some((pod) => pod.stored && !pod.terminating)
    return this.brief.includes(replicatedJob.name) && !this.jobsOf(replicatedJob).some(runsAlready)
  }

  #completeJobs(): void {
    for (const replicatedJob of this.#replicatedJobs.filter((each) => this.#ends(each))) {
      for (const job of this.jobsOf(replicatedJob).filter((each) => each.isReady && each.active > 0)) {
        job.complete()
        const message = `The pods of ${replicatedJob.name} in ${this.root.title} are taken to succeed as soon as they are Ready.`
        this.deps.cluster.notes.add('assumed-success', message)
      }
    }
  }

  /** A Job that stands for one which does not exist. No controller runs it. */
  #standIn(replicatedJob: ReplicatedJob, index: number): Job {
    const entry = this.deps.cluster.registry.entryOf(this.#jobAt(replicatedJob, index))
    const job = new Job(this.deps, entry as Entry<'Job'>)
    job.setParent(this)
    return job
  }

  override samplePods(): SamplePod[] {
    if (this.isNew) this.#createCompanions()
    return this.#replicatedJobs.flatMap((replicatedJob) => {
      const jobs = this.jobsOf(replicatedJob).filter((job) => !job.spec.suspend)
      return (jobs.find((job) => job.missing > 0) ?? jobs.at(-1) ?? this.#standIn(replicatedJob, 0)).samplePods()
    })
  }

  /** The pods of further Jobs of the largest replicated job. With exclusive placement, each keeps to its Job's domain. */
  override *moreReplicas(): Generator<SamplePod> {
    if (this.isNew) this.#createCompanions()
    const sizeOf = (each: ReplicatedJob) => replicasOf(each) * podsPerJob(each)
    const largest = this.#replicatedJobs.toSorted((a, b) => sizeOf(a) - sizeOf(b)).at(-1)
    for (let index = 0; largest; index++) {
      if (this.#liveJob(jobNameOf(this, largest, index))) continue
      const [{ name, admitted }] = this.#standIn(largest, index).samplePods() as [SamplePod]
      for (let pod = 0; pod < Math.max(1, podsPerJob(largest)); pod++) yield { name: `${name}-${pod}-1`, admitted }
    }
  }
}

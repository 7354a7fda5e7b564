import type { Pod } from '../../cluster/pod.js'
import type { Entry, KubeObject } from '../../kube/kinds.js'
import { epochSeconds } from '../../kube/time.js'
import { plural } from '../../kube/wording.js'
import { BatchOperator } from '../../simulation/operators/batch-operator.js'
import type { Wanted } from '../../simulation/operators/operator.js'
import { compareParts, isResize } from '../../simulation/operators/spec-changes.js'
import type { SamplePod } from '../../simulation/workloads/workload.js'
import { VOLCANO_SCHEDULER } from '../volcano/operators.js'
import { adoptInferredClusters, clusterNamed, clusterObject, freshClusterName, type RayCluster } from './cluster.js'
import { podGroupOf, scheduledBy, schedulerOf } from './gangs.js'
import { withDefaults } from './groups.js'
import type { RayJobObject } from './objects.js'
import { clusterSpecOf, selectedCluster, submitterOf, submitterSpecOf } from './submitter.js'

/** One try at a job. It keeps the object that it started with, since KubeRay carries no change over to it. */
interface Attempt {
  readonly entry: Entry
  readonly clusterName: string
}

/** The controller of a RayJob. It makes a RayCluster, and submits the job once that is ready. */
export class RayJob extends BatchOperator<'RayJob'> {
  readonly attempt: Attempt | undefined = undefined
  readonly attempts: number = 0
  readonly isSubmitted: boolean = false
  readonly failures: number = 0
  /** Whether it has completed in this run, and left its cluster running. */
  readonly keepsCluster: boolean = false

  protected get isSuspended(): boolean {
    return this.object.spec?.suspend === true
  }

  protected override get showsEnd(): boolean {
    return /^(Complete|Failed|ValidationFailed)$/.test(this.object.status?.jobDeploymentStatus ?? '')
  }

  protected override get times() {
    const { spec, status } = this.object
    return { storedStart: epochSeconds(status?.startTime), deadline: spec?.activeDeadlineSeconds }
  }

  override complete(): void {
    if (this.object.spec?.shutdownAfterJobFinishes || !clusterSpecOf(this.object)) {
      super.complete()
      return
    }
    const message = `The cluster of ${this.title} stays when the job ends, since shutdownAfterJobFinishes is not set.`
    this.deps.cluster.notes.add('cluster-stays', message)
    this.set('hasEnded', true)
    this.set('keepsCluster', true)
    for (const child of this.liveChildren) if (child.jobRun) child.complete()
  }

  override exceedDeadline(message: string): void {
    this.fail(message, { keepsPods: !this.object.spec?.shutdownAfterJobFinishes })
  }

  override afterLoad(): void {
    const { jobDeploymentStatus, rayClusterName, failed = 0 } = this.object.status ?? {}
    const childOf = (kind: string) => this.children.find(({ key }) => key.kind === kind)
    if (!rayClusterName && !childOf('RayCluster')) adoptInferredClusters(this)
    const clusterName = childOf('RayCluster')?.name ?? rayClusterName
    if (clusterName && !this.isSuspended) this.set('attempt', { entry: this.entry, clusterName })
    this.set('isSubmitted', jobDeploymentStatus === 'Running' || childOf('Job') !== undefined)
    this.set('failures', failed)
    super.afterLoad()
  }

  #startAttempt(): Attempt {
    const own = freshClusterName(this, this.attempts)
    const attempt = { entry: this.entry, clusterName: selectedCluster(this.object) ?? own }
    this.set('attempts', this.attempts + 1)
    this.set('attempt', attempt)
    return attempt
  }

  get #cluster(): RayCluster | undefined {
    return clusterNamed(this.attempt?.clusterName, this)
  }

  protected override wanted(): Wanted {
    if (this.isSuspended || this.mustRestart) {
      this.set('attempt', undefined)
      this.set('isSubmitted', false)
    }
    return this.keepsCluster ? this.wantedByRun() : super.wanted()
  }

  protected wantedByRun(): Wanted {
    const { entry, clusterName } = this.attempt ?? this.#startAttempt()
    const job = entry.object as RayJobObject
    const spec = clusterSpecOf(job)
    const scheduler = spec && (this.#cluster ? this.#cluster.scheduler : schedulerOf(job.metadata, this.deps.cluster))
    const objects: KubeObject[] = spec ? [clusterObject(clusterName, job, spec)] : []
    if (scheduler === VOLCANO_SCHEDULER)
      objects.unshift(podGroupOf(job.metadata, job.spec?.rayClusterSpec ?? {}, submitterSpecOf(job)))
    const submitter = this.isSubmitted ? submitterOf(job) : undefined
    const membership = { owner: this.name, task: 'submittergroup' }
    return { objects, podSets: submitter ? [scheduledBy(scheduler, submitter, membership)] : [] }
  }

  override update(entry: Entry): void {
    if (this.attempt && isResize(this.entry, entry)) this.set('attempt', { ...this.attempt, entry })
    super.update(entry)
    if (!this.attempt || !entry.origin || !this.isRunning) return
    const { registry, notes } = this.deps.cluster
    const partOf = ({ spec }: RayJobObject) => withDefaults(spec?.rayClusterSpec)
    if (compareParts<'RayJob'>([this.attempt.entry, entry], partOf, registry) === 'changed')
      notes.add('ray-ignores-change', `${this.title} has started, so KubeRay leaves its cluster as it is.`)
  }

  get #awaitsCluster(): boolean {
    return this.isRunning && !this.isSubmitted && this.isSynced
  }

  override get desired(): number {
    // Before the first sync, the pod sets of the object count the submitter.
    const isUnmade = this.isRunning && !this.isSubmitted && (this.isSynced || this.children.length > 0)
    return super.desired + Number(isUnmade && submitterOf(this.object) !== undefined)
  }

  override get whyStuck(): string | undefined {
    const selected = selectedCluster(this.object)
    if (!this.#awaitsCluster) return super.whyStuck
    if (selected === undefined)
      return super.whyStuck ?? 'The job is not submitted until all pods of its cluster are Ready.'
    const until = this.#cluster ? 'all pods of RayCluster' : 'a RayCluster'
    return `The job is not submitted until ${until} ${selected} ${this.#cluster ? 'are Ready' : 'exists'}.`
  }

  headLost(pod: Pod, reason: string): void {
    if (!this.isRunning || !this.isSubmitted) return
    const { backoffLimit = 0, shutdownAfterJobFinishes } = this.object.spec ?? {}
    this.set('failures', this.failures + 1)
    this.deps.workloads.involve(this)
    const loss = `when it loses its head ${pod.name} (${reason})`
    if (this.failures > backoffLimit) {
      const message = `The RayJob fails ${loss}: ${plural(this.failures, 'failure')} is past backoffLimit ${backoffLimit}.`
      this.fail(message, { keepsPods: !shutdownAfterJobFinishes })
      return
    }
    this.deps.cluster.notes.add('restarted', `${this.title} starts again on a new cluster ${loss}.`)
    this.restart()
  }

  /** Whether the job's cluster is ready. One that the input may lack is taken to be. */
  #isClusterReady(): boolean {
    const { cluster, doubts, workloads } = this.deps
    if (this.#cluster) return this.#cluster.isReady
    workloads.retryLater(this)
    if (cluster.coverage.isComplete('RayCluster') || selectedCluster(this.object) === undefined) return false
    const message = `The input lacks RayCluster ${this.attempt?.clusterName}, which ${this.title} selects, so it is taken to be ready. ${cluster.coverage.howToAdd('RayCluster')}`
    doubts.raise({ code: 'custom-resource', message }, this)
    return true
  }

  override reconcile(): void {
    super.reconcile()
    this.#cluster?.usedBy(this)
    if (!this.#awaitsCluster || !this.#isClusterReady()) return
    this.set('isSubmitted', true)
    this.invalidate()
  }

  /** A job on an existing cluster has no pod but its submitter, which is judged as if that cluster were ready. */
  override samplePods(): SamplePod[] {
    this.sync()
    if (this.#awaitsCluster && selectedCluster(this.object) !== undefined) {
      this.set('isSubmitted', true)
      this.invalidate()
    }
    return super.samplePods()
  }
}

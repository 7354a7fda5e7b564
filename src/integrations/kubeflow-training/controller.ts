import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import type { Entry, KubeObject } from '../../kube/kinds.js'
import type { HorizontalPodAutoscalerObject } from '../../kube/objects/autoscaling.js'
import { hasCondition } from '../../kube/objects/meta.js'
import { epochSeconds } from '../../kube/time.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import { BatchOperator } from '../../simulation/operators/batch-operator.js'
import type { Wanted } from '../../simulation/operators/operator.js'
import { Stage } from '../../simulation/workloads/stages.js'
import type { WorkloadDeps } from '../../simulation/workloads/workload.js'
import { areInPodGroup, gangOfPodGroup, noteAssumedGang } from '../volcano/operators.js'
import { frameworkOf, isOfMpiOperator, rolesOf } from './frameworks.js'
import { inGang, podGroupOf, usesVolcano } from './gangs.js'
import { whyLossFails, whyLossMayFail } from './losses.js'
import type { TrainingJobObject, TrainingKind } from './objects.js'
import { podSetsOfJob, type RolePodSet } from './pod-sets.js'

const UNADMITTED = 'No pod is made until Volcano admits the job.'
const AWAITS_WORKERS =
  'the launcher is not made until all workers are Ready. Set schedulingPolicy.minAvailable to the number of workers.'

function workersOf(job: TrainingJobObject): number | undefined {
  return rolesOf(job).find(({ type }) => type === 'worker')?.replicas
}

/** An elastic PyTorchJob that has metrics gets an autoscaler for its workers. */
function autoscalersOf(job: TrainingJobObject): HorizontalPodAutoscalerObject[] {
  const { apiVersion, kind, metadata, spec } = job
  const { minReplicas: min, maxReplicas: max, metrics } = spec?.elasticPolicy ?? {}
  if (kind !== 'PyTorchJob' || !metrics) return []
  const bounds = { minReplicas: min ?? max ?? workersOf(job), maxReplicas: max ?? min ?? workersOf(job) }
  const { name } = metadata
  const target = { scaleTargetRef: { apiVersion, kind, name }, ...bounds }
  return [{ apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', metadata: { name }, spec: target }]
}

/** The controller of a training job of any framework. */
export class TrainingJob extends BatchOperator<TrainingKind> {
  /** Set if the operator waits for Volcano to admit the job before it makes any pod. */
  override readonly gang: Gang | undefined
  /** Whether the job's pods in the input are a gang of Volcano's. `undefined` if it had none. */
  readonly hadGang: boolean | undefined = undefined
  /** Whether the workers have been Ready, which a launcher may have to wait for. */
  readonly mayLaunch: boolean = false

  constructor(deps: WorkloadDeps, entry: Entry<TrainingKind>) {
    super(deps, entry)
    const waits = !isOfMpiOperator(entry.object) && usesVolcano(entry.object, deps.cluster)
    this.gang = waits ? gangOfPodGroup(this.name, this.namespace, deps.cluster) : undefined
  }

  protected get isSuspended(): boolean {
    return this.object.spec?.runPolicy?.suspend === true
  }

  protected override get showsEnd(): boolean {
    const { conditions = [] } = this.object.status ?? {}
    return hasCondition(conditions, 'Succeeded', 'Failed')
  }

  protected override get times() {
    const { spec, status } = this.object
    return { storedStart: epochSeconds(status?.startTime), deadline: spec?.runPolicy?.activeDeadlineSeconds }
  }

  override afterLoad(): void {
    this.set('hadGang', areInPodGroup(this.pods, this.name))
    this.set('mayLaunch', this.children.length > 0)
    super.afterLoad()
  }

  get #awaitsWorkers(): boolean {
    const { launcherCreationPolicy } = this.object.spec ?? {}
    return (
      launcherCreationPolicy === 'WaitForWorkersReady' &&
      isOfMpiOperator(this.object) &&
      !this.mayLaunch &&
      this.isRunning
    )
  }

  /** Without the pods that have succeeded, which the input does not have. */
  #unfinished(podSet: RolePodSet): RolePodSet {
    const succeeded = this.isNew ? 0 : (own(this.object.status?.replicaStatuses, podSet.role.key)?.succeeded ?? 0)
    return { ...podSet, count: Math.max(0, podSet.count - succeeded) }
  }

  protected wantedByRun(): Wanted {
    const { object: job, deps } = this
    const hasGang = this.hadGang ?? usesVolcano(job, deps.cluster)
    if (hasGang && !this.hadGang) noteAssumedGang(this)
    const podSets = podSetsOfJob(job)
      .filter(({ through }) => !through || !this.#awaitsWorkers)
      .map((podSet) => this.#unfinished(hasGang ? inGang(podSet, job) : podSet))
    const objects: KubeObject[] = autoscalersOf(job)
    return { podSets, objects: hasGang ? [...objects, podGroupOf(job, deps.cluster)] : objects }
  }

  override get desired(): number {
    // Before the first sync, the pod sets of the object count the launcher.
    return super.desired + Number(this.#awaitsWorkers && (this.isSynced || this.children.length > 0))
  }

  override get scale(): number | undefined {
    return frameworkOf(this.object).isScalable ? (workersOf(this.object) ?? 0) : undefined
  }

  get #isUnadmitted(): boolean {
    return this.gang?.spec !== undefined && !this.gang.isAdmitted
  }

  override get whyStuck(): string | undefined {
    // The gang's wait says more.
    return this.#isUnadmitted && super.whyStuck === UNADMITTED ? undefined : super.whyStuck
  }

  override get whyFewPods(): string | undefined {
    return this.#awaitsWorkers ? AWAITS_WORKERS : undefined
  }

  override gangChanged(): void {
    this.deps.workloads.requeue(this)
  }

  protected override podLost(pod: Pod, reason: string): void {
    const { object: job } = this
    const role = podSetsOfJob(job).find(({ name }) => this.isIn(pod, name))?.role
    if (!role) return
    const [rule, risk] = [whyLossFails(job, role), whyLossMayFail(job, role)]
    if (rule) {
      const keepsPods = (job.spec?.runPolicy?.cleanPodPolicy ?? 'None') === 'None'
      this.fail(`The ${this.kind} fails when it loses ${pod.name} (${reason}): ${rule}.`, { keepsPods })
    } else if (risk) {
      const message = `${this.title} gets a lost pod back, but fails if the processes in its other pods end when they lose a peer, as most do: ${risk}. Let the job finish first.`
      this.deps.doubts.raise({ code: 'custom-resource', message }, this)
    }
  }

  override reconcile(): void {
    super.reconcile()
    if (!this.isRunning) return
    if (this.gang) this.holdAll(this.#isUnadmitted ? UNADMITTED : undefined)
    if (!this.#awaitsWorkers || this.countFrom(Stage.ready) < this.desired - 1) return
    this.set('mayLaunch', true)
    this.invalidate()
  }
}

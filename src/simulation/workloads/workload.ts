import type { Cluster } from '../../cluster/cluster.js'
import type { Journal } from '../../cluster/journal.js'
import type { Cell } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodEdit, PodShape, ShapeFields } from '../../cluster/pod-shape.js'
import type { ApiKind, Entry, Kind, ObjectKey, Origin } from '../../kube/kinds.js'
import type { Metadata, OwnerReference } from '../../kube/objects/meta.js'
import type { BudgetObject } from '../../kube/objects/policy.js'
import type { ServingSample } from '../../kube/serving.js'
import type { Comparison } from '../../kube/template-digests.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { Admission, Admitted } from '../admission/admission.js'
import { claimsRuling } from '../admission/pod-claims.js'
import type { PodRefusal } from '../admission/pod-policy.js'
import type { ApiServer } from '../api-server.js'
import type { Clock } from '../clock.js'
import type { Doubts } from '../doubts.js'
import type { Termination } from '../events.js'
import type { Settings } from '../settings.js'
import { Stage } from './stages.js'

/** Something other than a lack of room that keeps a workload from running as asked. */
export interface WorkloadProblem {
  readonly code: 'refused' | 'quota' | 'lost' | 'failed' | 'eviction-loop' | 'gang' | 'no-pool'
  readonly message: string
}

/** A pod that a workload would make, for `why` to judge. */
export interface SamplePod {
  readonly name: string
  readonly admitted: Admitted
}

/** How a workload would have ended without any change. Recorded only if it would lack pods or have a problem. */
export interface Baseline {
  readonly missing: number
  readonly stalled: boolean
}

/** Where a workload that runs to completion stands. */
export interface JobRun {
  /** A job that is deleted, has failed or has completed has ended. */
  readonly state: 'suspended' | 'active' | 'ended'
  /** When its status says that it started, in seconds since 1970. */
  readonly storedStart?: number | undefined
  /** Its `activeDeadlineSeconds`. */
  readonly deadline?: number | undefined
  /** The time from which that counts, if it is not when the job was made or resumed. */
  readonly deadlineFrom?: number | undefined
}

/** What a workload's controller is given. */
export interface WorkloadDeps {
  readonly cluster: Cluster
  readonly settings: Settings
  readonly clock: Clock
  readonly api: ApiServer
  readonly admission: Admission
  readonly doubts: Doubts
  readonly assumesHiddenChanges: Cell<boolean>
  readonly queues: { readonly gate: { editPod(owner: Workload, shape: PodShape): PodShape } | undefined }
  readonly budgets: { whyNotEvictable(pod: Pod): { readonly reason: string } | undefined }
  readonly pods: {
    create(owner: Workload, name: string, shape: PodShape): Pod
    update(pod: Pod, edit: PodEdit): void
    terminate(pod: Pod, termination: Termination): void
    finish(pod: Pod): void
  }
  readonly workloads: {
    ownerOf(pod: Pod): Workload
    findLive(key: ObjectKey): Workload | undefined
    movePod(pod: Pod, owner: Workload): void
    /** Has the results report the workload. */
    involve(workload: Workload): void
    /** Has the workload's `nodeChanged` called from now on. */
    followNodes(workload: Workload): void
    /** Has the workload reconcile at this instant. */
    requeue(workload: Workload): void
    /** Has the workload reconcile when a pod has gone or an object has changed. */
    retryLater(workload: Workload): void
  }
}

/** An object that wants pods, such as a Deployment, with its controller. Every field changes through the journal. */
export abstract class Workload {
  readonly deps: WorkloadDeps
  readonly journal: Journal
  readonly definition: ApiKind
  readonly key: ObjectKey
  readonly apiVersion: string
  /** The object's `kind` field. Unlike `key.kind`, it does not identify the API group. */
  readonly kind: string
  readonly namespace: string
  readonly name: string
  /** `Kind namespace/name` */
  readonly title: string
  readonly metadata: Metadata
  /** Set if all the workload's pods form one gang. */
  readonly gang: Gang | undefined = undefined
  /** A ReplicaSet's Deployment, or a bare pod's PodGroup. Only workloads without a parent are reported. */
  readonly parent: Workload | undefined = undefined
  /** The pods that the workload owns directly, in order of creation, terminating ones included. */
  readonly pods: readonly Pod[] = []
  /** Where the user wrote the object, if it was applied. */
  readonly origin: Origin | undefined = undefined
  /** Whether the object did not exist before it was applied. */
  readonly isNew: boolean = false
  /** Whether an apply changed what the workload asks for, such as its template or replicas. */
  readonly isChanged: boolean = false
  /** Whether the object was applied with a pod template that cannot be compared with the stored one. */
  readonly mayHaveChanged: boolean = false
  readonly deleted: boolean = false
  /** Why the API server refused the applied object. The stored version, if any, keeps running. */
  readonly refusal: string | undefined = undefined
  /** The problem of this workload itself. `problem` also looks at its children. */
  readonly ownProblem: WorkloadProblem | undefined = undefined
  /** A sample for each change in the number of available or desired pods. */
  readonly serving: readonly ServingSample[] = []
  /** The times at which the workload's own strategy or budget allowed its last pods to go. */
  readonly permittedOutages: readonly number[] = []
  /** For each `Stage`, how many pods of the workload and its children are at it. */
  readonly stages: readonly number[] = [0, 0, 0, 0, 0, 0]
  readonly baseline: Baseline | undefined = undefined
  /** The lowest number of available pods without any change, if the workload would have lost some anyway. */
  readonly baselineDip: number | undefined = undefined
  readonly nextSuffix: number = 1
  /** Whether a gate holds this very workload. `isHeld` also looks at its owners. */
  readonly hasHold: boolean = false
  /** How many pods a gate has admitted, if it could have admitted fewer than are asked for. */
  readonly admittedCount: number | undefined = undefined

  constructor(deps: WorkloadDeps, { definition, object }: Pick<Entry, 'definition' | 'object'>) {
    const { apiVersion, kind, metadata } = object
    this.deps = deps
    this.journal = deps.cluster.journal
    this.definition = definition
    this.key = { kind: definition.id, namespace: metadata.namespace, name: metadata.name }
    this.apiVersion = apiVersion
    this.kind = kind
    this.namespace = metadata.namespace ?? 'default'
    this.name = metadata.name
    this.title = `${kind} ${this.namespace}/${this.name}`
    this.metadata = metadata
  }

  /** How many pods should run. */
  abstract get desired(): number

  /** Makes and deletes pods as its controller would at this instant. */
  abstract reconcile(): void

  /** Takes a new version of the workload's object. */
  abstract update(entry: Entry): void

  /** One pod of each pod set, as the workload would create it now. */
  abstract samplePods(): SamplePod[]

  /** Yields further replicas without end, for `fit` to place. */
  *moreReplicas(): Generator<SamplePod> {
    const [sample] = this.samplePods()
    for (let number = 1; sample; number++) yield { name: `${this.name}-${number}`, admitted: sample.admitted }
  }

  /** Called with a workload that names this one as its controller or group. To adopt it, call its `setParent`. */
  adopt(_child: Workload): void {}

  setParent(parent: Workload): void {
    this.set('parent', parent)
    for (let each: Workload | undefined = parent; each && this.countFrom(Stage.terminating) > 0; each = each.parent)
      for (const [stage, count] of this.stages.entries())
        this.journal.set(each.stages, stage, (each.stages[stage] ?? 0) + count)
  }

  /** Marks the workload as deleted, and deletes its pods at once. */
  retire(): void {
    this.set('deleted', true)
    this.set('ownProblem', undefined)
    for (const pod of [...this.pods]) this.deletePod(pod, 'deleted')
  }

  /** Whether a gate keeps the workload from making pods. Its controller runs all the same, and `desired` stays. */
  get isHeld(): boolean {
    return this.hasHold || (this.parent?.isHeld ?? false)
  }

  /** Keeps the workload and its children from making pods. An `eviction` also ends those that it has, as no failure. */
  hold(eviction?: Termination): void {
    this.set('hasHold', true)
    if (eviction) for (const pod of [...this.allPods]) this.deps.pods.terminate(pod, eviction)
  }

  /** Ends a `hold`. An owner passes the call on, so that its children make their pods. */
  letStart(admittedCount?: number): void {
    this.set('hasHold', false)
    this.set('admittedCount', admittedCount)
    this.deps.workloads.requeue(this)
  }

  /** Called once, after the workload has been given its pods and children from the dump. */
  afterLoad(): void {}

  /** Called when one of the workload's own pods begins to terminate. */
  podTerminating(_pod: Pod, _termination: Termination): void {}

  /** Called when one of the workload's own pods has succeeded, before it is removed. */
  podSucceeded(_pod: Pod): void {}

  /** Called when one of the workload's own pods is created, changed or removed. */
  podChanged(_pod: Pod): void {}

  /** Called when any node changes. For kinds such as DaemonSet, whose pods depend on the nodes. */
  nodeChanged?(node: Node): void

  /** The kinds of other objects that the workload reads. Asked once, when the workload is registered. */
  get watches(): readonly Kind[] {
    return []
  }

  /** Called when an object of a kind in `watches` changes, in the workload's namespace or in none. */
  watchedChanged(_key: ObjectKey): void {}

  /** Called when the workload's gang is admitted, starts, or falls below its minimum. */
  gangChanged(): void {}

  /** Set for a kind that runs to completion. Such a kind implements `complete`, and `exceedDeadline` if it has one. */
  get jobRun(): JobRun | undefined {
    return undefined
  }

  /** Ends the run because its work is done: its pods succeed. */
  complete(): void {}

  /** Ends the run as failed, with this message as its problem. */
  exceedDeadline(_message: string): void {}

  /** Why the workload's gang has fewer pods than its minimum. */
  get whyFewPods(): string | undefined {
    return undefined
  }

  /** A pod in full, with the per-pod fields that the controller adds and scheduling does not read. */
  describePod(pod: Pod): ShapeFields {
    return pod.shape
  }

  /** The objects other than pods that the controller has created, for `plan -o yaml` to list. */
  companions(): object[] {
    return []
  }

  /** False if the workload makes pods only through other workloads. */
  get ownsPods(): boolean {
    return true
  }

  /** False if pods keep their old template until someone deletes them. */
  get replacesOldPods(): boolean {
    return true
  }

  /** Whether the run shows the workload's start, so that having no pods at first is no drop. */
  get startsWithoutPods(): boolean {
    return this.isNew
  }

  get minReadySeconds(): number {
    return 0
  }

  /** The value of the workload's `scale` subresource. `undefined` for kinds that have none. */
  get scale(): number | undefined {
    return undefined
  }

  /** The size that this PodDisruptionBudget finds for the workload. */
  scaleFor(_budget: BudgetObject): number | undefined {
    return this.scale
  }

  /** For a budget that the workload's own operator works around or needs: why it blocks every drain, if it does. */
  budgetRuling?(budget: BudgetObject): { readonly blocks: string | undefined } | undefined

  /** The workload whose `scale` a PodDisruptionBudget reads for this one's own pods. */
  get scaledAs(): Workload {
    return this.parent?.key.kind === 'Deployment' ? this.parent : this
  }

  /** The children that each serve by themselves, so that the loss of all pods of one is an outage. */
  get parts(): readonly Workload[] {
    return []
  }

  /** The pods of the workload and of its children. */
  get allPods(): readonly Pod[] {
    return this.pods
  }

  /** The number of placed pods of the newest revision. */
  get updated(): number {
    return this.placed
  }

  /** The workload's own pods that are known to have an earlier template than it has now. */
  get outdatedPods(): readonly Pod[] {
    return []
  }

  /** How the latest rollout would end if nothing more happened. `undefined` if there was none. */
  get rollout(): 'complete' | 'stalled' | undefined {
    return undefined
  }

  /** Why the controller makes no progress, when a rollout has stalled or pods are missing. */
  get whyStuck(): string | undefined {
    return undefined
  }

  /** The problem to report: the workload's own, or else a child's. */
  get problem(): WorkloadProblem | undefined {
    return this.ownProblem
  }

  /** Whether the object was being deleted in the dump. Its controller has stopped, so its pods are not replaced. */
  get isBeingDeleted(): boolean {
    return this.metadata.deletionTimestamp !== undefined && !this.origin && !this.deleted
  }

  get root(): Workload {
    return this.parent?.root ?? this
  }

  /** The number of pods at this stage or a later one. */
  countFrom(stage: Stage): number {
    let count = 0
    for (let each = stage; each <= Stage.available; each++) count += this.stages[each] ?? 0
    return count
  }

  /** The number of pods that are not terminating. */
  get active(): number {
    return this.countFrom(Stage.pending)
  }

  get placed(): number {
    return this.countFrom(Stage.cannotStart)
  }

  get available(): number {
    return this.countFrom(Stage.available)
  }

  /** How many of the desired pods do not exist, have no node, or cannot start. */
  get missing(): number {
    return Math.max(0, this.desired - this.countFrom(Stage.starting))
  }

  protected set<K extends keyof this>(field: K, value: this[K]): void {
    this.journal.set(this, field, value)
  }

  /**
   * Whether a template counts as changed. An `unknown` comparison follows `assumesHiddenChanges`, and sets
   * `mayHaveChanged` so that the question is run again with the other assumption.
   */
  isChange(comparison: Comparison): boolean {
    if (comparison !== 'unknown') return comparison === 'changed'
    this.set('mayHaveChanged', true)
    return this.deps.assumesHiddenChanges.value
  }

  permitOutage(): void {
    this.journal.push(this.permittedOutages, this.deps.clock.elapsed)
    this.parent?.permitOutage()
  }

  protected get referenceToSelf(): OwnerReference {
    return { apiVersion: this.apiVersion, kind: this.kind, name: this.name, uid: this.metadata.uid, controller: true }
  }

  /** An unused pod name. Real suffixes are random; these count up, so that a plan is the same every time. */
  protected freshPodName(prefix = this.name): string {
    let suffix = this.nextSuffix
    while (this.deps.cluster.podsByKey.has(`${this.namespace}/${prefix}-${suffix}`)) suffix++
    this.set('nextSuffix', suffix + 1)
    return `${prefix}-${suffix}`
  }

  /** Why one more pod, or a claim that is made for it, is refused now. Call it just before each pod is created. */
  refusalOf(shape: PodShape, podName?: string): PodRefusal | undefined {
    const { refusal, caveat } = claimsRuling(shape, this.deps.cluster, podName)
    if (caveat) this.deps.doubts.raise(caveat, this.root)
    return refusal ?? this.deps.admission.refusalOf(shape)
  }

  /** Creates a pod, unless a gate holds the workload. A refusal by admission or a quota becomes its problem. */
  protected createPod(admitted: Admitted, name?: string): Pod | undefined {
    if (admitted.refusal !== undefined) return this.reject({ code: 'refused', message: admitted.refusal })
    if (this.isHeld) return undefined
    const shape = this.deps.queues.gate?.editPod(this, admitted.shape) ?? admitted.shape
    if (shape !== admitted.shape && shape.spec.nodeName && shape.spec.schedulingGates?.length)
      return this.reject({
        code: 'refused',
        message: 'its queue gates it, and a pod with nodeName cannot have schedulingGates',
      })
    const refusal = this.refusalOf(shape, name)
    if (refusal) return this.reject(refusal)
    return this.deps.pods.create(this, name ?? this.freshPodName(), shape)
  }

  /** Records that the API server refuses something that the controller makes, which it will try again. */
  protected reject(ownProblem: WorkloadProblem): undefined {
    this.set('ownProblem', ownProblem)
    this.deps.workloads.retryLater(this)
  }

  protected deletePod(pod: Pod, reason: string): void {
    this.deps.pods.terminate(pod, { type: 'Deleted', reason })
  }
}

import type { Cluster } from '../../cluster/cluster.js'
import type { Journal } from '../../cluster/journal.js'
import type { Cell } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodEdit, PodShape, ShapeFields } from '../../cluster/pod-shape.js'
import type { ApiKind, Entry, ObjectKey, Origin } from '../../kube/kinds.js'
import type { Metadata, OwnerReference } from '../../kube/objects/meta.js'
import type { ServingSample } from '../../kube/serving.js'
import type { Comparison } from '../../kube/template-digests.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { Admission, Admitted } from '../admission/admission.js'
import { Quotas } from '../admission/quota.js'
import type { ApiServer } from '../api-server.js'
import type { Clock } from '../clock.js'
import type { Doubts } from '../doubts.js'
import type { Termination } from '../events.js'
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

/** How a workload would have ended without any change, if that is short of pods or otherwise wrong. */
export interface Baseline {
  readonly missing: number
  readonly stalled: boolean
}

/** What a workload's controller is given. */
export interface WorkloadDeps {
  readonly cluster: Cluster
  readonly clock: Clock
  readonly api: ApiServer
  readonly admission: Admission
  readonly doubts: Doubts
  readonly assumesHiddenChanges: Cell<boolean>
  readonly pods: {
    create(owner: Workload, name: string, shape: PodShape): Pod
    update(pod: Pod, edit: PodEdit): void
    terminate(pod: Pod, termination: Termination): void
  }
  readonly workloads: {
    ownerOf(pod: Pod): Workload
    /** Has the workload reconcile at this instant. */
    requeue(workload: Workload): void
    /** Has the workload reconcile when a pod has gone or an object has changed. */
    waitForAdmission(workload: Workload): void
  }
}

/** An object that wants pods, together with its controller. Every field changes through the journal. */
export abstract class Workload {
  readonly deps: WorkloadDeps
  readonly journal: Journal
  readonly definition: ApiKind
  readonly key: ObjectKey
  readonly apiVersion: string
  /** As the object has it. Unlike the key's, it does not tell the group. */
  readonly kind: string
  readonly namespace: string
  readonly name: string
  /** `Kind namespace/name` */
  readonly title: string
  readonly metadata: Metadata
  /** Set if all its pods are one gang. */
  readonly gang: Gang | undefined = undefined
  /** The workload that has adopted it: a ReplicaSet's Deployment, or a bare pod's PodGroup. Only workloads without a parent are reported. */
  readonly parent: Workload | undefined = undefined
  /** Its own pods, in order of creation, terminating ones included. */
  readonly pods: readonly Pod[] = []
  /** Where the user wrote it, if it was applied. */
  readonly origin: Origin | undefined = undefined
  /** Whether the cluster did not have it before it was applied. */
  readonly isNew: boolean = false
  /** Whether applying it asked for anything that was not asked for before. */
  readonly isChanged: boolean = false
  /** Whether it was applied, and nothing tells if its pod template is as it was. */
  readonly mayHaveChanged: boolean = false
  readonly deleted: boolean = false
  /** Why the API server refused the object itself. What was stored before goes on. */
  readonly refusal: string | undefined = undefined
  readonly ownProblem: WorkloadProblem | undefined = undefined
  /** Each change in the number of its available pods. */
  readonly serving: readonly ServingSample[] = []
  /** When its own strategy or budget let its last pods go. */
  readonly permittedOutages: readonly number[] = []
  /** For each stage, how many of its pods and its children's are at it. */
  readonly stages: readonly number[] = [0, 0, 0, 0, 0, 0]
  readonly baseline: Baseline | undefined = undefined
  /** The fewest pods that would have served without any change, if it would have lost some. */
  readonly baselineDip: number | undefined = undefined
  readonly nextSuffix: number = 1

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

  /** Takes on a new version of its object. */
  abstract update(entry: Entry): void

  /** One pod of each of its pod sets, as it would make them now. */
  abstract samplePods(): SamplePod[]

  /** Further replicas, without end, for `fit` to place. */
  *moreReplicas(): Generator<SamplePod> {
    const [sample] = this.samplePods()
    for (let number = 1; sample; number++) yield { ...sample, name: `${this.name}-${number}` }
  }

  /** Is offered a workload that names it as its controller or group. To manage that one, it calls `setParent`. */
  adopt(_child: Workload): void {}

  setParent(parent: Workload): void {
    this.set('parent', parent)
  }

  /** Its object was deleted. Its pods follow at once. */
  retire(): void {
    this.set('deleted', true)
    this.set('ownProblem', undefined)
    for (const pod of [...this.pods]) this.deletePod(pod, 'deleted')
  }

  /** Called once, after the pods and children of the dump were handed over. */
  afterLoad(): void {}

  /** One of its own pods has begun to terminate. */
  podTerminating(_pod: Pod, _termination: Termination): void {}

  /** One of its own pods has run to its end, and is about to go. */
  podSucceeded(_pod: Pod): void {}

  /** One of its own pods has come, changed or gone. */
  podChanged(_pod: Pod): void {}

  /** For a kind whose pods follow the nodes. */
  nodeChanged?(node: Node): void

  /** Its gang was admitted, started, or fell below its minimum. */
  gangChanged(): void {}

  /** Why its gang has fewer pods than its minimum. */
  get whyFewPods(): string | undefined {
    return undefined
  }

  /** One of its pods in full, with what its controller adds to each and scheduling does not read. */
  describePod(pod: Pod): ShapeFields {
    return pod.shape
  }

  /** What its controller has made besides pods, for `plan -o yaml` to list. */
  companions(): object[] {
    return []
  }

  /** False if it makes pods only through other workloads. */
  get ownsPods(): boolean {
    return true
  }

  /** False if its pods keep their old template until someone deletes them. */
  get replacesOldPods(): boolean {
    return true
  }

  get minReadySeconds(): number {
    return 0
  }

  /** What a disruption budget takes for its size, and `undefined` for kinds that have no scale. */
  get scale(): number | undefined {
    return undefined
  }

  /** Its pods and its children's. */
  get allPods(): readonly Pod[] {
    return this.pods
  }

  /** Placed pods of the newest revision. */
  get updated(): number {
    return this.placed
  }

  /** `undefined` if no rollout was under way. */
  get rollout(): 'complete' | 'stalled' | undefined {
    return undefined
  }

  /** Why its controller goes no further, for a rollout that has stalled or a set that is short. */
  get whyStuck(): string | undefined {
    return undefined
  }

  /** The problem that matters, be it a child's. */
  get problem(): WorkloadProblem | undefined {
    return this.ownProblem
  }

  /** The dump caught it on its way out. Its controller has stopped, and nobody wants its pods replaced. */
  get isBeingDeleted(): boolean {
    return this.metadata.deletionTimestamp !== undefined && !this.origin && !this.deleted
  }

  get root(): Workload {
    return this.parent?.root ?? this
  }

  countFrom(stage: Stage): number {
    let count = 0
    for (let each = stage; each <= Stage.available; each++) count += this.stages[each] ?? 0
    return count
  }

  /** Pods that are not terminating. */
  get active(): number {
    return this.countFrom(Stage.pending)
  }

  get placed(): number {
    return this.countFrom(Stage.cannotStart)
  }

  get available(): number {
    return this.countFrom(Stage.available)
  }

  /** How many of the desired pods have no node to run on. */
  get missing(): number {
    return Math.max(0, this.desired - this.countFrom(Stage.starting))
  }

  protected set<K extends keyof this>(field: K, value: this[K]): void {
    this.journal.set(this, field, value)
  }

  /** What cannot be told counts as the run assumes, and the question is then put again the other way. */
  isChange(comparison: Comparison): boolean {
    if (comparison !== 'unknown') return comparison === 'changed'
    this.set('mayHaveChanged', true)
    return this.deps.assumesHiddenChanges.value
  }

  permitOutage(): void {
    this.journal.push(this.permittedOutages, this.deps.clock.elapsed)
  }

  protected get referenceToSelf(): OwnerReference {
    return { apiVersion: this.apiVersion, kind: this.kind, name: this.name, uid: this.metadata.uid, controller: true }
  }

  /** The real suffixes are random; ours count up, so that a plan is the same every time. */
  protected freshPodName(): string {
    let suffix = this.nextSuffix
    while (this.deps.cluster.podsByKey.has(`${this.namespace}/${this.name}-${suffix}`)) suffix++
    this.set('nextSuffix', suffix + 1)
    return `${this.name}-${suffix}`
  }

  /** Makes a pod, unless admission or a quota objects: then that becomes its problem. */
  protected createPod(admitted: Admitted, name?: string): Pod | undefined {
    if (admitted.refusal !== undefined) return this.#reject({ code: 'refused', message: admitted.refusal })
    const refusal = this.deps.cluster.part(Quotas).refusalOf(admitted.shape)
    if (refusal) return this.#reject({ code: refusal.isPermanent ? 'refused' : 'quota', message: refusal.message })
    return this.deps.pods.create(this, name ?? this.freshPodName(), admitted.shape)
  }

  #reject(ownProblem: WorkloadProblem): undefined {
    this.set('ownProblem', ownProblem)
    this.deps.workloads.waitForAdmission(this)
  }

  protected deletePod(pod: Pod, reason: string): void {
    this.deps.pods.terminate(pod, { type: 'Deleted', reason })
  }
}

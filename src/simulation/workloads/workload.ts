import type { Journal } from '../../cluster/journal.js'
import type { Pod } from '../../cluster/pod.js'
import type { Entry, Origin } from '../../kube/kinds.js'
import type { Metadata, OwnerReference } from '../../kube/objects/meta.js'
import type { ServingSample } from '../../kube/serving.js'
import type { Comparison } from '../../kube/template.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { Admitted } from '../admission/admission.js'
import { Quotas } from '../admission/quota.js'
import type { Ending } from '../pod-lifecycle.js'
import type { Simulation } from '../simulation.js'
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

/** Something that wants pods, together with its controller. Every field changes through the journal. */
export abstract class Workload {
  readonly sim: Simulation
  readonly journal: Journal
  readonly kind: string
  readonly namespace: string
  readonly name: string
  /** `Kind namespace/name` */
  readonly title: string
  /** Only where the kind alone is ambiguous. */
  apiVersion: string | undefined = undefined
  metadata: Metadata
  /** For a Volcano Job or a PodGroup: its pods as the scheduler sees them. */
  readonly gang: Gang | undefined = undefined
  /** A ReplicaSet's Deployment, or a bare pod's PodGroup. Only workloads without a parent are reported. */
  parent: Workload | undefined = undefined
  /** Its own pods, in order of creation, terminating ones included. */
  readonly pods: Pod[] = []
  /** Where the user wrote it, if it was applied. */
  origin: Origin | undefined = undefined
  /** Whether the cluster did not have it before it was applied. */
  isNew = false
  /** Whether applying it asked for anything that was not asked for before. */
  altered = false
  /** Whether it was applied, and nothing tells if its pod template is as it was. */
  mayHaveChanged = false
  deleted = false
  /** Why the API server refused the object itself. What was stored before goes on. */
  refusal: string | undefined = undefined
  ownProblem: WorkloadProblem | undefined = undefined
  serving: ServingSample[] = []
  /** When its own strategy or budget let its last pods go. */
  readonly agreedOutages: number[] = []
  /** For each stage, how many of its pods and its children's are at it. */
  readonly stages = [0, 0, 0, 0, 0, 0]
  nextSuffix = 1

  constructor(sim: Simulation, kind: string, metadata: Metadata) {
    this.sim = sim
    this.journal = sim.cluster.journal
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

  /** Takes on a newly applied object of its own kind. */
  abstract update(entry: Entry): void

  abstract samplePods(): SamplePod[]

  /** Called once, after the pods and children of the dump were handed over. */
  afterLoad(): void {}

  /** One of its own pods has begun to terminate. */
  podEnding(_pod: Pod, _ending: Ending): void {}

  /** One of its own pods has come, changed or gone. */
  podChanged(_pod: Pod): void {}

  /** Its object was just applied, and passed validation. A webhook may still refuse it. */
  wasApplied(): void {}

  /** Its gang was admitted, started, or fell below its minimum. */
  phaseChanged(): void {}

  /** Why its gang has fewer pods than its minimum. */
  get whyFewPods(): string | undefined {
    return undefined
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
  get standstill(): string | undefined {
    return undefined
  }

  /** The ownProblem that matters, be it a child's. */
  get problem(): WorkloadProblem | undefined {
    return this.ownProblem
  }

  /** The dump caught it on its way out. Its controller has stopped, and nobody wants its pods replaced. */
  get isBeingDeleted(): boolean {
    return this.metadata.deletionTimestamp !== undefined && !this.origin && !this.deleted
  }

  get root(): Workload {
    return this.parent ?? this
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
    return this.countFrom(Stage.stranded)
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
    return this.sim.assumesHiddenChanges
  }

  agreeToOutage(): void {
    this.journal.push(this.agreedOutages, this.sim.clock.elapsed)
  }

  protected referenceToSelf(apiVersion: string): OwnerReference {
    return { apiVersion, kind: this.kind, name: this.name, uid: this.metadata.uid, controller: true }
  }

  /** The real suffixes are random; ours count up, so that a plan is the same every time. */
  protected freshPodName(): string {
    let suffix = this.nextSuffix
    while (this.sim.cluster.podsByKey.has(`${this.namespace}/${this.name}-${suffix}`)) suffix++
    this.set('nextSuffix', suffix + 1)
    return `${this.name}-${suffix}`
  }

  /** Makes a pod, unless admission or a quota objects: then that becomes the ownProblem. */
  protected createPod(admitted: Admitted, name?: string): Pod | undefined {
    if (admitted.refusal !== undefined) return this.#hinder({ code: 'refused', message: admitted.refusal })
    const objection = this.sim.cluster.part(Quotas).objectionTo(admitted.shape)
    if (objection) return this.#hinder({ code: objection.lasting ? 'refused' : 'quota', message: objection.message })
    return this.sim.pods.create(this, name ?? this.freshPodName(), admitted.shape)
  }

  #hinder(ownProblem: WorkloadProblem): undefined {
    this.set('ownProblem', ownProblem)
    this.sim.workloads.waitForAdmission(this)
  }

  protected deletePod(pod: Pod, reason: string): void {
    this.sim.pods.terminate(pod, { type: 'Deleted', reason })
  }
}

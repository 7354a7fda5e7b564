import { JournalledMap, JournalledSet } from '../../../cluster/journalled.js'
import type { Pod } from '../../../cluster/pod.js'
import type { ShapeFields } from '../../../cluster/pod-shape.js'
import { own, sumOf } from '../../../kube/collections.js'
import { isInferred } from '../../../kube/inferred.js'
import type { Entry } from '../../../kube/kinds.js'
import type { OwnerReference } from '../../../kube/objects/meta.js'
import { epochSeconds } from '../../../kube/time.js'
import { madeUpUid } from '../../../kube/uid.js'
import { Gangs } from '../../../simulation/gangs/gangs.js'
import type { JobRun, WorkloadDeps } from '../../../simulation/workloads/workload.js'
import { type SamplePod, Workload } from '../../../simulation/workloads/workload.js'
import { podIndexOf, taskOf, type VolcanoGang } from '../gang.js'
import type { VolcanoJobObject } from '../objects.js'
import { groupKey, PodGroups } from '../pod-groups.js'
import { waitingTimeOf } from '../waiting-time.js'
import { type VolcanoJobSpec, type VolcanoTask, withVolcanoDefaults } from './defaults.js'
import { gangSpecOf } from './group.js'
import { missingClaimOf, objectsOf, storeCompanions } from './objects.js'
import { podNameOf } from './plugin.js'
import { JobPods } from './pods.js'
import { JobPolicies } from './policies.js'
import type { JobState } from './state.js'
import { storedGroupName } from './stored.js'

const FINAL_PHASE = /^(Complet|Abort|Terminat|Fail)/

/** A Job of `batch.volcano.sh` and its controller, which creates a PodGroup, and the pods once that is admitted. */
export class VolcanoJob extends Workload implements JobState {
  override readonly gang: VolcanoGang
  readonly owner: OwnerReference & { readonly blockOwnerDeletion: true }
  readonly policies: JobPolicies
  readonly podMaker: JobPods
  readonly #status: VolcanoJobObject['status']
  /** The names of the pods that have finished. They are not created again. */
  readonly #finished = new JournalledSet<string>(this.journal)
  /** By task, how many pods have succeeded in this run. */
  readonly #succeeded = new JournalledMap<string, number>(this.journal)
  readonly #groups: PodGroups
  readonly spec: VolcanoJobSpec
  /** Whether the job has completed or failed, or was aborted or terminated. */
  readonly isOver: boolean

  constructor(deps: WorkloadDeps, entry: Entry<'VolcanoJob'>) {
    super(deps, entry)
    const { cluster } = deps
    const { object, origin } = entry
    const { namespace, name } = this
    this.#groups = cluster.part(PodGroups)
    const uid = (!origin && object.metadata.uid) || this.#newUid()
    this.owner = { ...this.referenceToSelf, uid, blockOwnerDeletion: true }
    this.spec = withVolcanoDefaults(object).spec
    this.#status = origin ? undefined : object.status
    this.isOver = FINAL_PHASE.test(this.#status?.state?.phase ?? '')
    const group = (origin ? undefined : storedGroupName(cluster, object.metadata)) ?? `${name}-${uid}`
    this.gang = this.#groups.named(namespace, group)
    this.policies = new JobPolicies(this, this.#status?.retryCount ?? 0)
    this.podMaker = new JobPods(this)
  }

  /** A uid for a new job. The PodGroup is named after it, so it differs from that of a deleted job of the same name. */
  #newUid(): string {
    const { kind, namespace, name } = this
    const first = madeUpUid(kind, namespace, name)
    const isTaken = this.deps.cluster.part(Gangs).find(groupKey(namespace, `${name}-${first}`))
    return isTaken ? madeUpUid(kind, namespace, `${name} ${this.#groups.lastSerial.value}`) : first
  }

  get isLive(): boolean {
    return !this.isOver && !this.deleted
  }

  get desired(): number {
    const isDone = this.deleted || (this.isOver && !this.ownProblem)
    return isDone ? 0 : sumOf(this.spec.tasks, (task) => task.replicas) - this.#finished.size
  }

  /** How many of the task's pods the stored status counts in this phase. */
  #endedIn(task: VolcanoTask, phase: 'Succeeded' | 'Failed'): number {
    return own(own(this.#status?.taskStatusCount, task.name)?.phase, phase) ?? 0
  }

  /** The task's pods that neither exist nor have finished. */
  #absentFrom(task: VolcanoTask): { name: string; index: number }[] {
    const slots = Array.from({ length: task.replicas }, (_, index) => ({ name: podNameOf(this, task, index), index }))
    const { podsByKey } = this.deps.cluster
    return slots.filter(({ name }) => !this.#finished.has(name) && !podsByKey.has(`${this.namespace}/${name}`))
  }

  override afterLoad(): void {
    for (const task of this.isOver ? [] : this.spec.tasks) {
      const ended = this.#endedIn(task, 'Succeeded') + this.#endedIn(task, 'Failed')
      if (ended > 0) for (const { name } of this.#absentFrom(task).slice(0, ended)) this.#finished.add(name)
    }
    this.podMaker.learnFromStoredPods()
    if (this.isOver) this.deleteGroup()
    else if (this.gang.spec || this.pods.length > 0) this.#formGroup()
    // A job that has pods was admitted, even if the dump lacks its PodGroup.
    if (this.pods.length > 0 && this.gang.serial > 0) this.journal.set(this.gang, 'phase', 'Inqueue')
    for (const pod of this.pods) if (!pod.node) this.policies.raise('PodPending', pod)
  }

  /** Only the replicas, the minimums and the priority of an existing job can change. */
  update(entry: Entry<'VolcanoJob'>): void {
    const { spec } = withVolcanoDefaults(entry.object)
    const sizes = ({ minAvailable, priorityClassName, tasks }: VolcanoJobSpec) =>
      JSON.stringify([minAvailable, priorityClassName, tasks.map((task) => [task.replicas, task.minAvailable])])
    if (sizes(spec) !== sizes(this.spec)) this.set('isChanged', true)

    // The controller has written the names of the claims that it made into the stored volumes.
    const keepsVolumes = !isInferred(this.metadata)
    this.set('spec', keepsVolumes ? { ...spec, volumes: this.spec.volumes } : spec)
    const isWanted = (pod: Pod) =>
      spec.tasks.some((task) => task.name === taskOf(pod.shape) && podIndexOf(pod) < task.replicas)
    this.policies.deletePods(
      this.pods.filter((pod) => !isWanted(pod)),
      'scaled down',
    )
    if (this.gang.spec) this.#formGroup()
  }

  /** Creates or updates the job's PodGroup. */
  #formGroup(): void {
    const { cluster } = this.deps
    const succeeded = this.spec.tasks.map((task): [string, number] => [
      task.name,
      this.#endedIn(task, 'Succeeded') + (this.#succeeded.get(task.name) ?? 0),
    ])
    const spec = { ...gangSpecOf(this.spec, cluster.objects), waitingTime: waitingTimeOf(this.metadata) }
    const createdAt =
      this.isNew || this.policies.version.value > 0 ? undefined : epochSeconds(this.metadata.creationTimestamp)
    this.#groups.define(this.gang, { ...spec, succeeded: new Map(this.#finished.size > 0 ? succeeded : []) }, createdAt)
  }

  deleteGroup(): void {
    this.#finished.clear()
    this.#succeeded.clear()
    this.#groups.define(this.gang, undefined)
  }

  end(reason: string, failure?: string): void {
    this.set('isOver', true)
    if (failure) this.set('ownProblem', { code: 'failed', message: failure })
    this.policies.deletePods(this.pods, reason)
    this.deleteGroup()
  }

  override get jobRun(): JobRun {
    const { phase, lastTransitionTime } = this.#status?.state ?? {}
    const storedStart = phase === 'Running' ? epochSeconds(lastTransitionTime) : undefined
    return { state: this.isLive ? 'active' : 'ended', storedStart }
  }

  override complete(): void {
    this.set('isOver', true)
    for (const pod of [...this.pods]) this.deps.pods.finish(pod)
    this.deleteGroup()
  }

  override podChanged(pod: Pod): void {
    if (pod.gone && this.isLive) this.policies.raise('PodEvicted', pod)
  }

  override podSucceeded(pod: Pod): void {
    const task = taskOf(pod.shape)
    this.policies.ignore(pod)
    this.#finished.add(pod.name)
    this.#succeeded.set(task, (this.#succeeded.get(task) ?? 0) + 1)
    this.#formGroup()
  }

  override describePod(pod: Pod): ShapeFields {
    return this.podMaker.describe(pod, this.policies)
  }

  override companions(): object[] {
    return objectsOf(this)
  }

  override gangChanged(): void {
    if (this.gang.phase === 'Unknown') this.policies.raise('Unknown')
    this.deps.workloads.requeue(this)
  }

  /** Whether the tasks that this one depends on have enough Ready or succeeded pods. */
  #mayStart({ dependsOn }: VolcanoTask): boolean {
    const isUp = (name: string) => {
      const ready = this.pods.filter((pod) => pod.ready && taskOf(pod.shape) === name).length
      const minimum = this.gang.spec?.minTaskMember?.get(name) ?? 0
      return ready + (this.gang.spec?.succeeded?.get(name) ?? 0) >= minimum
    }
    const names = dependsOn?.name ?? []
    return dependsOn?.iteration === 'any' && names.length > 0 ? names.some(isUp) : names.every(isUp)
  }

  override get whyFewPods(): string | undefined {
    const held = this.spec.tasks.find((task) => !this.#mayStart(task))
    return (
      held &&
      `task ${held.name} gets no pods until ${held.dependsOn?.name?.join(', ')} is ready, which cannot start without them. Set the job's minAvailable to what the first tasks have.`
    )
  }

  /** Creates the job's claims, plugin objects and PodGroup, unless a claim that the job names is missing. */
  #setUp(): void {
    const claim = missingClaimOf(this)
    if (claim) {
      const message = `claim ${claim} does not exist: the job gets no PodGroup and no pods until it does.`
      this.set('ownProblem', { code: 'gang', message })
      this.deps.workloads.retryLater(this)
      return
    }
    if (this.ownProblem?.code === 'gang') this.set('ownProblem', undefined)
    if (this.policies.version.value === 0) storeCompanions(this)
    this.#formGroup()
  }

  reconcile(): void {
    this.policies.act()
    if (this.deleted && this.gang.spec) this.deleteGroup()
    if (!this.isLive) return
    if (!this.gang.spec) this.#setUp()
    if (this.pods.length >= this.desired) return
    if (!this.gang.spec || this.gang.phase === 'Pending') return
    for (const task of this.spec.tasks.filter((each) => this.#mayStart(each))) {
      for (const { name, index } of this.#absentFrom(task)) {
        const pod = this.createPod(this.podMaker.admit(task, index), name)
        if (!pod) break
        this.policies.raise('PodPending', pod)
      }
    }
    // A pod of an earlier job may still have a name that this job needs.
    if (this.pods.length < this.desired) this.deps.workloads.retryLater(this)
  }

  /** The first pod of each task. Sets the job up first, since scheduling reads its claims and its Service. */
  samplePods(): SamplePod[] {
    if (this.isLive && !this.gang.spec) this.#setUp()
    const tasks = this.spec.tasks.filter(({ replicas }) => replicas > 0)
    return tasks.map((task) => ({ name: podNameOf(this, task, 0), admitted: this.podMaker.admit(task, 0) }))
  }
}

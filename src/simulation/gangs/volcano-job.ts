import type { Pod } from '../../cluster/pod.js'
import { own, sumOf } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry } from '../../kube/kinds.js'
import type { VolcanoJobObject } from '../../kube/objects/gangs.js'
import type { OwnerReference } from '../../kube/objects/meta.js'
import { epochSeconds } from '../../kube/time.js'
import { madeUpUid } from '../../kube/uid.js'
import { type VolcanoJobSpec, type VolcanoTask, withVolcanoDefaults } from '../../kube/volcano-defaults.js'
import { type Gang, podIndexOf, taskOf } from '../../scheduler/gangs/gang.js'
import type { Simulation } from '../simulation.js'
import { type SamplePod, Workload } from '../workloads/workload.js'
import { termsOfJob } from './job-group.js'
import { missingClaimOf, storeCompanions } from './job-objects.js'
import { podNameOf } from './job-plugin.js'
import { JobPods } from './job-pods.js'
import { JobPolicies } from './job-policies.js'
import { storedGroupName } from './stored-jobs.js'
import { queueRefusal } from './wording.js'

const OVER = /^(Complet|Abort|Terminat|Fail)/

/** A Job of `batch.volcano.sh`: a PodGroup first, and its pods once that is admitted. */
export class VolcanoJob extends Workload {
  override readonly gang: Gang
  /** How the objects that it makes refer to it. */
  readonly owner: OwnerReference & { readonly blockOwnerDeletion: true }
  readonly policies: JobPolicies
  readonly podMaker: JobPods
  readonly #status: VolcanoJobObject['status']
  /** The names of pods that had run to their end in the dump. They are not made again. */
  readonly #finished = new Set<string>()
  spec: VolcanoJobSpec
  isOver: boolean
  isAccepted: boolean

  constructor(sim: Simulation, { object, origin }: Entry<'VolcanoJob'>) {
    super(sim, 'Job', object.metadata)
    const { namespace, name } = this
    this.apiVersion = object.apiVersion
    // A job that is deleted and made again must not share the PodGroup of its namesake.
    const incarnation = sim.workloads.find('VolcanoJob', name, namespace) ? `${name} ${sim.gangs.lastSerial}` : name
    const uid = (!origin && object.metadata.uid) || madeUpUid(this.kind, namespace, incarnation)
    this.owner = { ...this.referenceToSelf(object.apiVersion), uid, blockOwnerDeletion: true }
    this.spec = withVolcanoDefaults(object).spec
    this.#status = origin ? undefined : object.status
    this.isOver = OVER.test(this.#status?.state?.phase ?? '')
    this.isAccepted = !origin
    const group = (origin ? undefined : storedGroupName(sim.cluster, object.metadata)) ?? `${name}-${uid}`
    this.gang = sim.gangs.named({ kind: 'VolcanoPodGroup', namespace, name: group })
    this.policies = new JobPolicies(this, this.#status?.retryCount ?? 0)
    this.podMaker = new JobPods(this)
    sim.gangs.represent(this.gang, this)
  }

  get isLive(): boolean {
    return this.isAccepted && !this.isOver && !this.deleted
  }

  get desired(): number {
    const isDone = this.deleted || (this.isOver && !this.ownProblem)
    return isDone ? 0 : sumOf(this.spec.tasks, (task) => task.replicas) - this.#finished.size
  }

  #endedIn(task: VolcanoTask, phase: 'Succeeded' | 'Failed'): number {
    return own(own(this.#status?.taskStatusCount, task.name)?.phase, phase) ?? 0
  }

  #absentFrom(task: VolcanoTask): { name: string; index: number }[] {
    const slots = Array.from({ length: task.replicas }, (_, index) => ({ name: podNameOf(this, task, index), index }))
    const { podsByKey } = this.sim.cluster
    return slots.filter(({ name }) => !this.#finished.has(name) && !podsByKey.has(`${this.namespace}/${name}`))
  }

  override afterLoad(): void {
    for (const task of this.isOver ? [] : this.spec.tasks) {
      const ended = this.#endedIn(task, 'Succeeded') + this.#endedIn(task, 'Failed')
      if (ended > 0) for (const { name } of this.#absentFrom(task).slice(0, ended)) this.#finished.add(name)
    }
    this.podMaker.takeExemplars()
    if (this.isOver) this.disband()
    else if (this.gang.terms || this.pods.length > 0) this.#formGroup()
    // Its pods show that it was admitted, even if the dump lacks its PodGroup.
    if (this.pods.length > 0 && this.gang.serial > 0) this.gang.phase = 'Inqueue'
    for (const pod of this.pods) if (!pod.node) this.policies.raise('PodPending', pod)
  }

  override wasApplied(): void {
    const refusal = this.isAccepted ? undefined : queueRefusal(this.sim.cluster, this.spec.queue, true)
    this.set('isAccepted', !refusal)
    if (!refusal) return
    this.set('refusal', `spec.queue: ${refusal}`)
    this.sim.cluster.objects.delete('VolcanoJob', this.name, this.namespace)
  }

  /** Of a job that exists, only the replicas, the minimums and the priority can change. */
  update(entry: Entry): void {
    if (entry.kind !== 'VolcanoJob') return
    const { spec } = withVolcanoDefaults(entry.object)
    const sizes = ({ minAvailable, priorityClassName, tasks }: VolcanoJobSpec) =>
      JSON.stringify([minAvailable, priorityClassName, tasks.map((task) => [task.replicas, task.minAvailable])])
    if (sizes(spec) !== sizes(this.spec)) this.set('altered', true)

    // The controller has written the names of the claims that it made into the stored volumes.
    const keepsVolumes = this.isAccepted && !isInferred(this.metadata)
    this.set('spec', keepsVolumes ? { ...spec, volumes: this.spec.volumes } : spec)
    const isWanted = (pod: Pod) =>
      spec.tasks.some((task) => task.name === taskOf(pod.shape) && podIndexOf(pod) < task.replicas)
    this.policies.dismiss(
      this.pods.filter((pod) => !isWanted(pod)),
      'scaled down',
    )
    if (this.gang.terms) this.#formGroup()
  }

  #formGroup(): void {
    const { cluster, gangs } = this.sim
    const succeeded = this.spec.tasks.map((task): [string, number] => [task.name, this.#endedIn(task, 'Succeeded')])
    const terms = termsOfJob(this.spec, cluster.objects)
    const createdAt =
      this.isNew || this.policies.version > 0 ? undefined : epochSeconds(this.metadata.creationTimestamp)
    gangs.define(this.gang, { ...terms, succeeded: new Map(this.#finished.size > 0 ? succeeded : []) }, createdAt)
  }

  /** Deletes the PodGroup. If the job goes on, it starts from scratch with a new one. */
  disband(): void {
    for (const name of this.#finished) this.journal.include(this.#finished, name, false)
    this.sim.gangs.define(this.gang, undefined)
  }

  end(reason: string, failure?: string): void {
    this.set('isOver', true)
    if (failure) this.set('ownProblem', { code: 'failed', message: failure })
    this.policies.dismiss(this.pods, reason)
    this.disband()
  }

  override podChanged(pod: Pod): void {
    if (pod.gone && this.isLive) this.policies.raise('PodEvicted', pod)
  }

  override phaseChanged(): void {
    if (this.gang.phase === 'Unknown') this.policies.raise('Unknown')
    this.sim.workloads.requeue(this)
  }

  #mayStart({ dependsOn }: VolcanoTask): boolean {
    const isUp = (name: string) => {
      const ready = this.pods.filter((pod) => pod.ready && taskOf(pod.shape) === name).length
      const minimum = this.gang.terms?.minTaskMember?.get(name) ?? 0
      return ready + (this.gang.terms?.succeeded?.get(name) ?? 0) >= minimum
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

  #setUp(): void {
    const claim = missingClaimOf(this)
    if (claim) {
      const message = `claim ${claim} does not exist: the job gets no PodGroup and no pods until it does.`
      this.set('ownProblem', { code: 'gang', message })
      this.sim.workloads.waitForAdmission(this)
      return
    }
    if (this.ownProblem?.code === 'gang') this.set('ownProblem', undefined)
    if (this.policies.version === 0) storeCompanions(this)
    this.#formGroup()
  }

  reconcile(): void {
    this.policies.act()
    if (this.deleted && this.gang.terms) this.disband()
    if (!this.isLive) return
    if (!this.gang.terms) this.#setUp()
    if (this.pods.length >= this.desired) return
    if (!this.gang.terms || this.gang.phase === 'Pending') return
    for (const task of this.spec.tasks.filter((each) => this.#mayStart(each))) {
      for (const { name, index } of this.#absentFrom(task)) {
        const pod = this.createPod(this.podMaker.admit(task, index), name)
        if (!pod) break
        this.policies.raise('PodPending', pod)
      }
    }
    // A pod's name may still be held by one of an earlier job.
    if (this.pods.length < this.desired) this.sim.workloads.waitForAdmission(this)
  }

  /** The first pod of each task. Its claims and its Service have to exist for it to be judged. */
  samplePods(): SamplePod[] {
    if (this.isLive && !this.gang.terms) this.#setUp()
    const tasks = this.spec.tasks.filter(({ replicas }) => replicas > 0)
    return tasks.map((task) => ({ name: podNameOf(this, task, 0), admitted: this.podMaker.admit(task, 0) }))
  }
}

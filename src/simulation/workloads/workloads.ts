import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { compareText } from '../../kube/collections.js'
import type { Entry, Kind } from '../../kube/kinds.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { PodObject } from '../../kube/objects/pod.js'
import { dipsIn } from '../../kube/serving.js'
import { Template } from '../../kube/template.js'
import { POLICY_KINDS } from '../admission/admission.js'
import type { Controller } from '../controller.js'
import { groupNamedBy, isImplicit } from '../gangs/membership.js'
import { PodGroup } from '../gangs/pod-group.js'
import { VolcanoJob } from '../gangs/volcano-job.js'
import type { Simulation } from '../simulation.js'
import { WorkQueue } from '../work-queue.js'
import { BarePod } from './bare-pod.js'
import { DaemonSet } from './daemon-set.js'
import { Deployment } from './deployment.js'
import { kindOfOwner, ownerLike, podsByController } from './inferred-owners.js'
import { Job } from './job.js'
import { ReplicaSet } from './replica-set.js'
import { type Stage, stageOf } from './stages.js'
import { StatefulSet } from './stateful-set.js'
import type { Workload } from './workload.js'

/** The kinds whose stored objects have a controller at work. A stored CronJob only waits for its time. */
const STORED_KINDS = [
  ...['Deployment', 'ReplicaSet', 'ReplicationController', 'StatefulSet', 'DaemonSet', 'Job'],
  ...['VolcanoJob', 'VolcanoPodGroup', 'PodGroup'],
] as Kind[]

/** A pod without an owner is reported as a part of its PodGroup. */
function barePodFor(sim: Simulation, object: PodObject, isApplied: boolean): Workload {
  const barePod = new BarePod(sim, object, isApplied)
  const group = groupNamedBy({
    namespace: barePod.namespace,
    annotations: object.metadata.annotations,
    spec: object.spec,
  })
  const parent = group && sim.workloads.find(group.kind, group.name, group.namespace)
  if (parent instanceof PodGroup) parent.adopt(barePod)
  return barePod
}

/** The groups that Volcano makes for its Jobs and for other pods are no workloads of their own. */
function isMadeByVolcano({ metadata }: Entry['object']): boolean {
  const owner = controllerOf(metadata)
  return isImplicit(metadata.name) || (owner !== undefined && kindOfOwner(owner) === 'VolcanoJob')
}

/** The workload for an object, if its kind is one. */
export function workloadFor(sim: Simulation, entry: Entry): Workload | undefined {
  const { kind, object } = entry
  switch (kind) {
    case 'Pod':
      return barePodFor(sim, object, true)
    case 'Deployment':
      return new Deployment(sim, object, Template.of(entry))
    case 'ReplicaSet':
    case 'ReplicationController':
      return new ReplicaSet(sim, object, Template.of(entry))
    case 'StatefulSet':
      return new StatefulSet(sim, object, Template.of(entry))
    case 'DaemonSet':
      return new DaemonSet(sim, object, Template.of(entry))
    case 'Job':
    case 'CronJob':
      return new Job(sim, object, Template.of(entry))
    case 'VolcanoJob':
      return new VolcanoJob(sim, entry)
    case 'VolcanoPodGroup':
    case 'PodGroup':
      return isMadeByVolcano(object) ? undefined : new PodGroup(sim, entry)
    default:
      return undefined
  }
}

export function byIdentity(a: Workload, b: Workload): number {
  return compareText(a.namespace, b.namespace) || compareText(a.name, b.name) || compareText(a.kind, b.kind)
}

/** How a workload would have ended without any change. */
export interface Baseline {
  readonly missing: number
  readonly stalled: boolean
}

/** Knows who owns each pod, and runs the owners' controllers. */
export class Workloads implements Controller {
  readonly #sim: Simulation
  readonly #byIdentity = new Map<string, Workload>()
  /** By pod id. */
  readonly #owners: Workload[] = []
  readonly #daemonSets: DaemonSet[] = []
  readonly #toReconcile: WorkQueue<Workload>
  readonly #toSample: WorkQueue<Workload>
  readonly #waitingForAdmission: WorkQueue<Workload>
  /** Those that were applied or changed, or had a pod on a node that a step named. */
  readonly involved = new Set<Workload>()
  /** Only of the workloads that were in trouble. */
  baselines: ReadonlyMap<Workload, Baseline> = new Map()
  /** The fewest pods that would have served, of the workloads that lose some even so. */
  baselineDips: ReadonlyMap<Workload, number> = new Map()
  /** The stand-ins for controllers that are not modelled. */
  readonly unmodelled = new Set<Workload>()
  /** Whether an applied object may have changed what admission does, since the pods of the dump went through it. */
  policyChanged = false

  constructor(sim: Simulation) {
    this.#sim = sim
    const { journal } = sim.cluster
    this.#toReconcile = new WorkQueue(journal)
    this.#toSample = new WorkQueue(journal)
    this.#waitingForAdmission = new WorkQueue(journal)
  }

  /** Gives every object and pod of the dump its workload. */
  load(): void {
    const sim = this.#sim
    const { objects } = sim.cluster
    for (const kind of STORED_KINDS) {
      for (const { metadata } of objects.list(kind)) {
        const workload = workloadFor(sim, objects.entry(kind, metadata.name, metadata.namespace) as Entry)
        if (workload) this.add(kind, workload)
      }
    }
    for (const set of this.#byIdentity.values()) {
      const reference = controllerOf(set.metadata)
      const parent = reference && this.find(kindOfOwner(reference), reference.name, set.namespace)
      if (!(set instanceof ReplicaSet && parent instanceof Deployment)) continue
      set.parent = parent
      parent.sets.push(set)
    }
    for (const pods of podsByController(sim.cluster)) this.#adoptStored(pods)
    for (const workload of this.#byIdentity.values()) workload.afterLoad()
  }

  #adoptStored(pods: Pod[]): void {
    const { controller, namespace } = (pods[0] as Pod).shape
    if (!controller || controller.kind === 'Node') {
      for (const pod of pods) if (pod.stored) this.adopt(this.add('Pod', barePodFor(this.#sim, pod.stored, false)), pod)
      return
    }
    const kind = kindOfOwner(controller)
    let owner = this.find(kind, controller.name, namespace)
    if (!owner || owner instanceof Deployment) {
      const message = `The controller of ${controller.kind} is not modelled. It is taken to replace each pod that it loses with one like it.`
      this.#sim.cluster.notes.add('unknown-controller', message)
      const like = ownerLike(controller, pods)
      owner = this.add('Other', new ReplicaSet(this.#sim, like, new Template(like.spec.template)))
      this.unmodelled.add(owner)
    }
    for (const pod of pods) this.adopt(owner, pod)
  }

  add(kind: Kind, workload: Workload): Workload {
    const { journal } = this.#sim.cluster
    const prefix = kind === 'Other' ? `Other ${workload.kind}` : kind
    const identity = `${prefix} ${workload.namespace}/${workload.name}`
    const predecessor = this.#byIdentity.get(identity)
    // An object that is deleted and made again is reported once, as the new one.
    if (predecessor?.deleted) journal.include(this.involved, predecessor, false)
    journal.put(this.#byIdentity, identity, workload)
    if (workload instanceof DaemonSet) journal.push(this.#daemonSets, workload)
    this.requeue(workload)
    return workload
  }

  find(kind: Kind, name: string, namespace: string | undefined): Workload | undefined {
    return this.#byIdentity.get(`${kind} ${namespace}/${name}`)
  }

  /** Every workload that has an object, in order of namespace and name. */
  all(): Workload[] {
    return [...this.#byIdentity.values()].sort(byIdentity)
  }

  ownerOf(pod: Pod): Workload {
    return this.#owners[pod.id] as Workload
  }

  adopt(owner: Workload, pod: Pod): void {
    this.#owners[pod.id] = owner
    owner.journal.push(owner.pods, pod)
    this.restage(pod, undefined, stageOf(pod))
  }

  /** For a pod that has gone. */
  disown(pod: Pod): void {
    const owner = this.ownerOf(pod)
    owner.journal.remove(owner.pods, pod)
    this.restage(pod, stageOf(pod), undefined)
  }

  restage(pod: Pod, from: Stage | undefined, to: Stage | undefined): void {
    const owner = this.ownerOf(pod)
    const { journal } = owner
    for (let each: Workload | undefined = owner; each; each = each.parent) {
      if (from !== undefined) journal.set(each.stages, from, (each.stages[from] ?? 0) - 1)
      if (to !== undefined) journal.set(each.stages, to, (each.stages[to] ?? 0) + 1)
    }
    owner.podChanged(pod)
    this.requeue(owner)
  }

  /** Its object was deleted. Its pods follow at once. */
  retire(workload: Workload): void {
    workload.journal.set(workload, 'deleted', true)
    workload.journal.set(workload, 'ownProblem', undefined)
    // The pods of a PodGroup outlive it.
    for (const pod of workload instanceof PodGroup ? [] : [...workload.allPods])
      this.#sim.pods.terminate(pod, { type: 'Deleted', reason: 'deleted' })
    this.involve(workload)
    this.requeue(workload)
  }

  requeue(workload: Workload): void {
    this.#toReconcile.add(workload)
    if (workload.parent) this.#toReconcile.add(workload.parent)
  }

  involve({ root, journal }: Workload): void {
    journal.include(this.involved, root, true)
  }

  /** Has the workload try again when a pod has gone or an object has changed. */
  waitForAdmission(workload: Workload): void {
    this.#waitingForAdmission.add(workload)
  }

  #retryAdmission(): void {
    for (const workload of this.#waitingForAdmission.take()) this.requeue(workload)
  }

  podGone(): void {
    this.#retryAdmission()
  }

  objectChanged(before: Entry | undefined, after: Entry | undefined): void {
    if (POLICY_KINDS.some((kind) => kind === (after ?? before)?.kind)) {
      this.#sim.cluster.journal.set<Workloads, 'policyChanged'>(this, 'policyChanged', true)
    }
    this.#retryAdmission()
  }

  nodeChanged(node: Node): void {
    for (const daemonSet of this.#daemonSets) daemonSet.visit(node)
  }

  run(): boolean {
    if (this.#toReconcile.isEmpty) return false
    for (const workload of this.#toReconcile.take()) {
      const code = workload.ownProblem?.code
      if (code === 'quota' || code === 'refused') workload.journal.set(workload, 'ownProblem', undefined)
      if (!workload.isBeingDeleted) workload.reconcile()
      this.#toSample.add(workload.root)
    }
    return true
  }

  /** At the end of an instant, so that what a controller does in two steps counts as one. */
  sampleServing(): void {
    for (const { serving, available, desired, journal } of this.#toSample.take()) {
      const last = serving.at(-1)
      if (last?.serving === available && last.desired === desired) continue
      journal.push(serving, { at: this.#sim.clock.elapsed, serving: available, desired })
    }
  }

  /** Lets the cluster run its course untouched, to tell the trouble that it had from the trouble that we make. */
  noteBaseline(): void {
    const sim = this.#sim
    const { journal } = sim.cluster
    const [baselines, dips] = [new Map<Workload, Baseline>(), new Map<Workload, number>()]
    journal.trial(() => {
      sim.settle()
      for (const workload of this.#byIdentity.values()) {
        const baseline = { missing: workload.missing, stalled: workload.rollout === 'stalled' }
        const inTrouble = baseline.missing > 0 || baseline.stalled || workload.problem
        if (inTrouble && !workload.parent) baselines.set(workload, baseline)
        for (const { serving } of dipsIn(workload.serving))
          dips.set(workload, Math.min(serving, dips.get(workload) ?? serving))
      }
    })
    journal.set<Workloads, 'baselines'>(this, 'baselines', baselines)
    journal.set<Workloads, 'baselineDips'>(this, 'baselineDips', dips)
  }

  /** Makes the cluster as it has settled the one that what follows is measured against. */
  startAfresh(): void {
    const {
      clock,
      cluster: { journal },
    } = this.#sim
    for (const workload of this.#byIdentity.values()) {
      journal.set(workload, 'altered', false)
      journal.set(workload, 'refusal', undefined)
      journal.set(workload, 'serving', [{ at: clock.elapsed, serving: workload.available, desired: workload.desired }])
    }
    for (const workload of [...this.involved]) journal.include(this.involved, workload, false)
    this.noteBaseline()
  }
}

import type { Cluster } from '../../cluster/cluster.js'
import { Cell, JournalledList, JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { compareText } from '../../kube/collections.js'
import type { Kind, ObjectKey, Origin } from '../../kube/kinds.js'
import { identityOf } from '../../kube/kinds.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { Clock } from '../clock.js'
import type { Controller, ObjectChange } from '../controller.js'
import { WorkQueue } from '../work-queue.js'
import { Stage, stageOf } from './stages.js'
import type { Workload } from './workload.js'

/**
 * What a workload stands for: a `stored` object with a controller, an owner of pods whose controller is `unmodelled`,
 * or a new object that was `refused`. One key can have a workload in each role.
 */
type Role = 'stored' | 'unmodelled' | 'refused'

export function byIdentity(a: Workload, b: Workload): number {
  return (
    compareText(a.namespace, b.namespace) ||
    compareText(a.name, b.name) ||
    compareText(a.kind, b.kind) ||
    compareText(a.key.kind, b.key.kind)
  )
}

/** The index of all workloads and of each pod's owner. It reconciles the workloads from a work queue. */
export class Workloads implements Controller {
  /** The top-level workloads that the run touched: applied, changed, or with a pod on a node that a step named. */
  readonly involved: JournalledSet<Workload>
  /** The workloads that have a `baseline`. */
  readonly withBaseline: Cell<readonly Workload[]>
  /** The workloads that are told of each change to a node, such as DaemonSets. */
  readonly followingNodes: JournalledList<Workload>
  readonly #clock: Clock
  readonly #byRoleAndKey: JournalledMap<string, Workload>
  readonly #byGang: JournalledMap<Gang, Workload>
  readonly #watchers: JournalledMap<Kind, JournalledList<Workload>>
  readonly #toReconcile: WorkQueue<Workload>
  readonly #toSample: WorkQueue<Workload>
  readonly #toRetry: WorkQueue<Workload>

  constructor({ cluster: { journal }, clock }: { readonly cluster: Cluster; readonly clock: Clock }) {
    this.involved = new JournalledSet(journal)
    this.withBaseline = new Cell<readonly Workload[]>(journal, [])
    this.#clock = clock
    this.#byRoleAndKey = new JournalledMap(journal)
    this.#byGang = new JournalledMap(journal)
    this.followingNodes = new JournalledList(journal)
    this.#watchers = new JournalledMap(journal)
    this.#toReconcile = new WorkQueue(journal)
    this.#toSample = new WorkQueue(journal)
    this.#toRetry = new WorkQueue(journal)
  }

  add(workload: Workload, role: Role = 'stored'): Workload {
    const predecessor = this.find(workload.key)
    // An object that is deleted and made again is reported once, as the new one.
    if (predecessor?.deleted) this.involved.delete(predecessor)
    this.#byRoleAndKey.set(`${role} ${identityOf(workload.key)}`, workload)
    if (workload.gang) this.#byGang.set(workload.gang, workload)
    if (workload.nodeChanged) this.followNodes(workload)
    for (const kind of workload.watches) {
      const watchers = this.#watchers.get(kind) ?? new JournalledList(workload.journal)
      this.#watchers.set(kind, watchers)
      watchers.push(workload)
    }
    this.requeue(workload)
    return workload
  }

  followNodes(workload: Workload): void {
    this.followingNodes.push(workload)
  }

  forget(workload: Workload, role: Role): void {
    this.#byRoleAndKey.delete(`${role} ${identityOf(workload.key)}`)
    this.involved.delete(workload)
  }

  /** Forgets the deleted workloads whose pods have all gone. */
  forgetGone(): void {
    const isGone = (workload: Workload) => workload.deleted && workload.countFrom(Stage.terminating) === 0
    for (const [key, workload] of this.#byRoleAndKey) if (isGone(workload)) this.#byRoleAndKey.delete(key)
    for (const [gang, workload] of this.#byGang) if (isGone(workload)) this.#byGang.delete(gang)
    for (const workload of this.involved) if (isGone(workload)) this.involved.delete(workload)
    for (const list of [this.followingNodes, ...this.#watchers.values()]) list.retain((workload) => !isGone(workload))
  }

  find(key: ObjectKey, role: Role = 'stored'): Workload | undefined {
    return this.#byRoleAndKey.get(`${role} ${identityOf(key)}`)
  }

  /** Like `find`, but skips a deleted workload. */
  findLive(key: ObjectKey, role?: Role): Workload | undefined {
    const workload = this.find(key, role)
    return workload?.deleted ? undefined : workload
  }

  /** The workload that a gang is reported as. */
  ofGang(gang: Gang): Workload | undefined {
    return this.#byGang.get(gang)
  }

  /** All workloads, in no particular order. */
  get unsorted(): Iterable<Workload> {
    return this.#byRoleAndKey.values()
  }

  /** All workloads, in order of namespace and name. */
  all(): Workload[] {
    return [...this.unsorted].sort(byIdentity)
  }

  ownerOf(pod: Pod): Workload {
    return pod.owner as Workload
  }

  addPod(owner: Workload, pod: Pod): void {
    owner.journal.set(pod, 'owner', owner)
    owner.journal.push(owner.pods, pod)
    this.recount(pod, undefined, stageOf(pod))
  }

  /** Moves a pod to another owner. */
  movePod(pod: Pod, owner: Workload): void {
    this.removePod(pod)
    this.addPod(owner, pod)
  }

  removePod(pod: Pod): void {
    const owner = this.ownerOf(pod)
    owner.journal.remove(owner.pods, pod)
    this.recount(pod, stageOf(pod), undefined)
  }

  /** Moves a pod from one stage's count to another's, in its owner and the owner's ancestors. */
  recount(pod: Pod, from: Stage | undefined, to: Stage | undefined): void {
    const owner = this.ownerOf(pod)
    const { journal } = owner
    for (let each: Workload | undefined = owner; each; each = each.parent) {
      if (from !== undefined) journal.set(each.stages, from, (each.stages[from] ?? 0) - 1)
      if (to !== undefined) journal.set(each.stages, to, (each.stages[to] ?? 0) + 1)
    }
    owner.podChanged(pod)
    this.requeue(owner)
  }

  /** Records that the user has applied the workload's object, and why that was refused if it was. */
  markApplied(workload: Workload, origin: Origin | undefined, refusal?: string): void {
    workload.journal.set(workload, 'origin', origin)
    workload.journal.set(workload, 'refusal', refusal)
    this.involve(workload)
    this.requeue(workload)
  }

  requeue(workload: Workload): void {
    for (let each: Workload | undefined = workload; each; each = each.parent) this.#toReconcile.add(each)
  }

  /** Adds the workload's top owner to `involved`, so that the results report it. */
  involve({ root }: Workload): void {
    this.involved.add(root)
  }

  retryLater(workload: Workload): void {
    this.#toRetry.add(workload)
  }

  retryAll(): void {
    for (const workload of this.#toRetry.take()) this.requeue(workload)
  }

  podGone(): void {
    this.retryAll()
  }

  objectChanged({ key }: ObjectChange): void {
    this.retryAll()
    for (const workload of this.#watchers.get(key.kind) ?? []) {
      if (workload.deleted || (key.namespace ?? workload.namespace) !== workload.namespace) continue
      workload.watchedChanged(key)
      this.requeue(workload)
    }
  }

  nodeChanged(node: Node): void {
    for (const workload of this.followingNodes) workload.nodeChanged?.(node)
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

  /** Samples each reconciled workload's available pods. Sampling once for each instant hides intermediate states. */
  instantEnded(): void {
    for (const workload of this.#toSample.take()) this.#sample(workload)
  }

  #sample({ serving, available, desired, journal, parts }: Workload): void {
    const last = serving.at(-1)
    if (last?.serving !== available || last.desired !== desired)
      journal.push(serving, { at: this.#clock.elapsed, serving: available, desired })
    for (const part of parts) this.#sample(part)
  }
}

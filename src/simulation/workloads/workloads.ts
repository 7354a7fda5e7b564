import type { Cluster } from '../../cluster/cluster.js'
import { Cell, JournalledList, JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { compareText } from '../../kube/collections.js'
import type { ObjectKey, Origin } from '../../kube/kinds.js'
import { identityOf } from '../../kube/kinds.js'
import type { Gang } from '../../scheduler/gangs/gang.js'
import type { Clock } from '../clock.js'
import type { Controller } from '../controller.js'
import { WorkQueue } from '../work-queue.js'
import { type Stage, stageOf } from './stages.js'
import type { Workload } from './workload.js'

/**
 * What a workload stands for: a `stored` object with a controller, an owner of pods whose controller is `unmodelled`, or
 * a new object that was `refused`. One key can have a workload in each role.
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

/** Knows every workload and who owns each pod, and runs the workloads' controllers from a work queue. */
export class Workloads implements Controller {
  /** Those that were applied or changed, or had a pod on a node that a step named. They have no parent. */
  readonly involved: JournalledSet<Workload>
  /** Those that have a `baseline`. */
  readonly withBaseline: Cell<readonly Workload[]>
  readonly #clock: Clock
  readonly #byRoleAndKey: JournalledMap<string, Workload>
  readonly #byGang: JournalledMap<Gang, Workload>
  /** By pod id. An id that an undo has freed is written again by the next pod that gets it. */
  readonly #owners: Workload[] = []
  readonly #followingNodes: JournalledList<Workload>
  readonly #toReconcile: WorkQueue<Workload>
  readonly #toSample: WorkQueue<Workload>
  readonly #waitingForAdmission: WorkQueue<Workload>

  constructor({ cluster: { journal }, clock }: { readonly cluster: Cluster; readonly clock: Clock }) {
    this.involved = new JournalledSet(journal)
    this.withBaseline = new Cell<readonly Workload[]>(journal, [])
    this.#clock = clock
    this.#byRoleAndKey = new JournalledMap(journal)
    this.#byGang = new JournalledMap(journal)
    this.#followingNodes = new JournalledList(journal)
    this.#toReconcile = new WorkQueue(journal)
    this.#toSample = new WorkQueue(journal)
    this.#waitingForAdmission = new WorkQueue(journal)
  }

  add(workload: Workload, role: Role = 'stored'): Workload {
    const predecessor = this.find(workload.key)
    // An object that is deleted and made again is reported once, as the new one.
    if (predecessor?.deleted) this.involved.delete(predecessor)
    this.#byRoleAndKey.set(`${role} ${identityOf(workload.key)}`, workload)
    if (workload.gang) this.#byGang.set(workload.gang, workload)
    if (workload.nodeChanged) this.#followingNodes.push(workload)
    this.requeue(workload)
    return workload
  }

  forget(workload: Workload, role: Role): void {
    this.#byRoleAndKey.delete(`${role} ${identityOf(workload.key)}`)
    this.involved.delete(workload)
  }

  find(key: ObjectKey, role: Role = 'stored'): Workload | undefined {
    return this.#byRoleAndKey.get(`${role} ${identityOf(key)}`)
  }

  /** The same, unless it was deleted. */
  findLive(key: ObjectKey, role?: Role): Workload | undefined {
    const workload = this.find(key, role)
    return workload?.deleted ? undefined : workload
  }

  /** The workload that a gang is reported as. */
  ofGang(gang: Gang): Workload | undefined {
    return this.#byGang.get(gang)
  }

  /** In no order to rely on. */
  get unsorted(): Iterable<Workload> {
    return this.#byRoleAndKey.values()
  }

  /** In order of namespace and name. */
  all(): Workload[] {
    return [...this.unsorted].sort(byIdentity)
  }

  ownerOf(pod: Pod): Workload {
    return this.#owners[pod.id] as Workload
  }

  addPod(owner: Workload, pod: Pod): void {
    this.#owners[pod.id] = owner
    owner.journal.push(owner.pods, pod)
    this.recount(pod, undefined, stageOf(pod))
  }

  removePod(pod: Pod): void {
    const owner = this.ownerOf(pod)
    owner.journal.remove(owner.pods, pod)
    this.recount(pod, stageOf(pod), undefined)
  }

  /** Moves a pod from one stage's count to another's, in its owner and all above that. */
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

  involve({ root }: Workload): void {
    this.involved.add(root)
  }

  waitForAdmission(workload: Workload): void {
    this.#waitingForAdmission.add(workload)
  }

  retryAdmission(): void {
    for (const workload of this.#waitingForAdmission.take()) this.requeue(workload)
  }

  podGone(): void {
    this.retryAdmission()
  }

  objectChanged(): void {
    this.retryAdmission()
  }

  nodeChanged(node: Node): void {
    for (const workload of this.#followingNodes) workload.nodeChanged?.(node)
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

  /** Samples how many pods serve. What a controller does in two steps of one instant then counts as one. */
  instantEnded(): void {
    for (const { serving, available, desired, journal } of this.#toSample.take()) {
      const last = serving.at(-1)
      if (last?.serving === available && last.desired === desired) continue
      journal.push(serving, { at: this.#clock.elapsed, serving: available, desired })
    }
  }
}

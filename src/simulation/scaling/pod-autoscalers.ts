import { Cell, JournalledMap } from '../../cluster/journalled.js'
import { type Entry, groupOf, type Kind, type ObjectKey, titleOf } from '../../kube/kinds.js'
import { valueAt } from '../../kube/shape-check.js'
import { listSome, plural } from '../../kube/wording.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import type { HpaLevel } from '../settings.js'
import { WorkQueue } from '../work-queue.js'
import type { Workload } from '../workloads/workload.js'
import {
  asTarget,
  autoscalerOf,
  autoscalersByTarget,
  commonRange,
  isAutoscalerKind,
  type PodAutoscaler,
  sizeUnder,
  targetOf,
  writtenReplicas,
} from './bounds.js'
import { isScalable, mayScaleItself, replicasOf, scale } from './scale.js'

type Deps = Pick<ControlPlane, 'cluster' | 'api' | 'workloads' | 'doubts'>

const titlesOf = (all: readonly PodAutoscaler[]) => listSome(all.map(({ entry }) => titleOf(entry)))

/** Keeps each workload within the bounds of its horizontal autoscalers. */
export class PodAutoscalers implements Controller {
  /** The kinds that are horizontal autoscalers. */
  readonly kinds: readonly Kind[]
  /** The autoscalers that act, by target. */
  readonly byTarget: () => ReadonlyMap<string, readonly PodAutoscaler[]>
  /** Where the load is taken to hold each target. */
  readonly level: Cell<HpaLevel>
  /** Whether `level` holds a workload that has an autoscaler of its own. */
  readonly hasSelfScaling: Cell<boolean>
  readonly #deps: Deps
  /** The sizes that the user asks about, by target. One holds until something else sets the replicas. */
  readonly #askedSizes: JournalledMap<string, number>
  readonly #toReconcile: WorkQueue<string>

  constructor(deps: Deps) {
    const { journal, objects, registry } = deps.cluster
    const kinds = registry.kinds.filter(isAutoscalerKind).map(({ id }) => id)
    this.kinds = kinds
    this.byTarget = objects.derived(kinds, () => autoscalersByTarget(kinds.flatMap((kind) => objects.entries(kind))))
    this.level = new Cell<HpaLevel>(journal, 'current')
    this.hasSelfScaling = new Cell(journal, false)
    this.#deps = deps
    this.#askedSizes = new JournalledMap(journal)
    this.#toReconcile = new WorkQueue(journal)
  }

  keyOfTarget({ target, entry }: PodAutoscaler): ObjectKey {
    return this.#deps.cluster.registry.keyOfOwner(target, entry.object.metadata.namespace)
  }

  /** The workload that an autoscaler resizes, unless it is absent, or its size is not modelled. */
  workloadOf(autoscaler: PodAutoscaler): Workload | undefined {
    const workload = this.#deps.workloads.findLive(this.keyOfTarget(autoscaler))
    // The registry also knows a kind by a group that no longer serves it.
    const isServed = workload?.definition.group === groupOf(autoscaler.target.apiVersion)
    return workload && isServed && isScalable(workload) && !workload.isBeingDeleted ? workload : undefined
  }

  #scaled(target: string): { workload: Workload; autoscalers: readonly PodAutoscaler[] } | undefined {
    const autoscalers = this.byTarget().get(target) ?? []
    const workload = autoscalers[0] && this.workloadOf(autoscalers[0])
    return workload && { workload, autoscalers }
  }

  /** A target that is out of bounds in the input is resized without the change too, so it does not count as changed. */
  start(): void {
    for (const target of this.byTarget().keys()) {
      const scaled = this.#scaled(target)
      if (!scaled) continue
      const { workload, autoscalers } = scaled
      scale(this.#deps, workload, sizeUnder(autoscalers, replicasOf(workload), 'current'))
      if (workload.isChanged) workload.journal.set(workload, 'isChanged', false)
    }
    this.#toReconcile.take()
  }

  objectChanged({ before, after, isApplied }: ObjectChange): void {
    for (const autoscaler of [autoscalerOf(before), autoscalerOf(after)])
      if (autoscaler) this.#toReconcile.add(targetOf(autoscaler))
    if (!after?.definition.scalePath || this.byTarget().size === 0) return
    const target = asTarget(after)
    const autoscalers = this.byTarget().get(target)
    if (!autoscalers) return
    this.#toReconcile.add(target)
    if (isApplied && before) this.#noteShrinking(before, after, autoscalers)
  }

  #noteShrinking(before: Entry, after: Entry, autoscalers: readonly PodAutoscaler[]): void {
    const [from, to] = [writtenReplicas(before) ?? 1, writtenReplicas(after) ?? 1]
    if (to >= from) return
    const isWritten = typeof valueAt(after.origin?.written, after.definition.scalePath ?? []) === 'number'
    const advice = isWritten
      ? 'Leave replicas to the autoscaler.'
      : 'Remove replicas from the last applied configuration first, with kubectl apply edit-last-applied.'
    const message = `Applying ${titleOf(after)} ${isWritten ? 'sets' : 'drops'} its replicas, which shrinks it from ${from} to ${to} whatever the load, before ${titlesOf(autoscalers)} can act. ${advice}`
    this.#deps.cluster.notes.add('replicas-under-autoscaler', message)
  }

  /** Whether the workload has no replicas, and an autoscaler would give it some under load. */
  isIdle(workload: Workload): boolean {
    const entry = workload.scale === 0 && this.byTarget().size > 0 && this.#deps.cluster.objects.find(workload.key)
    return Boolean(entry && sizeUnder(this.byTarget().get(asTarget(entry)) ?? [], 0, 'max') > 0)
  }

  /** From now on, takes the load to hold every target at this level. Returns the targets. */
  holdAt(level: HpaLevel): Workload[] {
    this.level.set(level)
    const targets = [...this.byTarget().keys()].flatMap((target) => {
      this.#toReconcile.add(target)
      return this.#scaled(target)?.workload ?? []
    })
    const selfScaling =
      level === 'current'
        ? []
        : this.#deps.workloads.all().filter((each) => !each.deleted && mayScaleItself(each) && each.holdAt(level))
    this.hasSelfScaling.set(selfScaling.length > 0)
    return [...targets, ...selfScaling]
  }

  /** Keeps a workload's autoscalers from changing it for as long as it has this size. */
  leaveAlone({ key }: Workload, replicas: number): void {
    this.#askedSizes.set(asTarget(this.#deps.cluster.objects.find(key) as Entry), replicas)
  }

  /** Gives a workload a size that its autoscalers do not undo. */
  holdSize(workload: Workload, replicas: number): void {
    const { objects, notes } = this.#deps.cluster
    const target = asTarget(objects.find(workload.key) as Entry)
    this.leaveAlone(workload, replicas)
    scale(this.#deps, workload, replicas)
    const autoscalers = this.byTarget().get(target) ?? []
    const bounded = sizeUnder(autoscalers, replicas, 'current')
    if (bounded === replicas) return
    const message = `${workload.title} is taken to have ${plural(replicas, 'replica')}, as asked. ${titlesOf(autoscalers)} would bring it to ${bounded}.`
    notes.add('outside-autoscaler-bounds', message)
  }

  run(): boolean {
    if (this.#toReconcile.isEmpty) return false
    for (const target of this.#toReconcile.take()) this.#reconcile(target)
    return true
  }

  #reconcile(target: string): void {
    const { workloads, cluster } = this.#deps
    const scaled = this.#scaled(target)
    if (!scaled) return
    const { workload, autoscalers } = scaled
    const current = replicasOf(workload)
    if (this.#askedSizes.get(target) === current) return
    this.#askedSizes.delete(target)
    const replicas = sizeUnder(autoscalers, current, this.level.value)
    if (autoscalers.length > 1 && replicas > 0) this.#reportRivals(workload, autoscalers)
    if (replicas === current) return
    scale(this.#deps, workload, replicas)
    workloads.involve(workload)
    if (this.level.value === 'current')
      cluster.notes.add(
        'autoscaled',
        `${titlesOf(autoscalers)} scales ${workload.title} from ${current} to ${replicas}.`,
      )
  }

  #reportRivals(workload: Workload, autoscalers: readonly PodAutoscaler[]): void {
    const { cluster, doubts, workloads } = this.#deps
    const { min, max } = commonRange(autoscalers)
    const rivals = `${workload.title} has ${autoscalers.length} autoscalers (${titlesOf(autoscalers)})`
    if (min <= max) {
      cluster.notes.add('pod-autoscaler', `${rivals}. It is kept from ${min} to ${max} replicas, which all allow.`)
      return
    }
    workloads.involve(workload)
    const message = `${rivals} whose bounds do not overlap, so its replicas would go back and forth between ${max} and ${min}. Keep one autoscaler.`
    doubts.raise({ code: 'pod-autoscaler', message }, workload)
  }
}

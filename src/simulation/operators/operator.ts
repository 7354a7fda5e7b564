import { Cell, JournalledMap } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import { groupBy, sumOf } from '../../kube/collections.js'
import type { Entry, Kind, KubeObject, ObjectKey, ObjectOf } from '../../kube/kinds.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import { podSetOfMember } from '../../kube/pod-set-members.js'
import { hasTemplate, templateOf } from '../../kube/pod-templates.js'
import { restarted } from '../../kube/restarts.js'
import { valueAt } from '../../kube/shape-check.js'
import { couldHaveMade, Template } from '../../kube/template.js'
import { checkPodLimit } from '../workloads/pod-limit.js'
import { Stage } from '../workloads/stages.js'
import type { SamplePod, Workload, WorkloadDeps } from '../workloads/workload.js'
import { childWorkloadOf } from './child-workloads.js'
import { Dependents } from './dependents.js'
import { Owner } from './owner.js'
import type { ChildWorkload, OperatedPodSet } from './pod-set.js'
import { Replicas } from './replicas.js'
import { compareHiddenFields } from './template-changes.js'
import { keepAsTheyAre } from './undeclared-owner.js'

/** What an operator wants for one of its objects. */
export interface Wanted {
  readonly podSets?: readonly OperatedPodSet[]
  /** Budgets, PodGroups and the like, and workloads of any kind. They get their namespace and owner here. */
  readonly objects?: readonly KubeObject[]
}

/** A pod set as it was last acted on. */
interface Running {
  readonly entry: Entry
  readonly podSet: OperatedPodSet
  readonly template: PodTemplate
  /** How often it has changed in fields that `template` does not show. */
  readonly restarts: number
  /** Absent if the set runs through a child workload. */
  readonly replicas?: Replicas | undefined
  /** The stored workload that was found to run the set, if that is not the one which the set names. */
  readonly found?: (ChildWorkload & { readonly name: string }) | undefined
}

const CHILD_KINDS: readonly ChildWorkload['kind'][] = ['Deployment', 'StatefulSet', 'Job']

/**
 * The controller of a custom resource that only has to say what it wants. `wanted` is asked when the object or a watched
 * one changes, and after `invalidate`.
 */
export class Operator<K extends Kind = Kind> extends Owner {
  readonly entry: Entry
  readonly isSynced: boolean = false
  /** Whether the user has changed something since the last sync, so that its differences count as the user's change. */
  readonly followsUser: boolean = false
  readonly #running = new JournalledMap<string, Running>(this.journal)
  readonly #dependents: Dependents
  readonly #wantedFor: (object: ObjectOf<K>) => Wanted
  readonly #parts = new Cell<readonly Workload[]>(this.journal, [])

  /** A subclass may override `wanted` in place of passing it. */
  constructor(deps: WorkloadDeps, entry: Entry<K>, wanted: (object: ObjectOf<K>) => Wanted = () => ({})) {
    super(deps, entry as Entry)
    this.entry = entry as Entry
    this.#wantedFor = wanted
    this.#dependents = new Dependents(deps, this, this.referenceToSelf)
  }

  get object(): ObjectOf<K> {
    return this.entry.object as ObjectOf<K>
  }

  protected wanted(): Wanted {
    return this.#wantedFor(this.object)
  }

  #wanted(): Required<Wanted> {
    const { podSets = [], objects = [] } = this.wanted()
    return { podSets: podSets.filter((podSet) => hasTemplate(this.object, podSet)), objects }
  }

  /** The workload that runs the pod set with this name. */
  runnerOf(name: string): Workload | undefined {
    const { replicas, found, podSet } = this.#running.get(name) ?? {}
    const child = found ?? (podSet?.through && { ...podSet.through, name })
    return (
      replicas ??
      (child && this.deps.workloads.findLive({ kind: child.kind, namespace: this.namespace, name: child.name }))
    )
  }

  override get parts(): readonly Workload[] {
    return this.#parts.value
  }

  override get ownsPods(): boolean {
    return true
  }

  /** A child that makes no pods, such as a PodGroup, is left to itself. */
  override adopt(child: Workload): void {
    if (child.definition.podSets || child instanceof Replicas) super.adopt(child)
  }

  override get desired(): number {
    if (this.isSynced || this.deleted || this.children.length > 0) return super.desired
    return sumOf(this.definition.podSets?.(this.object) ?? [], ({ count = 1 }) => count)
  }

  override get scale(): number | undefined {
    const { scalePath } = this.definition
    const written = scalePath && valueAt(this.object, scalePath)
    return scalePath && (typeof written === 'number' ? written : this.desired)
  }

  #newReplicas(podSet: OperatedPodSet, template: PodTemplate): Replicas {
    const replicas = new Replicas(this.deps, this.entry, podSet, template)
    this.adopt(replicas)
    this.deps.workloads.requeue(replicas)
    return replicas
  }

  /** By pod set, the stored workload that runs it under another name or kind than the set says. */
  #foundChildren(podSets: readonly OperatedPodSet[]): Map<OperatedPodSet | undefined, Running['found']> {
    const found = this.children.flatMap(({ key }) => {
      const [kind, entry] = [CHILD_KINDS.find((each) => each === key.kind), this.deps.cluster.objects.find(key)]
      if (!kind || !entry || podSets.some(({ name, through }) => name === key.name && through?.kind === kind)) return []
      const { metadata: { labels = {}, annotations } = {}, spec = {} } = Template.of(entry).object
      const podSet = podSetOfMember(this.object, podSets, { labels, annotations, spec })
      // A Job beside a service is a task, such as a backup, and not the service itself.
      const isRunner = podSet?.through
        ? podSet.through.kind === kind && !this.children.some(({ name }) => name === podSet.name)
        : kind !== 'Job'
      return isRunner ? [[podSet, { kind, name: key.name, spec: podSet?.through?.spec }] as const] : []
    })
    return new Map(found.reverse())
  }

  /** The set that a pod of the input belongs to. */
  protected podSetOf(pod: Pod, podSets: readonly OperatedPodSet[]): OperatedPodSet | undefined {
    const byName = podSets.filter(({ name, includes }) => !includes && pod.name.startsWith(`${name}-`))
    return byName.length === 1 ? byName[0] : podSetOfMember(this.object, podSets, pod.shape)
  }

  override afterLoad(): void {
    const { podSets, objects } = this.#wanted()
    const direct = podSets.filter(({ through }) => !through)
    const podsBySet = groupBy(this.pods, (pod) => this.podSetOf(pod, direct))
    const children = this.#foundChildren(podSets)
    const unknown = podsBySet.get(undefined) ?? []
    for (const podSet of podSets) {
      const pods = podsBySet.get(podSet)
      const found = pods ? undefined : children.get(podSet)
      this.#running.set(podSet.name, {
        entry: this.entry,
        podSet,
        template: templateOf(this.object, podSet),
        restarts: 0,
        found,
      })
      if (this.origin) this.#assumeEarlierVersion(podSet, pods ?? [])
      if (podSet.through || found) continue
      const running = this.#running.get(podSet.name) as Running
      const replicas = this.#newReplicas(running.podSet, running.template)
      replicas.load(pods ?? [])
      // The pods that a set lacks may be among the unknown ones, or be lost for good.
      if (unknown.length > 0 || (pods && replicas.lostPods === 'never')) replicas.excuseMissing()
      this.#running.set(podSet.name, { ...running, replicas })
    }
    keepAsTheyAre(this, this.entry, unknown)
    this.#dependents.load([...this.#childWorkloads(podSets), ...objects.map((object) => this.#asMadeBefore(object))])
    this.set('followsUser', this.origin !== undefined)
  }

  /** If the object was applied and the input lacks it, what it made before may differ in anything from `made`. */
  #asMadeBefore(made: KubeObject): KubeObject {
    const { objects, registry } = this.deps.cluster
    const stored = this.origin && objects.get(registry.find(made).id, made.metadata.name, this.namespace)
    return stored ? { ...stored, metadata: made.metadata } : made
  }

  /** For an applied object that the input lacks: only its pods show what it asked for before. */
  #assumeEarlierVersion(podSet: OperatedPodSet, ownPods: readonly Pod[]): void {
    const running = this.#running.get(podSet.name) as Running
    const pods = (this.runnerOf(podSet.name)?.allPods ?? ownPods).filter(({ terminating }) => !terminating)
    const isAlike = pods.every(({ shape }) => couldHaveMade(running.template, shape.spec))
    const isChanged = pods.length > 0 && this.isChange(isAlike ? 'unknown' : 'changed')
    const template = isChanged ? {} : running.template
    this.#running.set(podSet.name, { ...running, podSet: { ...podSet, count: pods.length }, template })
  }

  #childWorkloads(podSets: readonly OperatedPodSet[]): KubeObject[] {
    return podSets.flatMap(({ name }) => {
      const { podSet, template, restarts, found } = this.#running.get(name) as Running
      const child = found ?? podSet.through
      return child
        ? childWorkloadOf({ ...podSet, name: found?.name ?? podSet.name }, child, restarted(template, restarts))
        : []
    })
  }

  /** Whether an object that is no longer wanted stays until a later sync. */
  protected keepsForNow(_key: ObjectKey): boolean {
    return false
  }

  /** Has `wanted` asked again at this instant. */
  protected invalidate(): void {
    this.set('isSynced', false)
    this.deps.workloads.requeue(this)
  }

  /** Lets all pods succeed. `wanted` must by now ask for no more, so that the children go before they replace any. */
  protected finishPods(): void {
    for (const pod of [...this.allPods]) this.deps.pods.finish(pod)
    this.invalidate()
    this.sync()
  }

  update(entry: Entry): void {
    this.set('entry', entry)
    this.set('followsUser', true)
    this.invalidate()
  }

  override watchedChanged(): void {
    this.set('followsUser', true)
    this.invalidate()
  }

  /** Returns whether the set has changed. */
  #syncPodSet(podSet: OperatedPodSet): boolean {
    const { entry } = this
    const before = this.#running.get(podSet.name)
    const fresh = templateOf(this.object, podSet)
    if (!before) {
      const replicas = podSet.through ? undefined : this.#newReplicas(podSet, fresh)
      this.#running.set(podSet.name, { entry, podSet, template: fresh, restarts: 0, replicas })
      return true
    }
    const { annotations } = this.deps.cluster.registry
    const looksChanged = Template.compareAsStored(before.template, fresh, annotations) === 'changed'
    const isRestarted =
      !looksChanged && this.root.isChange(compareHiddenFields(before.entry, before.podSet, entry, podSet))
    const template = looksChanged ? fresh : before.template
    this.#running.set(podSet.name, {
      ...before,
      entry,
      podSet,
      template,
      restarts: before.restarts + Number(isRestarted),
    })
    before.replicas?.follow(podSet, looksChanged || isRestarted ? template : undefined)
    return looksChanged || isRestarted || podSet.count !== before.podSet.count
  }

  /** Makes the pod sets and the other objects what `wanted` says, unless they are already. */
  sync(): void {
    if (this.isSynced || this.deleted) return
    const { podSets, objects } = this.#wanted()
    const names = new Set(podSets.map(({ name }) => name))
    const dropped = [...this.#running.keys()].filter((name) => !names.has(name)).sort()
    for (const name of dropped) {
      this.#running.get(name)?.replicas?.retire()
      this.#running.delete(name)
    }
    const changed = podSets.filter((podSet) => this.#syncPodSet(podSet))
    const hasOtherObjects = this.#dependents.sync([...this.#childWorkloads(podSets), ...objects], (key) =>
      this.keepsForNow(key),
    )
    if (this.followsUser && (hasOtherObjects || changed.length + dropped.length > 0)) {
      this.journal.set(this.root, 'isChanged', true)
      this.set('isChanged', true)
      this.deps.workloads.involve(this)
    }
    const parts =
      podSets.length > 1 ? podSets.flatMap(({ name, through }) => (through && this.runnerOf(name)) ?? []) : []
    this.#parts.set(parts)
    this.set('followsUser', false)
    this.set('isSynced', true)
    this.#holdLaterSets()
  }

  #holdLaterSets(): void {
    for (const { replicas, podSet } of this.#running.values()) {
      if (!replicas || !podSet.after || replicas.pods.length > 0) continue
      const awaited = podSet.after.find((name) => {
        const runner = this.runnerOf(name)
        return runner && runner.countFrom(Stage.ready) < runner.desired
      })
      const title = awaited && (this.#running.get(awaited)?.podSet.title ?? awaited)
      replicas.holdFor(title && `No pod of ${podSet.title ?? podSet.name} is made until ${title} is Ready.`)
    }
  }

  override retire(): void {
    super.retire()
    for (const child of this.liveChildren) if (child instanceof Replicas) child.retire()
  }

  override reconcile(): void {
    // An operator makes a child again that somebody has deleted.
    if (this.children.some((child) => child.deleted && child.allPods.length === 0)) this.set('isSynced', false)
    super.reconcile()
    this.sync()
    this.#holdLaterSets()
    checkPodLimit(this)
  }

  override samplePods(): SamplePod[] {
    this.sync()
    return super.samplePods()
  }

  override moreReplicas(): Generator<SamplePod> {
    this.sync()
    return super.moreReplicas()
  }
}

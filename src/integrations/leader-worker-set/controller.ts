import { JournalledMap } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { compareText, own, sumOf } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry } from '../../kube/kinds.js'
import { controllerOf, type Labels } from '../../kube/objects/meta.js'
import { areEqual } from '../../kube/overlay.js'
import { plural } from '../../kube/wording.js'
import { createService } from '../../simulation/operators/headless-service.js'
import { adoptInferred } from '../../simulation/operators/inferred-children.js'
import { Owner } from '../../simulation/operators/owner.js'
import { ordinalOf } from '../../simulation/workloads/ordinals.js'
import type { PodEditor } from '../../simulation/workloads/pod-editor.js'
import { checkPodLimit } from '../../simulation/workloads/pod-limit.js'
import { revisionHash } from '../../simulation/workloads/revision.js'
import { Stage } from '../../simulation/workloads/stages.js'
import { StatefulSet } from '../../simulation/workloads/stateful-set.js'
import type { SamplePod, Workload, WorkloadDeps } from '../../simulation/workloads/workload.js'
import { VOLCANO_SCHEDULER } from '../volcano/operators.js'
import { type Group, hasReached, hasStarted, revisionKeyOf, whyNotReady } from './group.js'
import { GroupLabels } from './group-labels.js'
import {
  EXCLUSIVE_ANNOTATION,
  GROUP_INDEX_LABEL,
  type LeaderWorkerSetObject,
  NAME_LABEL,
  replicasOf,
  restartPolicyOf,
  SIZE_ANNOTATION,
  sizeOf,
} from './objects.js'
import { withExclusivePlacement } from './pod-webhook.js'
import { compareWith, type GroupRevision, podAnnotationsOf, revisionOf, templatesOf } from './revisions.js'
import { limitsOf, nextPosition, type Position, startOfUpdate } from './rolling-update.js'
import { type Leader, leadersOf, workersOf } from './stateful-sets.js'
import { revisionKeyIn, revisionOfGroup } from './stored.js'
import { WorkerSets } from './worker-sets.js'

/** A LeaderWorkerSet: groups of a leader and its workers, which start, restart and are updated together. */
export class LeaderWorkerSet extends Owner implements PodEditor {
  readonly entry: Entry<'LeaderWorkerSet'>
  readonly current: GroupRevision
  /** The revision that the leaders' StatefulSet was last given. */
  readonly written: GroupRevision
  /** The number of groups that the leaders' StatefulSet was last written for. */
  readonly scaledFor: number
  readonly leaders: StatefulSet | undefined = undefined
  readonly progress: 'complete' | 'stalled' | undefined = undefined
  /** How many more pods the groups below the partition have than they would at the present size. */
  readonly podsOfOldSize: number = 0
  /** The pods of the groups that are Ready. A group that lacks a pod serves nothing. */
  readonly servingPods: number | undefined = undefined
  readonly #revisions = new JournalledMap<string, GroupRevision>(this.journal)
  readonly #workers = new WorkerSets(this)
  readonly #labels = new GroupLabels(this)

  constructor(deps: WorkloadDeps, entry: Entry<'LeaderWorkerSet'>) {
    super(deps, entry)
    this.entry = entry
    this.current = revisionOf(entry, revisionHash(this.title, 0))
    this.written = this.current
    this.scaledFor = replicasOf(entry.object)
  }

  get object(): LeaderWorkerSetObject {
    return this.entry.object
  }

  override adopt(child: Workload): void {
    if (!(child instanceof StatefulSet)) return
    super.adopt(child)
    if (child.name === this.name) this.set('leaders', child)
    else this.#workers.add(ordinalOf(child), child)
  }

  override afterLoad(): void {
    const { cluster, workloads } = this.deps
    adoptInferred(this, 'StatefulSet', this.name)
    const { namespace, leaders } = this
    const most = Math.max(replicasOf(this.object), leaders?.replicas ?? 0)
    const names = new Set(leaders?.pods.map(({ name }) => name))
    for (let index = 0; index < Math.min(most, cluster.objects.count('StatefulSet')); index++)
      names.add(`${this.name}-${index}`)
    for (const name of names) {
      const workers = workloads.findLive({ kind: 'StatefulSet', namespace, name })
      if (workers && controllerOf(workers.metadata)?.kind === 'Pod') this.adopt(workers)
      else adoptInferred(this, 'StatefulSet', name)
    }
    for (const pod of this.allPods) this.#labels.learnFrom(pod)
    if (!leaders) return
    for (const pod of leaders.pods) {
      const workers = this.#workers.at(ordinalOf(pod))
      const known = this.#revisions.get(revisionKeyOf(pod) ?? '')
      if (known && (!workers || known.worker !== known.leader)) continue
      const revision = revisionOfGroup(pod, leaders, workers, cluster)
      this.#revisions.set(revision.key, revision)
    }
    const key = revisionKeyIn(leaders) ?? ''
    const shown = this.#revisions.get(key) ?? { key, leader: leaders.template, worker: leaders.template }
    const { entry } = this
    this.#makeCurrent(isInferred(this.metadata) ? shown : { ...shown, entry, worker: templatesOf(entry).worker })
    this.set('written', this.current)
  }

  #makeCurrent(revision: GroupRevision): void {
    this.#revisions.set(revision.key, revision)
    this.set('current', revision)
  }

  override get desired(): number {
    return this.deleted ? 0 : replicasOf(this.object) * sizeOf(this.object) + this.podsOfOldSize
  }

  override get scale(): number {
    return this.deleted ? 0 : replicasOf(this.object)
  }

  override get available(): number {
    return this.servingPods ?? super.available
  }

  override get updated(): number {
    const isUpdated = (pod: Pod) => (revisionKeyOf(pod) ?? '') === this.current.key
    return this.allPods.filter((pod) => pod.node && !pod.terminating && isUpdated(pod)).length
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    return this.deleted ? undefined : this.leaders?.rollout === 'stalled' ? 'stalled' : this.progress
  }

  update(entry: Entry<'LeaderWorkerSet'>): void {
    const [before, { object }] = [this.object, entry]
    const wasKnown = !isInferred(before.metadata)
    this.set('entry', entry)
    this.set('metadata', object.metadata)
    if (this.isChange(compareWith(this.current, entry))) {
      const earlier = [...this.#revisions.values()]
        .sort((a, b) => compareText(a.key, b.key))
        .find((each) => compareWith(each, entry) === 'same')
      this.#revisions.set(this.current.key, this.current)
      this.#makeCurrent(
        earlier ? { ...earlier, entry } : revisionOf(entry, revisionHash(this.title, this.#revisions.size)),
      )
      this.set('isChanged', true)
    } else if (wasKnown && !areEqual(podAnnotationsOf(before), podAnnotationsOf(object))) {
      // The topology is no part of a revision, yet it is in the leaders' template.
      this.#makeCurrent(revisionOf(entry, this.current.key))
      this.set('isChanged', true)
    } else if (!wasKnown && !isInferred(object.metadata)) {
      this.#makeCurrent({ ...this.current, entry, worker: templatesOf(entry).worker })
    }
    const [was, now] = [limitsOf(before), limitsOf(object)]
    if (was.replicas !== now.replicas || (wasKnown && was.partition !== now.partition)) this.set('isChanged', true)
    this.deps.workloads.requeue(this)
  }

  #groupAt(index: number): Group {
    const leader = this.leaders?.podAt(index)
    return { leader, workers: this.#workers.at(index), needsWorkers: sizeOf(this.object) > 1 }
  }

  #isUpdated({ leader }: Group): boolean {
    return leader !== undefined && (revisionKeyOf(leader) ?? '') === this.current.key
  }

  labelsOfPod(child: Workload, index: number, annotations: Labels | undefined): Labels {
    return child.name === this.name
      ? this.#labels.of(index, 0, annotations)
      : this.#labels.of(ordinalOf(child), index, annotations)
  }

  editPod(child: Workload, _index: number, shape: PodShape): PodShape {
    // A StatefulSet that was written by hand may lack the annotations that the controller gives it.
    const isBare = own(shape.annotations, SIZE_ANNOTATION) === undefined && !isInferred(this.metadata)
    const annotated = isBare
      ? shape.with({ annotations: { ...podAnnotationsOf(this.object), ...shape.annotations } })
      : shape
    return withExclusivePlacement(annotated, child.name === this.name)
  }

  holdsBackPod(child: Workload, index: number): boolean {
    return child === this.leaders && this.#workers.awaitedAt(index) !== undefined
  }

  childPodTerminating(child: Workload): void {
    if (child.deleted || this.deleted || sizeOf(this.object) === 1) return
    if (isInferred(this.metadata) && this.deps.cluster.coverage.provenance.source !== 'hand') {
      const message = `The dump lacks the LeaderWorkerSet, so a lost pod is taken to restart its group. ${this.deps.cluster.coverage.howToAdd(this.key.kind)}`
      this.deps.doubts.raise({ code: 'inferred-owner', message }, this.root)
    }
    const policy = restartPolicyOf(this.object)
    if (child === this.leaders || policy === 'None') return
    if (policy !== 'RecreateGroupAfterStart' || hasStarted(this.#groupAt(ordinalOf(child))))
      this.#workers.restartGroupOf(child as StatefulSet)
  }

  #topologyKeyFor({ shape }: Pod): string | undefined {
    return own(isInferred(this.metadata) ? shape.annotations : this.metadata.annotations, EXCLUSIVE_ANNOTATION)
  }

  /** What a leader's workers wait for, if anything. */
  #awaitedOf(leader: Pod): string | undefined {
    if (this.object.spec.startupPolicy === 'LeaderReady' && !leader.ready) return 'is Ready'
    const topologyKey = this.#topologyKeyFor(leader)
    const isPlaced = topologyKey === undefined || own(leader.node?.labels, topologyKey) !== undefined
    return isPlaced ? undefined : `has a domain of ${topologyKey} to itself`
  }

  #createWorkers(pod: Pod): void {
    const { name, shape, node } = pod
    if (pod.terminating || this.#awaitedOf(pod)) return
    if (this.deps.cluster.objects.get('StatefulSet', name, this.namespace)) {
      this.reject({ code: 'refused', message: `Another StatefulSet has the name ${name}.` })
      return
    }
    const topologyKey = this.#topologyKeyFor(pod)
    const domain = topologyKey === undefined ? undefined : { [topologyKey]: own(node?.labels, topologyKey) ?? '' }
    const revision = this.#revisions.get(revisionKeyOf(pod) ?? '') ?? this.current
    this.deps.api.create(workersOf(this.object, this.referenceToSelf, revision, { name, labels: shape.labels, domain }))
    if (this.object.spec.networkConfig?.subdomainPolicy === 'UniquePerReplica' && !pod.stored) {
      const selector = { [NAME_LABEL]: this.name, [GROUP_INDEX_LABEL]: String(ordinalOf(pod)) }
      createService(this, this.referenceToSelf, name, selector)
    }
    if (shape.schedulerName !== VOLCANO_SCHEDULER) return
    const message = `Whether Volcano takes each group of ${this.title} as a gang depends on its controller's gangSchedulingManagement, which is not modelled. Its pods are placed one by one.`
    this.deps.doubts.raise({ code: 'custom-resource', message }, this.root)
  }

  #runGroups(leaders: StatefulSet): void {
    for (const index of this.#workers.indexes) this.#workers.follow(index, leaders.podAt(index))
    if (own(this.metadata.annotations, EXCLUSIVE_ANNOTATION)) this.#labels.giveKeys(leaders.pods)
    for (const pod of sizeOf(this.object) > 1 ? leaders.pods : []) {
      const index = ordinalOf(pod)
      if (this.#workers.at(index)) continue
      this.#createWorkers(pod)
      this.#workers.follow(index, pod)
    }
  }

  #positionOf({ replicas, object }: StatefulSet): Position {
    const { updateStrategy, ordinals } = object.spec
    // Only a StatefulSet that was inferred from some of its pods starts above 0.
    return { replicas: replicas + (ordinals?.start ?? 0), partition: updateStrategy?.rollingUpdate?.partition ?? 0 }
  }

  #writeLeaders(position: Position): void {
    const { current, leaders } = this
    const fresh = leadersOf(this.object, this.referenceToSelf, current, position)
    const kept = leaders && !leaders.deleted && current.leader === this.written.leader ? leaders.object : undefined
    const { replicas, updateStrategy } = fresh.spec
    const object = kept ? { ...kept, spec: { ...kept.spec, replicas, updateStrategy, ordinals: undefined } } : fresh
    this.#revisions.set(current.key, current)
    this.set('written', current)
    this.set('scaledFor', replicasOf(this.object))
    this.deps.api.create(object, current.leader.digests && [current.leader.digests])
    if (this.leaders) this.deps.workloads.requeue(this.leaders)
  }

  /** Makes the leaders' StatefulSet, if there is none. Returns it, unless another has its name. */
  #ensureLeaders(): StatefulSet | undefined {
    if (this.leaders && !this.leaders.deleted) return this.leaders
    if (this.deps.cluster.objects.get('StatefulSet', this.name, this.namespace))
      return this.reject({ code: 'refused', message: `Another StatefulSet has the name ${this.name}.` })
    if (this.isNew && this.object.spec.networkConfig?.subdomainPolicy !== 'UniquePerReplica')
      createService(this, this.referenceToSelf, this.name, { [NAME_LABEL]: this.name })
    this.#writeLeaders(limitsOf(this.object))
    return this.leaders
  }

  #stepUpdate(leaders: StatefulSet, groups: readonly Group[]): void {
    const [limits, now] = [limitsOf(this.object), this.#positionOf(leaders)]
    // The strategy of an inferred LeaderWorkerSet is unknown, so an update stays where it was found.
    if (isInferred(this.metadata)) {
      if (this.scaledFor !== limits.replicas) this.#writeLeaders({ ...now, replicas: limits.replicas })
      return
    }
    const states = groups.map((group) => ({
      isReady: hasReached(group, Stage.ready),
      isUpdated: this.#isUpdated(group),
    }))
    const wasScaled = this.scaledFor !== limits.replicas
    const isNewRevision = this.written.key !== this.current.key
    const next = isNewRevision ? startOfUpdate(limits, now) : nextPosition(limits, now, states, wasScaled)
    if (wasScaled || this.written.leader !== this.current.leader || !areEqual(next, now)) this.#writeLeaders(next)
  }

  #track(groups: readonly Group[]): void {
    const { replicas, partition, maxUnavailable } = limitsOf(this.object)
    const [kept, updating] = [groups.slice(0, Math.min(partition, replicas)), groups.slice(partition, replicas)]
    const isOld = (group: Group) => group.leader !== undefined && !this.#isUpdated(group)
    const podsOf = ({ workers }: Group) => 1 + (workers?.desired ?? 0)
    const old = kept.filter(isOld)
    const serving = sumOf(
      groups.filter((group) => hasReached(group, Stage.available)),
      podsOf,
    )
    if (updating.some(isOld)) this.set('progress', 'stalled')
    else if (this.progress === 'stalled' && updating.every((group) => hasReached(group, Stage.starting)))
      this.set('progress', 'complete')
    if (serving === 0 && this.servingPods && this.progress === 'stalled' && maxUnavailable >= replicas)
      this.permitOutage()
    this.set('servingPods', serving)
    this.set(
      'podsOfOldSize',
      sumOf(old, (group) => (group.workers || group.leader?.ready ? podsOf(group) - sizeOf(this.object) : 0)),
    )
    if (old.length === 0 || !this.isChanged) return
    const message = `The partition of ${this.title} keeps ${plural(old.length, 'group')} at the old template.`
    this.deps.cluster.notes.add('partition', message)
  }

  #groupsOf(leaders: StatefulSet): Group[] {
    return Array.from({ length: this.#positionOf(leaders).replicas }, (_, index) => this.#groupAt(index))
  }

  override retire(): void {
    super.retire()
    this.set('servingPods', undefined)
    // Those of the input are owned by their leaders, so no deletion reaches them.
    for (const index of this.#workers.indexes) this.deps.api.delete((this.#workers.at(index) as StatefulSet).key)
  }

  override reconcile(): void {
    super.reconcile()
    checkPodLimit(this)
    const leaders = this.deleted ? undefined : this.#ensureLeaders()
    if (!leaders) return
    this.#runGroups(leaders)
    const groups = this.#groupsOf(leaders)
    this.#track(groups)
    this.#stepUpdate(leaders, groups)
  }

  childPodGone(child: Workload): void {
    if (child.deleted && child.pods.length === 0 && this.leaders) this.deps.workloads.requeue(this.leaders)
  }

  override get whyStuck(): string | undefined {
    const { leaders } = this
    if (!leaders || this.deleted) return undefined
    const isOnDeadNode = (pod: Pod) => pod.terminating && !pod.node?.alive
    const stuck = this.children.find((child) => child.pods.some(isOnDeadNode))
    if (stuck) return stuck.whyStuck
    const groups = this.#groupsOf(leaders)
    const unready = groups.findLastIndex((group) => !hasReached(group, Stage.ready))
    if (this.rollout === 'stalled') {
      const group = groups[unready]
      return group
        ? `The update goes no further until group ${unready} is Ready: ${whyNotReady(group)}.`
        : 'Before release 0.9 the last group is updated without a surge group, which maxUnavailable 0 does not allow.'
    }
    const waiting = groups.find(({ leader, workers, needsWorkers }) => leader && needsWorkers && !workers)?.leader
    const awaited = waiting && this.#awaitedOf(waiting)
    return awaited && `The workers of ${waiting.name} are made only once it ${awaited}.`
  }

  /** The workers that a group would have. No controller runs them, and their claims are those of the leaders. */
  *#standInWorkers(leader: Leader): Generator<SamplePod> {
    const object = workersOf(this.object, this.referenceToSelf, this.current, leader)
    const workers = new StatefulSet(this.deps, this.deps.cluster.registry.entryOf(object) as Entry<'StatefulSet'>)
    const controller = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: this.name, controller: true }
    workers.setParent(this)
    for (let worker = 1; worker < sizeOf(this.object); worker++) {
      const { name, admitted } = workers.sampleAt(worker)
      yield {
        name,
        admitted: admitted.refusal === undefined ? { shape: admitted.shape.with({ controller }) } : admitted,
      }
    }
  }

  /** The pods of a group at the current revision. If the leader is placed meanwhile, the workers follow it. */
  *#podsOfGroup(leaders: StatefulSet, index: number): Generator<SamplePod> {
    const sample = leaders.sampleAt(index)
    yield sample
    if (sample.admitted.refusal !== undefined) return
    const { name, admitted } = sample
    const topologyKey = own(admitted.shape.annotations, EXCLUSIVE_ANNOTATION)
    const value =
      topologyKey && own(this.deps.cluster.podsByKey.get(`${this.namespace}/${name}`)?.node?.labels, topologyKey)
    const domain = topologyKey && value ? { [topologyKey]: value } : undefined
    yield* this.#standInWorkers({ name, labels: admitted.shape.labels, domain })
  }

  /** The leaders' StatefulSet at the current revision, even if no controller has run. */
  #upToDateLeaders(): StatefulSet | undefined {
    const leaders = this.#ensureLeaders()
    if (leaders && this.written.leader !== this.current.leader) this.#stepUpdate(leaders, this.#groupsOf(leaders))
    return leaders
  }

  override samplePods(): SamplePod[] {
    const leaders = this.#upToDateLeaders()
    if (!leaders) return []
    const groups = this.#groupsOf(leaders)
    const lacking = groups.findIndex((group) => !hasReached(group, Stage.starting))
    const [leader, worker] = this.#podsOfGroup(leaders, lacking < 0 ? Math.max(0, groups.length - 1) : lacking)
    return [leader, worker].filter((each) => each !== undefined)
  }

  /** The pods of further groups. */
  override *moreReplicas(): Generator<SamplePod> {
    const leaders = this.#upToDateLeaders()
    for (let index = 0; leaders; index++) if (!leaders.podAt(index)) yield* this.#podsOfGroup(leaders, index)
  }
}

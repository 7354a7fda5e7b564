import { JournalledList, JournalledMap } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import { sumOf } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import { plural } from '../../kube/wording.js'
import type { Termination } from '../events.js'
import { whyStuckOnDeadNodes } from '../workloads/dead-nodes.js'
import { checkPodLimit } from '../workloads/pod-limit.js'
import { Stage } from '../workloads/stages.js'
import { type SamplePod, Workload, type WorkloadDeps } from '../workloads/workload.js'
import { PodRevisions } from './pod-revisions.js'
import type { LostPods, OperatedPodSet } from './pod-set.js'
import { claimsOfReplica, furtherReplicas, hasLostItsNode, lostPodsOf, type Replica } from './replica.js'
import { inOrderOfRemoval } from './replica-order.js'
import { limitsOf, replaceableNow, untilReady } from './update-limits.js'

function mountsOtherClaims({ shape }: Pod, { spec }: PodTemplate): boolean {
  const shared = spec?.volumes?.map(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName) ?? []
  return (
    shape.spec.volumes?.some(({ persistentVolumeClaim: claim }) => claim && !shared.includes(claim.claimName)) ?? false
  )
}

/** Runs one pod set whose pods an operator owns directly. It is no object of the cluster, and has its owner's key. */
export class Replicas extends Workload {
  readonly podSet: OperatedPodSet
  readonly revisions: PodRevisions
  /** How many of the set's count need no pod here, because they have succeeded or were never in the input. */
  readonly excused: number = 0
  /** What the set waits for before it makes or updates pods, as a sentence. */
  readonly waitsFor: string | undefined = undefined
  /** How the latest rollout would end if nothing more happened. */
  readonly progress: 'complete' | 'stalled' | undefined = undefined
  /** The pod of the input that further replicas are copies of, if the pods have nothing of their own. */
  readonly sibling: Pod | undefined = undefined
  readonly #all = new JournalledList<Replica>(this.journal)
  /** The replicas that need a pod. */
  readonly #vacant = new JournalledList<Replica>(this.journal)
  /** The replicas whose pods have an earlier template, in the order of their replacement. */
  readonly #outdated = new JournalledList<Replica>(this.journal)
  readonly #byPod = new JournalledMap<Pod, Replica>(this.journal)

  constructor(deps: WorkloadDeps, owner: Entry, podSet: OperatedPodSet, template: PodTemplate) {
    super(deps, owner)
    this.podSet = podSet
    this.revisions = new PodRevisions(deps, this.namespace, this.referenceToSelf, template)
    if (this.lostPods === 'same-node') deps.workloads.followNodes(this)
  }

  get lostPods(): LostPods {
    return lostPodsOf(this.podSet)
  }

  get #replacesAtOnce(): boolean {
    return this.lostPods === 'anywhere' && !this.podSet.waitsUntilGone
  }

  /** Takes over pods of the input. */
  load(pods: readonly Pod[]): void {
    for (const pod of pods) {
      this.deps.workloads.movePod(pod, this)
      if (pod.terminating && this.#replacesAtOnce) continue
      const identity = this.lostPods === 'anywhere' ? undefined : { name: pod.name }
      const replica = { identity, model: pod, pod, node: pod.node }
      this.#all.push(replica)
      this.#byPod.set(pod, replica)
    }
    const last = pods.at(-1)
    if (!last) return
    // With a partition, an operator makes a pod again in the version that it had.
    this.set('revisions', this.revisions.withStored({ sibling: last.shape, keepsVersions: this.#limits.partition > 0 }))
    // What admission learns is not undone, so it learns nothing once objects are applied.
    if (!this.parent?.origin) this.revisions.learnFrom(last)
    if (this.lostPods === 'anywhere' && !mountsOtherClaims(last, this.revisions.template)) this.set('sibling', last)
  }

  /** Asks for no more pods than there are now, until the set's count grows. */
  excuseMissing(): void {
    this.set('excused', Math.max(0, this.podSet.count - this.#all.length))
  }

  /** Takes a new version of the pod set. `template` is given if it has changed. */
  follow(podSet: OperatedPodSet, template: PodTemplate | undefined): void {
    this.set('podSet', podSet)
    this.deps.workloads.requeue(this)
    if (!template) return
    this.set('revisions', this.revisions.with(template))
    this.#outdated.take()
    const running = this.#all.items.filter(({ pod }) => pod && !pod.terminating)
    for (const replica of inOrderOfRemoval(running, podSet, this.deps.cluster)) this.#outdated.push(replica)
    if (this.replacesOldPods && this.#toReplace > 0) this.set('progress', 'stalled')
  }

  holdFor(reason: string | undefined): void {
    if (reason === this.waitsFor) return
    this.set('waitsFor', reason)
    this.deps.workloads.requeue(this)
  }

  get #count(): number {
    return this.deleted ? 0 : Math.max(0, this.podSet.count - this.excused)
  }

  /** Whether a replica that belongs to a node has no pod because that node is out of use. */
  #isAway(replica: Replica): boolean {
    return this.lostPods === 'same-node' && hasLostItsNode(replica, this.deps.cluster)
  }

  get desired(): number {
    const away = this.lostPods === 'same-node' ? sumOf(this.#all, (replica) => Number(this.#isAway(replica))) : 0
    return Math.max(0, this.#count - away)
  }

  override get scaledAs(): Workload {
    return this.parent ?? this
  }

  override get minReadySeconds(): number {
    return this.parent?.minReadySeconds ?? 0
  }

  override get updated(): number {
    return this.placed - this.outdatedPods.filter(({ node }) => node).length
  }

  override get outdatedPods(): readonly Pod[] {
    return this.#outdated.items.flatMap(({ pod }) => pod ?? [])
  }

  override get replacesOldPods(): boolean {
    return this.podSet.update !== 'on-delete'
  }

  override get rollout(): 'complete' | 'stalled' | undefined {
    return this.deleted ? undefined : this.progress
  }

  override get whyStuck(): string | undefined {
    if (this.missing === 0 && this.rollout !== 'stalled') return undefined
    if (this.waitsFor) return this.waitsFor
    const stuck =
      this.lostPods === 'same-name' || this.podSet.waitsUntilGone ? whyStuckOnDeadNodes(this.pods) : undefined
    const first = this.#awaitedByNewReplicas
    if (!stuck && first && this.#vacant.length > 0) return `No later pod is made until ${first.name} is Ready.`
    if (stuck || this.rollout !== 'stalled' || this.#toReplace === 0) return stuck
    const until = untilReady(this.pods)
    return `The update goes no further${until ? ` ${until}` : ''}, and leaves ${plural(this.#toReplace, 'old pod')}.`
  }

  override nodeChanged(): void {
    this.deps.workloads.requeue(this)
  }

  override podChanged(pod: Pod): void {
    const replica = this.#byPod.get(pod)
    if (!replica) return
    if (pod.node && !replica.node) this.journal.set(replica, 'node', pod.node)
    if (pod.terminating && this.#outdated.length > 0) this.#outdated.remove(replica)
    if (!pod.gone && !(pod.terminating && this.#replacesAtOnce)) return
    this.#byPod.delete(pod)
    this.journal.set(replica, 'pod', undefined)
    if (this.lostPods !== 'never') this.#vacant.push(replica)
  }

  override podTerminating(pod: Pod, termination: Termination): void {
    this.parent?.podTerminating(pod, termination)
    if (this.lostPods !== 'never' || !this.#byPod.has(pod) || this.deleted) return
    const { type, reason } = termination
    const message = `${pod.name} was ${type.toLowerCase()} (${reason}), and its ${this.kind} does not replace it.`
    this.set('ownProblem', { code: 'lost', message })
  }

  override podSucceeded(pod: Pod): void {
    const replica = this.#byPod.get(pod)
    if (!replica) return
    this.#drop(replica)
    this.set('excused', this.excused + 1)
  }

  #drop(replica: Replica): void {
    for (const list of [this.#all, this.#vacant, this.#outdated]) if (list.items.includes(replica)) list.remove(replica)
    if (replica.pod) this.#byPod.delete(replica.pod)
  }

  #newReplicas(): Generator<Replica> {
    return furtherReplicas(this.podSet, this.#all.items, this.sibling)
  }

  #scaleTo(wanted: number): void {
    const surplus = this.#all.length - wanted
    if (surplus > 0) {
      // After a surge the old pods go, and otherwise the last.
      const outdated = this.progress === 'stalled' && this.lostPods === 'anywhere' ? this.#outdated.items : []
      const current = this.#all.items.filter((replica) => !outdated.includes(replica))
      const others = inOrderOfRemoval(current, this.podSet, this.deps.cluster)
      const vacant = others.filter(({ pod }) => !pod && this.lostPods === 'anywhere')
      for (const replica of [...vacant, ...outdated, ...others.slice(vacant.length)].slice(0, surplus)) {
        this.#drop(replica)
        if (replica.pod) this.deletePod(replica.pod, this.progress === 'stalled' ? 'rollout' : 'scaled down')
      }
    }
    if (surplus >= 0) return
    checkPodLimit(this)
    for (const replica of this.#newReplicas()) {
      this.#all.push(replica)
      this.#vacant.push(replica)
      if (this.#all.length >= wanted) return
    }
  }

  #podFor(replica: Replica): SamplePod {
    const { identity, model, node } = replica
    const pinned = this.lostPods === 'same-node' && node ? { spec: { ...identity?.spec, nodeName: node.name } } : {}
    return {
      name: identity?.name ?? this.podSet.name,
      admitted: this.revisions.admit(model?.shape, { ...identity, ...pinned }, claimsOfReplica(replica, this.podSet)),
    }
  }

  get #awaitedByNewReplicas(): Pod | undefined {
    return this.podSet.isOrdered ? this.pods.find((pod) => !pod.ready) : undefined
  }

  #fillVacancies(): void {
    const left = this.#vacant.take().filter((replica) => {
      if (this.#isAway(replica) || (this.ownProblem && this.ownProblem.code !== 'lost')) return true
      if (!replica.model && !replica.node && this.#awaitedByNewReplicas) return true
      const own = this.lostPods === 'anywhere' && replica.node ? undefined : replica.identity?.name
      if (own !== undefined && this.deps.cluster.podsByKey.has(`${this.namespace}/${own}`)) {
        this.deps.workloads.retryLater(this)
        return true
      }
      const pod = this.createPod(this.#podFor(replica).admitted, own ?? this.freshPodName(this.podSet.name))
      if (pod) this.#byPod.set(pod, replica)
      if (pod) this.journal.set(replica, 'pod', pod)
      return !pod
    })
    for (const replica of left) this.#vacant.push(replica)
  }

  get #limits() {
    return limitsOf(this.podSet, this.#count)
  }

  /** How many outdated pods a rollout has yet to replace. */
  get #toReplace(): number {
    return this.#outdated.length > 0 ? Math.max(0, this.#outdated.length - this.#limits.partition) : 0
  }

  #stepRollout(): void {
    const { maxUnavailable } = this.#limits
    const going = replaceableNow(this.outdatedPods, this, maxUnavailable)
    if (going.length > 0 && maxUnavailable >= this.desired) this.root.permitOutage()
    for (const pod of going.slice(0, this.#toReplace)) this.deletePod(pod, 'rollout')
  }

  reconcile(): void {
    if (this.deleted) return
    const isRolling = this.progress === 'stalled'
    this.#scaleTo(this.#count + (isRolling ? Math.min(this.#limits.maxSurge, this.#toReplace) : 0))
    if (this.waitsFor === undefined && !this.isHeld && this.#vacant.length > 0) this.#fillVacancies()
    if (!isRolling) return
    if (this.#toReplace > 0 && this.waitsFor === undefined) this.#stepRollout()
    else if (this.#toReplace === 0 && this.countFrom(Stage.starting) >= this.desired) this.set('progress', 'complete')
  }

  /** The operator follows its object, and calls `follow`. */
  update(): void {}

  override *moreReplicas(): Generator<SamplePod> {
    let number = 0
    for (const replica of this.#newReplicas()) {
      const { name, admitted } = this.#podFor(replica)
      yield { name: replica.identity ? name : `${name}-${++number}`, admitted }
    }
  }

  /** The first replica that has no pod on a node, or else the last, or else a new one. */
  samplePods(): SamplePod[] {
    const { items } = this.#all
    const replica = items.find(({ pod }) => !pod?.node) ?? items.at(-1) ?? this.#newReplicas().next().value
    return replica ? [this.#podFor(replica)] : []
  }
}

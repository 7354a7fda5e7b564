import { Cell, JournalledSet } from '../../../cluster/journalled.js'
import type { Pod } from '../../../cluster/pod.js'
import type { PodShape, ShapeFields } from '../../../cluster/pod-shape.js'
import { own } from '../../../kube/collections.js'
import type { Caveat } from '../../../kube/notes.js'
import type { Gang, GroupName } from '../../../scheduler/gangs/gang.js'
import { bestNodeAmong } from '../../../scheduler/gangs/node-choice.js'
import type { Placer } from '../../../scheduler/gangs/turns.js'
import type { PendingReason } from '../../../scheduler/pending-reason.js'
import { Scheduler } from '../../../scheduler/scheduler.js'
import type { ControlPlane } from '../../../simulation/control-plane.js'
import type { ObjectChange } from '../../../simulation/controller.js'
import { Gangs } from '../../../simulation/gangs/gangs.js'
import type { GangWait } from '../../../simulation/gangs/waits.js'
import type { NamedBackEnd } from '../../../simulation/scheduling/back-end.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { configFinder, type FoundConfig } from '../config/find-config.js'
import { VOLCANO_SCHEDULER, VolcanoGang } from '../gang.js'
import { GROUP_ANNOTATION, implicitGroupName, implicitSpec, isImplicit } from '../membership.js'
import { groupKey, PodGroups } from '../pod-groups.js'
import { volcanoCaveats } from './caveats.js'
import { runCycle } from './cycle.js'
import { STEPS_PER_POINT, volcanoProfile } from './profile.js'
import { Session } from './session.js'
import { VolcanoWaits } from './waits.js'

type Deps = Pick<ControlPlane, 'cluster' | 'pods' | 'workloads' | 'settings'>

const DEFAULTS_ASSUMED =
  'Volcano is taken to run with its default configuration, in which it never preempts or reclaims.'

/** Volcano's scheduler. It runs a cycle whenever a gang waits and something has changed since the last. */
export class Volcano implements NamedBackEnd {
  readonly schedulerName = VOLCANO_SCHEDULER
  readonly #deps: Deps
  readonly #found: () => FoundConfig
  readonly #gangs: Gangs
  readonly #groups: PodGroups
  readonly #scheduler: Scheduler
  /** A scheduler like `#scheduler` that scores in whole points, for explanations. */
  readonly #explainer: Scheduler
  /** The gangs that are not admitted yet, or have Pending pods. */
  readonly #waiting: JournalledSet<VolcanoGang>
  readonly #versionOfLastCycle: Cell<object>
  readonly #waits: () => VolcanoWaits

  constructor(deps: Deps) {
    const { cluster } = deps
    this.#deps = deps
    this.#found = configFinder(cluster, deps.settings.volcanoConfig)
    this.#gangs = cluster.part(Gangs)
    this.#groups = cluster.part(PodGroups)
    this.#scheduler = new Scheduler(cluster, volcanoProfile(this.#found().config, STEPS_PER_POINT))
    this.#explainer = new Scheduler(cluster, volcanoProfile(this.#found().config, 1))
    this.#waiting = new JournalledSet(cluster.journal)
    this.#versionOfLastCycle = new Cell(cluster.journal, this.#gangs.version.value)
    this.#waits = this.#gangs.derived(() => new VolcanoWaits(deps, this.#scheduler, this.#found().config))
  }

  schedulerFor(): Scheduler {
    return this.#scheduler
  }

  explainerFor(): Scheduler {
    return this.#explainer
  }

  caveatsFor(shape: PodShape, workload: Workload): (Caveat | undefined)[] {
    const [pod] = shape.pods
    const gang = workload.gang ?? (pod && this.#gangs.of(pod))
    return [
      this.#found().caveat,
      ...volcanoCaveats(this.#deps.cluster, this.#found(), gang instanceof VolcanoGang ? gang : undefined),
    ]
  }

  owns(gang: Gang): boolean {
    return gang instanceof VolcanoGang
  }

  groupNamedBy({ namespace, annotations }: Pick<ShapeFields, 'namespace' | 'annotations'>): GroupName | undefined {
    const name = own(annotations, GROUP_ANNOTATION)
    return name ? groupKey(namespace, name) : undefined
  }

  gangFor(pod: Pod, owner: Workload): Gang {
    const named = this.groupNamedBy(pod.shape)?.name
    const gang = this.#groups.named(pod.shape.namespace, named ?? implicitGroupName(pod, owner))
    if (!gang.spec && (!named || isImplicit(named))) this.#groups.define(gang, implicitSpec(pod, owner), pod.createdAt)
    return gang
  }

  load(): void {
    const { objects, journal } = this.#deps.cluster
    for (const { metadata } of objects.list('VolcanoPodGroup'))
      this.#groups.named(metadata.namespace ?? '', metadata.name)
    for (const gang of this.#groups.all) if (gang.spec) journal.set(gang, 'phase', gang.nextPhase)
  }

  start(): void {
    for (const gang of this.#groups.all) this.#groups.markChanged(gang)
  }

  podCreated(pod: Pod): void {
    this.podChanged(pod)
  }

  podChanged(pod: Pod): void {
    const gang = this.#gangs.of(pod)
    if (gang instanceof VolcanoGang) this.#groups.changed.add(gang)
  }

  /** Deletes an implicit PodGroup when its last pod has gone, unless the pod's owner wants more. */
  podGone(pod: Pod): void {
    const gang = this.#gangs.of(pod)
    if (!(gang instanceof VolcanoGang)) return
    this.#groups.changed.add(gang)
    const isAbandoned = !pod.shape.controller || this.#deps.workloads.ownerOf(pod).desired === 0
    if (isAbandoned && gang.members.length === 0 && isImplicit(gang.group.name)) this.#groups.define(gang, undefined)
  }

  objectChanged({ key, after }: ObjectChange): void {
    if (key.kind === 'VolcanoPodGroup') this.#groups.follow(key, after?.kind === key.kind ? after.object : undefined)
  }

  #updatePhase(gang: VolcanoGang): void {
    const { cluster, workloads } = this.#deps
    const phase = gang.spec ? gang.nextPhase : gang.phase
    if (phase !== gang.phase) {
      cluster.journal.set(gang, 'phase', phase)
      workloads.ofGang(gang)?.gangChanged()
    }
    const waits = phase === 'Pending' || gang.members.some((pod) => gang.awaits(pod))
    this.#waiting.include(gang, waits && gang.spec !== undefined)
  }

  /** Runs one cycle that schedules only these gangs. The others keep their reservations, and count in queue shares. */
  #cycle(takesPart: (gang: VolcanoGang) => boolean): void {
    const { cluster, pods, workloads } = this.#deps
    const { all } = this.#groups
    const placer: Placer = {
      nodeFor: (pod, choice) => bestNodeAmong(this.#scheduler, pod.shape, choice),
      bind: (pod, node) => pods.bind(pod, node, this.#scheduler),
    }
    cluster.notes.add('volcano-defaults', DEFAULTS_ASSUMED)
    for (const gang of runCycle(new Session(cluster, all, this.#found().config), all.filter(takesPart), placer)) {
      workloads.ofGang(gang)?.gangChanged()
      this.#groups.markChanged(gang)
    }
  }

  run(): boolean {
    const version = this.#gangs.version.value
    if (version === this.#versionOfLastCycle.value) return false
    this.#versionOfLastCycle.set(version)
    for (const gang of this.#groups.changed.take()) this.#updatePhase(gang)
    if (this.#waiting.size > 0) this.#cycle((gang) => this.#waiting.has(gang))
    return true
  }

  /** Runs two cycles, since a Job gets its pods only after the first cycle has admitted it. */
  tryAlone(gang: Gang, makeMembers: () => void): void {
    for (let cycle = 0; cycle < 2; cycle++) {
      makeMembers()
      this.#cycle((each) => each === gang)
    }
  }

  whyWaiting(gang: Gang): GangWait | undefined {
    return this.#waits().of(gang)
  }

  whyPending(pod: Pod): PendingReason | undefined {
    const gang = this.#gangs.of(pod)
    return gang instanceof VolcanoGang && gang.awaits(pod) ? this.#waits().ofPod(pod, gang) : undefined
  }
}

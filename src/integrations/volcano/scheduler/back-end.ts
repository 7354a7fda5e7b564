import { Cell, JournalledSet } from '../../../cluster/journalled.js'
import type { Pod } from '../../../cluster/pod.js'
import type { PodShape, ShapeFields } from '../../../cluster/pod-shape.js'
import { getOrCreate, own, type WeakCache } from '../../../kube/collections.js'
import type { Caveat } from '../../../kube/notes.js'
import type { Gang, GroupName } from '../../../scheduler/gangs/gang.js'
import type { PendingReason } from '../../../scheduler/pending-reason.js'
import { Scheduler } from '../../../scheduler/scheduler.js'
import type { ControlPlane } from '../../../simulation/control-plane.js'
import type { ObjectChange } from '../../../simulation/controller.js'
import { Gangs } from '../../../simulation/gangs/gangs.js'
import type { GangWait } from '../../../simulation/gangs/waits.js'
import type { NamedBackEnd } from '../../../simulation/scheduling/back-end.js'
import { JobClock } from '../../../simulation/time/job-clock.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import type { VolcanoConfig } from '../config/config.js'
import { configFinder, type FoundConfig } from '../config/find-config.js'
import { VOLCANO_SCHEDULER, VolcanoGang } from '../gang.js'
import { GROUP_ANNOTATION, implicitGroupName, implicitSpec, isImplicit } from '../membership.js'
import { groupKey, PodGroups } from '../pod-groups.js'
import { VolcanoQueues } from '../queues/queue-system.js'
import { slaDeadlineOf } from '../waiting-time.js'
import { cacheKeeper, type SchedulerCache } from './cache/cache.js'
import { volcanoCaveats } from './caveats.js'
import { runCycle } from './cycle.js'
import { STEPS_PER_POINT, volcanoProfile } from './profile.js'
import { Session, type SessionDeps } from './session.js'
import { VolcanoWaits } from './waits.js'

type Deps = SessionDeps & Pick<ControlPlane, 'clock' | 'settings'>

const DEFAULTS_ASSUMED =
  "Volcano's configuration is not in the input. It is taken to be the installer's, which never preempts or reclaims."

/** A configuration, with the schedulers that filter and score nodes as it says. */
interface Configured {
  readonly config: VolcanoConfig
  readonly scheduler: Scheduler
  /** It scores in whole points, for explanations. */
  readonly explainer: Scheduler
}

/** Volcano's scheduler. It runs a cycle whenever a gang waits and something has changed since the last. */
export class Volcano implements NamedBackEnd {
  readonly schedulerName = VOLCANO_SCHEDULER
  readonly queues: VolcanoQueues
  readonly #deps: Deps
  readonly #found: () => FoundConfig
  readonly #byConfig: WeakCache<VolcanoConfig, Configured> = new WeakMap()
  readonly #cache: () => SchedulerCache
  readonly #gangs: Gangs
  readonly #groups: PodGroups
  /** The gangs that are not admitted yet, or have Pending pods. */
  readonly #waiting: JournalledSet<VolcanoGang>
  /** The members that were deleted and have yet to go. Any other that goes has succeeded. */
  readonly #deleted: JournalledSet<Pod>
  /** The gangs for which the last cycle kept room. */
  readonly #keptRoomFor: Cell<readonly VolcanoGang[]>
  readonly #versionOfLastCycle: Cell<object>
  readonly #waits: () => VolcanoWaits

  constructor(deps: Deps) {
    const { cluster } = deps
    this.#deps = deps
    this.#found = configFinder(cluster, deps.settings.volcanoConfig)
    this.#cache = cacheKeeper(cluster, () => this.#configured)
    this.#gangs = cluster.part(Gangs)
    this.#groups = cluster.part(PodGroups)
    this.#waiting = new JournalledSet(cluster.journal)
    this.#deleted = new JournalledSet(cluster.journal)
    this.#keptRoomFor = new Cell<readonly VolcanoGang[]>(cluster.journal, [])
    this.#versionOfLastCycle = new Cell(cluster.journal, this.#gangs.version.value)
    const session = () => new Session(deps, this.#cache())
    this.#waits = this.#gangs.derived(() => new VolcanoWaits(deps, session, this.#keptRoomFor.value, this.#found()))
    this.queues = new VolcanoQueues(deps, { found: this.#found, session, waits: this.#waits })
  }

  get #configured(): Configured {
    const { config } = this.#found()
    return getOrCreate(this.#byConfig, config, () => ({
      config,
      scheduler: new Scheduler(this.#deps.cluster, volcanoProfile(config, STEPS_PER_POINT)),
      explainer: new Scheduler(this.#deps.cluster, volcanoProfile(config, 1)),
    }))
  }

  schedulerFor(): Scheduler {
    return this.#configured.scheduler
  }

  explainerFor(): Scheduler {
    return this.#configured.explainer
  }

  caveatsFor(shape: PodShape, workload: Workload, isPlaced: boolean): (Caveat | undefined)[] {
    const [pod] = shape.pods
    const gang = workload.gang ?? (pod && this.#gangs.of(pod))
    const asked = { shape, isPlaced, gang: gang instanceof VolcanoGang ? gang : undefined }
    return volcanoCaveats(this.#deps.cluster, this.#found(), asked)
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
    for (const gang of this.#groups.all.filter(({ spec }) => spec)) {
      journal.set(gang, 'phase', gang.nextPhase)
      this.#followDeadline(gang)
    }
  }

  /** Takes over the nominations of stored pods, which to Volcano, unlike kube-scheduler, reserve nothing. */
  start(): void {
    for (const gang of this.#groups.all) {
      this.#groups.markChanged(gang)
      for (const pod of gang.waiting.filter(({ nominatedNode }) => nominatedNode)) {
        this.#groups.nominations.set(pod, pod.nominatedNode)
        this.#deps.cluster.nominate(pod, undefined)
      }
    }
  }

  #gangOf(pod: Pod): VolcanoGang | undefined {
    const gang = this.#gangs.of(pod)
    return gang instanceof VolcanoGang ? gang : undefined
  }

  /** A PodGroup that has completed starts over with a new pod, as from a CronJob's next run. */
  podCreated(pod: Pod): void {
    const gang = this.#gangOf(pod)
    const completed = gang && !gang.spec ? this.#groups.standalone(gang) : undefined
    if (completed) this.#groups.follow(completed.metadata, completed)
    this.podUpdated(pod)
  }

  podUpdated(pod: Pod): void {
    const gang = this.#gangOf(pod)
    if (gang) this.#groups.markChanged(gang)
  }

  podBound(pod: Pod): void {
    this.podUpdated(pod)
    this.#groups.nominations.delete(pod)
  }

  podTerminating(pod: Pod): void {
    this.podUpdated(pod)
    this.#groups.nominations.delete(pod)
    if (this.#gangOf(pod)) this.#deleted.add(pod)
  }

  /** Ends a PodGroup whose last pod has succeeded. An implicit one goes with its last pod, unless the owner wants more. */
  podGone(pod: Pod): void {
    const gang = this.#gangOf(pod)
    if (!gang) return
    this.#groups.markChanged(gang)
    const hasSucceeded = !this.#deleted.has(pod) && !pod.stored?.metadata.deletionTimestamp
    this.#deleted.delete(pod)
    if (gang.members.length > 0) return
    const owner = this.#deps.workloads.ownerOf(pod)
    const isAbandoned = isImplicit(gang.group.name) && (!pod.shape.controller || owner.desired === 0)
    // An operator sees to its PodGroup itself, and may have more pods to come.
    const isStandalone = owner.root.key.kind === 'Job' || this.#groups.standalone(gang) !== undefined
    if (isAbandoned || (hasSucceeded && isStandalone)) this.#groups.define(gang, undefined)
  }

  objectChanged({ key, after }: ObjectChange): void {
    if (key.kind === 'VolcanoPodGroup') this.#groups.follow(key, after?.kind === key.kind ? after.object : undefined)
    if (key.kind === 'ConfigMap' && this.#waiting.size > 0) this.#followConfig()
  }

  /** A new configuration may give the waiting gangs other deadlines. */
  #followConfig(): void {
    if (this.#found().config.plugin('sla')) for (const gang of this.#waiting) this.#groups.markChanged(gang)
  }

  forgetGone(): void {
    this.#gangs.forgetEmpty((gang) => !this.owns(gang) || this.#deps.workloads.ofGang(gang) !== undefined)
  }

  /** Notes when the gang's waiting time under the sla plugin ends. Verdicts do not wait for that. */
  #followDeadline(gang: VolcanoGang): void {
    const { cluster, clock } = this.#deps
    const sla = gang.isWaiting ? this.#found().config.plugin('sla') : undefined
    // A PodGroup that was written by hand has no age.
    const deadline = sla && slaDeadlineOf(sla.arguments)({ spec: gang.spec, createdAt: gang.createdAt || clock.start })
    if (deadline === gang.deadline) return
    cluster.journal.set(gang, 'deadline', deadline)
    cluster.journal.set(gang, 'isOverdue', deadline !== undefined && deadline <= cluster.now)
    this.#groups.markStale(gang)
    if (deadline === undefined || gang.isOverdue) return
    cluster.part(JobClock).after(deadline - cluster.now, () => {
      if (gang.deadline !== deadline) return
      cluster.journal.set(gang, 'isOverdue', true)
      this.#groups.markChanged(gang)
    })
  }

  #updatePhase(gang: VolcanoGang): void {
    const { cluster, workloads } = this.#deps
    const phase = gang.spec ? gang.nextPhase : gang.phase
    if (phase !== gang.phase) {
      cluster.journal.set(gang, 'phase', phase)
      this.#groups.markStale(gang)
      workloads.ofGang(gang)?.gangChanged()
    }
    this.#waiting.include(gang, gang.isWaiting)
    this.#followDeadline(gang)
  }

  #cycle(only?: VolcanoGang): void {
    if (this.#found().isAssumed) this.#deps.cluster.notes.add('volcano-defaults', DEFAULTS_ASSUMED)
    const session = new Session(this.#deps, this.#cache(), only)
    runCycle(session)
    this.#keptRoomFor.set(session.close())
  }

  run(): boolean {
    const version = this.#gangs.version.value
    if (version === this.#versionOfLastCycle.value) return false
    this.#versionOfLastCycle.set(version)
    for (const gang of this.#groups.changed.take()) this.#updatePhase(gang)
    if (this.#waiting.size > 0) this.#cycle()
    return true
  }

  /** Runs two cycles, since a Job gets its pods only after the first cycle has admitted it. */
  tryAlone(gang: VolcanoGang, makeMembers: () => void): void {
    for (let cycle = 0; cycle < 2; cycle++) {
      makeMembers()
      this.#cycle(gang)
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

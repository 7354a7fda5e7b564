import type { Pod } from '../../../cluster/pod.js'
import { type Cache, compareText, getOrCreate } from '../../../kube/collections.js'
import type { Gang } from '../../../scheduler/gangs/gang.js'
import { quietPlacer } from '../../../scheduler/gangs/other-placements.js'
import { Turns } from '../../../scheduler/gangs/turns.js'
import { type PendingReason, pendingReasonOf } from '../../../scheduler/pending-reason.js'
import { Scheduler } from '../../../scheduler/scheduler.js'
import type { ControlPlane } from '../../../simulation/control-plane.js'
import { type GangWait, GangWaits, waitBecause } from '../../../simulation/gangs/waits.js'
import { configCaveats } from '../config/caveats.js'
import type { FoundConfig } from '../config/find-config.js'
import { isRequestless, VOLCANO_SCHEDULER, type VolcanoGang } from '../gang.js'
import { podWithOtherScheduler } from '../membership.js'
import { TopologyWaits } from '../topology/waits.js'
import { bindingPlacer } from './actions/placers.js'
import { exceeds, ResourceSum } from './amounts.js'
import { lacksAction, notAdmitted, overLimit, queueRefusal, roomIsKept } from './messages.js'
import type { Excess } from './plugins/plugin.js'
import { volcanoProfile } from './profile.js'
import { DEFAULT_QUEUE } from './queues.js'
import type { Session } from './session.js'

/** Explains why Volcano's gangs wait. To the reasons of `GangWaits` it adds those of admission and of queues' limits. */
export class VolcanoWaits extends GangWaits {
  /** It is asked each time, since trials change the cache in between. */
  readonly #session: () => Session
  readonly #scheduler: Scheduler
  readonly #keptRoomFor: readonly VolcanoGang[]
  readonly #found: FoundConfig
  readonly #topologyWaits: Cache<VolcanoGang, TopologyWaits> = new Map()
  readonly #claimants: Cache<string, string[]> = new Map()
  #packer: Scheduler | undefined

  constructor(
    deps: Pick<ControlPlane, 'cluster' | 'workloads'>,
    session: () => Session,
    keptRoomFor: readonly VolcanoGang[],
    found: FoundConfig,
  ) {
    const { scheduler } = session().cache
    super(deps, () => scheduler)
    this.#session = session
    this.#scheduler = scheduler
    this.#keptRoomFor = keptRoomFor
    this.#found = found
  }

  /** Why a member is Pending, even if its gang has its minimum already. */
  ofPod(pod: Pod, gang: VolcanoGang): PendingReason {
    const { shape } = pod
    const wait = this.of(gang) ?? this.whyShut(gang) ?? this.#lackOfAction(pod)
    if (wait) return wait
    const { cache, tiers } = this.#session()
    const job = cache.jobs.get(gang)
    const whyNot = () => {
      const limit = job && tiers.limitAgainst(job.queue, shape.demands.requests)
      return (
        this.#topologyWaitsOf(gang)?.ofPod(pod) ?? (limit && waitBecause(overLimit(limit))) ?? this.#roomOfOthers(gang)
      )
    }
    return (this.#scheduler.bestNode(shape) && whyNot()) ?? pendingReasonOf(this.#scheduler.pluginsFor(shape))
  }

  /** Set if the gang's queue is missing or closed, or takes nothing for another reason. */
  whyShut(gang: VolcanoGang): GangWait | undefined {
    const { cache, tiers, cluster } = this.#session()
    const queue = cache.jobs.get(gang)?.queue
    const cause = queue
      ? (tiers.whyPlacesNone(queue) ?? (gang.isAdmitted ? undefined : tiers.whyAdmitsNone(queue)))
      : queueRefusal(cluster, gang.spec?.queue || DEFAULT_QUEUE, false)
    return cause === undefined ? undefined : waitBecause(`${cause}: Volcano places no pod of it.`)
  }

  #nameOf(gang: Gang): string {
    const { namespace, name } = this.deps.workloads.ofGang(gang) ?? gang.group
    return `${namespace}/${name}`
  }

  #lackOfAction(pod: Pod): GangWait | undefined {
    const action = isRequestless(pod) ? 'backfill' : 'allocate'
    return this.#session().config.actions.includes(action) ? undefined : waitBecause(lacksAction(action))
  }

  #roomOfOthers(gang: VolcanoGang): GangWait | undefined {
    const others = this.#keptRoomFor.filter((each) => each !== gang)
    return others.length > 0 ? waitBecause(roomIsKept(others.map((each) => this.#nameOf(each)))) : undefined
  }

  #topologyWaitsOf(gang: VolcanoGang): TopologyWaits | undefined {
    if (!gang.needsSearch) return undefined
    return getOrCreate(this.#topologyWaits, gang, () => new TopologyWaits(gang, this.#session(), this.#scheduler))
  }

  /** The admitted gangs that have not started, and claim a part of the limit. */
  #claimantsOf({ queue, resource }: Excess): string[] {
    return getOrCreate(this.#claimants, `${queue?.name ?? ''} ${resource}`, () =>
      [...this.#session().cache.jobs.values()]
        .filter(
          (job) => job.gang.phase === 'Inqueue' && (!queue || job.queue.path.some(({ name }) => name === queue.name)),
        )
        .filter((job) => (queue ? job.claimed : job.claimedOfCluster).of(resource) > 0)
        .map(({ gang }) => this.#nameOf(gang))
        .sort(compareText),
    )
  }

  protected override whyNotTogether(gang: VolcanoGang): PendingReason | undefined {
    return this.#topologyWaitsOf(gang)?.ofGang
  }

  #whyKeptOut(gang: VolcanoGang): GangWait | undefined {
    const { cache, tiers, config } = this.#session()
    const [job, shut] = [cache.jobs.get(gang), this.whyShut(gang)]
    if (shut || !job) return shut
    if (!config.actions.includes('allocate')) return waitBecause(lacksAction('allocate'))
    if (gang.isAdmitted || !config.actions.includes('enqueue')) return undefined
    const excesses = tiers.excessesOf(job, job.spec.minResources ?? new ResourceSum())
    const withoutClaims = excesses.find(({ needed, used, limit }) => exceeds(needed + used, limit))
    const excess = withoutClaims ?? excesses[0]
    return excess && waitBecause(notAdmitted(excess, withoutClaims ? [] : this.#claimantsOf(excess)))
  }

  protected override whyNotTried(gang: VolcanoGang): GangWait | undefined {
    const wait = this.#whyKeptOut(gang)
    // Doubts are otherwise raised about pods, and a Job has none until it is admitted.
    if (!wait || gang.members.length > 0) return wait
    return { ...wait, caveat: configCaveats(this.deps.cluster, this.#found).find(Boolean) }
  }

  protected override whyOverShare(gang: VolcanoGang): GangWait | undefined {
    const session = this.#session()
    const { cache, cluster, tiers } = session
    const queue = cache.jobs.get(gang)?.queue
    if (!queue) return undefined
    const stop = cluster.journal.trial(() => {
      const turns = new Turns(gang)
      if (turns.advance({ ...quietPlacer(() => this.#scheduler), allows: bindingPlacer(session, queue).allows }))
        return undefined
      const limit = turns.left.map(({ shape }) => tiers.limitAgainst(queue, shape.demands.requests)).find(Boolean)
      return limit && { limit, shortfall: turns.headcount.shortfall }
    })
    if (!stop) return this.#roomOfOthers(gang)
    const used = stop.limit.queue?.held.of(stop.limit.resource) ?? 0
    return waitBecause(overLimit({ ...stop.limit, used }, stop.shortfall))
  }

  protected override get otherSchedulers(): Scheduler[] {
    const packing = { NodeResourcesFit: { scoringStrategy: { type: 'MostAllocated' as const } } }
    this.#packer ??= new Scheduler(this.deps.cluster, volcanoProfile(this.#session().config, 1, packing))
    return [this.#packer]
  }

  protected override whyFew(gang: Gang): string {
    const misdirected = podWithOtherScheduler(gang, this.deps.cluster)
    if (!misdirected) return super.whyFew(gang)
    return `${misdirected.name} lacks schedulerName: ${VOLCANO_SCHEDULER}, so it is not scheduled as a part of the gang.`
  }
}

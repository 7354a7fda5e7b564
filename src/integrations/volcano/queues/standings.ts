import { type Cache, compareText, distinct, getOrCreate } from '../../../kube/collections.js'
import { ownerOfGang } from '../../../simulation/gangs/group-owner.js'
import type { QueueWait, QuotaHolder, QuotaShortage } from '../../../simulation/queues/queue-system.js'
import type { VolcanoGang } from '../gang.js'
import { wouldEvictFor } from '../scheduler/actions/evict.js'
import { askedFor, exceeds, ResourceSum, totalRequestsOf } from '../scheduler/amounts.js'
import type { JobInfo } from '../scheduler/cache/job-info.js'
import type { Excess } from '../scheduler/plugins/plugin.js'
import type { Session } from '../scheduler/session.js'
import type { VolcanoWaits } from '../scheduler/waits.js'

/** How many of the jobs before it a job names. */
const MOST_AHEAD = 3

/** Why a gang waits for its queue, with what fixes are made from. */
export interface Standing {
  readonly wait: QueueWait
  readonly gang: VolcanoGang
  /** What it needs to be admitted or, once it is, to go on. */
  readonly needs: ResourceSum
  readonly excesses: readonly Excess[]
  readonly session: Session
}

/** Works out how gangs stand in their queues. It caches what they share, so it is valid for one state of the cluster. */
export class Standings {
  readonly #session: () => Session
  readonly #waits: VolcanoWaits
  readonly #lines: Cache<string, { places: Map<VolcanoGang, number>; first: string[] }> = new Map()
  readonly #holders: Cache<string, QuotaHolder[]> = new Map()

  constructor(session: () => Session, waits: VolcanoWaits) {
    this.#session = session
    this.#waits = waits
  }

  #titleOf({ deps }: Session, gang: VolcanoGang): string {
    const [pod] = gang.members
    const owner = ownerOfGang(gang, deps) ?? (pod && deps.workloads.ownerOf(pod))
    return owner?.root.title ?? `PodGroup ${gang.key}`
  }

  #lineOf(session: Session, { gang, queue }: JobInfo): QueueWait['line'] {
    const { places, first } = getOrCreate(this.#lines, queue.name, () => {
      const jobs = [...session.cache.jobs.values()].filter((job) => job.queue === queue && job.gang.isWaiting)
      const gangs = jobs.sort(session.tiers.jobOrder).map((job) => job.gang)
      const titles = gangs.slice(0, MOST_AHEAD).map((each) => this.#titleOf(session, each))
      return { places: new Map(gangs.map((each, position) => [each, position])), first: titles }
    })
    const position = places.get(gang)
    return position === undefined
      ? undefined
      : { place: position + 1, length: places.size, ahead: first.slice(0, position) }
  }

  /** Those under the limit's queue. A share also has the borrowers of other queues against it, and the cluster all jobs. */
  #holdersOf(session: Session, { queue, resource, isShare }: Excess, countsClaims: boolean): QuotaHolder[] {
    return getOrCreate(this.#holders, `${queue?.name ?? ''} ${resource} ${isShare} ${countsClaims}`, () => {
      const holders = [...session.cache.jobs.values()].flatMap((job) => {
        const amount = job.held.of(resource) + (countsClaims ? job.claimed.of(resource) : 0)
        if (amount === 0) return []
        const deserved = session.tiers.deservedBy(job.queue)
        const isBorrowing = deserved !== undefined && exceeds(job.queue.held.of(resource), deserved.of(resource))
        const isAgainst = !queue || job.queue.path.includes(queue) || (isShare && isBorrowing)
        return isAgainst ? { title: this.#titleOf(session, job.gang), queue: job.queue.name, amount, isBorrowing } : []
      })
      return holders.sort(
        (a, b) => Number(b.isBorrowing) - Number(a.isBorrowing) || b.amount - a.amount || compareText(a.title, b.title),
      )
    })
  }

  #shortageOf(session: Session, job: JobInfo, excess: Excess): QuotaShortage {
    const { queue = job.queue, resource, needed, limit, used, claimed } = excess
    const holders = this.#holdersOf(session, excess, !job.isAdmitted)
    const own = job.placed > 0 ? this.#titleOf(session, job.gang) : undefined
    return {
      queue: queue.name,
      resource,
      requested: needed,
      available: Math.max(0, Math.floor(limit - used - claimed)),
      holders: own ? holders.filter(({ title }) => title !== own) : holders,
    }
  }

  /** The resources of which other jobs hold so much that all nodes together have too little left. */
  #lackOnNodes({ cache: { nodes, queues } }: Session, job: JobInfo, needs: ResourceSum): Excess[] {
    const isHeld = (resource: string) => queues.all.some(({ held }) => held.of(resource) > job.held.of(resource))
    return askedFor(needs).flatMap(([resource, needed]) => {
      const [limit, used] = [nodes.total(resource), nodes.used(resource)]
      const isShort = needed + used > limit && isHeld(resource)
      return isShort ? { resource, needed, limit, used, claimed: 0, basis: () => 'all that the cluster has' } : []
    })
  }

  /** `undefined` unless a queue or other jobs are in the gang's way. */
  of(gang: VolcanoGang): Standing | undefined {
    const [pod] = gang.inSchedulingOrder()
    if (!gang.spec || (gang.isAdmitted && !pod)) return undefined
    const reason = this.#waits.of(gang) ?? (pod && this.#waits.ofPod(pod, gang))
    if (!reason) return undefined
    const { message, caveat } = reason
    const isShut = this.#waits.whyShut(gang) !== undefined
    const session = this.#session()
    const job = session.cache.jobs.get(gang)
    if (!job || isShut) {
      const wait = { message, caveat, shortages: [], victims: [] }
      return { wait, gang, needs: new ResourceSum(), excesses: [], session }
    }
    if (job.isAdmitted && !session.tiers.isValid(job)) return undefined

    const next = session.inOrder(job.pending).slice(0, Math.max(1, job.lacking))
    const needs = job.isAdmitted ? totalRequestsOf(next) : new ResourceSum(job.spec.minResources)
    const excesses = session.tiers.excessesOf(job, needs)
    const onNodes = job.isAdmitted ? this.#lackOnNodes(session, job, needs) : []
    // Of a resource's limits, the one that leaves least counts.
    const tightest = [...onNodes, ...excesses]
      .map((excess) => this.#shortageOf(session, job, excess))
      .sort((a, b) => compareText(a.resource, b.resource) || a.available - b.available)
    const shortages = tightest.filter(({ resource }, position) => resource !== tightest[position - 1]?.resource)
    const evicted = wouldEvictFor(session, job).flatMap(({ victims }) => victims)
    const victims = distinct(evicted.map((victim) => session.deps.workloads.ownerOf(victim).root.title))
    const isLimited = excesses.some(({ resource, limit }) => limit < session.cache.nodes.total(resource))
    const hasRivals = victims.length > 0 || shortages.some(({ holders }) => holders.length > 0)
    if (job.isAdmitted && !isLimited && !hasRivals) return undefined
    return {
      wait: { message, caveat, line: this.#lineOf(session, job), shortages, victims },
      gang,
      needs,
      excesses,
      session,
    }
  }
}

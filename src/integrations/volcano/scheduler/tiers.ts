import { compareText, own } from '../../../kube/collections.js'
import type { Amounts } from '../../../kube/requests.js'
import type { VolcanoConfig } from '../config/config.js'
import type { Switch } from '../config/plugins.js'
import { askedFor, exceeds, type ResourceSum } from './amounts.js'
import type { JobInfo } from './cache/job-info.js'
import type { QueueInfo } from './cache/queue-info.js'
import { capacity } from './plugins/capacity.js'
import { conformance, drf, gang, overcommit, priority, sla } from './plugins/jobs.js'
import type { ClusterSums, Excess, JobPlugin, Limit, PluginMaker } from './plugins/plugin.js'
import { proportion } from './plugins/proportion.js'
import { VictimTiers } from './victim-tiers.js'

const MAKERS: Readonly<Record<string, PluginMaker>> = {
  priority,
  gang,
  conformance,
  drf,
  overcommit,
  sla,
  proportion,
  capacity,
}

type With<Member extends keyof JobPlugin> = JobPlugin & Required<Pick<JobPlugin, Member>>

/** A question that the first tier with an opinion settles. Plugins of earlier tiers may exempt a job from it. */
interface Vote<Member extends keyof JobPlugin> {
  readonly voters: readonly With<Member>[]
  isExempt(job: JobInfo): boolean
}

/** The first difference that a plugin sees. */
function firstDifference<Plugin>(plugins: readonly Plugin[], compare: (plugin: Plugin) => number): number {
  for (const plugin of plugins) {
    const difference = compare(plugin)
    if (difference !== 0) return difference
  }
  return 0
}

export function isOver({ used, claimed, limit }: Limit, needed: number): boolean {
  return exceeds(needed + used + claimed, limit)
}

/** The configured plugins for jobs and queues, with their answers combined as Volcano combines them. */
export class Tiers {
  /** Whether a job's pods are placed only together with its minimum. */
  readonly placesWhole: boolean
  readonly ordersPodsByPriority: boolean
  readonly preemptable: VictimTiers
  readonly reclaimable: VictimTiers
  readonly #all: readonly JobPlugin[]
  readonly #hasGang: boolean
  readonly #jobOrders: readonly With<'jobOrder'>[]
  readonly #queueOrders: readonly With<'queueOrder'>[]
  readonly #admission: Vote<'admissionLimits'>
  readonly #pipelining: Vote<'isPipelined'>
  readonly #placement: readonly With<'placementLimits'>[]
  readonly #overuse: readonly With<'isOverused'>[]
  readonly #starving: readonly With<'isStarving'>[]
  readonly #reclaiming: readonly With<'mayReclaim'>[]

  constructor(config: VolcanoConfig, sums: ClusterSums) {
    const made = new Map(
      config.tiers.flat().map(({ name, arguments: args }) => [name, own(MAKERS, name)?.(sums, args)]),
    )
    const having = <Member extends keyof JobPlugin>(member: Member, name: Switch) =>
      config.tiers.map((tier) =>
        tier
          .map((option) => (option.isEnabled(name) ? made.get(option.name) : undefined))
          .filter((plugin): plugin is With<Member> => plugin?.[member] !== undefined),
      )
    const voteOn = <Member extends keyof JobPlugin>(member: Member, name: Switch): Vote<Member> => {
      const tiers = having(member, name)
      const deciding = tiers.findIndex((voters) => voters.length > 0)
      const exempting = having('exempts', name).slice(0, Math.max(0, deciding)).flat()
      return { voters: tiers[deciding] ?? [], isExempt: (job) => exempting.some((plugin) => plugin.exempts(job)) }
    }
    this.#all = [...made.values()].filter((plugin) => plugin !== undefined)
    this.#hasGang = made.has('gang')
    this.placesWhole = config.plugin('gang')?.isEnabled('enableJobReady') ?? false
    this.ordersPodsByPriority = config.plugin('priority')?.isEnabled('enableTaskOrder') ?? false
    this.#jobOrders = having('jobOrder', 'enableJobOrder').flat()
    this.#queueOrders = having('queueOrder', 'enableQueueOrder').flat()
    this.#admission = voteOn('admissionLimits', 'enableJobEnqueued')
    this.#pipelining = voteOn('isPipelined', 'enableJobPipelined')
    this.#placement = having('placementLimits', 'enabledAllocatable').flat()
    this.#overuse = having('isOverused', 'enabledOverused').flat()
    this.#starving = having('isStarving', 'enableJobStarving').find((tier) => tier.length > 0) ?? []
    this.#reclaiming = having('mayReclaim', 'enablePreemptive').flat()
    this.preemptable = new VictimTiers(
      having('preemptable', 'enablePreemptable').map((tier) => tier.map((each) => each.preemptable)),
    )
    this.reclaimable = new VictimTiers(
      having('reclaimable', 'enableReclaimable').map((tier) => tier.map((each) => each.reclaimable)),
    )
  }

  /** Begins a cycle. What queues deserve then stays the same until the next. */
  open(): void {
    for (const plugin of this.#all) plugin.open?.()
  }

  /** The order of jobs as far as plugins decide it. */
  compareJobs(a: JobInfo, b: JobInfo): number {
    return firstDifference(this.#jobOrders, (plugin) => plugin.jobOrder(a, b))
  }

  readonly jobOrder = (a: JobInfo, b: JobInfo): number =>
    this.compareJobs(a, b) ||
    a.gang.createdAt - b.gang.createdAt ||
    a.gang.serial - b.gang.serial ||
    compareText(a.gang.key, b.gang.key)

  readonly queueOrder = (a: QueueInfo, b: QueueInfo): number =>
    firstDifference(this.#queueOrders, (plugin) => plugin.queueOrder(a, b)) ||
    a.createdAt - b.createdAt ||
    compareText(a.name, b.name)

  /** Which of two queues loses pods first. */
  victimQueueOrder(a: QueueInfo, b: QueueInfo, preemptor: QueueInfo): number {
    return (
      firstDifference(this.#all, (plugin) => plugin.victimQueueOrder?.(a, b, preemptor) ?? 0) || this.queueOrder(b, a)
    )
  }

  /** Whether the job has enough pods to be tried. */
  isValid(job: JobInfo): boolean {
    return !this.#hasGang || job.gang.existingCount.isMet
  }

  /** Whether the job keeps no room unless it finds enough for its minimum. */
  needsMinimum(job: JobInfo): boolean {
    return this.placesWhole && this.#pipelining.voters.length > 0 && !this.#pipelining.isExempt(job)
  }

  isPipelined(job: JobInfo): boolean {
    return this.#pipelining.isExempt(job) || this.#pipelining.voters.every((plugin) => plugin.isPipelined(job))
  }

  isStarving(job: JobInfo): boolean {
    return this.#starving.length > 0 && this.#starving.every((plugin) => plugin.isStarving(job))
  }

  isAdmittedUnchecked(job: JobInfo): boolean {
    return !job.spec.minResources || this.#admission.isExempt(job)
  }

  whyAdmitsNone(queue: QueueInfo): string | undefined {
    return this.#admission.voters.map((plugin) => plugin.whyShut?.(queue)).find(Boolean)
  }

  admissionLimits(queue: QueueInfo, resource: string): Limit[] {
    const limits: Limit[] = []
    for (const plugin of this.#admission.voters) limits.push(...plugin.admissionLimits(queue, resource))
    return limits
  }

  whyPlacesNone(queue: QueueInfo): string | undefined {
    return this.#placement.map((plugin) => plugin.whyShut?.(queue)).find(Boolean)
  }

  placementLimits(queue: QueueInfo, resource: string): Limit[] {
    const limits: Limit[] = []
    for (const plugin of this.#placement) limits.push(...plugin.placementLimits(queue, resource))
    return limits
  }

  /** The first limit that a pod with these requests would take the queue over. */
  limitAgainst(queue: QueueInfo, requests: Amounts): Limit | undefined {
    for (const [resource, amount] of requests) {
      const limit = amount > 0 && this.placementLimits(queue, resource).find((each) => isOver(each, amount))
      if (limit) return limit
    }
    return undefined
  }

  /** The limits that the job would pass with these amounts: those on admission, or on placement once it is admitted. */
  excessesOf(job: JobInfo, amounts: Amounts): Excess[] {
    if (!job.isAdmitted && this.isAdmittedUnchecked(job)) return []
    return askedFor(amounts).flatMap(([resource, needed]) => {
      const limits = job.isAdmitted
        ? this.placementLimits(job.queue, resource)
        : this.admissionLimits(job.queue, resource)
      return limits.filter((limit) => isOver(limit, needed)).map((limit) => ({ ...limit, needed }))
    })
  }

  isOverused(queue: QueueInfo): boolean {
    return this.#overuse.some((plugin) => plugin.isOverused(queue))
  }

  mayReclaim(queue: QueueInfo, requests: Amounts): boolean {
    return this.#reclaiming.every((plugin) => plugin.mayReclaim(queue, requests))
  }

  isOwedAnything(queue: QueueInfo): boolean {
    return this.#reclaiming.every((plugin) => plugin.isOwedAnything?.(queue) !== false)
  }

  /** `undefined` if no plugin divides the cluster. */
  deservedBy(queue: QueueInfo): ResourceSum | undefined {
    return this.#all.find(({ deservedBy }) => deservedBy)?.deservedBy?.(queue)
  }
}

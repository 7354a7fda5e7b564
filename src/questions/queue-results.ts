import { compareText, distinct, groupBy, sumOf } from '../kube/collections.js'
import type { QueueWait, QuotaShortage } from '../simulation/queues/queue-system.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { fragmentationFor } from './queue-fragmentation.js'
import type { Problem, QueueResult, QueueShortage } from './results.js'

// Turns what the queue systems say of a workload into a part of its result.

const MAX_HOLDERS = 10

/** One workload that was preempted for another, both by title. */
interface Preemption {
  readonly victim: string
  readonly by: string
  readonly isLeftWaiting: boolean
}

/** The preemptions of a run: a gate's, which are of whole jobs, and a scheduler's, which are for one pod. */
function preemptionsIn({ cluster, pods, queues, timeline, workloads }: Simulation): Preemption[] {
  const disrupted = new Map(pods.disrupted.items.map(({ pod }) => [pod.key, pod]))
  const ownerOf = (key = '') => {
    const pod = disrupted.get(key) ?? cluster.podsByKey.get(key)
    return pod && workloads.ownerOf(pod).root.title
  }
  const forPods = [...timeline.events].flatMap(({ type, pod, by: preemptor }) => {
    const [victim, by] = type === 'Preempted' ? [ownerOf(pod), ownerOf(preemptor)] : []
    return victim && by && victim !== by ? { victim, by } : []
  })
  const forJobs = [...workloads.involved].flatMap((workload) =>
    (queues.statusOf(workload)?.preempted ?? []).map((victim) => ({ victim, by: workload.title })),
  )
  const short = new Set([...workloads.involved].flatMap(({ title, missing }) => (missing > 0 ? title : [])))
  return [...forJobs, ...forPods].map((each) => ({ ...each, isLeftWaiting: short.has(each.victim) }))
}

function shortageResult({ holders, ...shortage }: QuotaShortage): QueueShortage {
  const { queue, flavor, resource, requested, available } = shortage
  return {
    queue,
    flavor,
    resource,
    requested,
    available,
    held: sumOf(holders, ({ amount }) => amount),
    holders: holders
      .slice(0, MAX_HOLDERS)
      .map(({ title, queue, amount, isBorrowing }) => ({ workload: title, queue, amount, borrowing: isBorrowing })),
    moreHolders: holders.length > MAX_HOLDERS ? holders.length - MAX_HOLDERS : undefined,
  }
}

function unlessEmpty(titles: readonly string[] = []): string[] | undefined {
  return titles.length > 0 ? distinct(titles).sort(compareText) : undefined
}

/** Builds `QueueResult`s. It caches the run's preemptions, so it is valid for one state of the cluster only. */
export class QueueResults {
  readonly #sim: Simulation
  #preemptions: Record<'victim' | 'by', Map<string, Preemption[]>> | undefined

  constructor(sim: Simulation) {
    this.#sim = sim
  }

  #preemptionsWith(role: 'victim' | 'by', { title }: Workload): Preemption[] {
    if (!this.#preemptions) {
      const all = preemptionsIn(this.#sim)
      this.#preemptions = { victim: groupBy(all, ({ victim }) => victim), by: groupBy(all, ({ by }) => by) }
    }
    return this.#preemptions[role].get(title) ?? []
  }

  /** `undefined` if no queue governs the workload. `wait` is why it waits, if it does. */
  of(workload: Workload, wait: QueueWait | undefined, problems: readonly Problem[]): QueueResult | undefined {
    const status = this.#sim.queues.statusOf(workload)
    if (!status) return undefined
    const caused = this.#preemptionsWith('by', workload)
    const { podsByKey } = this.#sim.cluster
    const pending = problems.flatMap(({ code, pods = [] }) => (code === 'pending' ? pods : []))
    const pods = pending.flatMap((key) => podsByKey.get(key) ?? [])
    return {
      system: status.system.name,
      name: status.queue,
      waits: wait !== undefined,
      line: wait?.line && { place: wait.line.place, length: wait.line.length, ahead: [...wait.line.ahead] },
      shortages: wait?.shortages.map(shortageResult),
      wouldPreempt: unlessEmpty(wait?.victims),
      preempts: unlessEmpty(caused.map(({ victim }) => victim)),
      leftWaiting: unlessEmpty(caused.flatMap(({ victim, isLeftWaiting }) => (isLeftWaiting ? victim : []))),
      preemptedBy: unlessEmpty(this.#preemptionsWith('victim', workload).map(({ by }) => by)),
      fragmented: pods.length > 0 ? fragmentationFor(this.#sim, pods) : undefined,
    }
  }
}

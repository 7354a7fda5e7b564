import { distinct } from '../../../kube/collections.js'
import type { KubeObject } from '../../../kube/kinds.js'
import type { Caveat } from '../../../kube/notes.js'
import type { JobObject } from '../../../kube/objects/workloads.js'
import { Gangs } from '../../../simulation/gangs/gangs.js'
import type { QueueStatus, QueueSystem, QueueUsage, QueueWait } from '../../../simulation/queues/queue-system.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { configCaveats } from '../config/caveats.js'
import type { FoundConfig } from '../config/find-config.js'
import { VOLCANO_SCHEDULER, VolcanoGang } from '../gang.js'
import { PodGroups } from '../pod-groups.js'
import { DEFAULT_QUEUE } from '../scheduler/queues.js'
import type { Session, SessionDeps } from '../scheduler/session.js'
import type { VolcanoWaits } from '../scheduler/waits.js'
import { type Standing, Standings } from './standings.js'
import { usageOf } from './usage.js'
import { asVolcanoJob } from './volcano-job.js'

/** What the scheduler lets its queues read. Each gives the present state. */
interface SchedulerView {
  found(): FoundConfig
  session(): Session
  waits(): VolcanoWaits
}

/** Volcano's queues, as the questions see them. */
export class VolcanoQueues implements QueueSystem {
  readonly name = 'Volcano'
  readonly #deps: SessionDeps
  readonly #scheduler: SchedulerView
  readonly #gangs: Gangs
  readonly #standings: () => Standings

  constructor(deps: SessionDeps, scheduler: SchedulerView) {
    this.#deps = deps
    this.#scheduler = scheduler
    this.#gangs = deps.cluster.part(Gangs)
    this.#standings = this.#gangs.derived(() => new Standings(scheduler.session, scheduler.waits()))
  }

  /** A Volcano Job has its gang even before that has a PodGroup. */
  #gangsOf(workload: Workload): VolcanoGang[] {
    if (this.#gangs.all.length === 0) return []
    const gangs = workload.gang ? [workload.gang] : distinct(workload.allPods.map((pod) => this.#gangs.of(pod)))
    return gangs.filter((gang) => gang instanceof VolcanoGang)
  }

  statusOf(workload: Workload): QueueStatus | undefined {
    const gangs = this.#gangsOf(workload).filter(({ spec }) => spec)
    const gang = gangs.find(({ isAdmitted }) => !isAdmitted) ?? gangs[0]
    if (gang) return { queue: gang.queueName ?? DEFAULT_QUEUE, isAdmitted: gang.isAdmitted, flavors: [] }
    const { key, name, namespace, desired, refusal } = workload
    const job =
      key.kind === 'VolcanoJob' && refusal === undefined
        ? this.#deps.cluster.objects.get(key.kind, name, namespace)
        : undefined
    // A job without a PodGroup has yet to get one, or has ended.
    return (
      job && {
        queue: job.spec?.queue || DEFAULT_QUEUE,
        isAdmitted: desired === 0 || workload.jobRun?.state === 'ended',
        flavors: [],
      }
    )
  }

  /** How the first of the workload's gangs that waits for its queue stands. */
  standingOf(workload: Workload): Standing | undefined {
    for (const gang of this.#gangsOf(workload)) {
      const standing = this.#standings().of(gang)
      if (standing) return standing
    }
    return undefined
  }

  whyQueued(workload: Workload): QueueWait | undefined {
    return this.standingOf(workload)?.wait
  }

  get #isInUse(): boolean {
    const { cluster } = this.#deps
    return cluster.objects.count('Queue') > 0 || cluster.part(PodGroups).all.some(({ spec }) => spec)
  }

  usage(): QueueUsage[] {
    return this.#isInUse ? usageOf(this.#scheduler.session()) : []
  }

  usageCaveats(): Caveat[] {
    const { cluster } = this.#deps
    const { coverage } = cluster
    if (!this.#isInUse) return []
    const missing = (['Queue', 'VolcanoPodGroup'] as const).filter((kind) => !coverage.isComplete(kind))
    return [
      ...configCaveats(cluster, this.#scheduler.found()).filter((caveat) => caveat !== undefined),
      ...missing.map((kind): Caveat => {
        const lack = `The dump has no ${cluster.registry.get(kind).kind}s, so Volcano's queues may hold or deserve other amounts.`
        return {
          code: kind === 'Queue' ? 'assumed-queue' : 'group-not-in-dump',
          message: `${lack} ${coverage.howToAdd(kind)}`,
        }
      }),
    ]
  }

  queuedJob(job: JobObject, queue: string | undefined): KubeObject | undefined {
    const { objects } = this.#deps.cluster
    const schedulerName = job.spec.template.spec?.schedulerName
    const isInstalled = objects.count('Queue') > 0 || !this.#scheduler.found().isAssumed
    if (schedulerName ? schedulerName !== VOLCANO_SCHEDULER : !isInstalled) return undefined
    // Without any Queue, the name of one only groups jobs.
    const name = objects.count('Queue') > 0 ? (queue ?? DEFAULT_QUEUE) : DEFAULT_QUEUE
    return name === DEFAULT_QUEUE || objects.get('Queue', name) ? asVolcanoJob(job, name) : undefined
  }
}

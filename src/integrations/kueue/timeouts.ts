import { JournalledMap } from '../../cluster/journalled.js'
import { compareText, own } from '../../kube/collections.js'
import { formatDuration, parseDuration } from '../../kube/duration.js'
import type { ControlPlane } from '../../simulation/control-plane.js'
import { JobClock } from '../../simulation/time/job-clock.js'
import { WorkQueue } from '../../simulation/work-queue.js'
import { type Configuration, type FoundConfig, ifEnabled } from './config.js'
import type { QueuedJob, Reservation } from './jobs/queued-job.js'
import { MAX_SECONDS_LABEL } from './labels.js'

const DEFAULT_TIMEOUT = '30m'

type PodsReady = NonNullable<Configuration['waitForPodsReady']>

/** The settings of `waitForPodsReady`, if it is on. In v1beta2 it is, unless a feature gate says otherwise. */
export function podsReadyOf(config: Configuration | undefined): PodsReady | undefined {
  if (config?.featureGates?.DisableWaitForPodsReady) return undefined
  return config ? ifEnabled(config, config.waitForPodsReady ?? {}) : {}
}

/** What a timeout does to a job. */
interface Actions {
  evict(job: QueuedJob, reason: string): void
  requeue(job: QueuedJob): void
}

/**
 * `waitForPodsReady` and the maximum execution time. Their timers are on the `JobClock`, so verdicts come before them.
 */
export class Timeouts {
  readonly #deps: Pick<ControlPlane, 'cluster'>
  readonly #found: () => FoundConfig
  readonly #actions: Actions
  /** The admitted jobs whose pods are not all Ready, each with a token of the timer that counts for it. */
  readonly #unready: JournalledMap<QueuedJob, object>
  readonly #toCheck: WorkQueue<QueuedJob>

  constructor(deps: Pick<ControlPlane, 'cluster'>, found: () => FoundConfig, actions: Actions) {
    this.#deps = deps
    this.#found = found
    this.#actions = actions
    this.#unready = new JournalledMap(deps.cluster.journal)
    this.#toCheck = new WorkQueue(deps.cluster.journal)
  }

  get #settings(): PodsReady | undefined {
    return podsReadyOf(this.#found().config)
  }

  get blocksAdmission(): boolean {
    return this.#settings?.blockAdmission === true
  }

  /** The job whose pods must become Ready before any other is admitted. */
  get blocker(): QueuedJob | undefined {
    if (this.#unready.size === 0 || !this.blocksAdmission) return undefined
    return [...this.#unready.keys()].sort((a, b) => compareText(a.key, b.key))[0]
  }

  #after(seconds: number, action: () => void, isWanted?: () => boolean): void {
    this.#deps.cluster.part(JobClock).after(seconds, action, isWanted)
  }

  /** Follows a job that has been admitted. One of the input has been waiting for its pods since `unreadySince`. */
  admitted(job: QueuedJob, { admission }: Reservation, unreadySince = this.#deps.cluster.now): void {
    const { now } = this.#deps.cluster
    if (!job.isReady) this.#awaitPods(job, this.#settings?.timeout, now - unreadySince)
    const most = job.stored?.spec?.maximumExecutionTimeSeconds ?? Number(own(job.metadata.labels, MAX_SECONDS_LABEL))
    if (!(most > 0)) return
    this.#after(Math.floor(admission.admittedAt) + most - now, () => {
      if (job.reservation?.admission !== admission || job.isOver) return
      const reason = `it has run for its maximum execution time of ${formatDuration(most)}`
      job.set('deactivation', reason)
      this.#actions.evict(job, reason)
    })
  }

  released(job: QueuedJob): void {
    this.#unready.delete(job)
  }

  podChanged(job: QueuedJob): void {
    if (job.isAdmitted) this.#toCheck.add(job)
  }

  run(): void {
    for (const job of this.#toCheck.take()) {
      if (!job.isAdmitted || job.isOver || job.isReady) this.#unready.delete(job)
      else if (!this.#unready.has(job)) this.#awaitPods(job, this.#settings?.recoveryTimeout ?? this.#settings?.timeout)
    }
  }

  #awaitPods(job: QueuedJob, written = DEFAULT_TIMEOUT, waited = 0): void {
    if (!this.#settings) return
    const [token, timeout] = [{}, parseDuration(written) ?? 0]
    this.#unready.set(job, token)
    const isStillUnready = () => this.#unready.get(job) === token
    if (timeout > 0) this.#after(timeout - waited, () => this.#timeOut(job, timeout), isStillUnready)
  }

  #timeOut(job: QueuedJob, timeout: number): void {
    const strategy = this.#settings?.requeuingStrategy ?? {}
    const { backoffBaseSeconds = 60, backoffMaxSeconds = 3600, backoffLimitCount = Number.POSITIVE_INFINITY } = strategy
    const reason = `its pods were not all Ready within ${formatDuration(timeout)} (waitForPodsReady)`
    if (job.timeouts >= backoffLimitCount) job.set('deactivation', `${reason}, and it is past backoffLimitCount`)
    else this.backOff(job, Math.min(backoffMaxSeconds, backoffBaseSeconds * 2 ** job.timeouts))
    job.set('timeouts', job.timeouts + 1)
    if (strategy.timestamp !== 'Creation') job.set('queuedAt', this.#deps.cluster.now)
    this.#actions.evict(job, reason)
  }

  /** Keeps a job out of the line for a while. */
  backOff(job: QueuedJob, seconds: number): void {
    job.set('backsOff', true)
    this.#after(seconds, () => {
      job.set('backsOff', false)
      this.#actions.requeue(job)
    })
  }
}

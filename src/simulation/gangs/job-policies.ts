import type { Pod } from '../../cluster/pod.js'
import { parseDuration } from '../../kube/duration.js'
import type { VolcanoTask } from '../../kube/volcano-defaults.js'
import { plural } from '../../kube/wording.js'
import { podIndexOf, taskOf } from '../../scheduler/gangs/gang.js'
import { WorkQueue } from '../work-queue.js'
import type { VolcanoJob } from './volcano-job.js'

/** Pods keep running here, so those that tell of an exit never come. */
type JobEvent = 'PodEvicted' | 'PodPending' | 'Unknown'

/** A job that restarts this often in one run would go on for as long as `maxRetry` lets it. */
const MOST_RESTARTS = 50

interface Order {
  readonly action: string
  readonly event: JobEvent
  readonly pod: Pod | undefined
  readonly version: number
}

/** Carries out a Volcano Job's `policies`. */
export class JobPolicies {
  readonly #job: VolcanoJob
  readonly #due: WorkQueue<Order>
  /** The pods that the controller deleted itself, whose going is no event. */
  readonly #dismissed = new Set<Pod>()
  readonly #retriesBefore: number
  retries: number
  /** Grows when the whole job restarts, which voids the orders from before. */
  version = 0

  constructor(job: VolcanoJob, retries: number) {
    this.#job = job
    this.#due = new WorkQueue(job.journal)
    this.#retriesBefore = retries
    this.retries = retries
  }

  #taskOf(pod: Pod | undefined): VolcanoTask | undefined {
    return pod && this.#job.spec.tasks.find(({ name }) => name === taskOf(pod.shape))
  }

  /** The pod's task is asked before the job. A timeout gives the pod, or its replacement, that long to start. */
  raise(event: JobEvent, pod?: Pod): void {
    const { spec, sim } = this.#job
    if (pod && this.#dismissed.has(pod)) return
    const policy = [...(this.#taskOf(pod)?.policies ?? []), ...(spec.policies ?? [])].find(
      ({ event: single, events = [], timeout }) =>
        [single, ...events].some((each) => each === event || each === '*') && (event !== 'PodPending' || timeout),
    )
    if (!policy?.action) return
    const order = { action: policy.action, event, pod, version: this.version }
    const carryOut = () => {
      this.#due.add(order)
      sim.workloads.requeue(this.#job)
    }
    const delay = parseDuration(policy.timeout ?? 0)
    if (!delay) carryOut()
    else sim.clock.after(delay, () => this.#isOvertaken(order) || carryOut())
  }

  #isOvertaken({ event, pod }: Order): boolean {
    const current = pod && this.#job.sim.cluster.podsByKey.get(pod.key)
    return Boolean(current?.ready) || (event === 'PodPending' && (current !== pod || Boolean(pod?.terminating)))
  }

  dismiss(pods: readonly Pod[], reason: string): void {
    const { journal, sim } = this.#job
    for (const pod of [...pods]) {
      journal.include(this.#dismissed, pod, true)
      sim.pods.terminate(pod, { type: 'Deleted', reason })
    }
  }

  act(): void {
    for (const order of this.#due.take()) if (order.version === this.version && this.#job.isLive) this.#carryOut(order)
  }

  #targetsOf({ action, pod }: Order): readonly Pod[] {
    const { pods } = this.#job
    if (action === 'RestartJob') return pods
    const task = this.#taskOf(pod)
    if (!pod || !task) return []
    const sizes = { RestartPod: 1, RestartPartition: task.partitionPolicy?.partitionSize }
    const size = sizes[action as keyof typeof sizes] || Number.POSITIVE_INFINITY
    const partOf = (each: Pod) => Math.floor(podIndexOf(each) / size)
    return pods.filter((each) => taskOf(each.shape) === task.name && partOf(each) === partOf(pod))
  }

  #carryOut(order: Order): void {
    const job = this.#job
    const { action, event, pod } = order
    const trigger = `${event}${pod ? ` (${pod.name})` : ''}`
    const reason = `policy ${action} on ${trigger}`
    if (action === 'CompleteJob') job.end(reason)
    else if (action === 'AbortJob' || action === 'TerminateJob')
      job.end(reason, `The job is ${action === 'AbortJob' ? 'aborted' : 'terminated'} by its policy for ${trigger}.`)
    if (!action.startsWith('Restart')) return

    job.journal.set<JobPolicies, 'retries'>(this, 'retries', this.retries + 1)
    const restarts = plural(this.retries, 'restart')
    if (this.retries >= job.spec.maxRetry) {
      job.end(reason, `The job fails on ${trigger}: with ${restarts} it has reached maxRetry ${job.spec.maxRetry}.`)
    } else if (this.retries - this.#retriesBefore >= MOST_RESTARTS) {
      job.end(reason, `The job restarts again and again on ${trigger}, and is not followed past ${restarts}.`)
    } else {
      this.dismiss(this.#targetsOf(order), reason)
      if (action !== 'RestartJob') return
      job.journal.set<JobPolicies, 'version'>(this, 'version', this.version + 1)
      job.disband()
    }
  }
}

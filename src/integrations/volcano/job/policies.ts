import { Cell, JournalledSet } from '../../../cluster/journalled.js'
import type { Pod } from '../../../cluster/pod.js'
import { parseDuration } from '../../../kube/duration.js'
import { plural } from '../../../kube/wording.js'
import { WorkQueue } from '../../../simulation/work-queue.js'
import { podIndexOf, taskOf } from '../gang.js'
import type { VolcanoTask } from './defaults.js'
import type { JobState } from './state.js'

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
  readonly #job: JobState
  readonly #due: WorkQueue<Order>
  /** The pods that the controller deleted itself, whose going is no event. */
  readonly #dismissed: JournalledSet<Pod>
  readonly #retriesBefore: number
  readonly retries: Cell<number>
  /** Grows when the whole job restarts, which voids the orders from before. */
  readonly version: Cell<number>

  constructor(job: JobState, retries: number) {
    this.#job = job
    this.#due = new WorkQueue(job.journal)
    this.#retriesBefore = retries
    this.#dismissed = new JournalledSet(job.journal)
    this.version = new Cell(job.journal, 0)
    this.retries = new Cell(job.journal, retries)
  }

  #taskOf(pod: Pod | undefined): VolcanoTask | undefined {
    return pod && this.#job.spec.tasks.find(({ name }) => name === taskOf(pod.shape))
  }

  /** The pod's task is asked before the job. A timeout gives the pod, or its replacement, that long to start. */
  raise(event: JobEvent, pod?: Pod): void {
    const { spec, deps } = this.#job
    if (pod && this.#dismissed.has(pod)) return
    const policy = [...(this.#taskOf(pod)?.policies ?? []), ...(spec.policies ?? [])].find(
      ({ event: single, events = [], timeout }) =>
        [single, ...events].some((each) => each === event || each === '*') && (event !== 'PodPending' || timeout),
    )
    if (!policy?.action) return
    const order = { action: policy.action, event, pod, version: this.version.value }
    const carryOut = () => {
      this.#due.add(order)
      deps.workloads.requeue(this.#job)
    }
    const delay = parseDuration(policy.timeout ?? 0)
    if (!delay) carryOut()
    else deps.clock.after(delay, () => this.#isOvertaken(order) || carryOut())
  }

  #isOvertaken({ event, pod }: Order): boolean {
    const current = pod && this.#job.deps.cluster.podsByKey.get(pod.key)
    return Boolean(current?.ready) || (event === 'PodPending' && (current !== pod || Boolean(pod?.terminating)))
  }

  /** The pod's going will be no event. */
  ignore(pod: Pod): void {
    this.#dismissed.add(pod)
  }

  /** Deletes pods for the controller's own reasons. */
  deletePods(pods: readonly Pod[], reason: string): void {
    const { deps } = this.#job
    for (const pod of [...pods]) {
      this.#dismissed.add(pod)
      deps.pods.terminate(pod, { type: 'Deleted', reason })
    }
  }

  act(): void {
    for (const order of this.#due.take())
      if (order.version === this.version.value && this.#job.isLive) this.#carryOut(order)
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

    this.retries.set(this.retries.value + 1)
    const restarts = plural(this.retries.value, 'restart')
    if (this.retries.value >= job.spec.maxRetry) {
      job.end(reason, `The job fails on ${trigger}: with ${restarts} it has reached maxRetry ${job.spec.maxRetry}.`)
    } else if (this.retries.value - this.#retriesBefore >= MOST_RESTARTS) {
      job.end(reason, `The job restarts again and again on ${trigger}, and is not followed past ${restarts}.`)
    } else {
      this.deletePods(this.#targetsOf(order), reason)
      if (action !== 'RestartJob') return
      this.version.set(this.version.value + 1)
      job.deleteGroup()
    }
  }
}

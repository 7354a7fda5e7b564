import { Cell, JournalledSet } from '../../../cluster/journalled.js'
import type { Pod } from '../../../cluster/pod.js'
import { parseDuration } from '../../../kube/duration.js'
import { plural } from '../../../kube/wording.js'
import { WorkQueue } from '../../../simulation/work-queue.js'
import { podIndexOf, taskOf } from '../gang.js'
import type { VolcanoTask } from './defaults.js'
import type { JobState } from './state.js'

/** The events that can trigger a policy. Simulated pods keep running, so events about a pod's exit never occur. */
type JobEvent = 'PodEvicted' | 'PodPending' | 'Unknown'

/** The most restarts that are simulated in one run. A job that reaches it would go on until `maxRetry`. */
const MAX_RESTARTS = 50

/** An action that a policy has asked for, with its trigger and the job's version at that time. */
interface PolicyAction {
  readonly action: string
  readonly event: JobEvent
  readonly pod: Pod | undefined
  readonly version: number
}

/** Carries out a Volcano Job's `policies`. */
export class JobPolicies {
  readonly #job: JobState
  readonly #due: WorkQueue<PolicyAction>
  /** The pods that succeeded or that the controller deleted itself. They raise no events. */
  readonly #ignored: JournalledSet<Pod>
  readonly #retriesBefore: number
  readonly retries: Cell<number>
  /** Incremented when the whole job restarts, which cancels the actions that were asked for earlier. */
  readonly version: Cell<number>

  constructor(job: JobState, retries: number) {
    this.#job = job
    this.#due = new WorkQueue(job.journal)
    this.#retriesBefore = retries
    this.#ignored = new JournalledSet(job.journal)
    this.version = new Cell(job.journal, 0)
    this.retries = new Cell(job.journal, retries)
  }

  #taskOf(pod: Pod | undefined): VolcanoTask | undefined {
    return pod && this.#job.spec.tasks.find(({ name }) => name === taskOf(pod.shape))
  }

  /**
   * Queues the action of the first policy for this event, looking at the pod's task before the job. A policy's timeout
   * gives the pod, or its replacement, that long to start.
   */
  raise(event: JobEvent, pod?: Pod): void {
    const { spec, deps } = this.#job
    if (pod && this.#ignored.has(pod)) return
    const policy = [...(this.#taskOf(pod)?.policies ?? []), ...(spec.policies ?? [])].find(
      ({ event: single, events = [], timeout }) =>
        [single, ...events].some((each) => each === event || each === '*') && (event !== 'PodPending' || timeout),
    )
    if (!policy?.action) return
    const request = { action: policy.action, event, pod, version: this.version.value }
    const carryOut = () => {
      this.#due.add(request)
      deps.workloads.requeue(this.#job)
    }
    const delay = parseDuration(policy.timeout ?? 0)
    if (!delay) carryOut()
    else deps.clock.after(delay, () => this.#isObsolete(request) || carryOut())
  }

  /** Whether a delayed action is no longer needed: the pod is Ready, or the Pending pod was deleted. */
  #isObsolete({ event, pod }: PolicyAction): boolean {
    const current = pod && this.#job.deps.cluster.podsByKey.get(pod.key)
    return Boolean(current?.ready) || (event === 'PodPending' && (current !== pod || Boolean(pod?.terminating)))
  }

  /** Stops this pod from raising events. */
  ignore(pod: Pod): void {
    this.#ignored.add(pod)
  }

  /** Deletes pods without raising `PodEvicted`. */
  deletePods(pods: readonly Pod[], reason: string): void {
    const { deps } = this.#job
    for (const pod of [...pods]) {
      this.#ignored.add(pod)
      deps.pods.terminate(pod, { type: 'Deleted', reason })
    }
  }

  /** Carries out the actions that are due. */
  act(): void {
    for (const request of this.#due.take())
      if (request.version === this.version.value && this.#job.isLive) this.#carryOut(request)
  }

  #targetsOf({ action, pod }: PolicyAction): readonly Pod[] {
    const { pods } = this.#job
    if (action === 'RestartJob') return pods
    const task = this.#taskOf(pod)
    if (!pod || !task) return []
    const sizes = { RestartPod: 1, RestartPartition: task.partitionPolicy?.partitionSize }
    const size = sizes[action as keyof typeof sizes] || Number.POSITIVE_INFINITY
    const partOf = (each: Pod) => Math.floor(podIndexOf(each) / size)
    return pods.filter((each) => taskOf(each.shape) === task.name && partOf(each) === partOf(pod))
  }

  #carryOut(request: PolicyAction): void {
    const job = this.#job
    const { action, event, pod } = request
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
    } else if (this.retries.value - this.#retriesBefore >= MAX_RESTARTS) {
      job.end(reason, `The job restarts again and again on ${trigger}, and is not followed past ${restarts}.`)
    } else {
      this.deletePods(this.#targetsOf(request), reason)
      if (action !== 'RestartJob') return
      this.version.set(this.version.value + 1)
      job.deleteGroup()
    }
  }
}

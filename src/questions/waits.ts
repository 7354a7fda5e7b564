import type { Pod } from '../cluster/pod.js'
import type { PodShape } from '../cluster/pod-shape.js'
import { getOrCreate } from '../kube/collections.js'
import { identityOf, type ObjectKey } from '../kube/kinds.js'
import type { Caveat } from '../kube/notes.js'
import { resizeCondition, unscheduledCondition } from '../kube/pod-status.js'
import { epochSeconds } from '../kube/time.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { disagreement } from './doubts/scheduler-record.js'
import { findsNode, type Judgement, judge } from './judgement.js'
import type { Wait } from './results.js'
import { type Inputs, setUp } from './setup.js'

/** A scheduler that runs has tried a pod by now: five minutes is the longest that kube-scheduler sets one aside. */
const SECONDS_UNTIL_TRIED = 300

/** When the cluster was read, or for a dump the newest time in it. A snapshot of a dump was taken later than that. */
function timeOfReading({ cluster }: Simulation): number {
  const { source, takenAt } = cluster.coverage.provenance
  let newest = Math.max(cluster.now, (source === 'live' && epochSeconds(takenAt)) || 0)
  for (const { stored } of cluster.podsByKey.values()) {
    const condition = stored && (unscheduledCondition(stored) ?? resizeCondition(stored))
    newest = Math.max(newest, epochSeconds(condition?.lastTransitionTime) ?? 0)
  }
  return newest
}

function silence({ shape }: Pod): Caveat {
  const message = `stowage finds a node, but ${shape.schedulerName} has not tried the pod in over ${SECONDS_UNTIL_TRIED / 60} minutes. See whether that scheduler runs.`
  return { code: 'scheduler-silent', message }
}

/** How long the cluster's Pending pods have waited, and where the real scheduler's record contradicts stowage. */
export class Waits {
  readonly #sim: Simulation
  readonly #inputs: Inputs
  readonly #isChanged: boolean
  readonly #verdictsAsRead = new Map<PodShape | Pod, Judgement['verdict']>()
  readonly #readAt: number
  #reloaded: Simulation | undefined

  /** Make it while `sim` is as it was read. `isChanged` says whether the user's changes will then be applied to it. */
  constructor(sim: Simulation, inputs: Inputs, { isChanged }: { isChanged: boolean }) {
    this.#sim = sim
    this.#inputs = inputs
    this.#isChanged = isChanged
    this.#readAt = timeOfReading(sim)
  }

  /** The cluster as the real scheduler saw it, with every pod's owners. Few questions need this second copy. */
  get #asRead(): Simulation {
    this.#reloaded ??= setUp(this.#inputs)
    return this.#reloaded
  }

  /** A stored time, with how long ago it was when the cluster was read. */
  since(since: string | undefined): Pick<Wait, 'since' | 'seconds'> {
    const start = epochSeconds(since)
    return start === undefined ? {} : { since, seconds: Math.max(0, Math.floor(this.#readAt - start)) }
  }

  /** `undefined` for a pod that has a node, or of whose wait the input says nothing. */
  of({ stored, node }: Pod): Wait | undefined {
    if (!stored || node) return undefined
    const condition = unscheduledCondition(stored)
    const since = condition?.lastTransitionTime ?? stored.metadata.creationTimestamp
    if (!condition) return since === undefined ? undefined : this.since(since)
    return { ...this.since(since), reason: condition.reason ?? 'Unschedulable', message: condition.message }
  }

  /** The doubt that a pod's record would raise, if stowage found it a node. */
  #recordAgainst(pod: Pod): Caveat | undefined {
    const wait = this.of(pod)
    if (wait?.reason && wait.reason !== 'SchedulingGated') return disagreement(pod, wait)
    const { coverage, notes } = this.#sim.cluster
    const { source, lacksSchedulerMessages } = coverage.provenance
    if (pod.node || pod.stored?.status?.phase !== 'Pending') return undefined
    if (lacksSchedulerMessages) {
      const message =
        'This snapshot did not keep what the real scheduler said of Pending pods. Take it again to see that.'
      notes.add('no-scheduler-messages', message)
      return undefined
    }
    // No scheduler has ever seen a cluster that was written by hand.
    return source !== 'hand' && (wait?.seconds ?? 0) > SECONDS_UNTIL_TRIED ? silence(pod) : undefined
  }

  #verdictAsRead({ key }: Pod): Judgement['verdict'] | undefined {
    const sim = this.#isChanged ? this.#asRead : this.#sim
    const pod = sim.cluster.podsByKey.get(key)
    const judgeIt = (pod: Pod) => sim.cluster.journal.trial(() => judge(sim, pod).verdict)
    return pod && getOrCreate(this.#verdictsAsRead, pod.nominatedNode ? pod : pod.shape, () => judgeIt(pod))
  }

  /**
   * The doubt about a Pending pod that stowage would have placed in the cluster as it was read, and the real scheduler
   * did not. There is none if it takes the user's changes to place it. `known` saves judging the pod again.
   */
  dissentOn(pod: Pod, known?: Judgement): Caveat | undefined {
    const doubt = this.#recordAgainst(pod)
    if (!doubt) return undefined
    const verdict = known && !this.#isChanged ? known.verdict : this.#verdictAsRead(pod)
    // A pod that preempts is Unschedulable until its victims have gone, so there the two agree.
    const isPreempting = verdict === 'preempts' && pod.stored?.status?.nominatedNodeName
    return verdict && findsNode({ verdict }) && !isPreempting ? doubt : undefined
  }

  /** The doubt about a job that its queue would admit in the cluster as it was read, and has long left waiting. */
  dissentOnJob(job: Workload): Caveat | undefined {
    const { cluster, queues } = this.#sim
    const { seconds = 0 } = this.since(job.metadata.creationTimestamp)
    if (this.#isChanged || cluster.coverage.provenance.source === 'hand' || seconds <= SECONDS_UNTIL_TRIED)
      return undefined
    const system = queues.statusOf(job)?.system.name
    const message = `stowage finds that ${system} admits the job, but the real one has not. Read the job's events, and see whether ${system} runs.`
    return { code: 'scheduler-disagrees', message }
  }

  /** The same for the pods that an applied object has already. What holds them may well hold its new ones. */
  dissentOnPodsOf(key: ObjectKey): Caveat | undefined {
    const isItsOwn = (pod: Pod) => {
      const { cluster, workloads } = this.#asRead
      const asRead = cluster.podsByKey.get(pod.key)
      const owner = asRead && workloads.ownerOf(asRead)
      return [owner, owner?.root].some((each) => each && identityOf(each.key) === identityOf(key))
    }
    for (const pod of this.#sim.pods.newOrPending) {
      const doubt = pod.shape.namespace === key.namespace && this.dissentOn(pod)
      if (doubt && isItsOwn(pod)) return doubt
    }
    return undefined
  }
}

import type { Pod } from '../../cluster/pod.js'
import { trialWithOwnLog } from '../../cluster/trials.js'
import type { DoubtCode } from '../../kube/codes.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { doubtsAboutRunning } from '../doubts/doubts.js'
import { WORK, workOfRun } from '../fixes/work-budget.js'
import { definitionOf } from '../integration.js'
import type { Problem } from '../results.js'
import { WorkloadResults } from '../workload-results.js'
import { podsToPlace } from './effects.js'
import { about, type Raised } from './verdict.js'

/** What came of making a workload need a new pod. */
export interface Attempt {
  /** What kept the pod from running, if it is certain that something did. */
  readonly problem: Problem | undefined
  readonly doubts: readonly Raised<DoubtCode>[]
  /** In the units of `WORK`. */
  readonly work: number
}

/** Deletes the pod, or without one resumes the paused Deployment, and sees whether the workload ends worse. */
export function attemptRecreation(
  sim: Simulation,
  workload: Workload,
  pod: Pod | undefined,
  explains = false,
): Attempt {
  const { cluster, pods, api, loop } = sim
  const { missing, rollout, problem: earlier } = workload
  const [made, doubted, changes] = [pods.newOrPending.length, sim.doubts.length, cluster.lastChange.changes]
  return trialWithOwnLog(cluster, () => {
    if (pod) pods.terminate(pod, { type: 'Deleted', reason: 'deleted' })
    else api.update('Deployment', workload, (object) => ({ ...object, spec: { ...object.spec, paused: false } }))
    sim.workloads.requeue(workload)
    loop.settle()

    const results = new WorkloadResults(sim, Number(explains))
    const isWorse =
      workload.missing > missing ||
      (workload.rollout === 'stalled' && rollout !== 'stalled') ||
      (workload.problem?.code === 'eviction-loop' && !earlier)
    const result = isWorse ? results.of(workload) : undefined
    const problem =
      result?.verdict === 'unknown' ? undefined : result?.problems.find(({ code }) => code !== 'cannot-tell')
    const fresh = podsToPlace(sim, pods.newOrPending.items.slice(made)).filter((each) => each.workload === workload)
    const nodes = definitionOf(workload).isPerNode ? 1 : cluster.nodesByName.size
    const podMoves = cluster.lastChange.changes - changes
    // The workloads that lack pods try again when room is freed.
    const retried = sim.workloads.withBaseline.value.length
    return {
      // The pods of the problem exist only in the trial.
      problem: problem && { ...problem, pods: undefined, when: pod ? 'pod-lost' : 'resumed' },
      doubts: [
        ...about(workload, isWorse ? results.caveatsOf(workload) : []),
        ...fresh.flatMap(doubtsAboutRunning),
        ...sim.doubts.items.slice(doubted),
      ],
      work: WORK.trial + workOfRun({ podMoves, workloads: 1, nodes }) + WORK.podMove * retried,
    }
  })
}

import type { Pod } from '../../cluster/pod.js'
import { trialWithOwnLog } from '../../cluster/trials.js'
import type { DoubtCode } from '../../kube/codes.js'
import { withValueAt } from '../../kube/shape-check.js'
import type { Simulation } from '../../simulation/simulation.js'
import { Job } from '../../simulation/workloads/job.js'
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

/** What makes a workload need a new pod: it loses this one, it is resumed, or it starts from none. */
export type Occasion = Pod | 'resumed' | 'started'

function bringAbout(
  occasion: Occasion,
  { pods, api, podAutoscalers, workloads }: Simulation,
  workload: Workload,
): void {
  if (occasion === 'resumed')
    api.update(workload.key.kind, workload, (object) => withValueAt(object, ['spec', 'paused'], false))
  else if (occasion !== 'started') pods.terminate(occasion, { type: 'Deleted', reason: 'deleted' })
  else if (workload instanceof Job) workload.journal.set(workload, 'finished', false)
  else podAutoscalers.holdSize(workload, 1)
  workloads.requeue(workload)
}

/** Makes the workload need a new pod, and sees whether it ends worse. */
export function attemptRecreation(sim: Simulation, workload: Workload, occasion: Occasion, explains = false): Attempt {
  const { cluster, pods, loop } = sim
  const { missing, rollout, problem: earlier } = workload
  const [made, doubted, changes] = [pods.newOrPending.length, sim.doubts.length, cluster.lastChange.changes]
  return trialWithOwnLog(cluster, () => {
    bringAbout(occasion, sim, workload)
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
      problem: problem && { ...problem, pods: undefined, when: typeof occasion === 'string' ? occasion : 'pod-lost' },
      doubts: [
        ...about(workload, isWorse ? results.caveatsOf(workload) : []),
        ...fresh.flatMap(doubtsAboutRunning),
        ...sim.doubts.items.slice(doubted),
      ],
      work: WORK.trial + workOfRun({ podMoves, workloads: 1, nodes }) + WORK.podMove * retried,
    }
  })
}

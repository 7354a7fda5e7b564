import type { Simulation } from '../simulation/simulation.js'
import { runSteps } from '../simulation/steps.js'
import type { Workload } from '../simulation/workloads/workload.js'
import { byIdentity } from '../simulation/workloads/workloads.js'
import { noteDeadNodes } from './dead-nodes.js'
import type { Trial } from './results.js'
import { drainResult } from './simulate.js'
import { type Breakage, breakagesOfDrain, causeOf } from './survive-causes.js'
import type { Target } from './survive-targets.js'
import { isFinding, isInTrouble, isPreexisting, WorkloadResults } from './workload-results.js'

export interface Outcome {
  readonly trial: Trial
  readonly breakages: readonly Breakage[]
}

/** These serve no requests, or only their own node's. */
const NO_OUTAGE = /^(DaemonSet|Job|CronJob)$/

/** For how long no pod served, of a workload that served before and does again. */
function secondsOut({ serving, kind }: Workload): number {
  if (NO_OUTAGE.test(kind) || !serving[0]?.serving || !serving.at(-1)?.serving) return 0
  return serving.reduce((sum, { at, serving: pods }, i) => sum + (pods > 0 ? 0 : (serving[i + 1]?.at ?? at) - at), 0)
}

/** Loses one target, reads what is left, and undoes it all. Times count from the loss. */
export function runTrial(sim: Simulation, { name, nodes, steps }: Target, explanations: number): Outcome {
  const start = sim.clock.elapsed
  const earlierNodes = sim.autoscaler.added.length
  const sinceLoss = <T extends { at: number }>(timed: T): T => ({ ...timed, at: timed.at - start })
  return sim.cluster.journal.trial(() => {
    runSteps(sim, steps)
    const involved = [...sim.workloads.involved]
    const short = involved.filter((workload) => isInTrouble(workload) && !isPreexisting(workload)).sort(byIdentity)
    const results = new WorkloadResults(sim, explanations)
    const read = short.map((workload) => ({ workload, result: results.of(workload) }))
    const stuckDrains = sim.drains.all.filter(({ state }) => state !== 'drained')
    const broken = read.filter(({ result }) => isFinding(result))
    noteDeadNodes(sim, short)
    return {
      trial: {
        target: name,
        survived: broken.length === 0 && stuckDrains.length === 0,
        nodes: nodes.map((node) => node.name),
        workloads: read.map(({ result }) => ({ ...result, serving: result.serving.map(sinceLoss) })),
        drains: stuckDrains
          .map(drainResult)
          .map((drain) => ({ ...drain, startedAt: drain.startedAt - start, endedAt: drain.endedAt - start })),
        outages: involved
          .filter((workload) => secondsOut(workload) > 0 && !short.includes(workload))
          .sort(byIdentity)
          .map((workload) => ({ workload: workload.title, seconds: secondsOut(workload) })),
        newNodes: sim.autoscaler.added.slice(earlierNodes).map(sinceLoss),
      },
      breakages: [
        ...broken.map(({ workload, result }) => ({
          workload: workload.title,
          cause: causeOf(workload, result.problems, nodes.length),
        })),
        ...stuckDrains.flatMap((drain) => breakagesOfDrain(sim, drain)),
      ],
    }
  })
}

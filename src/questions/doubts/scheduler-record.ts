import type { Pod } from '../../cluster/pod.js'
import type { DoubtCode } from '../../kube/codes.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import { unscheduledCondition } from '../../kube/pod-status.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { Wait } from '../results.js'
import type { RunEffects } from '../verdict/effects.js'
import { about, type Raised } from '../verdict/verdict.js'

/** The doubt about a pod for which stowage finds a node, and the real scheduler has found none. */
export function disagreement({ nominatedNode }: Pod, { reason = 'Unschedulable', message }: Wait): Caveat {
  const said = message ? `"${message}"` : reason
  const advice = nominatedNode
    ? `It has nominated ${nominatedNode.name} since, so read the cluster again.`
    : 'If it has only not tried again yet, read the cluster again; otherwise it has a rule that stowage lacks.'
  return {
    code: 'scheduler-disagrees',
    message: `stowage finds a node, but the real scheduler said ${said}${message ? '' : '.'} ${advice}`,
  }
}

/**
 * The doubts about the workloads that `concerns` picks, if the simulation has begun by placing a pod of theirs that the
 * real scheduler turned down. What holds that pod may well hold their new ones.
 */
export function disagreementsAbout(sim: Simulation, concerns: (workload: Workload) => boolean): Raised<DoubtCode>[] {
  return sim.placedAtStart.value.flatMap((pod) => {
    const condition = pod.stored && unscheduledCondition(pod.stored)
    // A pod that preempts is Unschedulable until its victims have gone.
    if (!condition || condition.reason === 'SchedulingGated' || pod.stored?.status?.nominatedNodeName) return []
    const { root } = sim.workloads.ownerOf(pod)
    return concerns(root) ? about(root, [disagreement(pod, condition)]) : []
  })
}

/** Those doubts about the workloads that a run applies or makes pods for. */
export function disagreementsIn({ sim, workloads, pods }: RunEffects): Raised<DoubtCode>[] {
  if (sim.placedAtStart.value.length === 0) return []
  const concerned = new Set([...workloads.filter(({ origin }) => origin), ...pods.map(({ workload }) => workload)])
  return disagreementsAbout(sim, (workload) => concerned.has(workload))
}

/** Notes the same of the other workloads, which a run lists although its steps have nothing to do with them. */
export function noteDisagreements(sim: Simulation, doubts: readonly Raised<DoubtCode>[]): void {
  const doubted = new Set(doubts.map(({ code, subject }) => code === 'scheduler-disagrees' && subject))
  for (const { code, message, subject } of disagreementsAbout(sim, (workload) => !doubted.has(workload)))
    sim.cluster.notes.add(code, `For ${subject && keyOf(subject)}, ${message}`)
}

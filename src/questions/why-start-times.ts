import { distinct, groupBy } from '../kube/collections.js'
import type { Entry } from '../kube/kinds.js'
import type { Simulation } from '../simulation/simulation.js'
import type { JudgedPod } from './fixes/for-pods.js'
import type { Inputs } from './setup.js'
import { applyStep } from './simulate.js'
import { jobsMayEnd, startTimesOf } from './start-times.js'

/** Each applied object is looked at alone, which takes a run of the whole cluster. */
const MAX_APPLIED = 5

/** Tells the answers that wait when they start, and for whose ends. `changes` are what all of them are judged with. */
export function addStartTimesToPods(
  sim: Simulation,
  inputs: Inputs,
  changes: readonly Entry[],
  judged: readonly JudgedPod[],
): void {
  if (!jobsMayEnd(sim)) return
  const waiting = judged.filter(({ answer }) => answer.verdict === 'pending' && !answer.node && !answer.sameAs)
  const lookAhead = (pods: readonly JudgedPod[], applied: readonly Entry[]) => {
    const steps = applied.length > 0 ? [applyStep(applied)] : []
    const times = startTimesOf(sim, inputs, steps, distinct(pods.map(({ owner }) => owner)))
    for (const { answer, owner } of pods) Object.assign(answer, times.get(owner))
  }
  lookAhead(
    waiting.filter(({ applied }) => !applied?.origin),
    changes,
  )
  const byEntry = [...groupBy(waiting, ({ applied }) => applied)].flatMap(([entry, pods]) =>
    entry?.origin ? { entry, pods } : [],
  )
  for (const { entry, pods } of byEntry.slice(0, MAX_APPLIED))
    lookAhead(pods, [...changes, ...(pods[0]?.companions ?? []), entry])
  if (byEntry.length > MAX_APPLIED) {
    const message = `Only the first ${MAX_APPLIED} applied workloads that wait have a start time. stowage plan gives all of them.`
    sim.cluster.notes.add('look-ahead', message)
  }
}

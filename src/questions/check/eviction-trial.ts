import type { TieBreaker } from '../../cluster/chance.js'
import type { Pod } from '../../cluster/pod.js'
import { trialWithOwnLog } from '../../cluster/trials.js'
import { distinct } from '../../kube/collections.js'
import { listSome } from '../../kube/wording.js'
import { PREEMPTED } from '../../scheduler/scheduler.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { doubtsAboutRunning } from '../doubts/doubts.js'
import { budgetGap } from '../doubts/input-gaps.js'
import { replacementCaveat } from '../doubts/owners.js'
import { type BrokenRule, rulesBrokenBy } from '../verdict/broken-rules.js'
import { effectsOf } from '../verdict/effects.js'
import { outagesOf } from '../verdict/findings.js'
import { hasProblem, isPreexisting, WorkloadResults } from '../workload-results.js'

/** What came of evicting some pods: why that does not mend the rule, or else how it went. */
export type EvictionTrial =
  | { readonly failure: string }
  | {
      readonly failure?: undefined
      /** The pods that can go together. Each batch waits until the replacements of the last are Ready. */
      readonly batches: readonly (readonly Pod[])[]
      readonly caveats: readonly string[]
    }

export function ownersOf({ workloads }: Simulation, pods: readonly Pod[]): Workload[] {
  return distinct(pods.map((pod) => workloads.ownerOf(pod).root))
}

/** The rules that the pods of these workloads break now. */
export function rulesBrokenIn({ cluster }: Simulation, owners: readonly Workload[]): BrokenRule[] {
  return rulesBrokenBy(
    owners.flatMap(({ allPods }) => allPods),
    cluster,
  )
}

/** Evicts as many at once as the budgets allow and as leave a pod serving. Returns a budget's refusal, if it stays. */
function evictInBatches(sim: Simulation, pods: readonly Pod[], batches: Pod[][]): string | undefined {
  for (let left = pods; left.length > 0; left = left.filter(({ terminating }) => !terminating)) {
    const batch: Pod[] = []
    for (const pod of left) {
      const isLastServing = pod.available && sim.workloads.ownerOf(pod).root.available <= 1
      if (sim.budgets.whyNotEvictable(pod) || (isLastServing && batch.length > 0)) continue
      sim.pods.terminate(pod, { type: 'Evicted', reason: 'evicted', disruption: 'EvictionByEvictionAPI' })
      batch.push(pod)
    }
    if (batch.length === 0) return sim.budgets.whyNotEvictable(left[0] as Pod)?.reason
    batches.push(batch)
    sim.loop.settle()
  }
  return undefined
}

/** Evicts the pods, lets the controllers and schedulers run, sees whether the rule then holds, and undoes it all. */
export function tryEvicting(
  sim: Simulation,
  rule: BrokenRule,
  pods: readonly Pod[],
  tieBreaker?: TieBreaker,
): EvictionTrial {
  const { cluster } = sim
  const owners = ownersOf(sim, [...rule.holders, ...pods])
  const brokenBefore = new Set(rulesBrokenIn(sim, owners).map(({ key }) => key))
  return trialWithOwnLog(cluster, (): EvictionTrial => {
    if (tieBreaker) cluster.journal.set(cluster.chance, 'tieBreaker', tieBreaker)
    const batches: Pod[][] = []
    let refusal: string | undefined
    const run = effectsOf(sim, [], () => {
      refusal = evictInBatches(sim, pods, batches)
    })
    const short = run.workloads.find((workload) => hasProblem(workload) && !isPreexisting(workload))
    if (short) {
      const [problem] = new WorkloadResults(sim, 0).of(short).problems
      const effect = problem?.code === 'pending' ? 'keep a pod Pending' : 'be left short'
      return { failure: `${short.title} would ${effect}${problem ? `: ${problem.message}` : ''}` }
    }
    if (refusal) return { failure: refusal }
    const victims = run.disrupted.filter(({ disruption }) => disruption === PREEMPTED).map(({ key }) => key)
    if (victims.length > 0) return { failure: `a replacement would preempt ${listSome(victims)}` }
    const broken = rulesBrokenIn(sim, owners)
    if (broken.some(({ key }) => key === rule.key)) return { failure: 'the replacements would not even it out' }
    if (broken.some(({ key }) => !brokenBefore.has(key))) return { failure: 'the pods would then break another rule' }

    const doubts = [
      ...run.pods.flatMap(doubtsAboutRunning),
      ...run.doubts,
      ...ownersOf(sim, pods).flatMap((owner) => replacementCaveat(sim, owner) ?? []),
      ...[budgetGap(cluster) ?? []].flat(),
    ]
    const outages = run.workloads.filter((workload) => outagesOf(workload).length > 0)
    const caveats = [
      ...outages.map(({ title }) => `For a while ${title} has no pod serving.`),
      ...doubts.map(({ message }) => message),
    ]
    return { batches, caveats: distinct(caveats) }
  })
}

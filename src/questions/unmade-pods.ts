import type { Caveat } from '../kube/notes.js'
import { policyCaveats } from '../simulation/admission/pod-policy.js'
import type { Simulation } from '../simulation/simulation.js'
import type { Workload } from '../simulation/workloads/workload.js'

/** Why a workload of the input lacks pods that are not even Pending: what its FailedCreate events would say. */
export interface UnmadePods {
  readonly workload: Workload
  readonly message: string
  /** Set if the refusal is not certain. */
  readonly caveat?: Caveat | undefined
}

/** Lets the workloads' controllers make what is missing, in a trial, and returns what the API server refuses them. */
export function unmadePods(sim: Simulation): UnmadePods[] {
  const { cluster, workloads, pods } = sim
  return cluster.journal.trial(() => {
    const existing = pods.newOrPending.length
    while (workloads.run());
    const caveats = new Map<Workload, Caveat>()
    for (const pod of pods.newOrPending.items.slice(existing)) {
      const [caveat] = policyCaveats(pod.shape, cluster)
      if (caveat) caveats.set(workloads.ownerOf(pod).root, caveat)
    }
    // A gang is judged as a whole, with or without its pods.
    return workloads.all().flatMap((workload): UnmadePods[] => {
      const { problem, parent, gang } = workload
      if (parent || gang) return []
      if (problem?.code === 'quota' || problem?.code === 'refused')
        return [{ workload, message: `${workload.title} cannot make the pods that it lacks: ${problem.message}` }]
      const caveat = caveats.get(workload)
      return caveat
        ? [{ workload, message: `${workload.title} lacks pods, which the API server may be refusing`, caveat }]
        : []
    })
  })
}

import { defaultProfile, type PluginArgs } from '../../../scheduler/default-profile.js'
import { MAX_SCORE, type Plugin } from '../../../scheduler/plugin.js'
import { CPU_AND_MEMORY } from '../../../scheduler/plugins/resource-scoring.js'
import type { Profile } from '../../../scheduler/profile.js'

/** Prefers the node that the pod would leave fullest, by the CPU and memory that it asks for. */
function binpack(stepsPerPoint: number): Plugin {
  return {
    name: 'binpack',
    prepare({ demands }, { index: { resources } }) {
      const terms = ['cpu', 'memory']
        .map((resource) => ({ amount: demands.requests.get(resource) ?? 0, ...resources.of(resource) }))
        .filter(({ amount }) => amount > 0)
      if (terms.length === 0) return {}
      return {
        scorer: {
          kind: 'node',
          score({ index }) {
            let fullness = 0
            for (const { amount, allocatable, requested } of terms) {
              const capacity = allocatable[index] ?? 0
              if (capacity > 0) fullness += ((requested[index] ?? 0) + amount) / capacity
            }
            return Math.round((fullness / terms.length) * MAX_SCORE * stepsPerPoint)
          },
        },
      }
    },
  }
}

/**
 * The filters and scores of Volcano's default configuration: kube-scheduler's at their usual weights, with GPUs in the
 * balanced allocation, plus binpack. Only binpack's score is not rounded to whole points. It nearly cancels the
 * least-allocated score, so its fraction often decides. Scores are integers here, so `stepsPerPoint` scales them up to
 * keep that fraction.
 */
export function volcanoProfile(stepsPerPoint: number, args?: PluginArgs): Profile {
  const balanced = { resources: [...CPU_AND_MEMORY, { name: 'nvidia.com/gpu' }] }
  const shared = defaultProfile({ NodeResourcesBalancedAllocation: balanced, ...args }).plugins.map((each) => ({
    ...each,
    weight: each.plugin.name === 'VolumeBinding' ? 0 : each.weight * stepsPerPoint,
  }))
  return { plugins: [...shared, { plugin: binpack(stepsPerPoint), filters: false, weight: 1 }], preempts: false }
}

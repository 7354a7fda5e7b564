import type { Labels } from '../../../kube/objects/meta.js'
import { podIndexOf, TASK_KEY, taskOf } from '../gang.js'
import type { SubGroupPolicy } from '../objects.js'
import { ruleOfPolicy, type SubGroupRule } from '../topology/sub-groups.js'
import type { VolcanoJobSpec, VolcanoTask } from './defaults.js'

// A task's `partitionPolicy` splits its pods by their index into sub-groups of equal size.

const PARTITION_KEY = 'volcano.sh/partition-id'

function partitionOf(index: number, size: number): string {
  return String(Math.floor(index / size))
}

export function partitionLabels({ partitionPolicy }: VolcanoTask, index: number): Labels {
  const size = partitionPolicy?.partitionSize
  return size ? { [PARTITION_KEY]: partitionOf(index, size) } : {}
}

/** The `subGroupPolicy` of a Job's PodGroup. */
export function subGroupPoliciesOf({ tasks }: VolcanoJobSpec): SubGroupPolicy[] {
  return tasks.flatMap(({ name, partitionPolicy }) => {
    if (!partitionPolicy) return []
    const { partitionSize: subGroupSize, minPartitions: minSubGroups = 0, networkTopology } = partitionPolicy
    const labelSelector = { matchLabels: { [TASK_KEY]: name } }
    return { name, subGroupSize, minSubGroups, labelSelector, matchLabelKeys: [PARTITION_KEY], networkTopology }
  })
}

/** The pods of a task share one shape, which lacks their partition's label. So these rules go by their names. */
export function partitionRulesOf(spec: VolcanoJobSpec): SubGroupRule[] {
  return subGroupPoliciesOf(spec)
    .map(ruleOfPolicy)
    .map((rule) => ({
      ...rule,
      valuesOf: (pod) => (taskOf(pod.shape) === rule.name ? [partitionOf(podIndexOf(pod), rule.size)] : []),
    }))
}

import { sumOf } from '../../../kube/collections.js'
import type { Entry } from '../../../kube/kinds.js'
import type { GangSizes } from '../../../questions/integration.js'
import type { VolcanoTask } from './defaults.js'
import { withVolcanoDefaults } from './defaults.js'

/** The task with this many pods, all of which it needs. A task with partitions is rounded up to whole ones. */
function needingAll(task: VolcanoTask, count: number): VolcanoTask {
  const partitionSize = task.partitionPolicy?.partitionSize || 1
  const totalPartitions = Math.ceil(count / partitionSize)
  const replicas = totalPartitions * partitionSize
  const partitionPolicy = task.partitionPolicy && { ...task.partitionPolicy, totalPartitions, minPartitions: 0 }
  return { ...task, replicas, minAvailable: replicas, partitionPolicy }
}

/** Resizes a job for `fit`. Only the largest task changes size; of equal tasks, the last. */
export function jobSizes(entry: Entry<'VolcanoJob'>): GangSizes {
  const { spec } = withVolcanoDefaults(entry.object)
  const growing = spec.tasks.toSorted((a, b) => a.replicas - b.replicas).at(-1)
  const others = sumOf(spec.tasks, (task) => (task === growing ? 0 : task.replicas))
  const firstPods = (tasks: readonly VolcanoTask[]) => sumOf(tasks, (task) => (task.dependsOn ? 0 : task.replicas))
  const resized = (size: number): Entry => {
    const tasks = spec.tasks.map((task) => needingAll(task, task === growing ? size - others : task.replicas))
    // A job with `dependsOn` starts only if its minimum leaves out the dependent tasks.
    const minAvailable =
      spec.minAvailable <= firstPods(spec.tasks) ? firstPods(tasks) : sumOf(tasks, (task) => task.replicas)
    return { ...entry, object: { ...entry.object, spec: { ...spec, tasks, minAvailable } } }
  }
  return { smallest: others + 1, resized }
}

import type { Cluster } from '../../../cluster/cluster.js'
import { sumOf } from '../../../kube/collections.js'
import type { FieldPath } from '../../../kube/source.js'
import { plural } from '../../../kube/wording.js'
import { lowerMinimum } from '../../../questions/fixes/changes/gangs.js'
import type { Edit } from '../../../questions/fixes/edits.js'
import { set } from '../../../questions/fixes/edits.js'
import type { FixChange } from '../../../questions/fixes/fix-change.js'
import { COST, fewerPods } from '../../../questions/fixes/fix-change.js'
import type { PatchedObject } from '../../../questions/fixes/patched-object.js'
import type { VolcanoJobObject } from '../objects.js'
import { softerTopology } from '../topology/fixes.js'
import type { VolcanoTask } from './defaults.js'
import { taskNameOf, withVolcanoDefaults } from './defaults.js'

const JOB_MINIMUM = ['spec', 'minAvailable']

/** Lowers the number at a path to `most`. An absent field is left to its default. */
function atMost(patched: PatchedObject, path: FieldPath, most: number): Edit[] {
  return (patched.at<number>(...path) ?? 0) > most ? [set(path, most)] : []
}

/** Proposed fixes with which a Job needs fewer pods to start: lower minimums, or fewer replicas. */
export function smallerJob(patched: PatchedObject): FixChange[] {
  const { tasks, minAvailable } = withVolcanoDefaults(patched.at() as VolcanoJobObject).spec
  const paths = patched.itemsOf('spec', 'tasks')
  const minimums = sumOf(tasks, (task) => task.minAvailable)
  // A job minimum below the sum of the task minimums disables those, so workers might start without their master.
  const keepsTaskMinimums = tasks.length > 1 && minAvailable >= minimums

  const ofTask = ({ name, replicas, minAvailable: needed }: VolcanoTask, position: number) => {
    const at = (field: string) => [...(paths[position] ?? []), field]
    const needOnly = (count: number) => {
      const givesUp = `the gang may then start with ${count} of the ${replicas} pods of task ${name}`
      const summary = `set minAvailable: ${count} for task ${name}`
      const description = { topic: `minimum ${name}`, summary, givesUp, cost: COST.gangMinimum }
      return patched.propose(
        description,
        set(at('minAvailable'), count),
        ...atMost(patched, JOB_MINIMUM, minAvailable - needed + count),
      )
    }
    const shrinkTo = (count: number) => {
      const givesUp = `${replicas - count} of the ${replicas} pods of task ${name}`
      const summary = `run ${plural(count, 'replica')} of task ${name}`
      const total = sumOf(tasks, (task) => task.replicas) - replicas + count
      return patched.propose(
        { topic: `replicas ${name}`, summary, givesUp, cost: COST.gangMinimum + 1 },
        set(at('replicas'), count),
        ...atMost(patched, at('minAvailable'), count),
        ...atMost(patched, JOB_MINIMUM, total),
      )
    }
    return [...(keepsTaskMinimums ? fewerPods(needed, needOnly) : []), ...fewerPods(replicas, shrinkTo)]
  }
  // A task with `dependsOn` gets no pods until the gang has started without them.
  const firstMinimums = sumOf(tasks, (task) => (task.dependsOn ? 0 : task.minAvailable))
  const least = keepsTaskMinimums ? Math.max(1, firstMinimums) : 1
  const written = withVolcanoDefaults(patched.unpatched.at() as VolcanoJobObject).spec.minAvailable
  return [...lowerMinimum(patched, JOB_MINIMUM, minAvailable, least, written), ...tasks.flatMap(ofTask)]
}

/** Proposed fixes that let the pods of a Job, or of its partitions, lie further apart. */
export function looserJob(patched: PatchedObject, cluster: Cluster): FixChange[] {
  const ofPartitions = patched.itemsOf('spec', 'tasks').flatMap((path, position) => {
    const whose = `the partitions of task ${taskNameOf(patched.at(...path) ?? {}, position)}`
    return softerTopology(patched, [...path, 'partitionPolicy'], whose, cluster)
  })
  return [...softerTopology(patched, ['spec'], 'the job', cluster), ...ofPartitions]
}

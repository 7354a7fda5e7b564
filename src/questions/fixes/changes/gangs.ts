import { sumOf } from '../../../kube/collections.js'
import type { VolcanoJobObject } from '../../../kube/objects/gangs.js'
import type { FieldPath } from '../../../kube/source.js'
import { type VolcanoTask, withVolcanoDefaults } from '../../../kube/volcano-defaults.js'
import { plural } from '../../../kube/wording.js'
import type { Gang } from '../../../scheduler/gangs/gang.js'
import { type Edit, set } from '../edits.js'
import { adjustableChange, COST, type FixChange } from '../fix-change.js'
import type { PatchedObject } from '../patched-object.js'
import type { TrialContext } from '../trial-context.js'

const JOB_MINIMUM = ['spec', 'minAvailable']

/** Lowers the number at a path to `most`. An absent field is left to its default. */
function atMost(patched: PatchedObject, path: FieldPath, most: number): Edit[] {
  return (patched.at<number>(...path) ?? 0) > most ? [set(path, most)] : []
}

function lowerMinimum(patched: PatchedObject, path: FieldPath, now: number, least: number): FixChange[] {
  const lowerTo = (count: number) => {
    const givesUp = `the gang may then start with ${count} of the ${now} pods that it waits for now`
    const description = { topic: 'minimum', summary: `set ${path.at(-1)}: ${count}`, givesUp, cost: COST.gangMinimum }
    return patched.propose(description, set(path, count))
  }
  return now > least ? [adjustableChange(now - 1, least, lowerTo)] : []
}

function jobChanges(patched: PatchedObject): FixChange[] {
  const { tasks, minAvailable } = withVolcanoDefaults(patched.at() as VolcanoJobObject).spec
  const paths = patched.itemsOf('spec', 'tasks')
  const minimums = sumOf(tasks, (task) => task.minAvailable)
  // A job minimum below the sum of the tasks' waives them all, and the workers might start without their master.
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
    return [
      ...(keepsTaskMinimums && needed > 1 ? [adjustableChange(needed - 1, 1, needOnly)] : []),
      ...(replicas > 1 ? [adjustableChange(replicas - 1, 1, shrinkTo)] : []),
    ]
  }
  // A task that waits for another has no pods until the gang has started without it.
  const firstMinimums = sumOf(tasks, (task) => (task.dependsOn ? 0 : task.minAvailable))
  const least = keepsTaskMinimums ? Math.max(1, firstMinimums) : 1
  return [...lowerMinimum(patched, JOB_MINIMUM, minAvailable, least), ...tasks.flatMap(ofTask)]
}

function pathOfMinimum({ group }: Gang, patched: PatchedObject): FieldPath | undefined {
  if (group.kind === 'VolcanoPodGroup') return ['spec', 'minMember']
  if (group.kind === 'PodGroup') return ['spec', 'schedulingPolicy', 'gang', 'minCount']
  const part = patched.itemsOf('spec', 'podGroups').find((path) => patched.at(...path, 'name') === group.part)
  return part && [...part, 'policy', 'gang', 'minCount']
}

/** Ways for a gang to need fewer pods. */
export function smallerGang({ sim, patchedObjectOf }: TrialContext, gang: Gang): FixChange[] {
  const { group, terms } = gang
  const patched = patchedObjectOf(sim.gangs.workloadOf(gang) ?? group)
  if (patched?.original.entry.kind === 'VolcanoJob') return jobChanges(patched)
  const path = patched && pathOfMinimum(gang, patched)
  return path && terms ? lowerMinimum(patched, path, terms.minMember, 1) : []
}

import { sumOf } from '../../../kube/collections.js'
import type { VolcanoJobObject } from '../../../kube/objects/gangs.js'
import type { FieldPath } from '../../../kube/source.js'
import { type VolcanoTask, withVolcanoDefaults } from '../../../kube/volcano-defaults.js'
import { plural } from '../../../kube/wording.js'
import type { Gang } from '../../../scheduler/gangs/gang.js'
import type { Draft } from '../draft.js'
import { type Edit, set } from '../edits.js'
import { COST, dial, type Remedy } from '../remedy.js'
import type { Worksite } from '../site.js'

const JOB_MINIMUM = ['spec', 'minAvailable']

/** Lowers a number that is written, and leaves one that is not to its default. */
function atMost(draft: Draft, path: FieldPath, most: number): Edit[] {
  return (draft.at<number>(...path) ?? 0) > most ? [set(path, most)] : []
}

function lowerMinimum(draft: Draft, path: FieldPath, now: number, least: number): Remedy[] {
  const lowerTo = (count: number) => {
    const givesUp = `the gang may then start with ${count} of the ${now} pods that it waits for now`
    const description = { topic: 'minimum', summary: `set ${path.at(-1)}: ${count}`, givesUp, cost: COST.gangMinimum }
    return draft.remedy(description, set(path, count))
  }
  return now > least ? [dial(now - 1, least, lowerTo)] : []
}

function jobRemedies(draft: Draft): Remedy[] {
  const { tasks, minAvailable } = withVolcanoDefaults(draft.at() as VolcanoJobObject).spec
  const paths = draft.itemsOf('spec', 'tasks')
  const minimums = sumOf(tasks, (task) => task.minAvailable)
  // A job minimum below the sum of the tasks' waives them all, and the workers might start without their master.
  const keepsTaskMinimums = tasks.length > 1 && minAvailable >= minimums

  const ofTask = ({ name, replicas, minAvailable: needed }: VolcanoTask, position: number) => {
    const at = (field: string) => [...(paths[position] ?? []), field]
    const needOnly = (count: number) => {
      const givesUp = `the gang may then start with ${count} of the ${replicas} pods of task ${name}`
      const summary = `set minAvailable: ${count} for task ${name}`
      const description = { topic: `minimum ${name}`, summary, givesUp, cost: COST.gangMinimum }
      return draft.remedy(
        description,
        set(at('minAvailable'), count),
        ...atMost(draft, JOB_MINIMUM, minAvailable - needed + count),
      )
    }
    const shrinkTo = (count: number) => {
      const givesUp = `${replicas - count} of the ${replicas} pods of task ${name}`
      const summary = `run ${plural(count, 'replica')} of task ${name}`
      const total = sumOf(tasks, (task) => task.replicas) - replicas + count
      return draft.remedy(
        { topic: `replicas ${name}`, summary, givesUp, cost: COST.gangMinimum + 1 },
        set(at('replicas'), count),
        ...atMost(draft, at('minAvailable'), count),
        ...atMost(draft, JOB_MINIMUM, total),
      )
    }
    return [
      ...(keepsTaskMinimums && needed > 1 ? [dial(needed - 1, 1, needOnly)] : []),
      ...(replicas > 1 ? [dial(replicas - 1, 1, shrinkTo)] : []),
    ]
  }
  // A task that waits for another has no pods until the gang has started without it.
  const firstMinimums = sumOf(tasks, (task) => (task.dependsOn ? 0 : task.minAvailable))
  const least = keepsTaskMinimums ? Math.max(1, firstMinimums) : 1
  return [...lowerMinimum(draft, JOB_MINIMUM, minAvailable, least), ...tasks.flatMap(ofTask)]
}

function pathOfMinimum({ group }: Gang, draft: Draft): FieldPath | undefined {
  if (group.kind === 'VolcanoPodGroup') return ['spec', 'minMember']
  if (group.kind === 'PodGroup') return ['spec', 'schedulingPolicy', 'gang', 'minCount']
  const part = draft.itemsOf('spec', 'podGroups').find((path) => draft.at(...path, 'name') === group.part)
  return part && [...part, 'policy', 'gang', 'minCount']
}

/** Ways for a gang to need fewer pods. */
export function smallerGang({ sim, draftOf }: Worksite, gang: Gang): Remedy[] {
  const { group, terms } = gang
  const draft = draftOf(sim.gangs.workloadOf(gang) ?? group)
  if (draft?.original.entry.kind === 'VolcanoJob') return jobRemedies(draft)
  const path = draft && pathOfMinimum(gang, draft)
  return path && terms ? lowerMinimum(draft, path, terms.minMember, 1) : []
}

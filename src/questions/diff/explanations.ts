import { distinct, groupBy } from '../../kube/collections.js'
import type { Caveat } from '../../kube/notes.js'
import { judge } from '../judgement.js'
import type { StrandedWorkload } from '../results.js'
import { blameEach, type SearchLimits } from './blame.js'
import type { Change } from './change.js'
import type { Readings } from './reading.js'
import { type Stranded, UndoTrial } from './trial.js'

// For each stranded workload: the changes to blame, and what keeps its pods from running.

/** How many workloads get the causes of every node, which are long. The first of each explanation gets them besides. */
export const MAX_WITH_CAUSES = 50

interface Blamed {
  readonly stranded: Stranded
  readonly explanation: StrandedWorkload['explanation']
  readonly changes: readonly Change[]
  readonly alternative?: readonly Change[] | undefined
}

interface Symptoms extends Pick<StrandedWorkload, 'message' | 'causes'> {
  readonly caveat?: Caveat | undefined
}

export type Explained = Blamed & Symptoms

/** Undoing a template ends its rollout, so the template is named for a rollout that has no room. */
function withTemplatesForRollouts(blamed: readonly Change[], changes: readonly Change[]): Change[] {
  const templateOf = ({ history }: Change) =>
    changes.find((each) => each.history === history && each.description.type === 'template' && !each.isRoutine)
  return distinct(blamed.map((change) => (change.description.type === 'rollout' && templateOf(change)) || change))
}

/** Why there is no change to look for, if that is so. */
function whyNoSearch(stranded: Stranded, readings: Readings): 'fits' | 'unknown' | undefined {
  const { sim } = readings[1]
  if (stranded.history.owner.pending.some(({ shape }) => !sim.schedulers.schedulerFor(shape))) return 'unknown'
  return new UndoTrial(readings, [], []).mends(stranded) ? 'fits' : undefined
}

function symptomsOf({ stranded, explanation }: Blamed, readings: Readings, withCauses: boolean): Symptoms {
  if (explanation === 'fits') return { message: null, causes: [] }
  const { sim, cluster } = readings[1]
  const { owner } = stranded.history
  return cluster.journal.trial((): Symptoms => {
    const left = new UndoTrial(readings, [], []).placePending(owner)
    const pod = left.length > stranded.excused.pending ? left.at(-1) : undefined
    if (!pod) return { message: owner.unmade?.message ?? null, causes: [] }
    const { message, causes, caveat }: Symptoms = withCauses ? judge(sim, pod) : sim.whyPending(pod)
    return { message, causes, caveat }
  })
}

/** Explains the `subjects`, in their order. `all` are all the stranded workloads. The cluster is left as it was. */
export function explain(
  subjects: readonly Stranded[],
  all: readonly Stranded[],
  changes: readonly Change[],
  readings: Readings,
  limits: SearchLimits,
): Explained[] {
  const [before, after] = readings
  return after.cluster.journal.trial(() => {
    // A pod that was evicted a moment ago would else keep its successor out of the place that an undoing opens.
    for (const pod of [...after.cluster.podsByKey.values()])
      if (pod.terminating && !before.cluster.podsByKey.get(pod.key)?.terminating) after.sim.pods.remove(pod)
    const reasons = new Map(subjects.map((stranded) => [stranded, whyNoSearch(stranded, readings)]))
    const toSearch = subjects.filter((stranded) => !reasons.get(stranded))
    const outcomes = blameEach(toSearch, all, changes, readings, limits)
    const blamed = subjects.map((stranded): Blamed => {
      const outcome = outcomes.get(stranded)
      if (!outcome) return { stranded, explanation: reasons.get(stranded) ?? 'unknown', changes: [] }
      const named = withTemplatesForRollouts(outcome.changes, changes)
      const others = withTemplatesForRollouts(outcome.alternative ?? [], changes).filter(
        (each) => !named.includes(each),
      )
      return { ...outcome, stranded, changes: named, alternative: others.length > 0 ? others : undefined }
    })
    const alike = groupBy(
      blamed,
      (each) => `${each.explanation} ${each.changes.map((one) => one.description.summary).sort()}`,
    )
    const withCauses = new Set([
      ...blamed.filter(({ explanation }) => explanation !== 'fits').slice(0, MAX_WITH_CAUSES),
      ...Array.from(alike.values(), ([first]) => first),
    ])
    return blamed.map((each) => ({ ...each, ...symptomsOf(each, readings, withCauses.has(each)) }))
  })
}

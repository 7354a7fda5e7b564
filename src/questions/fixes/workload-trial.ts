import type { Pod } from '../../cluster/pod.js'
import { type Entry, type ObjectKey, objectKeyOf } from '../../kube/kinds.js'
import { applyAll } from '../../simulation/apply.js'
import type { Simulation } from '../../simulation/simulation.js'
import { removePodNamed } from '../judgement.js'
import type { Original, Originals } from './originals.js'
import type { TrialRunner } from './search.js'
import { FAILED, workloadCheck } from './success-checks.js'
import { countedTrial, finishTrial, prepareTrial, settleActions, trialContextOf } from './trial.js'
import { UnfixedRun } from './unfixed-run.js'
import type { WorkBudget } from './work-budget.js'

/** A workload for which `why` seeks fixes. */
export interface WorkloadToFix {
  readonly key: ObjectKey
  /** The object to patch: the top owner, or a pod if the dump lacks that. */
  readonly original: Original | undefined
  /** Its Pending pod, if one exists already. */
  readonly pod: Pod | undefined
  /** Its object, if the user applies it. `why` has judged it, and left it out of the cluster. */
  readonly unapplied?: Entry | undefined
  /** The applied objects that its operator reads, which `why` has left out of the cluster too. */
  readonly companions?: readonly Entry[] | undefined
}

/** The companions that no change has patched. */
export function unpatchedCompanions(
  { companions = [] }: WorkloadToFix,
  patched: ReadonlyMap<Original, Entry>,
): Entry[] {
  const originals = new Set(Array.from(patched.keys(), ({ entry }) => entry))
  return companions.filter((entry) => !originals.has(entry))
}

/** Applies objects as `why` does: a Pod takes the place of any pod of its name. */
export function applyOver(sim: Simulation, entries: readonly Entry[]): void {
  for (const entry of entries.filter(({ kind }) => kind === 'Pod')) {
    const { namespace, name } = entry.object.metadata
    removePodNamed(sim, namespace, name)
    sim.api.delete(objectKeyOf(entry))
  }
  applyAll(sim, entries)
}

/** Runs the trials for `why` on a started simulation. Each is a plan of the whole workload with its changes. */
export function workloadTrialRunner(
  sim: Simulation,
  originals: Originals,
  toFix: WorkloadToFix,
  work: WorkBudget,
): TrialRunner {
  const { key, original, unapplied } = toFix
  // The search begins with no changes.
  let unfixed: UnfixedRun | undefined
  return (changes, read) =>
    countedTrial(sim, work, () => {
      const patchedEntries = prepareTrial(sim, changes)
      if (!patchedEntries) return undefined
      settleActions(sim, changes)
      const isPatched = original && patchedEntries.has(original)
      applyOver(sim, [
        ...unpatchedCompanions(toFix, patchedEntries),
        ...patchedEntries.values(),
        ...(unapplied && !isPatched ? [unapplied] : []),
      ])
      sim.loop.settle()
      finishTrial(sim, changes)

      unfixed ??= new UnfixedRun(sim)
      const state = workloadCheck(unfixed, key)(trialContextOf(sim, work, originals, changes))
      // `why` takes a preemption for a finding, so only a change that is meant to preempt may, or a queue's own policy.
      const mayPreempt = changes.some(({ preempts }) => preempts) || unfixed.endingOf(key)?.hasQueue
      return read(state.success && !mayPreempt && unfixed.moreVictimsIn(sim).length > 0 ? FAILED : state)
    })
}

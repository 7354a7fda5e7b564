import type { FieldPath } from '../../../kube/source.js'
import type { Gang } from '../../../scheduler/gangs/gang.js'
import { definitionOf } from '../../integration.js'
import { set } from '../edits.js'
import { COST, type FixChange, fewerPods, leastKeptOf } from '../fix-change.js'
import type { PatchedObject } from '../patched-object.js'
import type { TrialContext } from '../trial-context.js'

/**
 * Lowers a gang's minimum, which is at `path`, from `now` to no less than `least`. `from` is the minimum before any
 * change of the fix, of which half stays.
 */
export function lowerMinimum(
  patched: PatchedObject,
  path: FieldPath,
  now: number,
  least: number,
  from = patched.unpatched.at<number>(...path) ?? now,
): FixChange[] {
  const lowerTo = (count: number) => {
    const givesUp = `the gang may then start with ${count} of the ${from} pods that it waits for now`
    const summary = `set ${path.at(-1)}: ${count}`
    return patched.propose({ topic: 'minimum', summary, givesUp, cost: COST.gangMinimum }, set(path, count))
  }
  return fewerPods(now, lowerTo, Math.max(least, leastKeptOf(from)))
}

/** The same for a group object that has just one minimum. */
export function lowerGangMinimum(patched: PatchedObject, { spec }: Gang, path: FieldPath): FixChange[] {
  return spec ? lowerMinimum(patched, path, spec.minMember, 1) : []
}

/** Ways for a gang to need fewer pods, as the kind of its object gives them. */
export function smallerGang({ sim, patchedObjectOf }: TrialContext, gang: Gang): FixChange[] {
  const patched = patchedObjectOf(sim.workloads.ofGang(gang)?.key ?? gang.group)
  return (patched && definitionOf(patched.original.entry).smallerGang?.(patched, gang, sim.cluster)) ?? []
}

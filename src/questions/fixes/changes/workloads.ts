import { objectKeyOf, titleOf } from '../../../kube/kinds.js'
import { scaleIntOrPercent } from '../../../kube/quantity.js'
import type { FieldPath } from '../../../kube/source.js'
import { plural } from '../../../kube/wording.js'
import { asTarget } from '../../../simulation/scaling/bounds.js'
import { replicasOf } from '../../../simulation/scaling/scale.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { definitionOf } from '../../integration.js'
import { set } from '../edits.js'
import { adjustableChange, COST, eachAlone, type FixChange, type FixHint, fewerPods } from '../fix-change.js'
import type { PatchedObject } from '../patched-object.js'
import type { TrialContext } from '../trial-context.js'

type IntOrPercent = number | string

/** Hints for a stalled rollout, which let old pods be deleted before their replacements are placed. */
export function rolloutHints(patched: PatchedObject, workload: Workload): FixHint[] {
  const { entry } = patched.original
  const rolling = workload.rollout === 'stalled' && definitionOf(entry).rollingUpdate?.(entry.object)
  if (!rolling) return []
  const replicas = replicasOf(workload)
  const unit = replicas === workload.desired ? 'pod' : 'replica'
  const pathOf = (field: string) => [...rolling.path, field]
  const now = (field: 'maxSurge' | 'maxUnavailable', round: 'up' | 'down') =>
    scaleIntOrPercent(patched.at<IntOrPercent>(...pathOf(field)) ?? rolling[field], replicas, round)
  const setField = (field: string, value: number, givesUp: string, cost: number) =>
    patched.propose({ topic: field, summary: `set ${field}: ${value}`, givesUp, cost }, set(pathOf(field), value))
  const allow = (count: number) => {
    const givesUp = `up to ${count} of ${plural(replicas, unit)} may then be down during a rollout`
    return setField('maxUnavailable', count, givesUp, COST.strategy + (COST.share / 2) * ((count - 1) / replicas))
  }

  const unavailable = now('maxUnavailable', 'down')
  const more = unavailable < replicas ? [adjustableChange(unavailable + 1, replicas, allow)] : []
  if (now('maxSurge', 'up') === 0) return eachAlone(more)
  const noSurge = setField('maxSurge', 0, 'each old pod then goes before its replacement comes', COST.strategy)
  return [more, [noSurge, ...more]].filter((hint) => hint.length > 0)
}

function setReplicas(
  patched: PatchedObject,
  scalePath: FieldPath,
  count: number,
  givesUp: string,
  cost: number,
): FixChange {
  const { kind, metadata } = patched.original.entry.object
  const summary = `scale ${kind} ${metadata.name} to ${plural(count, 'replica')}`
  return patched.propose({ topic: `replicas ${kind} ${metadata.name}`, summary, givesUp, cost }, set(scalePath, count))
}

/** Fewer replicas, for a workload that the user applies. Giving up running replicas that hold data is no fix. */
export function scaleDown(patched: PatchedObject, { desired }: Workload): FixChange[] {
  const { entry, exists } = patched.original
  const { scalePath, holdsData } = definitionOf(entry)
  if (!scalePath || !entry.origin || (exists && holdsData)) return []
  const givesUp = (count: number) => `${desired - count} of the ${desired} replicas that were asked for`
  return fewerPods(desired, (count) => setReplicas(patched, scalePath, count, givesUp(count), COST.fewerReplicas))
}

/**
 * Adds replicas, up to `most` in all. If an autoscaler sets them, it raises its minimum. Replicas that hold data are no
 * copies of each other, so they get none.
 */
export function scaleUp({ sim, patchedObjectOf }: TrialContext, { key, desired }: Workload, most: number): FixChange[] {
  const patched = patchedObjectOf(key)
  const { scalePath, holdsData } = patched ? definitionOf(patched.original.entry) : {}
  if (!patched || !scalePath || holdsData) return []
  const upTo = (last: number, at: (count: number) => FixChange) =>
    last > desired ? [adjustableChange(desired + 1, last, at)] : []
  const givesUp = (count: number) => `the room for ${plural(count - desired, 'more pod')}`
  const [autoscaler] = sim.podAutoscalers.byTarget().get(asTarget(patched.original.entry)) ?? []
  if (!autoscaler)
    return upTo(most, (count) => setReplicas(patched, scalePath, count, givesUp(count), COST.moreReplicas))

  const { entry, max } = autoscaler
  const hpa = entry.kind === 'HorizontalPodAutoscaler' && patchedObjectOf(objectKeyOf(entry))
  if (!hpa) return []
  return upTo(Math.min(most, max), (count) => {
    const summary = `set minReplicas: ${count} in ${titleOf(entry)}`
    const description = { topic: 'minReplicas', summary, givesUp: givesUp(count), cost: COST.moreReplicas }
    return hpa.propose(description, set(['spec', 'minReplicas'], count))
  })
}

import { scaleIntOrPercent } from '../../../kube/quantity.js'
import { plural } from '../../../kube/wording.js'
import { replicasOf } from '../../../simulation/scaling/scale.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { definitionOf } from '../../integration.js'
import { set } from '../edits.js'
import { adjustableChange, COST, eachAlone, type FixHint } from '../fix-change.js'
import type { PatchedObject } from '../patched-object.js'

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

import { scaleIntOrPercent } from '../../../kube/quantity.js'
import type { FieldPath } from '../../../kube/source.js'
import { plural } from '../../../kube/wording.js'
import { DEFAULT_LEEWAY } from '../../../simulation/workloads/rolling-update.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import type { Draft } from '../draft.js'
import { set } from '../edits.js'
import { COST, dial, eachAlone, type Lead, type Remedy } from '../remedy.js'

type Share = number | string

/** Where a kind keeps the limits of its rolling update, and what they are by default. */
const ROLLING: Record<string, { path: FieldPath; maxSurge: Share; maxUnavailable: Share } | undefined> = {
  Deployment: { path: ['spec', 'strategy'], maxSurge: DEFAULT_LEEWAY, maxUnavailable: DEFAULT_LEEWAY },
  DaemonSet: { path: ['spec', 'updateStrategy'], maxSurge: 0, maxUnavailable: 1 },
}

/** Lets old pods go before their replacements have a place. */
export function rolloutLeads(draft: Draft, { desired, rollout }: Workload): Lead[] {
  const { kind } = draft.original.entry
  const rolling = ROLLING[kind]
  if (!rolling || rollout !== 'stalled' || draft.at(...rolling.path, 'type') === 'Recreate') return []
  const pathOf = (field: string) => [...rolling.path, 'rollingUpdate', field]
  const now = (field: 'maxSurge' | 'maxUnavailable', round: 'up' | 'down') =>
    scaleIntOrPercent(draft.at<Share>(...pathOf(field)) ?? rolling[field], desired, round)
  const setField = (field: string, value: number, givesUp: string, cost: number) =>
    draft.remedy({ topic: field, summary: `set ${field}: ${value}`, givesUp, cost }, set(pathOf(field), value))
  const allow = (count: number) => {
    const givesUp = `up to ${count} of ${plural(desired, 'pod')} may then be down during a rollout`
    return setField('maxUnavailable', count, givesUp, COST.strategy + (COST.share * (count - 1)) / desired)
  }

  const unavailable = now('maxUnavailable', 'down')
  const more = unavailable < desired ? [dial(unavailable + 1, desired, allow)] : []
  if (now('maxSurge', 'up') === 0) return eachAlone(more)
  const noSurge = setField('maxSurge', 0, 'each old pod then goes before its replacement comes', COST.strategy)
  return [more, [noSurge, ...more]].filter((lead) => lead.length > 0)
}

function setReplicas(draft: Draft, count: number, givesUp: string, cost: number): Remedy {
  const { kind, metadata } = draft.original.entry.object
  const summary = `scale ${kind} ${metadata.name} to ${plural(count, 'replica')}`
  return draft.remedy(
    { topic: `replicas ${kind} ${metadata.name}`, summary, givesUp, cost },
    set(['spec', 'replicas'], count),
  )
}

export function scaleDown(draft: Draft, { desired, scale }: Workload): Remedy[] {
  if (scale === undefined || desired <= 1) return []
  const givesUp = (count: number) => `${desired - count} of the ${desired} replicas that were asked for`
  const { entry, exists } = draft.original
  // The replicas of a StatefulSet that runs hold data.
  const cost = entry.origin && !(exists && entry.kind === 'StatefulSet') ? COST.fewerReplicas : COST.drastic
  return [dial(desired - 1, 1, (count) => setReplicas(draft, count, givesUp(count), cost))]
}

/** Gives a budget with a fixed minimum a pod to spare. */
export function scaleUp(draft: Draft, { desired, scale }: Workload, most: number): Remedy[] {
  if (scale === undefined || most <= desired) return []
  const givesUp = (count: number) => `the room for ${plural(count - desired, 'more pod')}`
  return [dial(desired + 1, most, (count) => setReplicas(draft, count, givesUp(count), COST.moreReplicas))]
}

import { controllerOf } from '../../kube/objects/meta.js'
import type { Toleration } from '../../kube/objects/pod.js'
import { tolerates } from '../../kube/tolerations.js'
import { definitionOf } from '../integration.js'
import type { Warning } from './findings.js'
import type { PodSource } from './pod-sources.js'

export function* wildcardTolerations({ owner, spec }: PodSource): Generator<Warning> {
  const controller = controllerOf(owner.object.metadata)?.kind
  if (definitionOf(owner).isPerNode || controller === 'DaemonSet' || controller === 'Node') return
  for (const [index, { key, operator, effect, tolerationSeconds }] of spec.tolerations?.entries() ?? []) {
    if (key || operator !== 'Exists' || effect === 'PreferNoSchedule') continue
    const onFailure = tolerationSeconds === undefined ? 'stay on' : 'can land on'
    const harms = [
      ...(effect === 'NoExecute' ? [] : ['can land on cordoned and control-plane nodes']),
      ...(effect === 'NoSchedule' ? [] : [`${onFailure} a node that has failed`]),
    ]
    yield {
      code: 'wildcard-toleration',
      path: ['spec', 'tolerations', index],
      message: `tolerates every ${effect ? `${effect} ` : ''}taint, so pods ${harms.join(', and ')}; name the taints that you mean`,
    }
  }
}

/** Whether `earlier` matches every NoExecute taint that the second toleration matches. */
function shadows(earlier: Toleration, { key = '', operator, value, effect }: Toleration): boolean {
  if (effect && effect !== 'NoExecute') return false
  const matchesManyValues = operator && operator !== 'Equal'
  if (matchesManyValues && earlier.operator !== 'Exists') return false
  return tolerates(earlier, { key, value, effect: 'NoExecute' })
}

function stay({ tolerationSeconds }: Toleration): string {
  return tolerationSeconds === undefined ? 'for ever' : `${Math.max(0, tolerationSeconds)} s`
}

/** Warns of a toleration whose seconds an earlier one overrides. A repeat with equal seconds is common and harmless. */
export function* shadowedTolerations({ spec: { tolerations = [] } }: PodSource): Generator<Warning> {
  for (const [index, later] of tolerations.entries()) {
    const first = tolerations.findIndex((earlier, position) => position < index && shadows(earlier, later))
    const earlier = tolerations[first]
    // A narrow toleration before a broad one is an exception to it, and is not found here.
    if (!earlier || stay(earlier) === stay(later)) continue
    yield {
      code: 'shadowed-toleration',
      path: ['spec', 'tolerations', index],
      message: `tolerations[${first}] matches the same taints and the first match decides, so pods stay ${stay(earlier)}, not ${stay(later)}; put this one first`,
    }
  }
}

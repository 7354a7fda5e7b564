import { UNREACHABLE_TAINT, UNSCHEDULABLE_TAINT } from '../../../kube/well-known.js'
import type { WorkloadPods } from '../../../questions/cluster-map.js'
import { DeviceSquares } from './devices.js'
import { CauseBadge } from './explanations.js'
import { movementOf } from './highlights.js'
import { option } from './listbox.js'
import { conditionOf, devicesIn, percent, shareOf, stateOf } from './node-states.js'
import { at, type Side, useView } from './view.js'

const MAX_METERS = 4
const MAX_TAINTS = 2
/** The taints that a card leaves out, since its status says the same. */
const SAID_BY_STATUS: Record<string, string> = { down: UNREACHABLE_TAINT, cordoned: UNSCHEDULABLE_TAINT }

/** A bar for the requested share of a resource, with the part that was added or freed since `from`. */
export function Meter({ from, to }: { from: number; to: number }) {
  return (
    <span class="meter">
      <i class="kept" style={{ width: percent(Math.min(from, to)) }} />
      <i class={to > from ? 'added' : 'freed'} style={{ width: percent(Math.abs(to - from)) }} />
    </span>
  )
}

function PodsBadge({ counts, side }: { counts: WorkloadPods; side: Side }) {
  const [, before, after, arrived] = counts
  if (side === 'before') return before > 0 ? <span class="pill stays">{before}</span> : null
  const movement = movementOf(counts)
  const texts = {
    lands: after > arrived ? `${after - arrived} + ${arrived}` : `+${arrived}`,
    stays: after,
    leaves: `−${before}`,
  }
  return (
    <span class={`pill ${movement}`} title={`Its pods here: ${before} before, ${after} after`}>
      {texts[movement]}
    </span>
  )
}

/** Shortens `example.com/gpu` to `gpu`. */
function withoutDomain(name: string): string {
  return name.replace(/^[^=:/]*\//, '')
}

/** One node on the map of a small cluster, with its resource use, devices and taints. */
export function NodeCard({ index, side }: { index: number; side: Side }) {
  const { report, highlights, pickedNode } = useView()
  const { map } = report
  const node = at(map.nodes, index)
  const state = stateOf(map, node, side)
  const condition = conditionOf(map, node, side)
  const mark = highlights.marks.get(index)
  const cause = side === 'after' ? highlights.causes.get(index) : undefined
  const counts = highlights.workloadPods.get(index)
  const meters = map.resources.flatMap((resource) => {
    const to = shareOf(map, state, resource)
    const from = shareOf(map, stateOf(map, node, 'before'), resource) ?? 0
    return to === undefined || resource === 'pods' ? [] : [{ resource, from, to }]
  })
  const taints = state?.taints.filter((taint) => taint.split(':')[0] !== SAID_BY_STATUS[state.status]) ?? []
  const emphasis = mark?.kind ?? (counts && side === 'after' ? movementOf(counts) : '')
  return (
    <div class={`node ${emphasis} ${state?.status ?? 'absent'}`} {...option('node', index, pickedNode)}>
      <div class="title">
        <strong>{node.name}</strong>
        {counts && <PodsBadge counts={counts} side={side} />}
        {cause && <CauseBadge cause={cause} />}
      </div>
      {meters.slice(0, MAX_METERS).map(({ resource, from, to }) => (
        <div key={resource} class="gauge">
          <span title={resource}>{resource === 'memory' ? 'mem' : withoutDomain(resource)}</span>
          <Meter from={from} to={to} />
          <span>{percent(to)}</span>
        </div>
      ))}
      {state?.devices.length ? <DeviceSquares devices={devicesIn(map, state.devices)} /> : null}
      <div class="tags">
        {mark && <span class={`tag ${mark.kind}`}>{mark.label}</span>}
        {condition && <span class={`tag ${condition}`}>{condition}</span>}
        {taints.slice(0, MAX_TAINTS).map((taint) => (
          <span key={taint} class="tag taint" title={taint}>
            {withoutDomain(taint)}
          </span>
        ))}
        {taints.length > MAX_TAINTS && <span class="tag taint">+{taints.length - MAX_TAINTS}</span>}
      </div>
    </div>
  )
}

import { UNREACHABLE_TAINT, UNSCHEDULABLE_TAINT } from '../../../kube/well-known.js'
import type { Tenancy } from '../../../questions/cluster-map.js'
import { DeviceSquares } from './devices.js'
import { CauseBadge } from './findings.js'
import { option } from './listbox.js'
import { conditionOf, devicesIn, percent, shareOf, stateOf } from './node-states.js'
import { presenceOf } from './spotlight.js'
import { at, type Side, useView } from './view.js'

const MOST_METERS = 4
const MOST_TAINTS = 2
/** The taints that a card leaves out, since its status says the same. */
const SAID_BY_STATUS: Record<string, string> = { down: UNREACHABLE_TAINT, cordoned: UNSCHEDULABLE_TAINT }

/** What is requested now, with what was added or freed since `from`. */
export function Meter({ from, to }: { from: number; to: number }) {
  return (
    <span class="meter">
      <i class="kept" style={{ width: percent(Math.min(from, to)) }} />
      <i class={to > from ? 'added' : 'freed'} style={{ width: percent(Math.abs(to - from)) }} />
    </span>
  )
}

function PodsBadge({ tenancy, side }: { tenancy: Tenancy; side: Side }) {
  const [, before, after, arrived] = tenancy
  if (side === 'before') return before > 0 ? <span class="pill stays">{before}</span> : null
  const presence = presenceOf(tenancy)
  const texts = {
    lands: after > arrived ? `${after - arrived} + ${arrived}` : `+${arrived}`,
    stays: after,
    leaves: `−${before}`,
  }
  return (
    <span class={`pill ${presence}`} title={`Its pods here: ${before} before, ${after} after`}>
      {texts[presence]}
    </span>
  )
}

/** The part after a key's domain is enough to know it by. */
function withoutDomain(name: string): string {
  return name.replace(/^[^=:/]*\//, '')
}

export function NodeCard({ place, side }: { place: number; side: Side }) {
  const { report, spotlight, pickedNode } = useView()
  const { map } = report
  const node = at(map.nodes, place)
  const state = stateOf(map, node, side)
  const condition = conditionOf(map, node, side)
  const mark = spotlight.marks.get(place)
  const cause = side === 'after' ? spotlight.causes.get(place) : undefined
  const tenancy = spotlight.tenancies.get(place)
  const meters = map.resources.flatMap((resource) => {
    const to = shareOf(map, state, resource)
    const from = shareOf(map, stateOf(map, node, 'before'), resource) ?? 0
    return to === undefined || resource === 'pods' ? [] : [{ resource, from, to }]
  })
  const taints = state?.taints.filter((taint) => taint.split(':')[0] !== SAID_BY_STATUS[state.status]) ?? []
  const emphasis = mark?.kind ?? (tenancy && side === 'after' ? presenceOf(tenancy) : '')
  return (
    <div class={`node ${emphasis} ${state?.status ?? 'absent'}`} {...option('node', place, pickedNode)}>
      <div class="title">
        <strong>{node.name}</strong>
        {tenancy && <PodsBadge tenancy={tenancy} side={side} />}
        {cause && <CauseBadge cause={cause} />}
      </div>
      {meters.slice(0, MOST_METERS).map(({ resource, from, to }) => (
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
        {taints.slice(0, MOST_TAINTS).map((taint) => (
          <span key={taint} class="tag taint" title={taint}>
            {withoutDomain(taint)}
          </span>
        ))}
        {taints.length > MOST_TAINTS && <span class="tag taint">+{taints.length - MOST_TAINTS}</span>}
      </div>
    </div>
  )
}

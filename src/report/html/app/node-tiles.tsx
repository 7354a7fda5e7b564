import { useMemo, useState } from 'preact/hooks'
import { getOrCreate } from '../../../kube/collections.js'
import { option } from './listbox.js'
import { devicesIn, shareOf, stateOf } from './node-states.js'
import { presenceOf } from './spotlight.js'
import { at, type Side, useView, type View } from './view.js'

export const LOAD_STEPS = 5

interface TilesProps {
  places: readonly number[]
  side: Side
  /** The resource that gives the colours. Without one, the spotlight does. */
  resource: string | undefined
  columns: number
  /** Pixels from one tile to the next. */
  pitch: number
}

/** A tile is 10 units from the next. */
const SHAPES = {
  fill: (x: number, y: number) => `M${x + 1.8} ${y + 1.8}h6.4v6.4h-6.4z`,
  dot: (x: number, y: number) => `M${x + 3.2} ${y + 5}a1.8 1.8 0 103.6 0a1.8 1.8 0 10-3.6 0`,
  corner: (x: number, y: number) => `M${x + 4.8} ${y + 0.8}h4.4v4.4z`,
  cross: (x: number, y: number) => `M${x + 3} ${y + 3}l4 4m0-4l-4 4`,
}

type Layer = readonly [shape: keyof typeof SHAPES, looks: string]

function layersOf({ report: { map }, spotlight }: View, place: number, { side, resource }: TilesProps): Layer[] {
  const state = stateOf(map, at(map.nodes, place), side)
  const tenancy = spotlight.tenancies.get(place)
  const presence = tenancy && (side === 'after' ? presenceOf(tenancy) : tenancy[1] > 0 ? 'stays' : undefined)
  const cause = side === 'after' ? spotlight.causes.get(place)?.colour : undefined
  const share = resource === undefined ? undefined : shareOf(map, state, resource)
  const load = share === undefined ? undefined : `load-${Math.min(LOAD_STEPS - 1, Math.floor(share * LOAD_STEPS))}`
  const plain = state?.status === 'down' ? 'down' : load
  const colour = resource === undefined ? (spotlight.marks.get(place)?.kind ?? cause ?? presence) : plain
  const isTainted = state?.taints.length || devicesIn(map, state?.devices).some(({ taints }) => taints.length > 0)

  const layers: Layer[] = [['fill', colour ?? 'blank']]
  if (!state || state.status === 'down') layers.push(['cross', 'down'])
  else if (isTainted || state.status === 'cordoned') layers.push(['corner', 'tainted'])
  if (resource === undefined && presence && presence !== colour) layers.push(['dot', presence])
  return layers
}

/** Any number of nodes in a handful of elements: one path for all the tiles of each colour. */
export function NodeTiles(props: TilesProps) {
  const { places, side, resource, columns, pitch } = props
  const view = useView()
  const { report, spotlight, pickedNode } = view
  const [hovered, hover] = useState<number>()
  const paths = useMemo(() => {
    const byLooks = new Map<string, string[]>()
    for (const [position, place] of places.entries()) {
      const [x, y] = [(position % columns) * 10, Math.floor(position / columns) * 10]
      for (const [shape, looks] of layersOf(view, place, props))
        getOrCreate(byLooks, `${shape} ${looks}`, () => []).push(SHAPES[shape](x, y))
    }
    const isFill = ([looks]: [string, string[]]) => Number(looks.startsWith('fill'))
    return [...byLooks].sort((a, b) => isFill(b) - isFill(a)).map(([looks, parts]) => ({ looks, d: parts.join('') }))
  }, [places, side, resource, columns, spotlight])

  function placeUnder({ currentTarget, clientX, clientY }: MouseEvent): number | undefined {
    const { left, top } = (currentTarget as Element).getBoundingClientRect()
    const column = Math.min(columns - 1, Math.floor((clientX - left) / pitch))
    return places[Math.floor((clientY - top) / pitch) * columns + column]
  }

  function frameAround(place: number | undefined) {
    const position = place === undefined ? -1 : places.indexOf(place)
    if (place === undefined || position < 0) return null
    const [column, row] = [position % columns, Math.floor(position / columns)]
    const asOption = {
      ...option('node', place, pickedNode),
      'aria-posinset': position + 1,
      'aria-setsize': places.length,
    }
    return (
      <div
        key={place}
        class={`frame ${column > columns / 2 ? 'leftward' : ''}`}
        style={{ left: `${column * pitch}px`, top: `${row * pitch}px`, width: `${pitch}px`, height: `${pitch}px` }}
        {...(place === pickedNode ? asOption : { 'aria-hidden': true })}
      >
        <span>{at(report.map.nodes, place).name}</span>
      </div>
    )
  }

  const rows = Math.ceil(places.length / columns)
  return (
    <div
      class="tiles"
      onPointerMove={(event) => hover(placeUnder(event))}
      onPointerUp={(event) => event.button === 0 && view.pickNode(placeUnder(event))}
      onPointerLeave={() => hover(undefined)}
    >
      <svg viewBox={`0 0 ${columns * 10} ${rows * 10}`} aria-hidden="true">
        {paths.map(({ looks, d }) => (
          <path key={looks} class={looks} d={d} />
        ))}
      </svg>
      {[...new Set([pickedNode, hovered])].map(frameAround)}
    </div>
  )
}

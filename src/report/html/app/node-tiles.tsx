import { useMemo, useState } from 'preact/hooks'
import { getOrCreate } from '../../../kube/collections.js'
import { movementOf } from './highlights.js'
import { option } from './listbox.js'
import { devicesIn, shareOf, stateOf } from './node-states.js'
import { at, type Side, useView, type View } from './view.js'

export const LOAD_STEPS = 5

interface TilesProps {
  indexes: readonly number[]
  side: Side
  /** The resource whose use colours the tiles. Without one, the picked subject's highlights do. */
  resource: string | undefined
  columns: number
  /** Pixels from one tile to the next. */
  pitch: number
}

/** SVG paths for the parts of a tile, on a grid of 10 units. */
const SHAPES = {
  fill: (x: number, y: number) => `M${x + 1.8} ${y + 1.8}h6.4v6.4h-6.4z`,
  dot: (x: number, y: number) => `M${x + 3.2} ${y + 5}a1.8 1.8 0 103.6 0a1.8 1.8 0 10-3.6 0`,
  corner: (x: number, y: number) => `M${x + 4.8} ${y + 0.8}h4.4v4.4z`,
  cross: (x: number, y: number) => `M${x + 3} ${y + 3}l4 4m0-4l-4 4`,
}

type Layer = readonly [shape: keyof typeof SHAPES, classes: string]

function layersOf({ report: { map }, highlights }: View, index: number, { side, resource }: TilesProps): Layer[] {
  const state = stateOf(map, at(map.nodes, index), side)
  const counts = highlights.workloadPods.get(index)
  const movement = counts && (side === 'after' ? movementOf(counts) : counts[1] > 0 ? 'stays' : undefined)
  const cause = side === 'after' ? highlights.causes.get(index)?.colour : undefined
  const share = resource === undefined ? undefined : shareOf(map, state, resource)
  const load = share === undefined ? undefined : `load-${Math.min(LOAD_STEPS - 1, Math.floor(share * LOAD_STEPS))}`
  const plain = state?.status === 'down' ? 'down' : load
  const colour = resource === undefined ? (highlights.marks.get(index)?.kind ?? cause ?? movement) : plain
  const isTainted = state?.taints.length || devicesIn(map, state?.devices).some(({ taints }) => taints.length > 0)

  const layers: Layer[] = [['fill', colour ?? 'blank']]
  if (!state || state.status === 'down') layers.push(['cross', 'down'])
  else if (isTainted || state.status === 'cordoned') layers.push(['corner', 'tainted'])
  if (resource === undefined && movement && movement !== colour) layers.push(['dot', movement])
  return layers
}

/** The nodes of a large zone as small squares. All squares of one colour are one SVG path, to keep the DOM small. */
export function NodeTiles(props: TilesProps) {
  const { indexes, side, resource, columns, pitch } = props
  const view = useView()
  const { report, highlights, pickedNode } = view
  const [hovered, hover] = useState<number>()
  const paths = useMemo(() => {
    const byClasses = new Map<string, string[]>()
    for (const [position, index] of indexes.entries()) {
      const [x, y] = [(position % columns) * 10, Math.floor(position / columns) * 10]
      for (const [shape, classes] of layersOf(view, index, props))
        getOrCreate(byClasses, `${shape} ${classes}`, () => []).push(SHAPES[shape](x, y))
    }
    const isFill = ([classes]: [string, string[]]) => Number(classes.startsWith('fill'))
    return [...byClasses]
      .sort((a, b) => isFill(b) - isFill(a))
      .map(([classes, parts]) => ({ classes, d: parts.join('') }))
  }, [indexes, side, resource, columns, highlights])

  function nodeUnder({ currentTarget, clientX, clientY }: MouseEvent): number | undefined {
    const { left, top } = (currentTarget as Element).getBoundingClientRect()
    const column = Math.min(columns - 1, Math.floor((clientX - left) / pitch))
    return indexes[Math.floor((clientY - top) / pitch) * columns + column]
  }

  function frameAround(index: number | undefined) {
    const position = index === undefined ? -1 : indexes.indexOf(index)
    if (index === undefined || position < 0) return null
    const [column, row] = [position % columns, Math.floor(position / columns)]
    const asOption = {
      ...option('node', index, pickedNode),
      'aria-posinset': position + 1,
      'aria-setsize': indexes.length,
    }
    return (
      <div
        key={index}
        class={`frame ${column > columns / 2 ? 'leftward' : ''}`}
        style={{ left: `${column * pitch}px`, top: `${row * pitch}px`, width: `${pitch}px`, height: `${pitch}px` }}
        {...(index === pickedNode ? asOption : { 'aria-hidden': true })}
      >
        <span>{at(report.map.nodes, index).name}</span>
      </div>
    )
  }

  const rows = Math.ceil(indexes.length / columns)
  return (
    <div
      class="tiles"
      onPointerMove={(event) => hover(nodeUnder(event))}
      onPointerUp={(event) => event.button === 0 && view.pickNode(nodeUnder(event))}
      onPointerLeave={() => hover(undefined)}
    >
      <svg viewBox={`0 0 ${columns * 10} ${rows * 10}`} aria-hidden="true">
        {paths.map(({ classes, d }) => (
          <path key={classes} class={classes} d={d} />
        ))}
      </svg>
      {[...new Set([pickedNode, hovered])].map(frameAround)}
    </div>
  )
}

import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { sumOf } from '../../../kube/collections.js'
import { plural } from '../../../kube/wording.js'
import { Listbox } from './listbox.js'
import { NodeCard } from './node-card.js'
import { loadOf, percent, stateOf } from './node-states.js'
import { NodeTiles } from './node-tiles.js'
import { at, type Side, useView } from './view.js'

const CARD_WIDTH = 175

interface ZoneProps {
  name: string
  indexes: readonly number[]
  side: Side
  resource: string | undefined
  /** The fewest pixels from one tile to the next. Without it, each node gets a card. */
  pitch: number | undefined
}

function useWidth() {
  const ref = useRef<HTMLDivElement>(null)
  const [width, setWidth] = useState(0)
  useLayoutEffect(() => {
    const element = ref.current as HTMLDivElement
    const measure = () => setWidth(element.getBoundingClientRect().width)
    // Measuring waits for the next frame, since a layout inside the observer's callback would trigger it again.
    const observer = new ResizeObserver(() => requestAnimationFrame(measure))
    measure()
    observer.observe(element)
    return () => observer.disconnect()
  }, [])
  return { ref, width }
}

/** The nodes of one zone on the cluster map, as cards or as tiles. */
export function Zone({ name, indexes, side, resource, pitch }: ZoneProps) {
  const { report, pickedNode, pickNode } = useView()
  const { map } = report
  const { ref, width } = useWidth()
  const columns = Math.max(1, Math.floor(width / (pitch ?? CARD_WIDTH)))
  const summed = resource ?? 'cpu'
  const loads = indexes.map((index) => loadOf(map, stateOf(map, at(map.nodes, index), side), summed))
  const allocatable = sumOf(loads, (load) => load[1])
  return (
    <div class="zone">
      <header>
        <h3>{name}</h3>
        <span class="hint">
          {plural(indexes.length, 'node')}
          {allocatable > 0 && ` · ${summed} ${percent(sumOf(loads, (load) => load[0]) / allocatable)}`}
        </span>
      </header>
      <div ref={ref}>
        <Listbox
          label={`Nodes: ${name}`}
          class={pitch ? 'mosaic' : 'cards'}
          prefix="node"
          indexes={indexes}
          picked={pickedNode}
          columns={columns}
          onPick={pickNode}
        >
          {pitch
            ? width > 0 && (
                <NodeTiles
                  indexes={indexes}
                  side={side}
                  resource={resource}
                  columns={columns}
                  pitch={width / columns}
                />
              )
            : indexes.map((index) => <NodeCard key={index} index={index} side={side} />)}
        </Listbox>
      </div>
    </div>
  )
}

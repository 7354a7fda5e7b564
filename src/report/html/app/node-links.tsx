import { at, useView } from './view.js'

const MOST_LINKS = 3

/** The first few nodes, each a way to its details. */
export function NodeLinks({ places }: { places: readonly number[] }) {
  const { report, pickNode } = useView()
  const shown = places.slice(0, places.length > MOST_LINKS + 1 ? MOST_LINKS : undefined)
  return (
    <span class="node-links">
      {shown.map((place) => (
        <button key={place} type="button" class="link" onClick={() => pickNode(place)}>
          {at(report.map.nodes, place).name}
        </button>
      ))}
      {shown.length < places.length && <span>and {(places.length - shown.length).toLocaleString('en')} more</span>}
    </span>
  )
}

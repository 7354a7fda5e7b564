import { at, useView } from './view.js'

const MAX_LINKS = 3

/** The names of the first few nodes, as links to their details. */
export function NodeLinks({ indexes }: { indexes: readonly number[] }) {
  const { report, pickNode } = useView()
  const shown = indexes.slice(0, indexes.length > MAX_LINKS + 1 ? MAX_LINKS : undefined)
  return (
    <span class="node-links">
      {shown.map((index) => (
        <button key={index} type="button" class="link" onClick={() => pickNode(index)}>
          {at(report.map.nodes, index).name}
        </button>
      ))}
      {shown.length < indexes.length && <span>and {(indexes.length - shown.length).toLocaleString('en')} more</span>}
    </span>
  )
}

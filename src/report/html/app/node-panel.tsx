import { CauseBadge, Causes } from './explanations.js'
import { IconButton } from './icons.js'
import { DeviceList, Load, Taints, WorkloadList } from './node-parts.js'
import { conditionOf } from './node-states.js'
import { at, useView } from './view.js'

/** The details of the picked node. */
export function NodePanel({ index }: { index: number }) {
  const { report, subject, highlights, pickedFinding, pickNode } = useView()
  const { map } = report
  const node = at(map.nodes, index)
  const cause = highlights.causes.get(index)
  return (
    <section class="card panel node-panel" aria-label="Node details">
      <header>
        <div>
          <p class="eyebrow">Node</p>
          <h2>{node.name}</h2>
          <p class="hint">{[node.zone, conditionOf(map, node, 'after')].filter(Boolean).join(' · ')}</p>
        </div>
        <IconButton icon="close" label="Close the node" onClick={() => pickNode(undefined)} />
      </header>
      {cause && (
        <div class="part">
          <h3>What blocks {subject?.findings[pickedFinding]?.about ?? subject?.name} here</h3>
          <ul class="blocks">
            <li>
              <CauseBadge cause={cause} />
              <div>
                <Causes block={cause.block} node={node.name} />
              </div>
            </li>
          </ul>
        </div>
      )}
      <Load node={node} />
      <Taints node={node} />
      <DeviceList node={node} />
      <WorkloadList node={node} />
      <details class="part">
        <summary class="eyebrow">Labels</summary>
        <ul class="lines">
          {node.labels.map((labelIndex) => (
            <li key={labelIndex}>
              <code>{map.labels[labelIndex]}</code>
            </li>
          ))}
        </ul>
      </details>
    </section>
  )
}

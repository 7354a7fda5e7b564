import { useLayoutEffect, useRef } from 'preact/hooks'
import { CauseBadge, Causes } from './findings.js'
import { IconButton } from './icons.js'
import { DeviceList, Load, Taints, Tenants } from './node-parts.js'
import { conditionOf } from './node-states.js'
import { at, useView } from './view.js'

export function NodePanel({ place }: { place: number }) {
  const { report, subject, spotlight, pickNode } = useView()
  const { map } = report
  const node = at(map.nodes, place)
  const cause = spotlight.causes.get(place)
  const panel = useRef<HTMLElement>(null)
  useLayoutEffect(() => panel.current?.parentElement?.scrollTo(0, 0), [place])
  return (
    <section ref={panel} class="card panel node-panel" aria-label="Node details">
      <header>
        <div>
          <p class="eyebrow">{['Node', node.zone, conditionOf(map, node, 'after')].filter(Boolean).join(' · ')}</p>
          <h2>{node.name}</h2>
        </div>
        <IconButton icon="close" label="Close the node" onClick={() => pickNode(undefined)} />
      </header>
      {cause && (
        <div class="part">
          <h3 class="eyebrow">Blocks {subject?.name}</h3>
          <ul class="blocks">
            <li>
              <CauseBadge cause={cause} />
              <div>
                <Causes block={cause.block} />
              </div>
            </li>
          </ul>
        </div>
      )}
      <Load node={node} />
      <Taints node={node} />
      <DeviceList node={node} />
      <Tenants node={node} />
      <details class="part">
        <summary class="eyebrow">Labels</summary>
        <ul class="lines">
          {node.labels.map((label) => (
            <li key={label}>
              <code>{map.labels[label]}</code>
            </li>
          ))}
        </ul>
      </details>
    </section>
  )
}

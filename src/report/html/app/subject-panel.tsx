import { groupBy } from '../../../kube/collections.js'
import { unpackNodes } from '../node-sets.js'
import type { Score } from '../report.js'
import { Findings } from './findings.js'
import { IconButton } from './icons.js'
import { NodeLinks } from './node-links.js'
import { Remedies } from './remedies.js'
import { type Presence, presenceOf } from './spotlight.js'
import { useView } from './view.js'

const PRESENCE_LABELS: Record<Presence, string> = { lands: 'Lands on', stays: 'Runs on', leaves: 'Leaves' }

function Facts() {
  const { subject, spotlight } = useView()
  const byPresence = groupBy(spotlight.tenancies, ([, tenancy]) => PRESENCE_LABELS[presenceOf(tenancy)])
  const nodeRows = [
    ...Object.values(PRESENCE_LABELS).map((label) => ({ label, places: byPresence.get(label)?.map(([node]) => node) })),
    ...(subject?.marks ?? []).map(({ label, nodes }) => ({ label, places: unpackNodes(nodes) })),
  ]
  return (
    <dl class="facts part">
      {subject?.facts.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
      {nodeRows.map(({ label, places }) =>
        places?.length ? (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              <NodeLinks places={places} />
            </dd>
          </div>
        ) : null,
      )}
    </dl>
  )
}

function Scores({ scores }: { scores: readonly Score[] }) {
  return (
    <div class="part">
      <h3 class="eyebrow">Best scores</h3>
      {scores.map(({ node, total, parts }, position) => (
        <details key={node} class="score" open={position === 0}>
          <summary>
            {node} <strong>{total}</strong>
          </summary>
          <ul class="lines hint">
            {parts.map(([plugin, score]) => (
              <li key={plugin}>
                {plugin} <span class="aside">{score}</span>
              </li>
            ))}
          </ul>
        </details>
      ))}
    </div>
  )
}

export function SubjectPanel() {
  const { subject, pickSubject } = useView()
  if (!subject) {
    return (
      <section class="card idle" aria-label="Details">
        <p class="empty">Pick a result or a node to see its details.</p>
        <p class="hint">
          <kbd>/</kbd> search <kbd>↑</kbd>
          <kbd>↓</kbd> pick <kbd>Esc</kbd> back
        </p>
      </section>
    )
  }
  const { kind, name, tone, outcome, location, findings, remedies, noFix, scores = [] } = subject
  return (
    <section class="card panel" aria-label="Details">
      <header>
        <div>
          <p class="eyebrow">{kind}</p>
          <h2>{name}</h2>
          {location && <code class="hint">{location}</code>}
        </div>
        <IconButton icon="close" label="Close the details" onClick={() => pickSubject(undefined)} />
      </header>
      <p class={`ribbon ${tone}`}>{outcome}</p>
      <Facts />
      <Findings findings={findings} />
      <Remedies remedies={remedies} noFix={noFix} />
      {scores.length > 0 && <Scores scores={scores} />}
    </section>
  )
}

import { groupBy } from '../../../kube/collections.js'
import { unpackNodes } from '../node-sets.js'
import type { Score } from '../page-data.js'
import { Explanations } from './explanations.js'
import { Fixes } from './fixes.js'
import { type Movement, movementOf } from './highlights.js'
import { IconButton } from './icons.js'
import { NodeLinks } from './node-links.js'
import { useView } from './view.js'

const MOVEMENT_LABELS: Record<Movement, string> = { lands: 'Lands on', stays: 'Runs on', leaves: 'Leaves' }

function Facts() {
  const { subject, highlights } = useView()
  const byMovement = groupBy(highlights.workloadPods, ([, counts]) => MOVEMENT_LABELS[movementOf(counts)])
  const nodeRows = [
    ...Object.values(MOVEMENT_LABELS).map((label) => ({
      label,
      indexes: byMovement.get(label)?.map(([node]) => node),
    })),
    ...(subject?.marks ?? []).map(({ label, nodes }) => ({ label, indexes: unpackNodes(nodes) })),
  ]
  return (
    <dl class="facts part">
      {subject?.facts.map(([label, value]) => (
        <div key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
      {nodeRows.map(({ label, indexes }) =>
        indexes?.length ? (
          <div key={label}>
            <dt>{label}</dt>
            <dd>
              <NodeLinks indexes={indexes} />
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

/** The details of the picked workload, pod, drain or trial. */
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
      <Explanations findings={findings} />
      <Fixes remedies={remedies} noFix={noFix} />
      {scores.length > 0 && <Scores scores={scores} />}
    </section>
  )
}

import { unpackNodes } from '../node-sets.js'
import type { Block, Finding } from '../report.js'
import { NodeLinks } from './node-links.js'
import { usePages } from './pages.js'
import { type Cause, causeOf } from './spotlight.js'
import { useView } from './view.js'

export function CauseBadge({ cause }: { cause: Cause }) {
  return <span class={`letter ${cause.colour}`}>{cause.letter}</span>
}

export function Causes({ block, node = block.first }: { block: Block; node?: string }) {
  return (
    <>
      {block.causes.map(({ cause, example }, position) => (
        <p key={cause}>
          {position > 0 && <span class="was">and </span>}
          <strong>{cause}</strong> {example && node === block.first && <span class="hint example">{example}</span>}
        </p>
      ))}
    </>
  )
}

function BlockedNodes({ cause }: { cause: Cause }) {
  const places = unpackNodes(cause.block.nodes)
  return (
    <li>
      <CauseBadge cause={cause} />
      <div>
        <Causes block={cause.block} />
        <NodeLinks places={places} />
      </div>
    </li>
  )
}

function OneFinding({ finding, place }: { finding: Finding; place: number }) {
  const { subject, pickedFinding, pickFinding } = useView()
  const { shown, pager } = usePages(finding.blocks.map(causeOf), 5, 'causes')
  const hasRival = subject?.findings.some((other) => other !== finding && other.blocks.length > 0)
  return (
    <div class="finding">
      {finding.about && <h4>{finding.about}</h4>}
      <p>{finding.message}</p>
      {shown.length > 0 && (
        <ul class="blocks">
          {shown.map((cause) => (
            <BlockedNodes key={cause.letter} cause={cause} />
          ))}
        </ul>
      )}
      {pager}
      {shown.length > 0 && hasRival && (
        <button
          type="button"
          class="plain-button"
          aria-pressed={place === pickedFinding}
          onClick={() => pickFinding(place)}
        >
          Show on the map
        </button>
      )}
    </div>
  )
}

export function Findings({ findings }: { findings: readonly Finding[] }) {
  const { shown, start, pager } = usePages(findings, 5, 'findings')
  if (findings.length === 0) return null
  return (
    <div class="part">
      <h3 class="eyebrow">Why</h3>
      {shown.map((finding, offset) => (
        <OneFinding key={finding} finding={finding} place={start + offset} />
      ))}
      {pager}
    </div>
  )
}

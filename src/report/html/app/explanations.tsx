// The "Why" part of a subject's details: what goes wrong, and what blocks its pods on which nodes.
import { unpackNodes } from '../node-sets.js'
import type { BlockedGroup, Explanation } from '../page-data.js'
import { type LetteredGroup, withLetter } from './highlights.js'
import { NodeLinks } from './node-links.js'
import { usePages } from './pages.js'
import { useView } from './view.js'

export function CauseBadge({ cause }: { cause: LetteredGroup }) {
  return <span class={`letter ${cause.colour}`}>{cause.letter}</span>
}

export function Causes({ block, node = block.first }: { block: BlockedGroup; node?: string }) {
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

function BlockedNodes({ cause }: { cause: LetteredGroup }) {
  const indexes = unpackNodes(cause.block.nodes)
  return (
    <li>
      <CauseBadge cause={cause} />
      <div>
        <Causes block={cause.block} />
        <NodeLinks indexes={indexes} />
      </div>
    </li>
  )
}

function OneExplanation({ finding, index }: { finding: Explanation; index: number }) {
  const { subject, pickedFinding, pickFinding } = useView()
  const { shown, pager } = usePages(finding.blocks.map(withLetter), 5, 'causes')
  const othersHaveNodes = subject?.findings.some((other) => other !== finding && other.blocks.length > 0)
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
      {shown.length > 0 && othersHaveNodes && (
        <button
          type="button"
          class="plain-button"
          aria-pressed={index === pickedFinding}
          onClick={() => pickFinding(index)}
        >
          Show on the map
        </button>
      )}
    </div>
  )
}

export function Explanations({ findings }: { findings: readonly Explanation[] }) {
  const { shown, start, pager } = usePages(findings, 5, 'findings')
  if (findings.length === 0) return null
  return (
    <div class="part">
      <h3 class="eyebrow">Why</h3>
      {shown.map((finding, offset) => (
        <OneExplanation key={finding} finding={finding} index={start + offset} />
      ))}
      {pager}
    </div>
  )
}

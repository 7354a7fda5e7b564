import type { Remedy } from '../report.js'
import { Icon } from './icons.js'
import { usePages } from './pages.js'

function DiffLine({ line }: { line: string }) {
  if (line.startsWith('+')) return <ins>{line}</ins>
  return line.startsWith('-') ? <del>{line}</del> : <span>{line}</span>
}

function OneRemedy({ remedy: { summary, tried, patches, actions, givesUp } }: { remedy: Remedy }) {
  return (
    <div class="remedy">
      <h4>{summary}</h4>
      <p class="tried">
        <Icon name="good" />
        Tried: {tried}
      </p>
      {patches.map((patch) => (
        <figure key={patch}>
          <figcaption>{patch.target}</figcaption>
          <pre class="diff">
            {patch.diff.map((line, place) => (
              <DiffLine key={place} line={line} />
            ))}
          </pre>
        </figure>
      ))}
      {actions.map((action) => (
        <p key={action} class="action">
          {action}
        </p>
      ))}
      {givesUp.length > 0 && <p class="hint">Gives up: {givesUp.join('; ')}</p>}
    </div>
  )
}

export function Remedies({ remedies, noFix }: { remedies: readonly Remedy[]; noFix: string | undefined }) {
  const { shown, pager } = usePages(remedies, 3, 'fixes')
  if (remedies.length === 0 && !noFix) return null
  return (
    <div class="part">
      <h3 class="eyebrow">{remedies.length === 1 ? 'Fix' : 'Fixes'}</h3>
      {shown.map((remedy) => (
        <OneRemedy key={remedy} remedy={remedy} />
      ))}
      {pager}
      {noFix && <p>{noFix}</p>}
    </div>
  )
}

import type { FixDetails } from '../page-data.js'
import { Icon } from './icons.js'
import { usePages } from './pages.js'

function DiffLine({ line }: { line: string }) {
  if (line.startsWith('+')) return <ins>{line}</ins>
  return line.startsWith('-') ? <del>{line}</del> : <span>{line}</span>
}

function OneFix({ fix: { summary, tried, patches, actions, givesUp } }: { fix: FixDetails }) {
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
            {patch.diff.map((line, index) => (
              <DiffLine key={index} line={line} />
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

/** The suggested fixes in a subject's details, or the reason why there is none. */
export function Fixes({ remedies, noFix }: { remedies: readonly FixDetails[]; noFix: string | undefined }) {
  const { shown, pager } = usePages(remedies, 3, 'fixes')
  if (remedies.length === 0 && !noFix) return null
  return (
    <div class="part">
      <h3 class="eyebrow">{remedies.length === 1 ? 'Fix' : 'Fixes: any one is enough'}</h3>
      {shown.map((fix) => (
        <OneFix key={fix} fix={fix} />
      ))}
      {pager}
      {noFix && <p>{noFix}</p>}
    </div>
  )
}

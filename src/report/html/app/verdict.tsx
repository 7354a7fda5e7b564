// The parts of the page that are about the answer as a whole: its verdict, its doubts and findings, and its notes.
import { ToneBadge } from './icons.js'
import { usePages } from './pages.js'
import { useView } from './view.js'

export function Verdict() {
  const { tone, verdict, question, figures } = useView().report
  return (
    <section class={`verdict ${tone}`} aria-label="Verdict">
      <ToneBadge tone={tone} />
      <div class="words">
        <h1>{verdict}</h1>
        <p>{question}</p>
      </div>
      <dl class="figures">
        {figures.map(({ value, label, tone = 'strong' }) => (
          <div key={label} class={tone}>
            <dt>{label}</dt>
            <dd>{value.toLocaleString('en')}</dd>
          </div>
        ))}
      </dl>
    </section>
  )
}

export function Concerns() {
  const { concerns } = useView().report
  const { shown, pager } = usePages(concerns, 5, 'doubts and findings')
  if (concerns.length === 0) return null
  return (
    <section class="card" aria-label="Doubts and findings">
      <header>
        <h2>Doubts and findings</h2>
        <p class="hint">--allow accepts the code in brackets</p>
      </header>
      <ul class="notes">
        {shown.map(({ tone, text }) => (
          <li key={text} class={tone}>
            {text}
          </li>
        ))}
      </ul>
      {pager}
    </section>
  )
}

export function Notes() {
  const { notes } = useView().report
  const { shown, pager } = usePages(notes, 10, 'notes')
  if (notes.length === 0) return null
  return (
    <section class="card" aria-label="Notes">
      <header>
        <h2>Notes</h2>
        <p class="hint">What was assumed, or is not modelled</p>
      </header>
      <ul class="notes">
        {shown.map(({ code, message }) => (
          <li key={message}>
            <code>{code}</code> {message}
          </li>
        ))}
      </ul>
      {pager}
    </section>
  )
}

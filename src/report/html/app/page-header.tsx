import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { plural } from '../../../kube/wording.js'
import { Icon, IconButton } from './icons.js'
import { useView } from './view.js'

/** The button that switches between light and dark. Until it is pressed, the page follows the system's theme. */
function ThemeToggle() {
  const [system] = useState(() => matchMedia('(prefers-color-scheme: dark)'))
  const [preferred, setPreferred] = useState(system.matches)
  const [chosen, choose] = useState<boolean>()
  useLayoutEffect(() => system.addEventListener('change', ({ matches }) => setPreferred(matches)), [system])
  useLayoutEffect(() => {
    if (chosen !== undefined) document.documentElement.style.colorScheme = chosen ? 'dark' : 'light'
  }, [chosen])
  const isDark = chosen ?? preferred
  return (
    <IconButton
      icon={isDark ? 'sun' : 'moon'}
      label={`Switch to the ${isDark ? 'light' : 'dark'} theme`}
      onClick={() => choose(!isDark)}
    />
  )
}

/** The bar at the top of the page, with the search box. */
export function PageHeader({ query, onQuery }: { query: string; onQuery(query: string): void }) {
  const { report, matches } = useView()
  const input = useRef<HTMLInputElement>(null)
  useLayoutEffect(() => {
    addEventListener('keydown', (event) => {
      if (event.key !== '/' || event.target === input.current) return
      event.preventDefault()
      input.current?.select()
    })
  }, [])
  const found = [plural(matches.subjects.length, 'result'), plural(matches.nodes.length, 'node')]
  return (
    <header class="masthead">
      <p class="brand">
        <Icon name="logo" />
        stowage <span>{report.command}</span>
      </p>
      <p class="found" role="status">
        {matches.query && found.join(', ')}
      </p>
      <search>
        <Icon name="search" />
        <input
          ref={input}
          type="search"
          aria-label="Search"
          placeholder="Search workloads, nodes, labels, taints"
          spellcheck={false}
          value={query}
          onInput={({ currentTarget }) => onQuery(currentTarget.value)}
        />
        <kbd>/</kbd>
      </search>
      <ThemeToggle />
    </header>
  )
}

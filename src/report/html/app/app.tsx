import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import type { PageData } from '../page-data.js'
import { ClusterMap } from './cluster-map.js'
import { highlightsFor } from './highlights.js'
import { Matrix } from './matrix.js'
import { NodePanel } from './node-panel.js'
import { PageHeader } from './page-header.js'
import { search } from './search.js'
import { SubjectList } from './subject-list.js'
import { SubjectPanel } from './subject-panel.js'
import { Timeline } from './timeline.js'
import { Concerns, Notes, Verdict } from './verdict.js'
import { type View, ViewContext } from './view.js'

/**
 * The subject that is picked when the page opens: the first, which is the worst. None is picked if the survival matrix
 * is shown, or if many subjects are all well, since the overview then says more.
 */
function firstPick({ tone, subjects, matrix }: PageData): number | undefined {
  return subjects.length === 0 || matrix || (tone === 'good' && subjects.length > 10) ? undefined : 0
}

/** The whole page. It holds the state of the search and of what is picked. */
export function App({ report }: { report: PageData }) {
  const [query, setQuery] = useState('')
  const [pickedSubject, setSubject] = useState(firstPick(report))
  const [finding, pickFinding] = useState<number>()
  const [pickedNode, pickNode] = useState<number>()
  const subject = pickedSubject === undefined ? undefined : report.subjects[pickedSubject]
  const pickedFinding = finding ?? subject?.findings.findIndex(({ blocks }) => blocks.length > 0) ?? -1
  const matches = useMemo(() => search(report, query), [report, query])
  const highlights = useMemo(() => highlightsFor(report, subject, pickedFinding), [report, subject, pickedFinding])

  function pickSubject(index: number | undefined): void {
    setSubject(index)
    pickFinding(undefined)
    pickNode(undefined)
  }

  const inspector = useRef<HTMLDivElement>(null)
  useLayoutEffect(() => {
    inspector.current?.scrollTo(0, 0)
  }, [pickedSubject, pickedNode])

  useLayoutEffect(() => {
    const stepBack = ({ key }: KeyboardEvent) => {
      if (key !== 'Escape') return
      if (pickedNode !== undefined) pickNode(undefined)
      else if (query) setQuery('')
      else pickSubject(undefined)
    }
    addEventListener('keydown', stepBack)
    return () => removeEventListener('keydown', stepBack)
  }, [pickedNode, query])

  const picks = { subject, pickedSubject, pickedFinding, pickedNode, pickSubject, pickFinding, pickNode }
  const view: View = { report, matches, highlights, ...picks }
  return (
    <ViewContext.Provider value={view}>
      <PageHeader query={query} onQuery={setQuery} />
      <main>
        <Verdict />
        <div class="columns">
          <SubjectList />
          <div ref={inspector} class="inspector">
            {pickedNode !== undefined && <NodePanel index={pickedNode} />}
            <SubjectPanel key={pickedSubject} />
          </div>
          <div class="stage">
            <Concerns />
            {report.matrix && <Matrix matrix={report.matrix} />}
            <ClusterMap />
            {report.history?.episodes.length ? <Timeline history={report.history} /> : null}
            <Notes />
          </div>
        </div>
      </main>
    </ViewContext.Provider>
  )
}

import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks'
import type { Report } from '../report.js'
import { ClusterMap } from './cluster-map.js'
import { Masthead } from './masthead.js'
import { Matrix } from './matrix.js'
import { NodePanel } from './node-panel.js'
import { search } from './search.js'
import { spotlightOn } from './spotlight.js'
import { SubjectList } from './subject-list.js'
import { SubjectPanel } from './subject-panel.js'
import { Timeline } from './timeline.js'
import { Concerns, Notes, Verdict } from './verdict.js'
import { type View, ViewContext } from './view.js'

/** Subjects come worst first. A matrix says more than any one of them, and so does the load if many are all well. */
function firstPick({ tone, subjects, matrix }: Report): number | undefined {
  return subjects.length === 0 || matrix || (tone === 'good' && subjects.length > 10) ? undefined : 0
}

export function App({ report }: { report: Report }) {
  const [query, setQuery] = useState('')
  const [pickedSubject, setSubject] = useState(firstPick(report))
  const [finding, pickFinding] = useState<number>()
  const [pickedNode, pickNode] = useState<number>()
  const subject = pickedSubject === undefined ? undefined : report.subjects[pickedSubject]
  const pickedFinding = finding ?? subject?.findings.findIndex(({ blocks }) => blocks.length > 0) ?? -1
  const matches = useMemo(() => search(report, query), [report, query])
  const spotlight = useMemo(() => spotlightOn(report, subject, pickedFinding), [report, subject, pickedFinding])

  function pickSubject(place: number | undefined): void {
    setSubject(place)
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
  const view: View = { report, matches, spotlight, ...picks }
  return (
    <ViewContext.Provider value={view}>
      <Masthead query={query} onQuery={setQuery} />
      <main>
        <Verdict />
        <div class="columns">
          <SubjectList />
          <div ref={inspector} class="inspector">
            {pickedNode !== undefined && <NodePanel place={pickedNode} />}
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

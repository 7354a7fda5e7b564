import { useMemo } from 'preact/hooks'
import { groupBy } from '../../../kube/collections.js'
import type { History } from '../page-data.js'
import { EventLog } from './event-log.js'
import { LegendItem } from './legend.js'
import { usePages } from './pages.js'
import { AxisLabels, ServingChart, timeAxis } from './serving-chart.js'
import { at, useView } from './view.js'

/** The "Timeline" section of the page: a chart of serving pods for each workload, and the event log. */
export function Timeline({ history }: { history: History }) {
  const { kinds, episodes } = history
  const { report, matches, pickedSubject } = useView()
  const { subjects } = report
  const { axis, evictions } = useMemo(() => {
    const isEviction = kinds.map(({ type }) => type === 'Evicted' || type === 'Preempted')
    const ends = [episodes.at(-1), ...subjects.map(({ serving }) => serving?.at(-1))]
    return {
      axis: timeAxis(ends.reduce((latest, end) => Math.max(latest, end?.at ?? 0), 0)),
      evictions: groupBy(
        episodes.filter(({ kind }) => isEviction[kind]),
        ({ subject }) => subject,
      ),
    }
  }, [history, subjects])
  const lanes = matches.subjects.filter((index) => at(subjects, index).serving?.length)
  const { shown, pager } = usePages(lanes, 6, 'workloads', lanes.indexOf(pickedSubject ?? -1))
  return (
    <section class="card" aria-label="Timeline">
      <header>
        <h2>Timeline</h2>
        <ul class="legend" aria-label="Legend">
          <LegendItem classes="serving">serving</LegendItem>
          <LegendItem classes="wanted">missing</LegendItem>
          <LegendItem classes="pin">evicted</LegendItem>
        </ul>
      </header>
      <div class="lanes">
        {shown.map((index) => (
          <ServingChart key={index} index={index} axis={axis} evictions={evictions.get(index) ?? []} />
        ))}
        {shown.length > 0 && <AxisLabels axis={axis} />}
      </div>
      {pager}
      <EventLog history={history} />
    </section>
  )
}

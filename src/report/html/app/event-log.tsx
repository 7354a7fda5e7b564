import { useState } from 'preact/hooks'
import { formatDuration } from '../../../kube/duration.js'
import type { ClusterMap } from '../../../questions/cluster-map.js'
import type { TimelineEvent } from '../../../questions/results.js'
import { describeEvents, eventVerb, type SimilarEvents } from '../../sentences/events.js'
import type { EventGroup, History } from '../page-data.js'
import { usePages } from './pages.js'
import { at, useView } from './view.js'

/** Expands a row of the log into its single events. */
function eventsOf(
  { at: when, kind, pods, nodes, by, jobs }: EventGroup,
  { kinds }: History,
  map: ClusterMap,
): SimilarEvents {
  const eventAt = (index: number): TimelineEvent => ({
    ...at(kinds, kind),
    at: when,
    pod: pods[index],
    node: map.nodes[nodes[index] ?? -1]?.name,
    by: by?.[index],
    workload: jobs?.[index],
  })
  const more = Math.max(1, pods.length, nodes.length, jobs?.length ?? 0) - 1
  return [eventAt(0), ...Array.from({ length: more }, (_, index) => eventAt(index + 1))]
}

function EachEvent({ events }: { events: SimilarEvents }) {
  const { shown, pager } = usePages(events, 10, 'events')
  return (
    <>
      <ul class="lines hint">
        {shown.map((event, index) => (
          <li key={index}>{describeEvents([{ ...event, reason: undefined }])}</li>
        ))}
      </ul>
      {pager}
    </>
  )
}

function EventGroupRow({ events, showsTime }: { events: SimilarEvents; showsTime: boolean }) {
  const [isOpen, setOpen] = useState(false)
  const { text, tone = 'quiet' } = eventVerb(events[0])
  return (
    <li class={showsTime ? 'instant' : ''}>
      <time>{formatDuration(events[0].at)}</time>
      <span class={`event ${tone}`}>{text}</span>
      {events.length === 1 ? (
        <p>{describeEvents(events)}</p>
      ) : (
        <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
          <summary>{describeEvents(events)}</summary>
          {isOpen && <EachEvent events={events} />}
        </details>
      )}
    </li>
  )
}

/** The list of a run's events. A row that stands for several can be opened. */
export function EventLog({ history }: { history: History }) {
  const { report, matches, subject, pickedSubject } = useView()
  const [narrowed, narrow] = useState(false)
  const canNarrow = subject?.serving !== undefined
  const listed = matches.episodes
    .map((index) => at(history.episodes, index))
    .filter((group) => !narrowed || !canNarrow || group.subject === pickedSubject)
  const { shown, pager } = usePages(listed, 12, 'entries')
  return (
    <div class="part">
      <div class="part-head">
        <h3 class="eyebrow">Events</h3>
        {canNarrow && (
          <label class="hint">
            <input type="checkbox" checked={narrowed} onChange={() => narrow(!narrowed)} /> Only {subject.name}
          </label>
        )}
      </div>
      {listed.length === 0 && <p class="empty">No event matches.</p>}
      <ol class="events" aria-label="Events">
        {shown.map((group, index) => (
          <EventGroupRow
            key={group}
            events={eventsOf(group, history, report.map)}
            showsTime={group.at !== shown[index - 1]?.at}
          />
        ))}
      </ol>
      {pager}
    </div>
  )
}

import { useState } from 'preact/hooks'
import { formatDuration } from '../../../kube/duration.js'
import type { ClusterMap } from '../../../questions/cluster-map.js'
import type { TimelineEvent } from '../../../questions/results.js'
import { describeEvents, eventVerb, type LikeEvents } from '../../sentences/events.js'
import type { Episode, History } from '../report.js'
import { usePages } from './pages.js'
import { at, useView } from './view.js'

function eventsOf({ at: when, kind, pods, nodes, by }: Episode, { kinds }: History, map: ClusterMap): LikeEvents {
  const eventAt = (place: number): TimelineEvent => ({
    ...at(kinds, kind),
    at: when,
    pod: pods[place],
    node: map.nodes[nodes[place] ?? -1]?.name,
    by: by?.[place],
  })
  const more = Math.max(1, pods.length, nodes.length) - 1
  return [eventAt(0), ...Array.from({ length: more }, (_, place) => eventAt(place + 1))]
}

function EachEvent({ events }: { events: LikeEvents }) {
  const { shown, pager } = usePages(events, 10, 'events')
  return (
    <>
      <ul class="lines hint">
        {shown.map((event, place) => (
          <li key={place}>{describeEvents([{ ...event, reason: undefined }])}</li>
        ))}
      </ul>
      {pager}
    </>
  )
}

function EpisodeRow({ events, showsTime }: { events: LikeEvents; showsTime: boolean }) {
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

export function EventLog({ history }: { history: History }) {
  const { report, matches, subject, pickedSubject } = useView()
  const [narrowed, narrow] = useState(false)
  const canNarrow = subject?.serving !== undefined
  const listed = matches.episodes
    .map((place) => at(history.episodes, place))
    .filter((episode) => !narrowed || !canNarrow || episode.subject === pickedSubject)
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
        {shown.map((episode, place) => (
          <EpisodeRow
            key={episode}
            events={eventsOf(episode, history, report.map)}
            showsTime={episode.at !== shown[place - 1]?.at}
          />
        ))}
      </ol>
      {pager}
    </div>
  )
}

import { formatDuration } from '../../kube/duration.js'
import type { TimelineEvent } from '../../questions/results.js'
import { atMost, tableOf } from '../document/bounded.js'
import { type Block, folded, quiet, strong } from '../document/model.js'
import { describeEvents, eventVerb, groupByInstant, groupOverRun, type SimilarEvents } from '../sentences/events.js'

const MAX_ROWS = 50

function timeOf(events: SimilarEvents): string {
  const [from, until] = [events[0].at, events.at(-1)?.at ?? 0]
  return until > from ? `${formatDuration(from)} to ${formatDuration(until)}` : formatDuration(from)
}

/** The table of a run's events in time order. If that is long, events of one type and reason share a row. */
export function timelineSection(events: readonly TimelineEvent[], most = MAX_ROWS): Block[] {
  const byInstant = groupByInstant(events)
  const isLong = byInstant.length > most
  const groups = isLong ? groupOverRun(events) : byInstant
  const times = groups.slice(0, MAX_ROWS).map(timeOf)
  const table = tableOf([...groups.entries()], {
    most: atMost(most, MAX_ROWS),
    noun: 'row',
    plain: true,
    columns: {
      TIME: ([row]) => (times[row] === times[row - 1] ? '' : (times[row] ?? '')),
      EVENT: ([, [first]]) => eventVerb(first),
      DETAILS: ([, alike]) => describeEvents(alike),
    },
  })
  const aside = isLong ? [quiet(` (like events together; -o json has each of the ${events.length})`)] : []
  return folded([strong('Timeline'), ...aside], table)
}

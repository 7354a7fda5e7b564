import { sumOf } from '../../kube/collections.js'
import { formatDuration } from '../../kube/duration.js'
import { plural } from '../../kube/wording.js'
import type { TimelineEvent } from '../../questions/results.js'
import { type Block, type Cell, folded, quiet, strong } from '../document/model.js'
import { describeEvents, eventVerb, foldEvents, type LikeEvents } from '../sentences/events.js'

const FIRST_ROWS = 30
const LAST_ROWS = 10

function rowsOf(groups: readonly LikeEvents[]): Cell[][] {
  return groups.map((events, position) => {
    const [first] = events
    const time = groups[position - 1]?.[0].at === first.at ? '' : formatDuration(first.at)
    return [time, eventVerb(first), describeEvents(events)]
  })
}

/** Of a long one, how it starts and how it ends. */
function shownRows(groups: readonly LikeEvents[]): Cell[][] {
  if (groups.length <= FIRST_ROWS + LAST_ROWS + 1) return rowsOf(groups)
  const skipped = sumOf(groups.slice(FIRST_ROWS, -LAST_ROWS), (events) => events.length)
  const gap = ['', quiet('...'), quiet(`${plural(skipped, 'more event')}; -o json has all`)]
  return [...rowsOf(groups.slice(0, FIRST_ROWS)), gap, ...rowsOf(groups.slice(-LAST_ROWS))]
}

export function timelineSection(events: readonly TimelineEvent[]): Block[] {
  if (events.length === 0) return []
  const rows = shownRows(foldEvents(events))
  return folded(strong('Timeline'), [{ type: 'table', head: ['TIME', 'EVENT', 'DETAILS'], plain: true, rows }])
}

// What a long report says in place of its sections on changes, placements and events: one row for each.
import { groupBy } from '../../kube/collections.js'
import { formatDuration } from '../../kube/duration.js'
import { keyOf } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import type { PodOwners } from '../../questions/answer.js'
import type { TimelineEvent, WorkloadResult } from '../../questions/results.js'
import { type Block, paragraph, quiet, strong } from '../document/model.js'
import { eventVerb } from '../sentences/events.js'
import { someOf } from '../sentences/names.js'

/** A table with a row for each title that has a text. */
export function digest(rows: Readonly<Record<string, string | undefined>>): Block[] {
  const filled = Object.entries(rows).flatMap(([title, text]) => (text ? [[strong(title), text]] : []))
  if (filled.length === 0) return []
  return [{ type: 'table', head: ['', ''], plain: true, rows: filled }, paragraph(quiet('-o wide has the details.'))]
}

export function preemptionsInShort(events: readonly TimelineEvent[], owners: PodOwners): string | undefined {
  const victims = events.filter(({ type }) => type === 'Preempted')
  if (victims.length === 0) return undefined
  const workloads = new Set(victims.map(({ pod = '' }) => owners.get(pod))).size
  const preemptors = new Set(victims.flatMap(({ by }) => by ?? [])).size
  return `${plural(victims.length, 'pod')} of ${plural(workloads, 'workload')}, by ${preemptors > 0 ? plural(preemptors, 'pod') : 'their queues'}`
}

/** "over 12m: 167 failed, 4000 evicted, 3000 placed" */
export function eventsInShort(events: readonly TimelineEvent[]): string | undefined {
  const last = events.at(-1)
  if (!last) return undefined
  const counts = [...groupBy(events, (event) => eventVerb(event).text)].map(
    ([verb, alike]) => `${new Set(alike.map(({ pod, node }) => pod ?? node)).size} ${verb}`,
  )
  return `over ${formatDuration(last.at)}: ${counts.join(', ')}`
}

export function alreadyShortInShort(workloads: readonly WorkloadResult[]): string | undefined {
  return workloads.length > 0 ? `${someOf(workloads.map(keyOf), 60)} (no finding; see stowage why)` : undefined
}

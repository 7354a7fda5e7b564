import { groupBy } from '../../kube/collections.js'
import type { RunAnswer } from '../../questions/answer.js'
import { Table } from '../../questions/cluster-map-table.js'
import { foldEvents } from '../sentences/events.js'
import type { Atlas } from './atlas.js'
import type { History } from './report.js'

/** A run's events, folded. `subjects` has the place of each workload's subject. */
export function historyOf(run: RunAnswer, subjects: Map<string, number>, atlas: Atlas): History {
  const owners = run.ownersOfAll()
  const kinds = new Table<History['kinds'][number]>()
  const episodes = foldEvents(run.result.events).flatMap((alike) => {
    const [{ at, type, reason, disruption }] = alike
    const kind = kinds.placeOf({ type, reason, disruption })
    return [...groupBy(alike, ({ pod = '' }) => subjects.get(owners.get(pod) ?? ''))].map(([subject, own]) => ({
      at,
      kind,
      subject,
      pods: own.flatMap(({ pod }) => pod ?? []),
      nodes: own.some(({ node }) => node) ? own.map(({ node }) => atlas.node(node) ?? -1) : [],
      by: type === 'Preempted' ? own.map(({ by = '' }) => by) : undefined,
    }))
  })
  return { kinds: kinds.rows, episodes }
}

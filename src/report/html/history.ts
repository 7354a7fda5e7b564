import { groupBy } from '../../kube/collections.js'
import type { RunAnswer } from '../../questions/answer.js'
import { UniqueRows } from '../../questions/cluster-map-table.js'
import { groupByInstant } from '../sentences/events.js'
import type { MapIndex } from './map-index.js'
import type { History } from './page-data.js'

/** Groups a run's events into the rows of the page's event log. `subjects` has the subject index of each workload. */
export function historyOf(run: RunAnswer, subjects: Map<string, number>, mapIndex: MapIndex): History {
  const owners = run.ownersOfAll()
  const kinds = new UniqueRows<History['kinds'][number]>()
  const episodes = groupByInstant(run.result.events).flatMap((alike) => {
    const [{ at, type, reason, disruption }] = alike
    const kind = kinds.indexOf({ type, reason, disruption })
    return [...groupBy(alike, ({ pod = '', workload }) => subjects.get(workload ?? owners.get(pod) ?? ''))].map(
      ([subject, own]) => ({
        at,
        kind,
        subject,
        pods: own.flatMap(({ pod }) => pod ?? []),
        nodes: own.some(({ node }) => node) ? own.map(({ node }) => mapIndex.node(node) ?? -1) : [],
        by: type === 'Preempted' ? own.map(({ by = '' }) => by) : undefined,
        jobs: alike[0].workload ? own.flatMap(({ workload }) => workload ?? []) : undefined,
      }),
    )
  })
  return { kinds: kinds.rows, episodes }
}

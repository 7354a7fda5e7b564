import { groupBy } from '../../kube/collections.js'
import { Table } from '../../questions/cluster-map-table.js'
import type { Simulation } from '../../simulation/simulation.js'
import { foldEvents } from '../sentences/events.js'
import type { Atlas } from './atlas.js'
import type { History } from './report.js'

/** By pod: `Kind namespace/name`, which a result does not hold for a pod that is gone. */
function ownersOfPods(before: Simulation, after: Simulation): Map<string, string> {
  const owners = new Map<string, string>()
  for (const pod of before.cluster.podsByKey.values()) owners.set(pod.key, before.workloads.ownerOf(pod).root.title)
  for (const pod of after.pods.newcomers) owners.set(pod.key, after.workloads.ownerOf(pod).root.title)
  return owners
}

/** A run's events, folded. `subjects` has the place of each workload's subject. */
export function historyOf(before: Simulation, after: Simulation, subjects: Map<string, number>, atlas: Atlas): History {
  const owners = ownersOfPods(before, after)
  const kinds = new Table<History['kinds'][number]>()
  const episodes = foldEvents(after.events).flatMap((alike) => {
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

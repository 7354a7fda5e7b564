import type { Cluster } from '../../cluster/cluster.js'
import type { Resource } from '../../kube/kinds.js'
import { keyOf } from '../../kube/objects/meta.js'
import { listSome } from '../../kube/wording.js'
import type { Session } from '../../scheduler/gangs/session.js'

/** A dump does not hold the values of ConfigMaps, so the configuration can only be guessed at from the queues. */
export function noteConfiguration({ cluster, queues }: Session): void {
  cluster.notes.add(
    'volcano-defaults',
    'Volcano is taken to run with its default configuration, in which it never preempts or reclaims.',
  )
  const nested = [...queues.values()].filter(({ object }) => (object.spec?.parent || 'root') !== 'root')
  if (nested.length === 0) return
  cluster.notes.add(
    'volcano-configuration',
    `Queues have parents (${listSome(nested.map(({ name }) => name).sort())}), which suggests Volcano's capacity plugin. That is not modelled: shares follow weights.`,
  )
}

export function noteIfConfigures({ notes }: Cluster, { kind, object }: Resource): void {
  if (kind !== 'ConfigMap' || !Object.hasOwn(object.data ?? {}, 'volcano-scheduler.conf')) return
  notes.add(
    'volcano-configuration',
    `ConfigMap ${keyOf(object.metadata)} configures Volcano. It is not read: only the default configuration is modelled.`,
  )
}

export function noteNetworkTopology({ notes }: Cluster, title: string): void {
  notes.add(
    'network-topology',
    `${title} asks for a network topology or partitions, which are not modelled: its pods are placed on any nodes, so the real gang may wait longer.`,
  )
}

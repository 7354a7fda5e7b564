import type { Cluster } from '../../../cluster/cluster.js'
import type { Caveat } from '../../../kube/notes.js'
import { type AskedPod, configCaveats } from '../config/caveats.js'
import type { FoundConfig } from '../config/find-config.js'
import { VOLCANO_SCHEDULER } from '../gang.js'
import { topologyCaveat } from '../topology/caveats.js'
import { skippedFilterCaveat } from './profile-caveats.js'
import { DEFAULT_QUEUE } from './queues.js'

/** A caveat if nothing shows that Volcano is installed. An installed Volcano has at least the Queue `default`. */
function installation({ objects, coverage }: Cluster): Caveat | undefined {
  const isShown = coverage.schedulers.has(VOLCANO_SCHEDULER) || objects.count('Queue') > 0
  if (isShown || coverage.provenance.source === 'hand') return undefined
  const advice = coverage.isComplete('Queue') ? 'Install it first.' : coverage.howToAdd('Queue')
  const message = `Nothing shows that Volcano is installed: the input has no Queue, and no pod that it placed. ${advice}`
  return { code: 'unknown-scheduler', message }
}

function queue(name: string | undefined, { objects, coverage }: Cluster): Caveat | undefined {
  if (!name || name === DEFAULT_QUEUE || objects.get('Queue', name) || coverage.isComplete('Queue')) return undefined
  const message = `The dump has no Queues, so queue ${name} is taken to be open, with weight 1 and no limits.`
  return { code: 'assumed-queue', message: `${message} ${coverage.howToAdd('Queue')}` }
}

/** The caveats for a pod: what is unknown about Volcano, or is not modelled. */
export function volcanoCaveats(cluster: Cluster, found: FoundConfig, asked: AskedPod): (Caveat | undefined)[] {
  const { gang } = asked
  return [
    ...configCaveats(cluster, found, asked),
    skippedFilterCaveat(asked.shape, found.config),
    installation(cluster),
    queue(gang?.spec?.queue, cluster),
    gang && topologyCaveat(gang, cluster, found),
  ]
}

import type { Cluster } from '../../cluster/cluster.js'
import { claimsDevices } from '../../cluster/devices/extended-resources.js'
import type { Caveat } from '../../kube/notes.js'
import { leakingCounters } from '../../scheduler/devices/caveats.js'
import { podClaimsOf } from '../../scheduler/devices/pod-claims.js'
import { autoscalerCaveat } from '../../simulation/autoscaling/signs.js'
import type { PodToPlace } from '../verdict/effects.js'
import { otherSystemCaveat } from './operating-systems.js'
import { sharedVolumeCaveat } from './shared-volumes.js'

/** Caches the caveat about a node autoscaler, so the cluster is searched once, and only if a pod stays Pending. */
class Autoscaling {
  readonly caveat: Caveat | undefined

  constructor(cluster: Cluster) {
    this.caveat = autoscalerCaveat(cluster)
  }
}

/** The caveats about scheduling that could change where a pod goes, or whether it is placed. */
export function schedulingCaveats(pod: PodToPlace): (Caveat | undefined)[] {
  const { sim, shape, workload, isNew, isPlaced } = pod
  const { cluster, settings, schedulers } = sim
  if (shape.spec.nodeName) return []
  const ofScheduler = schedulers.backEndFor(shape).caveatsFor(shape, workload, isPlaced)
  if (!isPlaced) {
    const mayGetNode = !settings.nodePools && !shape.isDaemon
    return [mayGetNode ? cluster.part(Autoscaling).caveat : undefined, ...ofScheduler]
  }
  const counters = claimsDevices(shape, cluster) ? leakingCounters(podClaimsOf(shape, cluster), cluster) : undefined
  return [...ofScheduler, counters, ...(isNew ? [otherSystemCaveat(pod), sharedVolumeCaveat(pod)] : [])]
}

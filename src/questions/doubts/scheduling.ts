import type { Cluster } from '../../cluster/cluster.js'
import type { Caveat } from '../../kube/notes.js'
import { leakingCounters } from '../../scheduler/devices/caveats.js'
import { podClaimsOf } from '../../scheduler/devices/pod-claims.js'
import { autoscalerCaveat } from '../../simulation/autoscaling/signs.js'
import { gangAwaitedBy } from '../../simulation/gangs/native-gangs.js'
import type { AskedPod } from '../verdict/touched.js'
import { volcanoCaveats } from './volcano.js'

function unknownFilters({ shape, workload }: AskedPod): Caveat[] {
  const { unknownFilters = [] } = workload.sim.queue.profileFor(shape.schedulerName) ?? {}
  const asksFor = (resource: string) => shape.demands.requests.has(resource)
  return unknownFilters.flatMap(({ resources, ...caveat }) => ((resources?.some(asksFor) ?? true) ? caveat : []))
}

function gangPreemption({ shape, workload: { sim } }: AskedPod): Caveat | undefined {
  const [pod] = shape.pods
  const gang = pod && gangAwaitedBy(sim, pod)
  if (!gang?.present.isMet || !sim.cluster.hasPlacedPodBelow(shape.priority)) return undefined
  const message = `Gang ${gang.key} outranks running pods. Preemption for a gang is not modelled, so it may start where stowage says that it waits. Try it on a test cluster.`
  return { code: 'gang-preemption', message }
}

/** Looks through the cluster once, and only if a pod stays Pending. */
class Autoscaling {
  readonly caveat: Caveat | undefined

  constructor(cluster: Cluster) {
    this.caveat = autoscalerCaveat(cluster)
  }
}

/** What could send a pod elsewhere, or nowhere. */
export function schedulingCaveats(pod: AskedPod): (Caveat | undefined)[] {
  const { shape, workload, isPlaced } = pod
  const { cluster, settings } = workload.sim
  if (shape.spec.nodeName) return []
  if (!isPlaced) {
    const mayGetNode = !settings.nodePools && !shape.isDaemon
    return [mayGetNode ? cluster.part(Autoscaling).caveat : undefined, gangPreemption(pod), ...volcanoCaveats(pod)]
  }
  const counters = shape.spec.resourceClaims?.length ? leakingCounters(podClaimsOf(shape, cluster), cluster) : undefined
  return [...unknownFilters(pod), counters, ...volcanoCaveats(pod)]
}

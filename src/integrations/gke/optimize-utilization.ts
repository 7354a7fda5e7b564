import type { Cluster } from '../../cluster/cluster.js'
import { isMirror, type Pod } from '../../cluster/pod.js'
import { isInferred } from '../../kube/inferred.js'
import { Template } from '../../kube/template.js'
import { DEFAULT_SCHEDULER } from '../../kube/well-known.js'
import { GKE_PACKING_SCHEDULER } from '../../scheduler/configuration.js'
import { ownersOf } from '../../simulation/admission/owners.js'
import type { PodMutator } from '../../simulation/admission/pod-mutator.js'
import { ADMITTED } from '../../simulation/admission/ruling.js'

// Under the autoscaling profile optimize-utilization, GKE gives the default scheduler's pods to one that packs nodes.

/** Whether the pod's own template asks for the packing scheduler, so that the pod says nothing about the profile. */
function asksForPacking({ shape }: Pod, cluster: Cluster): boolean {
  return ownersOf(shape, cluster)
    .filter(({ object }) => !isInferred(object.metadata))
    .flatMap((owner) => Template.allOf(owner))
    .some(({ object }) => object.spec?.schedulerName === GKE_PACKING_SCHEDULER)
}

/** Whether the cluster has that profile. It is a setting outside the cluster, so the newest pods have to show it. */
export function optimizesUtilization(cluster: Cluster): boolean {
  if (!cluster.coverage.schedulers.has(GKE_PACKING_SCHEDULER)) return false
  const pods = [...cluster.podsByKey.values()].filter((pod) => !pod.shape.isDaemon && !isMirror(pod))
  const lastUnchanged = pods.reduce(
    (latest, { shape, createdAt }) =>
      shape.schedulerName === DEFAULT_SCHEDULER ? Math.max(latest, createdAt) : latest,
    0,
  )
  return pods.some(
    (pod) =>
      pod.shape.schedulerName === GKE_PACKING_SCHEDULER &&
      pod.createdAt >= lastUnchanged &&
      !asksForPacking(pod, cluster),
  )
}

export const OPTIMIZE_UTILIZATION: PodMutator = {
  withoutOwnChanges: (mutation) => ({
    ...mutation,
    rules: mutation.rules.filter(({ value }) => value !== GKE_PACKING_SCHEDULER),
  }),
  mutate({ spec }) {
    if ((spec.schedulerName || DEFAULT_SCHEDULER) === DEFAULT_SCHEDULER) spec.schedulerName = GKE_PACKING_SCHEDULER
    return ADMITTED
  },
}

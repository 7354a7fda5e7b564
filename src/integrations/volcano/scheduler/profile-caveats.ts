import type { PodShape } from '../../../cluster/pod-shape.js'
import type { Caveat } from '../../../kube/notes.js'
import { mountsClaims } from '../../../scheduler/volumes/pod-claims.js'
import type { VolcanoConfig } from '../config/config.js'
import { runsFilter } from './profile.js'

/** A caveat if Volcano skips a filter without which the kubelet may reject the pod, or never start it. */
export function skippedFilterCaveat(shape: PodShape, config: VolcanoConfig): Caveat | undefined {
  const { nodeSelector = {}, affinity, resourceClaims = [] } = shape.spec
  const needs = {
    NodeAffinity:
      Object.keys(nodeSelector).length > 0 || affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution,
    NodePorts: shape.demands.hostPorts.length > 0,
    VolumeBinding: mountsClaims(shape),
    DynamicResources: resourceClaims.length > 0,
  }
  const [skipped] = Object.entries(needs).find(([filter, isNeeded]) => isNeeded && !runsFilter(config, filter)) ?? []
  if (!skipped) return undefined
  const message = `Volcano is configured to skip the filter ${skipped}, so a pod may get a node on which it cannot start. Turn it on in the plugin predicates.`
  return { code: 'volcano-configuration', message }
}

import type { Cluster } from '../../cluster/cluster.js'
import type { Node } from '../../cluster/node.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { accessibleNodesOf, isAccessibleFrom } from '../../cluster/volumes/accessible-nodes.js'
import { Volumes } from '../../cluster/volumes/volumes.js'
import { isConditionTaint } from '../../kube/condition-taints.js'
import type { Caveat } from '../../kube/notes.js'
import { repellingTaints } from '../../kube/tolerations.js'
import { HOSTNAME_LABEL, REQUIRED } from '../../kube/well-known.js'
import { matchesNodeAffinity } from '../../scheduler/plugins/node-affinity.js'
import { podClaimsOf } from '../../scheduler/volumes/pod-claims.js'
import { isExclusive } from '../../simulation/controllers/volume-attachments.js'
import type { PodToPlace } from '../verdict/effects.js'

/** Whether a rule, and not a passing state such as a cordon or a full node, leaves such pods no node but this one. */
function isKeptOn(node: Node, shape: PodShape, cluster: Cluster): boolean {
  const { spec } = shape
  if (spec.affinity?.podAffinity?.[REQUIRED]?.some(({ topologyKey }) => topologyKey === HOSTNAME_LABEL)) return true
  const reaches = podClaimsOf(shape, cluster).map(({ volume }) =>
    accessibleNodesOf(volume?.spec?.nodeAffinity?.required, cluster.index),
  )
  return !cluster.nodes.some(
    (other) =>
      other !== node &&
      matchesNodeAffinity(spec, other) &&
      repellingTaints(other.taints, spec.tolerations).every(isConditionTaint) &&
      reaches.every((reach) => isAccessibleFrom(reach, other)),
  )
}

/** The caveat for replicas that can all use one ReadWriteOnce volume only because they happen to share a node. */
export function sharedVolumeCaveat({ sim: { cluster, workloads }, shape, workload }: PodToPlace): Caveat | undefined {
  for (const { persistentVolumeClaim } of shape.spec.volumes ?? []) {
    const name = persistentVolumeClaim?.claimName
    const users = name === undefined ? [] : [...cluster.part(Volumes).usersOf(shape.namespace, name).keys()]
    const replicas = users.filter((pod) => !pod.terminating && workloads.ownerOf(pod).root === workload)
    const node = replicas[0]?.node
    // Replicas on several nodes cannot start, which is a finding.
    if (!node || replicas.length < 2 || replicas.some((pod) => pod.node !== node)) continue
    const { volume } = podClaimsOf(shape, cluster).find((claim) => claim.name === name) ?? {}
    if (!volume || !isExclusive(volume, cluster) || isKeptOn(node, shape, cluster)) continue
    const risk = `The replicas share the ReadWriteOnce volume of claim ${name}, and no rule keeps them on one node. One that lands on another cannot start (Multi-Attach error).`
    const advice = `Use a ReadWriteMany volume, a claim for each replica, or required pod affinity by ${HOSTNAME_LABEL}.`
    return { code: 'chance', message: `${risk} ${advice}` }
  }
  return undefined
}

import type { ClusterIndex } from '../../cluster/cluster-index.js'
import type { Node } from '../../cluster/node.js'
import { own } from '../../kube/collections.js'
import { OLD_REGION_LABEL, OLD_ZONE_LABEL, REGION_LABEL, ZONE_LABEL } from '../../kube/well-known.js'
import type { Filter, Plugin } from '../plugin.js'
import {
  missingVolume,
  mountsClaims,
  type PodClaim,
  podClaimsOf,
  volumeBlocker,
  watchClaims,
} from '../volumes/pod-claims.js'

/** Each topology label that a volume may have, and the label to read on a node that lacks it. */
const TOPOLOGY_LABELS = [
  [OLD_ZONE_LABEL, ZONE_LABEL],
  [OLD_REGION_LABEL, REGION_LABEL],
  [ZONE_LABEL, ZONE_LABEL],
  [REGION_LABEL, REGION_LABEL],
] as const

/** Upstream takes a node without any such label to be in a cluster of one zone. */
function isZoneless(node: Node): boolean {
  return TOPOLOGY_LABELS.every(([key]) => node.label(key) === undefined)
}

function labelFilters({ name, volume }: PodClaim, index: ClusterIndex): Filter[] {
  return TOPOLOGY_LABELS.flatMap(([key, successor]) => {
    // A disk that is replicated lists its zones. A list with an empty entry is ignored.
    const places = (own(volume?.metadata.labels, key) ?? '').split('__').map((place) => place.trim())
    if (places.includes('')) return []
    const column = index.column(`volume zone ${key} ${places}`, (node) =>
      Number(isZoneless(node) || places.includes(node.label(key) ?? node.label(successor) ?? '')),
    )
    const text = `the volume of claim ${name} is labelled ${key}=${places.join(' or ')}`
    return {
      kind: 'group',
      dependsOn: [column],
      passes: (node) => column[node.index] === 1,
      blockers: () => [volumeBlocker('node(s) had no available volume zone', text)],
    }
  })
}

/** Keeps a pod in the zones and regions that its volumes are labelled with. */
export const volumeZone: Plugin = {
  name: 'VolumeZone',
  prepare(shape, cluster) {
    if (!mountsClaims(shape)) return {}
    const claims = podClaimsOf(shape, cluster).filter(({ ephemeral }) => !ephemeral)
    const isStale = watchClaims(claims, shape, cluster)
    const lacking = claims.find(({ claim, volume }) => claim?.spec?.volumeName && !volume)
    if (!lacking) return { filters: claims.flatMap((claim) => labelFilters(claim, cluster.index)), isStale }
    const reason = `persistentvolume "${lacking.claim?.spec?.volumeName}" not found`
    return { preFilterBlocker: { ...missingVolume(reason, lacking, cluster), stage: 'PreFilter' }, isStale }
  },
}

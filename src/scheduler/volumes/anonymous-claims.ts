import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { classNameOf, isBound, SELECTED_NODE_ANNOTATION } from '../../cluster/volumes/claims.js'
import { migratedDisk } from '../../cluster/volumes/migration.js'
import { Volumes } from '../../cluster/volumes/volumes.js'
import { own } from '../../kube/collections.js'
import type { Volume } from '../../kube/objects/pod.js'
import { claimBlockerOf } from './binding-blockers.js'
import { type AnonymousClaim, type PodClaim, podClaimOf, podClaimsOf } from './pod-claims.js'

function anonymize({ claim, volume, preBound }: PodClaim, name: string): AnonymousClaim | undefined {
  if (!claim || preBound || own(claim.metadata.annotations, SELECTED_NODE_ANNOTATION) !== undefined) return undefined
  const header = { apiVersion: 'v1', kind: claim.kind, metadata: { name, namespace: claim.metadata.namespace } }
  const spec = { ...claim.spec, storageClassName: classNameOf(claim) }
  if (!isBound(claim)) return { claim: { ...header, spec }, volume: undefined }
  if (!volume || migratedDisk(volume.spec ?? {})) return undefined

  const { nodeAffinity, csi } = volume.spec ?? {}
  return {
    claim: { ...header, spec: { volumeName: name }, status: { phase: 'Bound' } },
    volume: {
      apiVersion: 'v1',
      kind: volume.kind,
      metadata: { name, labels: volume.metadata.labels },
      spec: { nodeAffinity, csi: csi && { driver: csi.driver, volumeHandle: name } },
    },
  }
}

/**
 * A shape's volumes, with an anonymous claim in place of each claim that no placed pod uses. Such a claim asks the same
 * of a node as any other of its class, size and topology. `undefined` if a claim keeps the pod off all nodes.
 */
export function anonymizeVolumes(shape: PodShape, cluster: Cluster): (Volume | AnonymousClaim)[] | undefined {
  const { namespace, podName = '', spec } = shape
  const claims = podClaimsOf(shape, cluster)
  if (claimBlockerOf(claims, shape, cluster)) return undefined
  return (spec.volumes ?? []).map((entry) => {
    const podClaim = podClaimOf(entry, shape, podName, cluster)
    if (!podClaim || cluster.part(Volumes).usersOf(namespace, podClaim.name).size > 0) return entry
    const anonymous = anonymize(podClaim, `<claim ${claims.findIndex(({ name }) => name === podClaim.name)}>`)
    // VolumeZone ignores the labels of an ephemeral volume, but would read those of its anonymous copy.
    return !anonymous || (podClaim.ephemeral && anonymous.volume?.metadata.labels) ? entry : anonymous
  })
}

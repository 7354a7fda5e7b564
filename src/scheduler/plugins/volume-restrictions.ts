import type { Cluster } from '../../cluster/cluster.js'
import { ABSENT, type Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { Volumes } from '../../cluster/volumes/volumes.js'
import { sumOf } from '../../kube/collections.js'
import type { Volume } from '../../kube/objects/pod.js'
import { type Blocker, type Filter, type Plugin, type PreparedPlugin, sameOnEveryNode } from '../plugin.js'
import { missingClaim, mountsClaims, type PodClaim, podClaimsOf, watchClaims } from '../volumes/pod-claims.js'

/** A disk that a pod names directly. Two pods on one node may share it only if both just read. */
interface InlineDisk {
  /** Identifies the disk. An RBD image has one id for each of its monitors. */
  readonly id: string
  readonly readOnly?: boolean | undefined
}

function inlineDisksOf({ gcePersistentDisk: gce, awsElasticBlockStore: ebs, iscsi, rbd }: Volume): InlineDisk[] {
  if (gce) return [{ id: `GCE disk ${gce.pdName}`, readOnly: gce.readOnly }]
  if (ebs) return [{ id: `EBS volume ${ebs.volumeID}` }]
  if (iscsi) return [{ id: `iSCSI target ${iscsi.iqn}`, readOnly: iscsi.readOnly }]
  if (!rbd) return []
  const { monitors = [], pool = 'rbd', image, readOnly } = rbd
  return monitors.map((monitor) => ({ id: `RBD image ${pool}/${image} at ${monitor}`, readOnly }))
}

function diskFilter(disks: readonly InlineDisk[]): Filter {
  const clashes = (disk: InlineDisk, { shape }: Pod) =>
    shape.spec.volumes
      ?.flatMap(inlineDisksOf)
      .some(({ id, readOnly }) => id === disk.id && !(readOnly && disk.readOnly))
  const blockers = (node: Node) =>
    disks.flatMap((disk): Blocker[] => {
      const holder = node.pods.find((pod) => clashes(disk, pod))
      if (!holder) return []
      const summary = `${disk.id} is in use on the node`
      const describe = () => ({ summary, detail: `${summary}, by ${holder.key}` })
      return [{ reason: 'node(s) had no available disk', status: 'Unschedulable', describe }]
    })
  return { kind: 'node', passes: (node) => blockers(node).length === 0, blockers }
}

/** A ReadWriteOncePod claim that is in use blocks every node. Preempting its user helps, on that user's node. */
function readWriteOncePodRule(claims: readonly PodClaim[], { namespace }: PodShape, cluster: Cluster): PreparedPlugin {
  const volumes = cluster.part(Volumes)
  const usersOf = ({ name }: PodClaim) =>
    [...volumes.usersOf(namespace, name)].flatMap(([pod, node]) => (node.index === ABSENT ? [] : pod))
  const uses = () => sumOf(claims, (claim) => usersOf(claim).length)
  const usesAtFirst = uses()
  const isStale = () => uses() !== usesAtFirst
  const busy = claims.filter((claim) => usersOf(claim).length > 0)
  if (busy.length === 0) return { isStale }

  const blockers = busy.map((claim): Blocker => {
    const [user] = usersOf(claim).sort((a, b) => a.id - b.id)
    return {
      reason: cluster.features.readWriteOncePodReason,
      status: 'Unschedulable',
      describe: () => sameOnEveryNode(`claim ${claim.name} is ReadWriteOncePod, and ${user?.key} has it`),
    }
  })
  const filter: Filter = {
    kind: 'pods',
    dependsOn: [],
    countsPod: (pod) => claims.some(({ name }) => volumes.usersOf(namespace, name).has(pod)),
    // Upstream counts each busy claim once, however many use it, and takes one off for each user that it would preempt.
    passes: () => usesAtFirst - uses() >= busy.length,
    blockers: () => blockers,
  }
  return { filters: [filter], isStale }
}

/** Keeps pods from sharing a disk or a ReadWriteOncePod claim that only one of them may use. */
export const volumeRestrictions: Plugin = {
  name: 'VolumeRestrictions',
  prepare(shape, cluster) {
    if (!shape.spec.volumes) return {}
    const disks = shape.spec.volumes.flatMap(inlineDisksOf)
    const filters = disks.length > 0 ? [diskFilter(disks)] : []
    if (!mountsClaims(shape)) return { filters }

    const claims = podClaimsOf(shape, cluster).filter(({ ephemeral }) => !ephemeral)
    const claimsChanged = watchClaims(claims, shape, cluster)
    const missing = claims.find(({ claim }) => !claim)
    if (missing) {
      return {
        preFilterBlocker: { ...missingClaim(missing, shape, cluster), stage: 'PreFilter' },
        isStale: claimsChanged,
      }
    }
    const exclusive = claims.filter(({ claim }) => claim?.spec?.accessModes?.includes('ReadWriteOncePod'))
    const { filters: inUse = [], isStale } = readWriteOncePodRule(exclusive, shape, cluster)
    return { filters: [...filters, ...inUse], isStale: () => claimsChanged() || isStale?.() === true }
  },
}

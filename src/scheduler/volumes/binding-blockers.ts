import type { Cluster } from '../../cluster/cluster.js'
import type { Node } from '../../cluster/node.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { allowedBy, describeSelector } from '../../cluster/volumes/accessible-nodes.js'
import { classNameOf, isBound, provisions, waitsForPod } from '../../cluster/volumes/claims.js'
import { StorageByClass } from '../../cluster/volumes/class-storage.js'
import { Volumes } from '../../cluster/volumes/volumes.js'
import type { Caveat } from '../../kube/notes.js'
import { controllerOf } from '../../kube/objects/meta.js'
import type { VolumeClaimObject } from '../../kube/objects/storage.js'
import { describeAmount } from '../../kube/quantity.js'
import { didYouMean } from '../../kube/suggest.js'
import { type Blocker, type Description, sameOnEveryNode } from '../plugin.js'
import type { BindingFailure } from './binding-plan.js'
import { missingClaim, type PodClaim, volumeBlocker } from './pod-claims.js'

function describeBytes(bytes: number): string {
  return describeAmount('ephemeral-storage', bytes)
}

function unusableClaim(podClaim: PodClaim, shape: PodShape, cluster: Cluster): Blocker | undefined {
  const { name, claim, ephemeral } = podClaim
  if (!claim) return missingClaim(podClaim, shape, cluster)
  if (claim.status?.phase === 'Lost') {
    const volumeName = claim.spec?.volumeName ?? ''
    const reason = `persistentvolumeclaim "${name}" bound to non-existent persistentvolume "${volumeName}"`
    return volumeBlocker(reason, `claim ${name} has lost its volume ${volumeName}`)
  }
  if (claim.metadata.deletionTimestamp) {
    return volumeBlocker(`persistentvolumeclaim "${name}" is being deleted`, `claim ${name} is being deleted`)
  }
  const { namespace, podName } = shape
  if (!ephemeral || podName === undefined || controllerOf(claim.metadata)?.name === podName) return undefined
  const reason = `PVC ${namespace}/${name} was not created for pod ${namespace}/${podName} (pod is not owner)`
  return volumeBlocker(reason, `an ephemeral volume needs the name ${name}, which another claim has`)
}

function unboundClaim({ name, storageClass }: PodClaim, claim: VolumeClaimObject, cluster: Cluster): Blocker {
  const volumes = cluster.part(Volumes)
  const unbound = (why: string, caveat?: Caveat) =>
    volumeBlocker('pod has unbound immediate PersistentVolumeClaims', `claim ${name} is not bound: ${why}`, caveat)
  const className = classNameOf(claim)
  if (claim.spec?.volumeName) {
    return unbound(`it waits for volume ${claim.spec.volumeName}`, volumes.caveatIfAbsent('PersistentVolume'))
  }
  if (className === '') return unbound('it asks for a volume without a class, and has got none')
  if (!storageClass) {
    const caveat = volumes.caveatIfAbsent('StorageClass')
    if (className === undefined) return unbound('it names no StorageClass, and there is no default one', caveat)
    const names = cluster.objects.list('StorageClass').map(({ metadata }) => metadata.name)
    const fate = caveat ? 'is not in the dump' : 'does not exist'
    return unbound(`StorageClass ${className} ${fate}${didYouMean(className, names)}`, caveat)
  }
  return provisions(storageClass)
    ? unbound(`${storageClass.provisioner} has not made its volume yet`)
    : unbound(`StorageClass ${className} makes no volumes, and it has got none of those that exist`)
}

/** VolumeBinding's PreFilter: the blocker for the first claim that is unusable, or should be bound and is not. */
export function claimBlockerOf(claims: readonly PodClaim[], shape: PodShape, cluster: Cluster): Blocker | undefined {
  for (const podClaim of claims) {
    const blocker = unusableClaim(podClaim, shape, cluster)
    if (blocker) return blocker
  }
  for (const podClaim of claims) {
    const { claim, storageClass } = podClaim
    if (claim && !isBound(claim) && (claim.spec?.volumeName || !waitsForPod(storageClass))) {
      return unboundClaim(podClaim, claim, cluster)
    }
  }
  return undefined
}

function describeFailure({ waiting, why }: BindingFailure, node: Node, cluster: Cluster): Description {
  const { claim, bytes, storage, selectedNode, preBound } = waiting
  const [name, className] = [claim.metadata.name, storage.storageClass.metadata.name]
  if (why === 'being made elsewhere') return sameOnEveryNode(`claim ${name} is getting its volume on ${selectedNode}`)
  if (why === 'topology not allowed') {
    const allowed = describeSelector(allowedBy(storage.storageClass))
    return sameOnEveryNode(`claim ${name} needs a new volume, which StorageClass ${className} makes only in ${allowed}`)
  }
  if (why === 'no capacity') {
    const room = storage.capacitiesOn(node).map((each) => cluster.part(StorageByClass).largestVolume(each))
    const summary = `StorageClass ${className} has no room for the ${describeBytes(bytes)} of claim ${name}`
    const found = room.length > 0 ? `at most ${describeBytes(Math.max(...room))} fits` : 'no capacity is published'
    return { summary, detail: `${summary}; here ${found}` }
  }
  if (preBound) {
    return sameOnEveryNode(`volume ${preBound.volume.metadata.name}, set aside for claim ${name}, is elsewhere`)
  }
  const wanted = [describeBytes(bytes), ...(claim.spec?.accessModes ?? [])].join(', ')
  const summary = `no free volume of StorageClass ${className} suits claim ${name} (${wanted}), and the class makes none`
  const sizes = storage.poolsOn(node).flatMap((pool) => pool.volumes[0]?.bytes ?? [])
  const found = sizes.length > 0 ? `the largest free one has ${describeBytes(Math.max(...sizes))}` : 'none is free'
  return { summary, detail: `${summary}; here ${found}` }
}

/** The blocker for a claim that can get no volume on this node. */
export function failureBlocker(failure: BindingFailure, node: Node, cluster: Cluster): Blocker {
  const volumes = cluster.part(Volumes)
  const lacksRoom = failure.why === 'no capacity'
  return {
    reason: lacksRoom
      ? 'node(s) did not have enough free storage'
      : "node(s) didn't find available persistent volumes to bind",
    status: 'UnschedulableAndUnresolvable',
    caveat: lacksRoom ? volumes.caveatIfAbsent('CSIStorageCapacity') : undefined,
    describe: () => describeFailure(failure, node, cluster),
  }
}

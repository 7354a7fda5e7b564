import type { Cluster } from '../../cluster/cluster.js'
import { JournalledMap } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { accessibleNodesOf, describeSelector, isAccessibleFrom } from '../../cluster/volumes/accessible-nodes.js'
import { isBound, isShared, waitsForPod } from '../../cluster/volumes/claims.js'
import { diskOf } from '../../cluster/volumes/migration.js'
import { Volumes } from '../../cluster/volumes/volumes.js'
import type { VolumeObject } from '../../kube/objects/storage.js'
import { missingClaim, mountsClaims, type PodClaim, podClaimsOf } from '../../scheduler/volumes/pod-claims.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import type { Kubelets } from './kubelets.js'

/** How long Kubernetes waits for an unreachable node to unmount a volume, before it detaches it by force. */
const FORCED_DETACH_SECONDS = 360

/** Ranks pods by who likely has the volume, lowest first: running in the dump, bound in the dump, then the rest. */
function holderRank({ stored }: Pod): number {
  return stored?.spec.nodeName ? Number(stored.status?.phase === 'Pending') : 2
}

/** Whether the volume can be attached to only one node at a time. */
export function isExclusive(volume: VolumeObject, { objects }: Cluster): boolean {
  if (isShared(volume)) return false
  const disk = diskOf(volume)
  if (!disk) return Boolean(volume.spec?.iscsi ?? volume.spec?.rbd)
  return objects.get('CSIDriver', disk.driver)?.spec?.attachRequired !== false
}

type Deps = Pick<ControlPlane, 'cluster' | 'clock' | 'api'> & {
  readonly kubelets: Pick<Kubelets, 'retryStarts'>
}

/** Keeps a bound pod from starting until its volumes can be attached to its node. */
export class VolumeAttachments implements Controller {
  readonly #deps: Deps
  readonly #volumes: Volumes
  /** By volume name, the node to which an exclusive volume is attached. */
  readonly #attachedTo: JournalledMap<string, Node>
  /** By volume name, the dead node to which an exclusive volume is still attached after its pods have gone. */
  readonly #stuckOn: JournalledMap<string, Node>

  constructor(deps: Deps) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#attachedTo = new JournalledMap(journal)
    this.#stuckOn = new JournalledMap(journal)
    this.#volumes = deps.cluster.part(Volumes)
  }

  /** The pod on whose node the volume is attached. An unattached volume goes to the first user by `holderRank`. */
  #holderOf(claimName: string, volumeName: string, namespace: string): Pod | undefined {
    const users = this.#volumes.usersOf(namespace, claimName)
    const known = this.#attachedTo.get(volumeName)?.pods.find((pod) => users.has(pod))
    if (known) return known
    const [first] = [...users.keys()].sort((a, b) => holderRank(a) - holderRank(b) || a.id - b.id)
    this.#attachedTo.set(volumeName, first?.node)
    return first
  }

  #whyNotAttached(name: string, volume: VolumeObject, { shape, node }: Pod): string | undefined {
    if (!isExclusive(volume, this.#deps.cluster)) return undefined
    const start = `the ReadWriteOnce volume of claim ${name} is attached to`
    const dead = this.#stuckOn.get(volume.metadata.name)
    if (dead && dead !== node) return `${start} dead ${dead.name} for ${FORCED_DETACH_SECONDS} s after its pod has gone`
    const holder = this.#holderOf(name, volume.metadata.name, shape.namespace)
    if (!holder || holder.node === node) return undefined
    return `${start} ${holder.node?.alive ? '' : 'dead '}${holder.node?.name}, where ${holder.key} uses it (Multi-Attach error)`
  }

  /**
   * Why the pod cannot use a claim. A pod that sets `nodeName` skips the scheduler, so the claim may be in any state.
   */
  #whyUnusable(podClaim: PodClaim, pod: Pod, node: Node): string | undefined {
    const { cluster } = this.#deps
    const { name, claim, volume, storageClass } = podClaim
    if (!claim) {
      const missing = missingClaim(podClaim, pod.shape, cluster)
      return missing.caveat ? undefined : missing.describe().detail
    }
    if (!isBound(claim)) {
      if (waitsForPod(storageClass)) return `claim ${name} waits for the scheduler, which a pod with nodeName bypasses`
      return !storageClass && this.#volumes.caveatIfAbsent('StorageClass') ? undefined : `claim ${name} is not bound`
    }
    if (!volume) return undefined
    const required = volume.spec?.nodeAffinity?.required
    if (pod.shape.spec.nodeName && !isAccessibleFrom(accessibleNodesOf(required, cluster.index), node)) {
      return `the volume of claim ${name} can only be used in ${describeSelector(required)}`
    }
    return this.#whyNotAttached(name, volume, pod)
  }

  whyCannotStart(pod: Pod): string | undefined {
    if (!pod.node || !mountsClaims(pod.shape)) return undefined
    for (const podClaim of podClaimsOf(pod.shape, this.#deps.cluster, pod.name)) {
      const reason = this.#whyUnusable(podClaim, pod, pod.node)
      if (reason) return reason
    }
    return undefined
  }

  #detach(volumeName: string, node: Node): void {
    for (const { metadata, spec } of [...this.#volumes.attachmentsOf(volumeName)]) {
      if (spec?.nodeName === node.name) this.#deps.api.delete({ kind: 'VolumeAttachment', name: metadata.name })
    }
  }

  #forceDetach(volumeName: string, node: Node): void {
    if (this.#stuckOn.get(volumeName) !== node) return
    this.#stuckOn.delete(volumeName)
    this.#detach(volumeName, node)
    this.#deps.kubelets.retryStarts()
  }

  podGone(pod: Pod, node: Node | undefined): void {
    if (!node || !mountsClaims(pod.shape)) return
    const { cluster, clock } = this.#deps
    for (const { name, volume } of podClaimsOf(pod.shape, cluster, pod.name)) {
      const users = this.#volumes.usersOf(pod.shape.namespace, name)
      if (!volume || node.pods.some((other) => users.has(other))) continue
      const volumeName = volume.metadata.name
      const wasHere = (this.#attachedTo.get(volumeName) ?? node) === node
      if (wasHere && isExclusive(volume, cluster) && !canUnmount(node)) {
        this.#stuckOn.set(volumeName, node)
        clock.after(FORCED_DETACH_SECONDS, () => this.#forceDetach(volumeName, node))
      } else {
        this.#detach(volumeName, node)
      }
      if (wasHere) this.#attachedTo.delete(volumeName)
    }
  }

  nodeChanged(node: Node): void {
    if (canUnmount(node)) for (const volumeName of [...this.#stuckOn.keys()]) this.#forceDetach(volumeName, node)
  }

  objectChanged({ before, after }: ObjectChange): void {
    const { cluster } = this.#deps
    for (const each of [before, after]) {
      const node = each?.kind === 'VolumeAttachment' && cluster.nodesByName.get(each.object.spec?.nodeName ?? '')
      if (node) cluster.touch(node)
    }
  }
}

/** Whether volumes detach from the node at once: its kubelet is alive, or it has the out-of-service taint. */
function canUnmount(node: Node): boolean {
  return node.alive || node.isOutOfService
}

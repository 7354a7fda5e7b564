import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { accessibleNodesOf, describeSelector, isAccessibleFrom } from '../../cluster/volumes/accessible-nodes.js'
import { isBound, isShared, waitsForPod } from '../../cluster/volumes/claims.js'
import { diskOf } from '../../cluster/volumes/migration.js'
import { Volumes } from '../../cluster/volumes/volumes.js'
import type { Entry } from '../../kube/kinds.js'
import type { VolumeObject } from '../../kube/objects/storage.js'
import { missingClaim, mountsClaims, type PodClaim, podClaimsOf } from '../../scheduler/volumes/pod-claims.js'
import type { Controller } from '../controller.js'
import type { Simulation } from '../simulation.js'

/** How long Kubernetes waits for a silent node to unmount a volume, before it detaches it by force. */
const FORCED_DETACH_SECONDS = 360

/** Lower for the pod that is likelier to have the volume: one that ran in the dump, then one that was placed in it. */
function seniority({ stored }: Pod): number {
  return stored?.spec.nodeName ? Number(stored.status?.phase === 'Pending') : 2
}

/** Holds back a placed pod until its volumes can be attached to its node. */
export class VolumeAttachments implements Controller {
  readonly #sim: Simulation
  readonly #volumes: Volumes
  /** By the name of a volume that only one node can have. */
  readonly #attachedTo = new Map<string, Node>()
  /** The same for volumes whose pods have gone from a dead node. */
  readonly #stuckOn = new Map<string, Node>()

  constructor(sim: Simulation) {
    this.#sim = sim
    this.#volumes = sim.cluster.part(Volumes)
  }

  #isExclusive(volume: VolumeObject): boolean {
    if (isShared(volume)) return false
    const disk = diskOf(volume)
    if (!disk) return Boolean(volume.spec?.iscsi ?? volume.spec?.rbd)
    return this.#sim.cluster.objects.get('CSIDriver', disk.driver)?.spec?.attachRequired !== false
  }

  /** The pod on whose node the volume is. The first to ask for a free one gets it. */
  #holderOf(claimName: string, volumeName: string, namespace: string): Pod | undefined {
    const users = this.#volumes.usersOf(namespace, claimName)
    const known = this.#attachedTo.get(volumeName)?.pods.find((pod) => users.has(pod))
    if (known) return known
    const [first] = [...users.keys()].sort((a, b) => seniority(a) - seniority(b) || a.id - b.id)
    this.#sim.cluster.journal.put(this.#attachedTo, volumeName, first?.node)
    return first
  }

  #attachObstacle(name: string, volume: VolumeObject, { shape, node }: Pod): string | undefined {
    if (!this.#isExclusive(volume)) return undefined
    const start = `the ReadWriteOnce volume of claim ${name} is attached to`
    const dead = this.#stuckOn.get(volume.metadata.name)
    if (dead && dead !== node) return `${start} dead ${dead.name} for ${FORCED_DETACH_SECONDS} s after its pod has gone`
    const holder = this.#holderOf(name, volume.metadata.name, shape.namespace)
    if (!holder || holder.node === node) return undefined
    return `${start} ${holder.node?.alive ? '' : 'dead '}${holder.node?.name}, where ${holder.key} uses it (Multi-Attach error)`
  }

  /** A pod that names its node has passed no scheduler, so its claims may be in any state. */
  #obstacleIn(podClaim: PodClaim, pod: Pod, node: Node): string | undefined {
    const { cluster } = this.#sim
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
    return this.#attachObstacle(name, volume, pod)
  }

  obstacleTo(pod: Pod): string | undefined {
    if (!pod.node || !mountsClaims(pod.shape)) return undefined
    for (const podClaim of podClaimsOf(pod.shape, this.#sim.cluster, pod.name)) {
      const obstacle = this.#obstacleIn(podClaim, pod, pod.node)
      if (obstacle) return obstacle
    }
    return undefined
  }

  #detach(volumeName: string, node: Node): void {
    const { cluster, queue } = this.#sim
    for (const { metadata, spec } of [...this.#volumes.attachmentsOf(volumeName)]) {
      if (spec?.nodeName !== node.name) continue
      cluster.objects.delete('VolumeAttachment', metadata.name)
      cluster.touch(node)
      queue.wakeAll()
    }
  }

  #unstick(volumeName: string, node: Node): void {
    if (this.#stuckOn.get(volumeName) !== node) return
    this.#sim.cluster.journal.put(this.#stuckOn, volumeName, undefined)
    this.#detach(volumeName, node)
    this.#sim.kubelets.retryStranded()
  }

  podGone(pod: Pod, node: Node | undefined): void {
    if (!node || !mountsClaims(pod.shape)) return
    const { cluster, clock } = this.#sim
    for (const { name, volume } of podClaimsOf(pod.shape, cluster, pod.name)) {
      const users = this.#volumes.usersOf(pod.shape.namespace, name)
      if (!volume || node.pods.some((other) => users.has(other))) continue
      const volumeName = volume.metadata.name
      const wasHere = (this.#attachedTo.get(volumeName) ?? node) === node
      if (wasHere && this.#isExclusive(volume) && !hasLetGo(node)) {
        cluster.journal.put(this.#stuckOn, volumeName, node)
        clock.after(FORCED_DETACH_SECONDS, () => this.#unstick(volumeName, node))
      } else {
        this.#detach(volumeName, node)
      }
      if (wasHere) cluster.journal.put(this.#attachedTo, volumeName, undefined)
    }
  }

  nodeChanged(node: Node): void {
    if (hasLetGo(node)) for (const volumeName of [...this.#stuckOn.keys()]) this.#unstick(volumeName, node)
  }

  objectChanged(before: Entry | undefined, after: Entry | undefined): void {
    const { cluster } = this.#sim
    for (const each of [before, after]) {
      const node = each?.kind === 'VolumeAttachment' && cluster.nodesByName.get(each.object.spec?.nodeName ?? '')
      if (node) cluster.touch(node)
    }
  }
}

/** A live kubelet says when it has unmounted a volume. For a dead one, an operator can vouch with a taint. */
function hasLetGo(node: Node): boolean {
  return node.alive || node.isOutOfService
}

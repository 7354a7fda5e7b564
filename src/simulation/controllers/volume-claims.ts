import type { Cluster } from '../../cluster/cluster.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import {
  AvailableVolumes,
  isPreBoundTo,
  matchesClaim,
  smallestMatchingVolume,
} from '../../cluster/volumes/available-volumes.js'
import {
  claimNamesOf,
  classNameOf,
  isBound,
  provisions,
  waitsForPod,
  withDefaultClass,
} from '../../cluster/volumes/claims.js'
import { StorageByClass } from '../../cluster/volumes/class-storage.js'
import { Provisioner } from '../../cluster/volumes/provisioner.js'
import { Volumes } from '../../cluster/volumes/volumes.js'
import type { Entry } from '../../kube/kinds.js'
import { controllerOf, type Metadata } from '../../kube/objects/meta.js'
import type { VolumeClaimObject, VolumeObject } from '../../kube/objects/storage.js'
import { timestampOf } from '../../kube/time.js'
import { mountsClaims, podClaimsOf } from '../../scheduler/volumes/pod-claims.js'
import type { Controller } from '../controller.js'
import type { Simulation } from '../simulation.js'
import { doubtStorageLimits } from '../unmodelled.js'
import { WorkQueue } from '../work-queue.js'

/** What the server and its controllers wrote outlives `kubectl apply`. */
function mergedMetadata(applied: Metadata, stored: Metadata | undefined): Metadata {
  const annotations = { ...stored?.annotations, ...applied.annotations }
  return { ...stored, ...applied, annotations, labels: { ...stored?.labels, ...applied.labels } }
}

/** Makes claims from templates, binds those that wait for no pod, and lets claims and volumes go. */
export class VolumeClaims implements Controller {
  readonly #sim: Simulation
  readonly #cluster: Cluster
  readonly #volumes: Volumes
  readonly #toBind: WorkQueue<Metadata>
  /** By volume, the node of the first pod that used it. */
  readonly #firstUsedOn = new Map<string, Node | undefined>()
  /** Whether every unbound claim deserves another try. */
  hasNewStorage = false

  constructor(sim: Simulation) {
    this.#sim = sim
    this.#cluster = sim.cluster
    this.#volumes = sim.cluster.part(Volumes)
    this.#toBind = new WorkQueue(sim.cluster.journal)
  }

  #setNewStorage(value: boolean): void {
    this.#cluster.journal.set<VolumeClaims, 'hasNewStorage'>(this, 'hasNewStorage', value)
  }

  start(): void {
    this.#setNewStorage(true)
    for (const pod of this.#sim.pods.newcomers) this.podCreated(pod)
  }

  admit(applied: Entry, stored: Entry | undefined): Entry | undefined {
    if (applied.kind === 'PersistentVolumeClaim') {
      const old = stored?.kind === applied.kind ? stored.object : undefined
      const { metadata, spec } = applied.object
      const { volumeName, storageClassName } = old?.spec ?? {}
      const merged = {
        ...applied.object,
        metadata: mergedMetadata(metadata, old?.metadata),
        spec: { storageClassName, ...spec, volumeName: spec?.volumeName || volumeName },
        status: old?.status,
      }
      return { ...applied, object: old ? merged : withDefaultClass(merged, this.#cluster.objects) }
    }
    if (applied.kind !== 'PersistentVolume') return undefined
    const old = stored?.kind === applied.kind ? stored.object : undefined
    const { metadata, spec } = applied.object
    const kept = { spec: { ...spec, claimRef: old?.spec?.claimRef ?? spec?.claimRef }, status: old?.status }
    return { ...applied, object: { ...applied.object, metadata: mergedMetadata(metadata, old?.metadata), ...kept } }
  }

  podCreated(pod: Pod): void {
    const { shape, name: podName } = pod
    if (!mountsClaims(shape)) return
    for (const { name, claim } of podClaimsOf(shape, this.#cluster, podName)) {
      if (!claim || this.#cluster.objects.get('PersistentVolumeClaim', name, shape.namespace)) continue
      this.#volumes.putClaim(claim)
      this.#toBind.add(claim.metadata)
      doubtStorageLimits(this.#sim, this.#sim.workloads.ownerOf(pod).root)
    }
  }

  /** Where a new volume can be used does not matter until a pod has to reach it from a second node. */
  podBound(pod: Pod): void {
    if (!mountsClaims(pod.shape) || this.#cluster.part(Provisioner).topologyCaveats.size === 0) return
    for (const { volume, storageClass } of podClaimsOf(pod.shape, this.#cluster, pod.name)) {
      const guess = this.#cluster.part(Provisioner).topologyCaveats.get(storageClass?.metadata.name ?? '')
      if (!guess || !volume) continue
      const { name } = volume.metadata
      if (!this.#firstUsedOn.has(name)) this.#cluster.journal.put(this.#firstUsedOn, name, pod.node)
      const isSurelyInReach = waitsForPod(storageClass) && this.#firstUsedOn.get(name) === pod.node
      if (!isSurelyInReach) this.#sim.doubt(guess, this.#sim.workloads.ownerOf(pod).root)
    }
  }

  podGone(pod: Pod): void {
    if (!mountsClaims(pod.shape)) return
    for (const name of claimNamesOf(pod)) {
      const claim = this.#cluster.objects.get('PersistentVolumeClaim', name, pod.shape.namespace)
      const owner = claim && controllerOf(claim.metadata)
      const isOwn = owner?.kind === 'Pod' && owner.name === pod.name
      if (claim && (isOwn || claim.metadata.deletionTimestamp)) this.#deleteOnceUnused(claim)
    }
  }

  objectChanged(before: Entry | undefined, after: Entry | undefined): void {
    if (after?.kind === 'PersistentVolumeClaim') {
      this.#toBind.add(after.object.metadata)
    } else if (after?.kind === 'PersistentVolume' || after?.kind === 'StorageClass') {
      this.#setNewStorage(true)
    } else if (before?.kind === 'PersistentVolumeClaim') {
      this.#deleteOnceUnused(before.object)
    } else if (before?.kind === 'PersistentVolume' && before.object.status?.phase === 'Bound') {
      this.#volumes.putVolume(this.#terminating(before.object))
    }
  }

  #terminating<T extends VolumeClaimObject | VolumeObject>(object: T): T {
    return { ...object, metadata: { ...object.metadata, deletionTimestamp: timestampOf(this.#cluster.now) } }
  }

  #deleteOnceUnused(claim: VolumeClaimObject): void {
    const { objects } = this.#cluster
    const { name, namespace = '' } = claim.metadata
    if (this.#volumes.usersOf(namespace, name).size > 0) {
      this.#volumes.putClaim(this.#terminating(claim))
      return
    }
    objects.delete('PersistentVolumeClaim', name, namespace)
    const volume = isBound(claim) ? objects.get('PersistentVolume', claim.spec?.volumeName ?? '') : undefined
    if (volume) this.#reclaim(volume)
  }

  #reclaim(volume: VolumeObject): void {
    const { metadata, spec } = volume
    if (spec?.persistentVolumeReclaimPolicy === 'Delete' || metadata.deletionTimestamp) {
      this.#cluster.objects.delete('PersistentVolume', metadata.name)
      this.#cluster.part(StorageByClass).releaseCapacity(metadata.name)
    } else {
      this.#volumes.putVolume({ ...volume, status: { phase: 'Released' } })
    }
  }

  /** The volume that exists for a claim, as far as that is not left to the scheduler. */
  #volumeFor(claim: VolumeClaimObject, waits: boolean): VolumeObject | undefined {
    const available = this.#cluster.part(AvailableVolumes)
    if (!claim.spec?.volumeName) {
      const pools = waits ? [] : available.poolsOf(classNameOf(claim) ?? '')
      return available.preBoundTo(claim) ?? smallestMatchingVolume(claim, pools)
    }
    const named = this.#cluster.objects.get('PersistentVolume', claim.spec.volumeName)
    const mayBind = named?.spec?.claimRef ? isPreBoundTo : matchesClaim
    return named && mayBind(named, claim) ? named : undefined
  }

  #bind({ name, namespace }: Metadata): void {
    const { objects } = this.#cluster
    const stored = objects.get('PersistentVolumeClaim', name, namespace)
    if (!stored || isBound(stored) || stored.metadata.deletionTimestamp) return
    // A claim without a class gets the default one even later, as long as it has no volume.
    const claim = stored.spec?.volumeName ? stored : withDefaultClass(stored, objects)
    if (claim !== stored) this.#volumes.putClaim(claim)

    const storageClass = objects.get('StorageClass', classNameOf(claim) ?? '')
    const waits = waitsForPod(storageClass)
    const volume = this.#volumeFor(claim, waits)
    if (volume) {
      this.#volumes.bind(claim, volume)
    } else if (storageClass && provisions(storageClass) && !waits && !claim.spec?.volumeName) {
      this.#cluster.part(Provisioner).provisionAtOnce(claim, storageClass)
    }
    if (objects.get('PersistentVolumeClaim', name, namespace) === stored) return
    this.#sim.queue.wakeAll()
    this.#sim.kubelets.retryStranded()
  }

  run(): boolean {
    if (this.#toBind.isEmpty && !this.hasNewStorage) return false
    const waiting = this.hasNewStorage ? this.#cluster.objects.list('PersistentVolumeClaim') : []
    this.#setNewStorage(false)
    for (const metadata of [...waiting.map((claim) => claim.metadata), ...this.#toBind.take()]) this.#bind(metadata)
    return true
  }
}

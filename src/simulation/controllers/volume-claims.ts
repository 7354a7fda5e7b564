import type { Cluster } from '../../cluster/cluster.js'
import { Cell, JournalledMap } from '../../cluster/journalled.js'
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
import { mountsClaims, podClaimsOf } from '../../scheduler/volumes/pod-claims.js'
import { claimsToMake, whyWithoutClaims } from '../admission/pod-claims.js'
import type { ControlPlane } from '../control-plane.js'
import type { Controller, ObjectChange } from '../controller.js'
import type { KubeScheduler } from '../scheduling/kube-scheduler.js'
import { WorkQueue } from '../work-queue.js'
import type { Kubelets } from './kubelets.js'

type Deps = Pick<ControlPlane, 'cluster' | 'doubts' | 'api' | 'pods' | 'workloads'> & {
  readonly kubelets: Pick<Kubelets, 'retryStarts'>
  readonly kubeScheduler: Pick<KubeScheduler, 'queue'>
}

/**
 * The PersistentVolume controller. It also creates claims from templates. It binds the claims that do not wait for a
 * pod, and releases and deletes claims and volumes.
 */
export class VolumeClaims implements Controller {
  readonly #deps: Deps
  readonly #cluster: Cluster
  readonly #volumes: Volumes
  readonly #toBind: WorkQueue<Metadata>
  /** By volume, the node of the first pod that used it. */
  readonly #firstUsedOn: JournalledMap<string, Node | undefined>
  /** Whether a volume or StorageClass was applied, so that every unbound claim is tried again. */
  readonly #hasNewStorage: Cell<boolean>
  /** Why the claims of a pod that was Pending in the input are refused. */
  readonly #refusals: JournalledMap<Pod, string>

  constructor(deps: Deps) {
    const { journal } = deps.cluster
    this.#deps = deps
    this.#firstUsedOn = new JournalledMap(journal)
    this.#hasNewStorage = new Cell(journal, false)
    this.#refusals = new JournalledMap(journal)
    this.#cluster = deps.cluster
    this.#volumes = deps.cluster.part(Volumes)
    this.#toBind = new WorkQueue(journal)
  }

  start(): void {
    this.#hasNewStorage.set(true)
    for (const pod of this.#deps.pods.newOrPending) this.podCreated(pod)
  }

  podCreated(pod: Pod): void {
    const claims = claimsToMake(pod.shape, this.#cluster, pod.name)
    if (claims.length === 0) return
    this.#refusals.set(pod, whyWithoutClaims(pod, this.#cluster))
    if (!this.#refusals.has(pod)) for (const claim of claims) this.#deps.api.create(claim)
  }

  /** The scheduler takes a claim that is to come as made, so a pod whose claim is refused is held up only here. */
  whyCannotStart(pod: Pod): string | undefined {
    return this.#refusals.get(pod)
  }

  /** Raises a doubt if a new volume's topology is a guess, unless the volume was provisioned for this pod's node. */
  podBound(pod: Pod): void {
    if (!mountsClaims(pod.shape) || this.#cluster.part(Provisioner).topologyCaveats.size === 0) return
    for (const { volume, storageClass } of podClaimsOf(pod.shape, this.#cluster, pod.name)) {
      const guess = this.#cluster.part(Provisioner).topologyCaveats.get(storageClass?.metadata.name ?? '')
      if (!guess || !volume) continue
      const { name } = volume.metadata
      if (!this.#firstUsedOn.has(name)) this.#firstUsedOn.set(name, pod.node)
      const isSurelyInReach = waitsForPod(storageClass) && this.#firstUsedOn.get(name) === pod.node
      if (!isSurelyInReach) this.#deps.doubts.raise(guess, this.#deps.workloads.ownerOf(pod).root)
    }
  }

  podGone(pod: Pod): void {
    if (!mountsClaims(pod.shape)) return
    for (const name of claimNamesOf(pod)) {
      const claim = this.#cluster.objects.get('PersistentVolumeClaim', name, pod.shape.namespace)
      const owner = claim && controllerOf(claim.metadata)
      const isOwn = owner?.kind === 'Pod' && owner.name === pod.name
      if (claim && (isOwn || claim.metadata.deletionTimestamp))
        this.#deps.api.delete({ kind: 'PersistentVolumeClaim', name, namespace: pod.shape.namespace })
    }
  }

  objectChanged({ key, before, after, isApplied }: ObjectChange): void {
    if (key.kind === 'ResourceQuota' || key.kind === 'LimitRange') this.#retryRefused()
    if (after?.kind === 'PersistentVolumeClaim') this.#toBind.add(after.object.metadata)
    else if (before?.kind === 'PersistentVolumeClaim') this.#release(before.object)
    else if (isApplied && (key.kind === 'PersistentVolume' || key.kind === 'StorageClass'))
      this.#hasNewStorage.set(true)
  }

  #retryRefused(): void {
    for (const pod of [...this.#refusals.keys()].sort((a, b) => a.id - b.id)) {
      this.#refusals.delete(pod)
      if (!pod.gone) this.podCreated(pod)
    }
  }

  /** A claim stays for as long as a pod uses it, and a volume for as long as it is bound. */
  isInUse({ kind, object }: Entry): boolean {
    if (kind === 'PersistentVolume') return object.status?.phase === 'Bound'
    const { name, namespace = '' } = object.metadata
    return kind === 'PersistentVolumeClaim' && this.#volumes.usersOf(namespace, name).size > 0
  }

  /** Releases a deleted claim's volume. Deletes it if its reclaim policy says so, or if the user has deleted it. */
  #release(claim: VolumeClaimObject): void {
    const volume = isBound(claim)
      ? this.#cluster.objects.get('PersistentVolume', claim.spec?.volumeName ?? '')
      : undefined
    if (!volume) return
    const { metadata, spec } = volume
    this.#deps.api.update('PersistentVolume', metadata, (object) => ({ ...object, status: { phase: 'Released' } }))
    if (spec?.persistentVolumeReclaimPolicy !== 'Delete' && !metadata.deletionTimestamp) return
    this.#deps.api.delete({ kind: 'PersistentVolume', name: metadata.name })
    this.#cluster.part(StorageByClass).releaseCapacity(metadata.name)
  }

  /** An existing volume for a claim. One that waits for a pod gets only a volume that it names or is pre-bound to. */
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
    if (claim !== stored) this.#deps.api.update('PersistentVolumeClaim', claim.metadata, () => claim)

    const storageClass = objects.get('StorageClass', classNameOf(claim) ?? '')
    const waits = waitsForPod(storageClass)
    const volume = this.#volumeFor(claim, waits)
    if (volume) {
      this.#volumes.bind(claim, volume)
    } else if (storageClass && provisions(storageClass) && !waits && !claim.spec?.volumeName) {
      this.#cluster.part(Provisioner).provisionAtOnce(claim, storageClass)
    }
    if (objects.get('PersistentVolumeClaim', name, namespace) === stored) return
    this.#deps.kubeScheduler.queue.wakeAll()
    this.#deps.kubelets.retryStarts()
  }

  run(): boolean {
    if (this.#toBind.isEmpty && !this.#hasNewStorage.value) return false
    const waiting = this.#hasNewStorage.value ? this.#cluster.objects.list('PersistentVolumeClaim') : []
    this.#hasNewStorage.set(false)
    for (const metadata of [...waiting.map((claim) => claim.metadata), ...this.#toBind.take()]) this.#bind(metadata)
    return true
  }
}

import { compareText, getOrCreate, positionInDescending } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { NodeSelector } from '../../kube/objects/pod.js'
import type { VolumeClaimObject, VolumeObject } from '../../kube/objects/storage.js'
import { selects } from '../../kube/selectors.js'
import type { Cluster } from '../cluster.js'
import { capacityBytes, classNameOf, requestedBytes } from './claims.js'

interface SizedVolume {
  readonly volume: VolumeObject
  readonly bytes: number
}

/** The unclaimed volumes of one class that have the same node affinity. */
export interface VolumePool {
  readonly selector: NodeSelector | undefined
  /** Largest first. The smallest is taken most often, and removing the last item is cheap. */
  readonly volumes: SizedVolume[]
}

/** Orders volumes by size. Among equals upstream takes any, and stowage the first by name. */
function compareVolumes(a: SizedVolume, b: SizedVolume): number {
  return a.bytes - b.bytes || compareText(a.volume.metadata.name, b.volume.metadata.name)
}

/** The checks that even a pre-bound volume must pass. */
function canHold({ metadata, spec = {} }: VolumeObject, claim: VolumeClaimObject): boolean {
  return (
    metadata.deletionTimestamp === undefined &&
    (spec.volumeMode ?? 'Filesystem') === (claim.spec?.volumeMode ?? 'Filesystem') &&
    (spec.volumeAttributesClassName ?? '') === (claim.spec?.volumeAttributesClassName ?? '')
  )
}

function hasAccessModes(volume: VolumeObject, claim: VolumeClaimObject): boolean {
  return (claim.spec?.accessModes ?? []).every((mode) => volume.spec?.accessModes?.includes(mode))
}

/** Whether the volume's `claimRef` reserves it for this claim. */
export function isPreBoundTo({ spec, status }: VolumeObject, { metadata }: VolumeClaimObject): boolean {
  if (status?.phase === 'Released') return false
  const { namespace, name, uid } = spec?.claimRef ?? {}
  return namespace === metadata.namespace && name === metadata.name && (!uid || uid === metadata.uid)
}

/** Whether the volume has the class, size and modes that the claim asks for. Labels and affinity are not checked. */
export function matchesClaim(volume: VolumeObject, claim: VolumeClaimObject): boolean {
  const sameClass = (classNameOf(volume) ?? '') === (classNameOf(claim) ?? '')
  return (
    sameClass &&
    capacityBytes(volume) >= requestedBytes(claim) &&
    canHold(volume, claim) &&
    hasAccessModes(volume, claim)
  )
}

/** The smallest volume of these pools that the claim could be bound to. */
export function smallestMatchingVolume(
  claim: VolumeClaimObject,
  pools: Iterable<VolumePool>,
  taken: readonly VolumeObject[] = [],
): VolumeObject | undefined {
  const [needed, selector] = [requestedBytes(claim), claim.spec?.selector]
  const fits = ({ volume, bytes }: SizedVolume) =>
    bytes >= needed &&
    canHold(volume, claim) &&
    hasAccessModes(volume, claim) &&
    (!selector || selects(selector, volume.metadata.labels)) &&
    !taken.includes(volume)
  let best: SizedVolume | undefined
  for (const { volumes } of pools) {
    const sized = volumes.findLast(fits)
    if (sized && (!best || compareVolumes(sized, best) < 0)) best = sized
  }
  return best?.volume
}

/** An index of the PersistentVolumes that an unbound claim might get: the unclaimed and the pre-bound. */
export class AvailableVolumes {
  /** Grows with every change to the pools, except when a volume leaves one by being bound. */
  revision = 0
  readonly #poolsByClass = new Map<string, Map<string, VolumePool>>()
  readonly #byClaim = new Map<string, Set<VolumeObject>>()

  constructor({ objects }: Cluster) {
    for (const volume of objects.list('PersistentVolume').toReversed()) this.#index(volume, 1)
    objects.watch('PersistentVolume', (before, after) => {
      const left = before && this.#index(before, -1)
      const came = after && this.#index(after, 1)
      if (came || (left && !after?.spec?.claimRef)) this.revision++
    })
  }

  /** Adds a volume to the index, or removes it. Returns whether a pool has changed. */
  #index(volume: VolumeObject, change: 1 | -1): boolean {
    const { claimRef, nodeAffinity } = volume.spec ?? {}
    if (claimRef) {
      const volumes = getOrCreate(this.#byClaim, `${claimRef.namespace}/${claimRef.name}`, () => new Set())
      if (change > 0) volumes.add(volume)
      else volumes.delete(volume)
      return false
    }
    // A volume that is only now being applied has no phase yet.
    if ((volume.status?.phase ?? 'Available') !== 'Available') return false
    const selector = nodeAffinity?.required
    const pools = getOrCreate(this.#poolsByClass, classNameOf(volume) ?? '', () => new Map<string, VolumePool>())
    const { volumes } = getOrCreate(pools, JSON.stringify(selector ?? null), () => ({ selector, volumes: [] }))
    const sized = { volume, bytes: capacityBytes(volume) }
    const position = positionInDescending(volumes, sized, compareVolumes)
    if (change > 0) volumes.splice(position, 0, sized)
    else volumes.splice(position, 1)
    return true
  }

  poolsOf(className: string): Iterable<VolumePool> {
    return this.#poolsByClass.get(className)?.values() ?? []
  }

  /** The volume whose `claimRef` names this claim, which then gets no other. */
  preBoundTo(claim: VolumeClaimObject): VolumeObject | undefined {
    const volumes = this.#byClaim.get(keyOf(claim.metadata))
    if (!volumes?.size) return undefined
    return [...volumes]
      .filter((each) => isPreBoundTo(each, claim) && canHold(each, claim))
      .filter((each) => capacityBytes(each) >= requestedBytes(claim))
      .sort((a, b) => compareText(a.metadata.name, b.metadata.name))[0]
  }
}

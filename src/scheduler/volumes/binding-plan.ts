import type { Cluster } from '../../cluster/cluster.js'
import type { Node } from '../../cluster/node.js'
import type { Column } from '../../cluster/topology.js'
import { type AccessibleNodes, accessibleNodesOf, isAccessibleFrom } from '../../cluster/volumes/accessible-nodes.js'
import { smallestMatchingVolume } from '../../cluster/volumes/available-volumes.js'
import {
  classNameOf,
  provisions,
  requestedBytes,
  SELECTED_NODE_ANNOTATION,
  waitsForPod,
} from '../../cluster/volumes/claims.js'
import { type ClassStorage, StorageByClass } from '../../cluster/volumes/class-storage.js'
import { own } from '../../kube/collections.js'
import type { VolumeClaimObject, VolumeObject } from '../../kube/objects/storage.js'
import type { PodClaim } from './pod-claims.js'

/** An unbound claim whose class lets the scheduler choose where its volume is. */
export interface WaitingClaim {
  readonly claim: VolumeClaimObject
  readonly bytes: number
  readonly storage: ClassStorage
  /** Where its volume is being made already. */
  readonly selectedNode: string | undefined
  readonly preBound: { readonly volume: VolumeObject; readonly reach: AccessibleNodes } | undefined
}

/** Smallest first, which is the order in which upstream hands out volumes. */
export function waitingClaimsAmong(claims: readonly PodClaim[], cluster: Cluster): WaitingClaim[] {
  const waiting = claims.flatMap(({ claim, storageClass, preBound: volume }) => {
    if (!claim || claim.spec?.volumeName || !storageClass || !waitsForPod(storageClass)) return []
    const isOfClass = volume && classNameOf(volume) === storageClass.metadata.name
    return {
      claim,
      bytes: requestedBytes(claim),
      storage: cluster.part(StorageByClass).of(storageClass),
      selectedNode: own(claim.metadata.annotations, SELECTED_NODE_ANNOTATION),
      preBound: isOfClass
        ? { volume, reach: accessibleNodesOf(volume.spec?.nodeAffinity?.required, cluster.index) }
        : undefined,
    }
  })
  return waiting.sort((a, b) => a.bytes - b.bytes)
}

/** Nodes that agree on these columns have the same plan. */
export function columnsOf({ storage, selectedNode, preBound }: WaitingClaim, cluster: Cluster): Column[] {
  const selected = cluster.nodesByName.get(selectedNode ?? '')
  return [
    storage.column,
    ...(preBound ? [preBound.reach.column] : []),
    ...(selected ? [new Map([[selected.index, 1]])] : []),
  ]
}

export interface BindingFailure {
  readonly waiting: WaitingClaim
  readonly why: 'being made elsewhere' | 'no volume' | 'topology not allowed' | 'no capacity'
}

/** Each claim with the volume that it gets, or with none if one is to be made; or the first claim that gets neither. */
export type BindingPlan = Map<WaitingClaim, VolumeObject | undefined> | BindingFailure

function obstacleToProvisioning({ storage, bytes }: WaitingClaim, node: Node, storageByClass: StorageByClass) {
  if (!provisions(storage.storageClass)) return 'no volume'
  if (!isAccessibleFrom(storage.allowed, node)) return 'topology not allowed'
  if (!storage.tracksCapacity || bytes === 0) return undefined
  return storage.capacitiesOn(node).some((each) => storageByClass.largestVolume(each) >= bytes)
    ? undefined
    : 'no capacity'
}

export function planBindings(claims: readonly WaitingClaim[], node: Node, storageByClass: StorageByClass): BindingPlan {
  const plan = new Map<WaitingClaim, VolumeObject | undefined>()
  for (const waiting of claims) {
    if (waiting.selectedNode === undefined) continue
    if (waiting.selectedNode !== node.name) return { waiting, why: 'being made elsewhere' }
    plan.set(waiting, undefined)
  }

  const taken: VolumeObject[] = []
  for (const waiting of claims) {
    if (plan.has(waiting)) continue
    const { claim, storage, preBound } = waiting
    const ownVolume = preBound && isAccessibleFrom(preBound.reach, node) ? preBound.volume : undefined
    const volume = preBound ? ownVolume : smallestMatchingVolume(claim, storage.poolsOn(node), taken)
    if (volume) taken.push(volume)
    plan.set(waiting, volume)
  }

  for (const [waiting, volume] of plan) {
    const why = volume ? undefined : obstacleToProvisioning(waiting, node, storageByClass)
    if (why) return { waiting, why }
  }
  return plan
}

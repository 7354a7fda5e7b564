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

/** An unbound claim of a WaitForFirstConsumer class. Its volume is chosen or made when its pod is placed. */
export interface WaitingClaim {
  readonly claim: VolumeClaimObject
  readonly bytes: number
  readonly storage: ClassStorage
  /** The node for which its volume is already being made. */
  readonly selectedNode: string | undefined
  /** The volume whose `claimRef` names this claim, and the nodes that can use it. */
  readonly preBound: { readonly volume: VolumeObject; readonly accessible: AccessibleNodes } | undefined
}

/** The claims that wait for their pod, smallest first: the order in which upstream hands out volumes. */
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
        ? { volume, accessible: accessibleNodesOf(volume.spec?.nodeAffinity?.required, cluster.index) }
        : undefined,
    }
  })
  return waiting.sort((a, b) => a.bytes - b.bytes)
}

/** The columns that a claim's binding depends on. Nodes with equal values in them get the same plan. */
export function columnsOf({ storage, selectedNode, preBound }: WaitingClaim, cluster: Cluster): Column[] {
  const selected = cluster.nodesByName.get(selectedNode ?? '')
  return [
    storage.column,
    ...(preBound ? [preBound.accessible.column] : []),
    ...(selected ? [new Map([[selected.index, 1]])] : []),
  ]
}

/** A claim that can get no volume on some node, and why. */
export interface BindingFailure {
  readonly waiting: WaitingClaim
  readonly why: 'being made elsewhere' | 'no volume' | 'topology not allowed' | 'no capacity'
}

/** The volume that each claim gets on one node, `undefined` if one is to be made; or the first claim that fails. */
export type BindingPlan = Map<WaitingClaim, VolumeObject | undefined> | BindingFailure

function obstacleToProvisioning({ storage, bytes }: WaitingClaim, node: Node, storageByClass: StorageByClass) {
  if (!provisions(storage.storageClass)) return 'no volume'
  if (!isAccessibleFrom(storage.allowed, node)) return 'topology not allowed'
  if (!storage.tracksCapacity || bytes === 0) return undefined
  return storage.capacitiesOn(node).some((each) => storageByClass.largestVolume(each) >= bytes)
    ? undefined
    : 'no capacity'
}

/** Finds a volume for each claim, or checks that one can be made, if the pod goes on this node. Changes nothing. */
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
    const ownVolume = preBound && isAccessibleFrom(preBound.accessible, node) ? preBound.volume : undefined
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

import type { Cluster } from '../../cluster/cluster.js'
import type { Node } from '../../cluster/node.js'
import type { Column } from '../../cluster/topology.js'
import {
  classNameOf,
  provisions,
  requestedBytes,
  SELECTED_NODE_ANNOTATION,
  waitsForPod,
} from '../../cluster/volumes/claims.js'
import { type Reach, reaches, reachOf } from '../../cluster/volumes/reach.js'
import { bestOffer } from '../../cluster/volumes/stock.js'
import { Supplies, type Supply } from '../../cluster/volumes/supply.js'
import { own } from '../../kube/collections.js'
import type { VolumeClaimObject, VolumeObject } from '../../kube/objects/storage.js'
import type { PodClaim } from './pod-claims.js'

/** An unbound claim whose class lets the scheduler choose where its volume is. */
export interface WaitingClaim {
  readonly claim: VolumeClaimObject
  readonly bytes: number
  readonly supply: Supply
  /** Where its volume is being made already. */
  readonly selectedNode: string | undefined
  readonly setAside: { readonly volume: VolumeObject; readonly reach: Reach } | undefined
}

/** Smallest first, which is the order in which upstream hands out volumes. */
export function waitingAmong(claims: readonly PodClaim[], cluster: Cluster): WaitingClaim[] {
  const waiting = claims.flatMap(({ claim, storageClass, setAside: volume }) => {
    if (!claim || claim.spec?.volumeName || !storageClass || !waitsForPod(storageClass)) return []
    const isOfClass = volume && classNameOf(volume) === storageClass.metadata.name
    return {
      claim,
      bytes: requestedBytes(claim),
      supply: cluster.part(Supplies).of(storageClass),
      selectedNode: own(claim.metadata.annotations, SELECTED_NODE_ANNOTATION),
      setAside: isOfClass ? { volume, reach: reachOf(volume.spec?.nodeAffinity?.required, cluster.index) } : undefined,
    }
  })
  return waiting.sort((a, b) => a.bytes - b.bytes)
}

/** Nodes that agree on these columns have the same plan. */
export function facetsOf({ supply, selectedNode, setAside }: WaitingClaim, cluster: Cluster): Column[] {
  const selected = cluster.nodesByName.get(selectedNode ?? '')
  return [
    supply.column,
    ...(setAside ? [setAside.reach.column] : []),
    ...(selected ? [new Map([[selected.index, 1]])] : []),
  ]
}

export interface Failure {
  readonly waiting: WaitingClaim
  readonly why: 'being made elsewhere' | 'no volume' | 'topology not allowed' | 'no capacity'
}

/** Each claim with the volume that it gets, or with none if one is to be made; or the first claim that gets neither. */
export type BindingPlan = Map<WaitingClaim, VolumeObject | undefined> | Failure

function obstacleToProvisioning({ supply, bytes }: WaitingClaim, node: Node, supplies: Supplies) {
  if (!provisions(supply.storageClass)) return 'no volume'
  if (!reaches(supply.allowed, node)) return 'topology not allowed'
  if (!supply.tracksCapacity || bytes === 0) return undefined
  return supply.capacitiesOn(node).some((each) => supplies.largestVolume(each) >= bytes) ? undefined : 'no capacity'
}

export function planBindings(claims: readonly WaitingClaim[], node: Node, supplies: Supplies): BindingPlan {
  const plan = new Map<WaitingClaim, VolumeObject | undefined>()
  for (const waiting of claims) {
    if (waiting.selectedNode === undefined) continue
    if (waiting.selectedNode !== node.name) return { waiting, why: 'being made elsewhere' }
    plan.set(waiting, undefined)
  }

  const taken: VolumeObject[] = []
  for (const waiting of claims) {
    if (plan.has(waiting)) continue
    const { claim, supply, setAside } = waiting
    const ownVolume = setAside && reaches(setAside.reach, node) ? setAside.volume : undefined
    const volume = setAside ? ownVolume : bestOffer(claim, supply.poolsOn(node), taken)
    if (volume) taken.push(volume)
    plan.set(waiting, volume)
  }

  for (const [waiting, volume] of plan) {
    const why = volume ? undefined : obstacleToProvisioning(waiting, node, supplies)
    if (why) return { waiting, why }
  }
  return plan
}

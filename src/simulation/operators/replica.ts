import type { Cluster } from '../../cluster/cluster.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { LostPods, OperatedPodSet, OwnClaim, PodIdentity } from './pod-set.js'

/** One replica of a pod set. It outlasts its pods. */
export interface Replica {
  /** Absent if each of its pods gets a new name. */
  readonly identity: PodIdentity | undefined
  /** The pod of the input that its later pods are copies of. */
  readonly model: Pod | undefined
  readonly pod: Pod | undefined
  /** The node that its first pod ran on. */
  readonly node: Node | undefined
}

function hasIdentities({ member, claims, claimsOf }: OperatedPodSet): boolean {
  return Boolean(member || claims?.length || claimsOf)
}

export function lostPodsOf(podSet: OperatedPodSet): LostPods {
  return podSet.lostPods ?? (hasIdentities(podSet) ? 'same-name' : 'anywhere')
}

/**
 * A pod of the input keeps the volumes that it has. It gets a further claim only if it has another of `claims`, which
 * shows that they are what its operator makes.
 */
function claimsKeptBy({ shape: { spec } }: Pod, claims: readonly OwnClaim[]): OwnClaim[] {
  const volumeFor = ({ volume }: OwnClaim) => spec.volumes?.find(({ name }) => name === volume)
  const isMounted = (claim: OwnClaim) => volumeFor(claim)?.persistentVolumeClaim?.claimName === claim.claimName
  const mounted = spec.volumes?.map(({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName) ?? []
  const isNew = (claim: OwnClaim) => !volumeFor(claim) && !mounted.includes(claim.claimName)
  return claims.some(isMounted) ? claims.filter((claim) => isMounted(claim) || isNew(claim)) : []
}

export function claimsOfReplica({ identity, model }: Replica, { claims = [], claimsOf }: OperatedPodSet): OwnClaim[] {
  if (!identity) return []
  if (claimsOf) return model ? claimsKeptBy(model, claimsOf(identity.name)) : claimsOf(identity.name)
  // A pod of the input shows how the real operator names its claims.
  return (model ? [] : claims).map((template) => {
    const volume = template.metadata?.name ?? 'data'
    return { volume, claimName: `${volume}-${identity.name}`, template }
  })
}

/** Whether a replica's node has gone, or is out of use and has lost the replica's pod. */
export function hasLostItsNode({ node, pod }: Replica, { nodesByName }: Cluster): boolean {
  if (!node) return false
  if (!node.alive || !nodesByName.has(node.name)) return true
  return (!pod || pod.terminating) && (node.unschedulable || node.taints.some(({ effect }) => effect === 'NoExecute'))
}

/**
 * Yields replicas beyond `existing` without end. A `member` that repeats a name ends them. Those without an identity are
 * copies of `sibling`.
 */
export function* furtherReplicas(
  podSet: OperatedPodSet,
  existing: readonly Replica[],
  sibling: Pod | undefined,
): Generator<Replica> {
  const { name, member, firstIndex = 0 } = podSet
  const isNamed = lostPodsOf(podSet) !== 'anywhere' || hasIdentities(podSet)
  const taken = new Set(existing.map(({ identity, pod }) => identity?.name ?? pod?.name))
  for (let index = firstIndex, last: string | undefined; ; index++) {
    const identity = isNamed ? (member?.(index) ?? { name: `${name}-${index}` }) : undefined
    if (identity && identity.name === last) return
    last = identity?.name
    if (!identity || !taken.has(identity.name))
      yield { identity, model: identity ? undefined : sibling, pod: undefined, node: undefined }
  }
}

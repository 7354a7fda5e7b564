import type { Cluster } from '../../cluster/cluster.js'
import type { Caveat, Note } from '../../kube/notes.js'
import type { Claim } from './allocator.js'
import { DeviceIndex } from './device-index.js'

const DEVICE_KINDS = ['DeviceClass', 'ResourceSlice', 'ResourceClaim', 'ResourceClaimTemplate'] as const

/**
 * A caveat for a missing object of this kind, if the input may just have left it out. `isProven` says that the object
 * is known to exist in the cluster.
 */
export function absentDevices(
  { coverage }: Cluster,
  kind: (typeof DEVICE_KINDS)[number],
  isProven = false,
): Caveat | undefined {
  if (coverage.isComplete(kind) && !isProven) return undefined
  return {
    code: 'devices-absent',
    message: `The input lacks a ${kind} that the answer depends on. ${coverage.howToAdd(...DEVICE_KINDS)}`,
  }
}

export function unknownDevices(reason: string): Caveat {
  return {
    code: 'devices-unknown',
    message: `Cannot tell which devices match: ${reason}. Try the claim or rule on a test cluster.`,
  }
}

/** A caveat if these claims could meet a bug of Kubernetes 1.34 with partitionable devices. */
export function leakingCounters(claims: readonly Claim[], cluster: Cluster): Caveat | undefined {
  const { isPartitioned, hasTaintedPartition } = cluster.part(DeviceIndex).partitions()
  const isConstrained = ({ requests }: Claim) => requests.flat().some(({ constraints }) => constraints.length > 0)
  if (!hasTaintedPartition && !(isPartitioned && claims.some(isConstrained))) return undefined
  const message =
    'When Kubernetes 1.34 passes over a partition of a device for a taint or a constraint, it keeps that ' +
    "partition's shared counters as used. It may then choose other devices than stowage, or find none. Try the claim on a test cluster."
  return { code: 'devices-counters-leak', message }
}

/** A note for each claim that asks for `All` in a later alternative, which Kubernetes 1.34 handles oddly. */
export function lateAllNotes(claims: readonly Claim[]): Note[] {
  return claims.flatMap(({ key, requests }) => {
    const lateAll = requests.flatMap((request) => request.slice(1)).find(({ count }) => count === 'All')
    if (!lateAll) return []
    const message =
      `Claim ${key} asks for All in ${lateAll.name}, which is not the first alternative. Kubernetes 1.34 then takes ` +
      'one device for it and goes on with the first alternative; so does stowage.'
    return { code: 'devices-late-all', message }
  })
}

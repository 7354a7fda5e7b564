import type { Cluster } from '../../cluster/cluster.js'
import type { Claim } from './allocator.js'
import { Inventory } from './inventory.js'

/** Returns whether the cluster has no ResourceSlice at all, which mostly means that its dump left them out. */
export function noteMissingDevices({ objects, notes }: Cluster): boolean {
  if (objects.count('ResourceSlice') > 0) return false
  notes.add(
    'devices-absent',
    'Pods claim devices, but the cluster has no ResourceSlices. If it has a DRA driver, add ' +
      'deviceclasses,resourceslices,resourceclaims,resourceclaimtemplates (and devicetaintrules) to the dump.',
  )
  return true
}

function noteLeakingCounters(claims: readonly Claim[], cluster: Cluster): void {
  const { isPartitioned, hasTaintedPartition } = cluster.part(Inventory).partitions()
  const isConstrained = ({ requests }: Claim) => requests.flat().some(({ constraints }) => constraints.length > 0)
  if (!hasTaintedPartition && !(isPartitioned && claims.some(isConstrained))) return
  cluster.notes.add(
    'devices-counters-leak',
    'When Kubernetes 1.34 passes over a partition of a device for a taint or a constraint, it keeps that ' +
      "partition's shared counters as used. It may then choose other devices than stowage, or find none.",
  )
}

export function noteCaveats(claims: readonly Claim[], cluster: Cluster): void {
  const { notes } = cluster
  noteLeakingCounters(claims, cluster)
  for (const { key, requests } of claims) {
    const lateAll = requests.flatMap((request) => request.slice(1)).find(({ count }) => count === 'All')
    if (!lateAll) continue
    notes.add(
      'devices-late-all',
      `Claim ${key} asks for All in ${lateAll.name}, which is not the first alternative. Kubernetes 1.34 then takes ` +
        'one device for it and goes on with the first alternative; so does stowage.',
    )
  }
}

import type { Cluster } from '../../cluster/cluster.js'
import type { Claim } from './allocator.js'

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

export function noteCaveats(claims: readonly Claim[], { notes }: Cluster): void {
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

import type { Entry } from '../kube/kinds.js'
import { InputError } from '../kube/source.js'

function uidsOf(entries: readonly Entry[]): Set<string> {
  const uids = new Set<string>()
  for (const { object } of entries) {
    const { uid, ownerReferences = [] } = object.metadata
    if (!uid) continue
    uids.add(uid)
    for (const owner of ownerReferences) if (owner.uid) uids.add(owner.uid)
  }
  return uids
}

function systemUid(entries: readonly Entry[]): string | undefined {
  const found = entries.find(({ kind, object }) => kind === 'Namespace' && object.metadata.name === 'kube-system')
  return found?.object.metadata.uid
}

function proofOfTwo(before: readonly Entry[], after: readonly Entry[]): string | undefined {
  const [earlier, later] = [systemUid(before), systemUid(after)]
  if (earlier && later) return earlier === later ? undefined : 'Namespace kube-system has another uid in each'
  const [old, fresh] = [uidsOf(before), uidsOf(after)]
  const areStrangers = old.size > 0 && fresh.size > 0 && ![...old].some((uid) => fresh.has(uid))
  return areStrangers ? 'no object has the same uid in both' : undefined
}

/**
 * Refuses to compare the readings of two clusters. Between two times any node or workload may be made again, so one
 * other uid, which is enough for `SameCluster` within a reading, proves nothing here.
 */
export function refuseTwoClusters(before: readonly Entry[], after: readonly Entry[]): void {
  const proof = proofOfTwo(before, after)
  if (proof)
    throw new InputError(`BEFORE and AFTER are of two clusters: ${proof}. diff compares one cluster at two times`)
}

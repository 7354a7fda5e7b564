import type { Cluster } from '../cluster/cluster.js'
import type { ServerSide } from '../kube/apply/base.js'
import { LAST_APPLIED } from '../kube/apply/managed-fields.js'
import type { Conflict } from '../kube/apply/merge.js'
import { distinct } from '../kube/collections.js'
import type { Entry } from '../kube/kinds.js'
import type { Caveat } from '../kube/notes.js'
import type { Refusal } from '../kube/validation/field.js'
import { listSome } from '../kube/wording.js'

// What the conflicts of a server-side apply mean for its verdict.

const WAYS_OUT = 'pass --force-conflicts, or --field-manager if that manager is the one that applies'

export function conflictRefusal({ path, manager }: Conflict): Refusal {
  return { path, message: `conflict with the field manager ${manager}; leave the field out, ${WAYS_OUT}` }
}

/** The caveat for a server-side apply that may have a conflict which the input does not show. */
export function conflictCaveat(
  stored: Entry,
  uncertain: readonly Conflict[],
  serverSide: ServerSide | undefined,
  { coverage }: Cluster,
): Caveat | undefined {
  if (!serverSide || serverSide.forceConflicts) return undefined
  if (uncertain.length > 0) {
    const managers = listSome(distinct(uncertain.map(({ manager }) => manager)))
    const message = `The apply sets fields of ${managers} whose values the input leaves out, and is refused if one differs. Try kubectl apply --server-side --dry-run=server, ${WAYS_OUT}.`
    return { code: 'unknown-conflicts', message }
  }
  const hasManagers = stored.managedFields?.().some(({ manager }) => manager !== LAST_APPLIED)
  if (hasManagers || coverage.provenance.source === 'hand' || !stored.object.metadata.uid) return undefined
  const message =
    'The input does not show who owns the fields, so the apply may be refused for a conflict. Dump with --show-managed-fields, or pass --force-conflicts.'
  return { code: 'unknown-conflicts', message }
}

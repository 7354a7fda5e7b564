import type { Cluster } from '../cluster/cluster.js'
import type { ServerSide } from '../kube/apply/base.js'
import { repeatedItems } from '../kube/apply/field-set.js'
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

/** Server-side apply cannot tell apart two items of one key, such as two env entries of one name. */
export function repeatRefusals({ object, origin, definition }: Entry, serverSide: ServerSide | undefined): Refusal[] {
  const paths = serverSide && !origin?.isStripped ? repeatedItems(origin?.written ?? object, definition) : []
  return paths.map((path) => ({ path, message: 'repeats an earlier entry, which server-side apply refuses' }))
}

/** Whether the object came with `managedFields`, and not only with a last-applied annotation. */
function hasManagers({ managedFields }: Entry): boolean {
  return managedFields?.().some(({ manager }) => manager !== LAST_APPLIED) ?? false
}

/** Whether the input has `managedFields`. An object without any then has no fields that a manager could own. */
class ShownManagers {
  readonly areShown: boolean

  constructor({ objects, coverage }: Cluster) {
    const showsManagers = (entry: Entry) => !entry.origin && hasManagers(entry)
    this.areShown =
      coverage.provenance.source === 'live' || objects.kinds.some((kind) => objects.entries(kind).some(showsManagers))
  }
}

/** The caveat for a server-side apply that may have a conflict which the input does not show. */
export function conflictCaveat(
  stored: Entry,
  uncertain: readonly Conflict[],
  serverSide: ServerSide | undefined,
  cluster: Cluster,
): Caveat | undefined {
  if (!serverSide || serverSide.forceConflicts) return undefined
  if (uncertain.length > 0) {
    const managers = listSome(distinct(uncertain.map(({ manager }) => manager)))
    const message = `The apply sets fields of ${managers} whose values the input leaves out, and is refused if one differs. Try kubectl apply --server-side --dry-run=server, ${WAYS_OUT}.`
    return { code: 'unknown-conflicts', message }
  }
  if (hasManagers(stored) || cluster.coverage.provenance.source === 'hand' || !stored.object.metadata.uid)
    return undefined
  if (cluster.part(ShownManagers).areShown) return undefined
  const message =
    'The input does not show who owns the fields, so the apply may be refused for a conflict. Dump with --show-managed-fields, or pass --force-conflicts.'
  return { code: 'unknown-conflicts', message }
}

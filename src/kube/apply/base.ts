import type { Entry } from '../kinds.js'
import { LAST_APPLIED_ANNOTATION } from '../well-known.js'
import { difference, type FieldSet, subsetAt, union } from './field-set.js'
import { appliedFields, LAST_APPLIED, lastApplied, type Manager } from './managed-fields.js'

/** The options of `kubectl apply --server-side`. */
export interface ServerSide {
  readonly fieldManager?: string | undefined
  readonly forceConflicts?: boolean | undefined
}

/** The options, if any of them asks for a server-side apply. */
export function serverSideOf({
  serverSide,
  fieldManager,
  forceConflicts,
}: ServerSide & { serverSide?: boolean | undefined }): ServerSide | undefined {
  return serverSide || fieldManager || forceConflicts ? { fieldManager, forceConflicts } : undefined
}

const DEFAULT_MANAGER = 'kubectl'

/** What an apply knows of the earlier ones. */
export interface Base {
  /** The fields that were applied before, which this apply removes if it omits them. `undefined` if unknown. */
  readonly fields: FieldSet | undefined
  /** The managers whose fields a server-side apply leaves, and may not change. */
  readonly others: readonly Manager[]
  /** The defaults that a client-side apply was given. A server-side one may remove them, but not change them. */
  readonly defaults: readonly Manager[]
  /** The object's managers after this apply. */
  managersAfter(): Manager[]
}

/** Whether the manager is that of a client-side apply, which server-side apply takes over from. */
function isClientSide({ manager, operation, fieldsV1 }: Manager): boolean {
  const ownsAnnotation = subsetAt(fieldsV1, ['metadata', 'annotations', LAST_APPLIED_ANNOTATION]) !== undefined
  return manager === LAST_APPLIED || (operation === 'Update' && ownsAnnotation)
}

/** The base for applying an object: its previous render, else the stored record of the last apply. */
export function baseOf(applied: Entry, stored: Entry | undefined, serverSide: ServerSide | undefined): Base {
  const { definition, origin } = applied
  const written = origin?.written ?? applied.object
  const previous =
    origin?.previous && appliedFields(origin.previous.origin?.written ?? origin.previous.object, definition)
  const managers = stored?.managedFields?.() ?? []
  const record = managers.find(({ manager }) => manager === LAST_APPLIED)
  if (!serverSide) {
    const managersAfter = () => [...managers.filter((each) => each !== record), lastApplied(written, definition)]
    return { fields: previous ?? record?.fieldsV1, others: [], defaults: [], managersAfter }
  }
  const appliers = managers.filter(({ operation }) => operation === 'Apply')
  // Whoever applied the previous render, such as Helm or Flux, applies this one too.
  const implied = previous && appliers.length === 1 ? appliers[0]?.manager : undefined
  const manager = serverSide.fieldManager ?? implied ?? DEFAULT_MANAGER
  const isOwn = (each: Manager) => (appliers.includes(each) && each.manager === manager) || isClientSide(each)
  const clientSide = managers.filter((each) => each !== record && isClientSide(each))
  // The annotation also names the fields that others have taken over since.
  const own = managers
    .filter((each) => isOwn(each) && (each !== record || clientSide.length === 0))
    .map(({ fieldsV1 }) => fieldsV1)
  const others = managers.filter((each) => !isOwn(each))
  return {
    // A manager that has never applied the object removes nothing.
    fields: previous ?? (managers.length > 0 ? union(own) : undefined),
    others,
    defaults: clientSide.map((each) => ({ ...each, fieldsV1: difference(each.fieldsV1, record?.fieldsV1 ?? {}) })),
    managersAfter: () => [...others, { manager, operation: 'Apply', fieldsV1: appliedFields(written, definition) }],
  }
}

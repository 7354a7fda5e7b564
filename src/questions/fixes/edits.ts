import { isRecord, own } from '../../kube/collections.js'
import type { FieldPath } from '../../kube/source.js'

// A removed field or list item stays as `undefined`, so that a path means the same whichever other edits are made.

/** One edit to a Kubernetes object: set a field, append to a list, or remove a field or list item. */
export type Edit =
  | { readonly op: 'set' | 'append'; readonly path: FieldPath; readonly value: unknown }
  | { readonly op: 'remove'; readonly path: FieldPath }

export const set = (path: FieldPath, value: unknown): Edit => ({ op: 'set', path, value })
export const append = (path: FieldPath, value: unknown): Edit => ({ op: 'append', path, value })
export const remove = (path: FieldPath): Edit => ({ op: 'remove', path })

/**
 * Fields that are removed with their last entry. Any other field may only look empty, because a dump's objects are
 * stripped.
 */
const REMOVED_WHEN_EMPTY =
  /^(affinity|(node|pod|podAnti)Affinity|required\w+|nodeSelector|match(Expressions|Fields)|topologySpreadConstraints|selectors|constraints|requests|limits)$/

function childOf(parent: unknown, step: string | number): unknown {
  return Array.isArray(parent) ? parent[Number(step)] : isRecord(parent) ? own(parent, String(step)) : undefined
}

/** The value at a path. A `null` counts as absent, as it does for the API server. */
export function fieldAt(root: unknown, path: FieldPath): unknown {
  return path.reduce(childOf, root) ?? undefined
}

/**
 * A copy of `root` with the value at a path changed. Unchanged values are shared. Missing maps on the path are created.
 * A missing list item is not, because another edit has removed it.
 */
function changed(root: unknown, [step, ...rest]: FieldPath, change: (old: unknown) => unknown): unknown {
  if (step === undefined) return change(root)
  const old = childOf(root, step)
  if (typeof step === 'number' && old === undefined) return root
  const fresh = changed(old, rest, change)
  if (fresh === old) return root
  return Array.isArray(root) ? root.with(Number(step), fresh) : { ...(root as object | undefined), [step]: fresh }
}

function withEdit(root: unknown, edit: Edit): unknown {
  return changed(root, edit.path, (old) => {
    if (edit.op === 'remove') return undefined
    return edit.op === 'set' ? edit.value : [...(Array.isArray(old) ? old : []), edit.value]
  })
}

function withoutEmptied(root: unknown, removed: FieldPath): unknown {
  const path = removed.slice(0, -1)
  const parent = fieldAt(root, path)
  const isEmptied = parent !== undefined && Object.values(parent as object).every((each) => each === undefined)
  if (!isEmptied || !REMOVED_WHEN_EMPTY.test(String(path.at(-1)))) return root
  return withoutEmptied(withEdit(root, remove(path)), path)
}

/** The patched object. Removed list items stay as `undefined`, so that later indexes still match. */
export function applyEdits(written: unknown, edits: readonly Edit[]): unknown {
  const removed = edits.filter(({ op }) => op === 'remove').map(({ path }) => path)
  return removed.reduce(withoutEmptied, edits.reduce(withEdit, written))
}

/** A deep copy without the `undefined` that removed fields and list items leave. */
export function withoutRemoved(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== undefined).map(withoutRemoved)
  if (!isRecord(value)) return value
  const fields = Object.entries(value).filter(([, field]) => field !== undefined)
  return Object.fromEntries(fields.map(([key, field]) => [key, withoutRemoved(field)]))
}

import { isHook } from '../apply/hooks.js'
import type { Entry, ImmutableTemplate } from '../kinds.js'
import type { LabelSelector } from '../objects/meta.js'
import { formatRequirements, requirementsOf } from '../selectors.js'
import type { Field } from './field.js'

// Checks that an apply changes no immutable field. `applied` is the object after the merge.

export const RECREATE = 'delete the object and create it again'

/** Refuses a change to an immutable field. */
export function checkKept(
  stored: string | number | undefined,
  applied: string | number | undefined,
  field: Field,
): void {
  if (applied !== stored) {
    field.refuse(`cannot change from ${stored || 'nothing'} to ${applied || 'nothing'}; ${RECREATE}`)
  }
}

/** A workload that has a label selector. */
type Selecting = { readonly spec: { readonly selector?: LabelSelector | undefined } }

export function checkSelectorKept(
  { spec: { selector: stored } }: Selecting,
  { spec: { selector: applied } }: Selecting,
  root: Field,
): void {
  if (!stored || !applied) return
  const spelt = (selector: LabelSelector) => formatRequirements(requirementsOf(selector))
  checkKept(spelt(stored), spelt(applied), root.at('spec', 'selector'))
}

export function immutableTemplates(stored: Entry, applied: Entry): ImmutableTemplate[] {
  return isHook(applied) ? [] : (applied.definition.immutableTemplates?.(stored, applied) ?? [])
}

export function checkUpdate(stored: Entry, applied: Entry, root: Field): void {
  for (const { comparison, path, message } of immutableTemplates(stored, applied)) {
    if (comparison === 'changed') root.at(...path).refuse(message)
  }
  if (!isHook(applied)) applied.definition.validateUpdate?.(stored.object, applied.object, root)
}

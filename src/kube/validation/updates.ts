import { own } from '../collections.js'
import type { Entry, ImmutableTemplate } from '../kinds.js'
import type { LabelSelector } from '../objects/meta.js'
import { formatRequirements, requirementsOf } from '../selectors.js'
import { HELM_HOOK_ANNOTATION } from '../well-known.js'
import type { Field } from './field.js'

// Checks that an applied object changes no immutable field of the stored one.

export const RECREATE = 'delete the object and create it again'

/** Refuses a change to an immutable field. A field that the applied object leaves out keeps its stored value. */
export function checkKept(
  stored: string | number | undefined,
  applied: string | number | undefined,
  field: Field,
): void {
  if (applied !== undefined && applied !== stored) {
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

/** Whether the object is a Helm or Argo CD hook. They delete a hook and create it again, so it is never updated. */
function isHook({ object: { metadata } }: Entry): boolean {
  return [HELM_HOOK_ANNOTATION, 'argocd.argoproj.io/hook'].some((key) => own(metadata.annotations, key) !== undefined)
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

import { isRecord } from '../collections.js'
import type { ApiKind, Entry } from '../kinds.js'
import type { PodSpec, PodTemplate } from '../objects/pod.js'
import { formatPath } from '../source.js'
import { checkApiVersion } from './api-versions.js'
import { Field, type Refusal, type ValidationResult } from './field.js'
import { checkLayout } from './layout.js'
import { METADATA_ONLY } from './layouts/objects.js'
import { checkMetadata } from './metadata.js'
import { checkPod } from './pod.js'
import { checkUpdate } from './updates.js'

export type { Refusal, ValidationResult }

/** Checks an object's API version, field names and types. False if the other rules cannot read the object. */
function checkForm(written: unknown, definition: ApiKind, root: Field): boolean {
  if (!isRecord(written)) return false
  const { apiVersion, kind } = written
  if (typeof apiVersion !== 'string' || typeof kind !== 'string') return false
  return (
    checkApiVersion(apiVersion, kind, root) &&
    checkLayout(written, definition.layout?.(apiVersion) ?? METADATA_ONLY, root)
  )
}

function checkRules(entry: Entry, root: Field): void {
  checkMetadata(entry, root.at('metadata'))
  entry.definition.validate?.(entry.object, root)
}

/**
 * Validates an applied object as the API server does with kubectl's strict field validation, or as the kind's webhook
 * does.
 */
export function validate(entry: Entry): ValidationResult {
  return Field.judge((root) => {
    if (checkForm(entry.origin?.written ?? entry.object, entry.definition, root)) checkRules(entry, root)
  })
}

export function refusals(entry: Entry): Refusal[] {
  return validate(entry).refusals
}

/** The refusals for a merged object, without those that only the stripped fields of the stored one bring. */
export function refusalsAfterMerge(applied: Entry, merged: Entry, stored: Entry | undefined): Refusal[] {
  const all = ruleRefusals(merged)
  if (!stored || all.length === 0) return all
  const [own, inherited] = [applied, stored].map((each) => ruleRefusals(each).map(({ message }) => message))
  return all.filter(({ message }) => own?.includes(message) || !inherited?.includes(message))
}

function ruleRefusals(entry: Entry): Refusal[] {
  return Field.judge((root) => checkRules(entry, root)).refusals
}

/** The refusals for an object that does not decode: its version, its unknown fields and its wrong types. */
export function formRefusals(written: unknown, definition: ApiKind): Refusal[] {
  return Field.judge((root) => checkForm(written, definition, root)).refusals
}

/** The changes from a stored object to a merged one that are refused, because those fields are immutable. */
export function updateRefusals(stored: Entry, applied: Entry): Refusal[] {
  return Field.judge((root) => checkUpdate(stored, applied, root)).refusals
}

/** The refusals for a pod made from this template, even if the template is accepted. Paths start at `spec`. */
export function podRefusals(template: PodTemplate): Refusal[] {
  return Field.judge((root) => checkPod(template, root)).refusals
}

/**
 * The refusals for a pod after defaulting and admission, with `matchLabelKeys` merged into its selectors. Paths start
 * at `spec`.
 */
export function podSpecRefusals(spec: PodSpec): Refusal[] {
  return podRefusals({ spec })
}

/** Formats a refusal as the API server does: the field, then what is wrong with it. */
export function formatRefusal({ path, message }: Refusal): string {
  return `${formatPath(path)}: ${message}`
}

import { isCustom } from '../apply/strategies.js'
import { isRecord } from '../collections.js'
import type { Features } from '../features.js'
import type { ApiKind, Entry } from '../kinds.js'
import type { PodSpec, PodTemplate } from '../objects/pod.js'
import { formatPath, isWithin } from '../source.js'
import { checkApiVersion } from './api-versions.js'
import { Field, type Refusal, type ValidationResult } from './field.js'
import { checkLayout } from './layout.js'
import { METADATA_ONLY } from './layouts/objects.js'
import { checkMetadata } from './metadata.js'
import { checkPod } from './pod.js'
import { refusalsOfPodSets } from './pod-sets.js'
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
export function validate(entry: Entry, features?: Features): ValidationResult {
  const form = validateForm(entry.origin?.written ?? entry.object, entry.definition, features)
  if (!form.isReadable) return form
  const { refusals, tooNew, ofPods } = validateRules(entry, features)
  // The server drops fields before it applies its rules.
  const isKept = ({ path }: Refusal) => !form.dropped.some((dropped) => isWithin(path, dropped.path))
  return {
    refusals: [...form.refusals, ...refusals.filter(isKept)],
    tooNew: [...form.tooNew, ...tooNew],
    dropped: form.dropped,
    ofPods: ofPods.filter(isKept),
  }
}

/** A run takes an object whose every pod would be refused as refused itself. */
function allRefusals({ refusals, ofPods }: ValidationResult): Refusal[] {
  return [...refusals, ...ofPods.map((each) => ({ ...each, message: `${each.message} (for each of its pods)` }))]
}

export function refusals(entry: Entry, features?: Features): Refusal[] {
  return allRefusals(validate(entry, features))
}

/** Validates an object's version, field names and types. The object need not decode. */
export function validateForm(
  written: unknown,
  definition: ApiKind,
  features?: Features,
): ValidationResult & { isReadable: boolean } {
  let isReadable = false
  const result = Field.judge((root) => {
    isReadable = checkForm(written, definition, root)
  }, features)
  return { ...result, isReadable }
}

function validateRules(entry: Entry, features: Features | undefined): ValidationResult {
  const result = Field.judge((root) => checkRules(entry, root), features)
  if (!isCustom(entry.definition)) return result
  const { refusals, ofPods } = result
  return { ...result, ofPods: [...ofPods, ...refusalsOfPodSets(entry, [...refusals, ...ofPods], features)] }
}

/** Validates a merged object, without the refusals that only the stripped fields of the stored one bring. */
export function validateMerged(
  applied: Entry,
  merged: Entry,
  stored: Entry | undefined,
  features: Features,
): ValidationResult {
  const result = validateRules(merged, features)
  const all = allRefusals(result)
  if (!stored || all.length === 0) return { ...result, refusals: all }
  const [own, inherited] = [applied, stored].map((each) =>
    allRefusals(validateRules(each, features)).map(({ message }) => message),
  )
  return { ...result, refusals: all.filter(({ message }) => own?.includes(message) || !inherited?.includes(message)) }
}

/** The changes from a stored object to a merged one that are refused, because those fields are immutable. */
export function updateRefusals(stored: Entry, applied: Entry): Refusal[] {
  return Field.judge((root) => checkUpdate(stored, applied, root)).refusals
}

/** The refusals for a pod made from this template, even if the template is accepted. Paths start at `spec`. */
export function podRefusals(template: PodTemplate, features?: Features): Refusal[] {
  return Field.judge((root) => checkPod(template, root), features).refusals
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

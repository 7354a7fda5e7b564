import { sumOf } from '../collections.js'
import type { Entry } from '../kinds.js'
import { labelKeyProblem, labelValueProblem } from '../label-syntax.js'
import type { Labels, OwnerReference } from '../objects/meta.js'
import { valueAt } from '../shape-check.js'
import type { Field } from './field.js'
import { dnsLabel, dnsSubdomain } from './syntax.js'

const MAX_ANNOTATION_BYTES = 256 * 1024

export function checkLabels(labels: Labels | undefined, field: Field): void {
  for (const key in labels) {
    const label = field.at(key)
    label.follows(key, labelKeyProblem)
    label.follows(labels[key], labelValueProblem)
  }
}

export function checkAnnotations(annotations: Labels | undefined, field: Field): void {
  const entries = Object.entries(annotations ?? {})
  for (const [key] of entries) field.at(key).follows(key, (text) => labelKeyProblem(text.toLowerCase()))
  if (sumOf(entries, ([key, value]) => key.length + value.length) > MAX_ANNOTATION_BYTES) {
    field.refuse('annotations may hold at most 256 KiB together')
  }
}

function checkOwners(owners: readonly OwnerReference[], field: Field): void {
  field.each(owners, (owner, at) => {
    for (const key of ['kind', 'name', 'uid'] as const) if (!owner[key]) at.at(key).refuse('must not be empty')
    if (!/^([^/]*\/)?[^/]+$/.test(owner.apiVersion ?? '')) at.at('apiVersion').refuse('must name a version')
    if (owner.apiVersion === 'v1' && owner.kind === 'Event') at.refuse('an Event cannot own an object')
  })
  // The server drops exact repeats before it validates.
  const controllers = new Set(owners.filter((owner) => owner.controller).map((owner) => JSON.stringify(owner)))
  if (controllers.size > 1) field.refuse('only one owner may have controller: true')
}

export function checkMetadata({ definition, object: { metadata }, origin }: Entry, field: Field): void {
  const isGenerated = origin !== undefined && !valueAt(origin.written, ['metadata', 'name'])
  if (!isGenerated || metadata.name === '')
    field.at('name').follows(metadata.name, definition.nameSyntax ?? dnsSubdomain)
  if (definition.namespaced && !definition.isUnknown) field.at('namespace').follows(metadata.namespace, dnsLabel)
  checkLabels(metadata.labels, field.at('labels'))
  checkAnnotations(metadata.annotations, field.at('annotations'))
  if (metadata.ownerReferences) checkOwners(metadata.ownerReferences, field.at('ownerReferences'))
}

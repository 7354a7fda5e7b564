import type { Entry } from '../kube/kinds.js'
import { podSetsOf } from '../kube/pod-templates.js'
import { valueAt, withValueAt } from '../kube/shape-check.js'
import { Template } from '../kube/template.js'

/** Keeps the metadata and status that the server and controllers wrote, where the applied object omits them. */
function withServerFields({ object }: Entry, stored: Entry): Entry['object'] {
  const { uid, creationTimestamp, ownerReferences, finalizers } = stored.object.metadata
  const metadata = { uid, creationTimestamp, ownerReferences, finalizers, ...object.metadata }
  const status = valueAt(object, ['status']) ?? valueAt(stored.object, ['status'])
  return { ...object, metadata, ...(status !== undefined && { status }) }
}

/**
 * Merges an applied object with the stored one, as `kubectl apply` does. An omitted `replicas` is kept, and so are
 * template annotations that others added.
 */
export function merged(applied: Entry, stored: Entry | undefined): Entry {
  if (!stored) return applied
  let object = withServerFields(applied, stored)
  const { scalePath } = applied.definition
  if (scalePath)
    object = withValueAt(object, scalePath, valueAt(object, scalePath) ?? valueAt(stored.object, scalePath))

  // Templates are merged only for a single pod set, since several cannot be matched up. A Pod has no template.
  const [podSet, other] = podSetsOf(applied)
  if (!podSet || other || podSet.path.length === 0) return { ...applied, object } as Entry
  const template = Template.of(stored).mergedWith(Template.of(applied))
  const digests = template.digests && [template.digests]
  return { ...applied, object: withValueAt(object, podSet.path, template.object), digests } as Entry
}

import type { Entry } from '../kube/kinds.js'
import { podSetsOf } from '../kube/pod-templates.js'
import { valueAt, withValueAt } from '../kube/shape-check.js'
import { Template } from '../kube/template.js'

/** What the server and its controllers wrote outlives an apply that does not mention it. */
function withServerFields({ object }: Entry, stored: Entry): Entry['object'] {
  const { uid, creationTimestamp, ownerReferences, finalizers } = stored.object.metadata
  const metadata = { uid, creationTimestamp, ownerReferences, finalizers, ...object.metadata }
  const status = valueAt(object, ['status']) ?? valueAt(stored.object, ['status'])
  return { ...object, metadata, ...(status !== undefined && { status }) }
}

/** What `kubectl apply` makes of a stored object: an omitted `replicas`, and others' template annotations, stay. */
export function merged(applied: Entry, stored: Entry | undefined): Entry {
  if (!stored) return applied
  let object = withServerFields(applied, stored)
  const { scalePath } = applied.definition
  if (scalePath)
    object = withValueAt(object, scalePath, valueAt(object, scalePath) ?? valueAt(stored.object, scalePath))

  // Of several pod sets nothing says which is which, and a Pod has no template.
  const [podSet, other] = podSetsOf(applied)
  if (!podSet || other || podSet.path.length === 0) return { ...applied, object } as Entry
  const template = Template.of(stored).mergedWith(Template.of(applied))
  const digests = template.digests && [template.digests]
  return { ...applied, object: withValueAt(object, podSet.path, template.object), digests } as Entry
}

import type { Cluster } from '../cluster/cluster.js'
import { decodeApplied } from '../kube/decode.js'
import { ASSUMED_FEATURES } from '../kube/features.js'
import { type Entry, titleOf } from '../kube/kinds.js'
import { withValueAt } from '../kube/shape-check.js'
import { formatRefusal, type Refusal, type ValidationResult, validateForm } from '../kube/validation/validate.js'
import { WHAT_IF_ANNOTATION } from '../kube/well-known.js'
import type { Doubts } from './doubts.js'

// What the cluster's release makes of the fields of an applied object that it lacks, or has behind a feature gate.

const about = (entry: Entry, field: Refusal) => `${titleOf(entry)}, ${formatRefusal(field)}.`

export function noteTooNew({ notes }: Cluster, entry: Entry, { tooNew }: ValidationResult): void {
  for (const field of tooNew)
    notes.add(
      'needs-later-release',
      `${about(entry, field)} It is honoured, since no release is known. Give --kube-version.`,
    )
}

function without(fields: readonly Refusal[], sent: Entry, { registry }: Cluster): Entry {
  const { origin, object } = sent
  if (!origin || fields.length === 0) return sent
  // Inner fields go first, since setting one would make its outer field anew.
  const innerFirst = fields.toSorted((a, b) => b.path.length - a.path.length)
  const written = innerFirst.reduce((rest, { path }) => withValueAt(rest, path, undefined), origin.written)
  const kept = decodeApplied({ value: written, source: origin.source }, registry, object.metadata.namespace)
  return { ...kept, origin: { ...origin, written } }
}

/** Decodes an object as the API server does. Returns it without the fields that are dropped, and its faults of form. */
export function receive(
  { cluster, doubts }: { readonly cluster: Cluster; readonly doubts: Doubts },
  sent: Entry,
): { applied: Entry; refusals: Refusal[] } {
  const { notes } = cluster
  const { metadata } = sent.object
  const features = metadata.annotations?.[WHAT_IF_ANNOTATION] ? ASSUMED_FEATURES : cluster.features
  const form = validateForm(sent.origin?.written ?? sent.object, sent.definition, features)
  // Workloads come from kubectl, Helm and the like, which validate strictly. Pods mostly come from programs that do not.
  const ignored = form.refusals.filter(({ isUnknownField }) => isUnknownField && sent.kind === 'Pod')
  const refusals = form.refusals.filter((refusal) => !ignored.includes(refusal))
  if (refusals.length > 0) return { applied: sent, refusals }

  noteTooNew(cluster, sent, form)
  for (const field of form.dropped) notes.add('dropped-field', about(sent, field))
  for (const field of ignored) {
    const message = `${about(sent, field)} That holds for kubectl. From a controller the pod is accepted without the field, as it is here.`
    doubts.raise({ code: 'unknown-field', message }, metadata)
  }
  return { applied: without([...form.dropped, ...ignored], sent, cluster), refusals }
}

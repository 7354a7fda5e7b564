import type { Cluster } from '../cluster/cluster.js'
import { decodeApplied } from '../kube/decode.js'
import { type Entry, titleOf } from '../kube/kinds.js'
import { withValueAt } from '../kube/shape-check.js'
import { formatRefusal, type Refusal, type ValidationResult, validateForm } from '../kube/validation/validate.js'
import type { ControlPlane } from './control-plane.js'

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
  { cluster, doubts }: Pick<ControlPlane, 'cluster' | 'doubts'>,
  sent: Entry,
): { applied: Entry; refusals: Refusal[] } {
  const { notes, coverage, features } = cluster
  const { metadata } = sent.object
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
  const lost = [...form.dropped, ...ignored]
  // Many clusters turned DRA on before it was the default, and only its objects would show that.
  if (lost.some(({ path }) => path.at(-1) === 'resourceClaims') && !coverage.isComplete('ResourceSlice')) {
    const unknown = 'the input does not show whether the feature gate DynamicResourceAllocation is on'
    const message = `${titleOf(sent)} has resourceClaims, and ${unknown}. ${coverage.howToAdd('DeviceClass', 'ResourceSlice')}`
    doubts.raise({ code: 'devices-absent', message }, metadata)
  }
  return { applied: without(lost, sent, cluster), refusals }
}

import { distinct, groupBy } from './collections.js'
import { groupOf } from './kinds.js'
import type { Notes } from './notes.js'
import { valueAt } from './shape-check.js'
import type { Document } from './source.js'
import { listSome } from './wording.js'

// Some documents have an `apiVersion` and a `kind`, and yet are no objects that a cluster stores. They are listed,
// since a rule such as "has no name" would pass over a manifest that has lost its metadata.

/** The kinds of the core group that are an API server's replies, and the kubeconfig. */
const CORE_KINDS = ['APIGroup', 'APIGroupList', 'APIResourceList', 'APIVersions', 'Config']
const GROUPS = [
  ...['apidiscovery.k8s.io', 'admission.k8s.io', 'authentication.k8s.io', 'authorization.k8s.io'],
  ...['apiserver.k8s.io', 'audit.k8s.io', 'client.authentication.k8s.io', 'kubeadm.k8s.io', 'config.kubernetes.io'],
  ...['kind.x-k8s.io', 'k3d.io', 'eksctl.io', 'kpt.dev', 'skaffold', 'cli.kyverno.io', 'troubleshoot.sh'],
]

function isNeverApplied({ value }: Document): boolean {
  const group = groupOf(String(valueAt(value, ['apiVersion'])))
  if (group !== '' && group !== 'meta.k8s.io') return GROUPS.includes(group) || group.endsWith('.config.k8s.io')
  const kind = String(valueAt(value, ['kind']))
  if (kind === 'Status') return valueAt(value, ['status']) === 'Success'
  // With a name or a `spec` it is a manifest whose kind is misspelt, such as a ConfigMap.
  return CORE_KINDS.includes(kind) && !valueAt(value, ['spec']) && !valueAt(value, ['metadata', 'name'])
}

/** The documents that are meant for an API server. The others, such as an APIGroupList, get a note. */
export function withoutNeverApplied(documents: readonly Document[], notes: Notes): Document[] {
  const byNeverApplied = groupBy(documents, isNeverApplied)
  const files = distinct((byNeverApplied.get(true) ?? []).map(({ source }) => source.file))
  if (files.length > 0)
    notes.add('tool-configuration', `Left out what configures a tool or describes the API: ${listSome(files)}.`)
  return byNeverApplied.get(false) ?? []
}

import type { KubeObject } from './kinds.js'
import { NAMESPACE_NAME_LABEL } from './well-known.js'

/** A Namespace with the label that the API server gives each. */
export function withNameLabel(namespace: KubeObject): KubeObject {
  const { metadata } = namespace
  return {
    ...namespace,
    metadata: { ...metadata, labels: { ...metadata.labels, [NAMESPACE_NAME_LABEL]: metadata.name } },
  }
}

export function namespaceNamed(name: string): KubeObject {
  return withNameLabel({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } })
}

import { decodeApplied } from '../kube/decode.js'
import { fitToDialect } from '../kube/dialects/convert.js'
import { detectDialect, parseValid } from '../kube/dialects/parse.js'
import type { Entry } from '../kube/kinds.js'
import type { Registry } from '../kube/registry.js'
import type { Document } from '../kube/source.js'

/** A pod that has these tolerations, in any dialect, and asks for nothing else. */
export function podWithTolerations(document: Document, registry: Registry, namespace: string | undefined): Entry {
  const { tolerations } = fitToDialect(parseValid(document, detectDialect(document)), 'pod', true)
  const spec = { containers: [{ name: 'main', image: 'none' }], tolerations }
  const value = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'with-these-tolerations' }, spec }
  return decodeApplied({ value, source: { file: document.source.file } }, registry, namespace)
}

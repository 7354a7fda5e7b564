import * as z from 'zod/mini'
import { isRecord } from '../collections.js'
import { type Toleration, toleration } from '../objects/pod.js'
import { checkShape, valueAt } from '../shape-check.js'
import { type Document, type FieldPath, InputError, type Source } from '../source.js'
import { describeValue } from '../wording.js'
import type { Dialect } from './dialect.js'
import { decodeGkeWire, fromGkeJson } from './gke.js'
import { validateToleration } from './validate.js'

/** A toleration, and the place in its document where it was written. */
export interface WrittenToleration {
  readonly toleration: Toleration
  readonly path: FieldPath
  readonly source: Source
}

const strictToleration = z.strictObject(toleration.shape)

/** Where the objects that hold tolerations keep them. */
const LISTS: readonly FieldPath[] = [
  ['tolerations'],
  ['systemComponentsConfig', 'tolerations'],
  ['system_components_config', 'tolerations'],
  ['spec', 'tolerations'],
  ['spec', 'template', 'spec', 'tolerations'],
  ['spec', 'jobTemplate', 'spec', 'template', 'spec', 'tolerations'],
]

/** Proto3 JSON leaves an empty list out, so these fields alone mark an AttachedCluster or its config. */
const HOLDER_FIELDS = [
  'tolerations',
  'labels',
  'systemComponentsConfig',
  'system_components_config',
  'platformVersion',
  'platform_version',
]

/** Whether a value is one toleration, and not a list of them or an object that holds such a list. */
export function isSingle(value: unknown): boolean {
  if (value instanceof Uint8Array) return true
  if (!isRecord(value) || HOLDER_FIELDS.some((field) => Object.hasOwn(value, field))) return false
  const holds = (list: FieldPath, field: string) => valueAt(value, list.with(-1, field)) !== undefined
  // A pod's spec is known by its containers, even if it has no tolerations.
  return !LISTS.some((list) => holds(list, 'tolerations') || holds(list, 'containers'))
}

function pathsIn({ value, source }: Document): FieldPath[] {
  if (isSingle(value)) return [[]]
  const listPath = isRecord(value) ? LISTS.find((path) => (valueAt(value, path) ?? null) !== null) : []
  if (!listPath) return []
  const list = valueAt(value, listPath)
  if (Array.isArray(list)) return list.map((_, position) => [...listPath, position])
  throw new InputError(`expected a toleration or a list of them, found ${describeValue(list)}`, source, listPath)
}

/** Fills in operator Equal and drops empty fields, so that two tolerations with one meaning are equal. */
export function withDefaults({ key, operator, value, effect, tolerationSeconds }: Toleration): Toleration {
  return {
    ...(key && { key }),
    operator: operator || 'Equal',
    ...(value && { value }),
    ...(effect && { effect }),
    ...(tolerationSeconds !== undefined && { tolerationSeconds }),
  }
}

function asJson({ value, source }: Document, dialect: Dialect): Document {
  if (value instanceof Uint8Array !== (dialect === 'gke-proto')) {
    throw new InputError('wire bytes are dialect gke-proto, and gke-proto is wire bytes', source)
  }
  return { value: value instanceof Uint8Array ? decodeGkeWire(value, source) : value, source }
}

/**
 * Reads a document's tolerations, checking shapes only. Its value is parsed data, or a `Uint8Array` for `gke-proto`.
 */
export function parseWritten(written: Document, dialect: Dialect): WrittenToleration[] {
  const document = asJson(written, dialect)
  const isGke = dialect === 'gke-json' || dialect === 'gke-proto'
  return pathsIn(document).map((path) => ({
    toleration: withDefaults(isGke ? fromGkeJson(document, path) : checkShape(strictToleration, document, path)),
    path,
    source: document.source,
  }))
}

export function parseValid(document: Document, dialect: Dialect): WrittenToleration[] {
  const all = parseWritten(document, dialect)
  for (const { toleration, path, source } of all) {
    const [problem] = validateToleration(toleration, dialect)
    if (problem) throw new InputError(problem.message, source, [...path, ...problem.path])
  }
  return all
}

function isInGkeWords(value: unknown): boolean {
  if (!isRecord(value)) return false
  const { effect } = value
  return 'keyOperator' in value || 'key_operator' in value || /^(EFFECT_|-?\d)/.test(String(effect))
}

/** The dialect that a document is in. Where several fit they mean the same, so the first is taken. */
export function detectDialect(document: Document): Dialect {
  if (document.value instanceof Uint8Array) return 'gke-proto'
  if (pathsIn(document).some((path) => isInGkeWords(valueAt(document.value, path)))) return 'gke-json'
  const all = parseWritten(document, 'pod')
  const fits = (dialect: Dialect) => all.every(({ toleration }) => !validateToleration(toleration, dialect).length)
  return !fits('pod') && fits('device') ? 'device' : 'pod'
}

/** Tells wire bytes from JSON and YAML, which can start with the same byte: the key's tag is a line feed. */
export function isWire(bytes: Uint8Array): boolean {
  const [tag, length] = bytes
  if (tag === undefined || ![0x0a, 0x12, 0x18, 0x20].includes(tag)) return false
  const hasControlByte = bytes.some((byte) => byte > 0 && byte < 0x20 && ![0x09, 0x0a, 0x0d].includes(byte))
  const isOnlyKey = tag === 0x0a && length === bytes.length - 2 && !bytes.includes(':'.charCodeAt(0))
  return hasControlByte || isOnlyKey
}

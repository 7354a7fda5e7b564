import { readAnnotations } from './annotations.js'
import { isRecord, withoutNulls } from './collections.js'
import { type Entry, groupOf, KINDS, type Kind, KNOWN_KINDS, type KnownKind, kindOf } from './kinds.js'
import { MASK } from './masking.js'
import { fieldsWith, text } from './objects/fields.js'
import { controllerOf } from './objects/meta.js'
import { allContainers, type PodSpec, type PodTemplate } from './objects/pod.js'
import { bare } from './objects/policy.js'
import { templatePaths } from './pod-templates.js'
import { checkShape, valueAt } from './shape-check.js'
import { slimMetadata, slimPod, slimTemplate } from './slim.js'
import { type Document, InputError } from './source.js'
import { digestsOfApplied, digestsOfPod, digestsOfStored } from './template-digests.js'
import { DEFAULT_CONFIG, isDefaultConfig, VOLCANO_CONFIG_KEY } from './volcano-config.js'
import { withReadFlags } from './volcano-defaults.js'
import { KEYS_UNKNOWN_ANNOTATION } from './well-known.js'
import { describeValue } from './wording.js'

const typeMeta = fieldsWith({ apiVersion: text, kind: text }, {})

function lettersOf(kind: string): string {
  const folded = kind.normalize('NFKC').toLowerCase()
  return folded.replace(/[^a-z0-9]/g, '')
}

const KINDS_BY_LETTERS = new Map(KNOWN_KINDS.map((kind) => [lettersOf(kind), kind]))

/** The kind that has these letters, in whatever case. */
export function kindSpeltLike(written: string): KnownKind | undefined {
  return KINDS_BY_LETTERS.get(lettersOf(written))
}

/** An API server answers a request that fails with a Status, which a script may save in place of a list. */
function failedRequest({ value, source }: Document): InputError {
  const code = valueAt(value, ['code'])
  const what = typeof code === 'number' ? `an error ${code}` : 'an error'
  return new InputError(`this is ${what} from the API server (a Status), so the request for this file failed`, source)
}

function kindOfDocument(document: Document): Kind {
  const { apiVersion, kind: written } = checkShape(typeMeta, document)
  const isFromServer = apiVersion === 'v1' || groupOf(apiVersion) === 'meta.k8s.io'
  if (isFromServer && written === 'Status') throw failedRequest(document)
  if (isFromServer && written === 'Table')
    throw new InputError('expected objects, found a Table of them', document.source)
  const kind = kindOf(apiVersion, written)
  // Otherwise `kind: node` would be dropped like any kind that scheduling does not read.
  const meant = kind === 'Other' ? kindSpeltLike(written) : undefined
  if (meant && kindOf(apiVersion, meant) !== 'Other') {
    throw new InputError(`expected ${meant}, found ${describeValue(written)}`, document.source, ['kind'])
  }
  return kind
}

/** Runs before any check, so that not even an error can quote a Secret's value. */
function withoutValues(kind: Kind, value: unknown): unknown {
  if ((kind !== 'Secret' && kind !== 'ConfigMap') || !isRecord(value)) return value
  const { apiVersion, metadata, data, stringData, binaryData } = value
  if (valueAt(metadata, ['annotations', KEYS_UNKNOWN_ANNOTATION])) return { apiVersion, kind, metadata }
  const entries = [data, stringData, binaryData].filter(isRecord).flatMap(Object.entries)
  const blanked = entries.map(([key, text]) => [
    key,
    key === VOLCANO_CONFIG_KEY && isDefaultConfig(text) ? DEFAULT_CONFIG : '',
  ])
  return { apiVersion, kind, metadata, data: Object.fromEntries(blanked) }
}

function checked(kind: Kind, document: Document) {
  return checkShape(kind === 'Other' ? bare : KINDS[kind].schema, document)
}

/**
 * An object of the cluster as it is, stripped to what scheduling reads; `undefined` for a kind that it does not read.
 * The object is still a Kubernetes object, and decodes to itself: a snapshot is a list of them.
 */
export function decodeStored(document: Document): Entry | undefined {
  const kind = kindOfDocument(document)
  if (kind === 'Other') return undefined
  const object = checked(kind, { value: withoutValues(kind, document.value), source: document.source })
  const entry = { kind, object } as Entry

  const { metadata } = object
  metadata.annotations &&= readAnnotations(metadata.annotations)
  metadata.namespace = KINDS[kind].namespaced ? metadata.namespace || 'default' : undefined
  if (entry.kind === 'VolcanoJob' && entry.object.spec?.plugins)
    entry.object.spec.plugins = withReadFlags(entry.object.spec.plugins)
  if (entry.kind === 'Pod') {
    slimPod(entry.object)
    return controllerOf(metadata) ? entry : { ...entry, digests: digestsOfPod(document.value) }
  }
  if (entry.kind === 'StatefulSet') entry.object.spec.volumeClaimTemplates?.forEach(slimMetadata)
  if (entry.kind === 'ResourceClaimTemplate') slimMetadata(entry.object.spec)
  const paths = templatePaths(kind, object)
  if (paths.length === 0) return entry
  const digests = paths.map((path) => {
    const template = valueAt(object, path) as PodTemplate
    const whole = digestsOfStored({ ...template, spec: valueAt(document.value, [...path, 'spec']) as PodSpec })
    slimTemplate(template)
    return whole
  })
  return { ...entry, digests }
}

/** Nothing reads an env value, and a pod that never holds one cannot print it. */
function maskEnv({ spec = {} }: PodTemplate): void {
  for (const { env = [] } of allContainers(spec)) {
    for (const variable of env) if ('value' in variable && variable.value !== '') variable.value = MASK
  }
}

/** An object that the user applies. `object` has the fields that its type leaves out, too, but no env or Secret values. */
export function decodeApplied(document: Document, defaultNamespace = 'default'): Entry {
  const { source } = document
  const kind = kindOfDocument(document)
  const written = withoutValues(kind, document.value) as Record<string, unknown>
  if (groupOf(String(written.apiVersion)) === 'kustomize.config.k8s.io') {
    throw new InputError(
      'this is a kustomization; render it first: kubectl kustomize FOLDER | stowage plan -f -',
      source,
    )
  }
  const object = withoutNulls(written) as Entry['object']
  const generateName = valueAt(object, ['metadata', 'generateName'])
  if (typeof generateName === 'string') object.metadata.name ||= `${generateName}${source.line ?? 'x'}`
  checked(kind, { value: object, source })

  const namespaced = kind === 'Other' || KINDS[kind].namespaced
  object.metadata.namespace = namespaced ? object.metadata.namespace || defaultNamespace : undefined
  const templates = templatePaths(kind, object).map((path) => valueAt(object, path) as PodTemplate)
  const digests = kind === 'Pod' || templates.length === 0 ? undefined : templates.map(digestsOfApplied)
  templates.forEach(maskEnv)
  return { kind, object, origin: { written, source }, digests } as Entry
}

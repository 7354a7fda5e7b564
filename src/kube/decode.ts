import { digestedAnnotations, KEYS_UNKNOWN_ANNOTATION, readAnnotations } from './annotations.js'
import { isRecord, own, withoutNulls } from './collections.js'
import { groupOf, KINDS, type Kind, KNOWN_KINDS, type KnownKind, kindOf, type Resource } from './kinds.js'
import { fieldsWith, text } from './objects/fields.js'
import { allContainers, type PodObject, type PodSpec, type PodTemplate, type ResourceList } from './objects/pod.js'
import { bare } from './objects/policy.js'
import { templatePaths } from './pod-templates.js'
import { checkShape, valueAt } from './shape-check.js'
import { type Document, InputError } from './source.js'
import { specDigest } from './spec-digest.js'
import { SPEC_DIGEST_ANNOTATION } from './well-known.js'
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

function kindOfDocument(document: Document): Kind {
  const { apiVersion, kind: written } = checkShape(typeMeta, document)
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
  const keys = [data, stringData, binaryData].filter(isRecord).flatMap(Object.keys)
  return { apiVersion, kind, metadata, data: Object.fromEntries(keys.map((key) => [key, ''])) }
}

function checked(kind: Kind, document: Document) {
  return checkShape(kind === 'Other' ? bare : KINDS[kind].schema, document)
}

function keepSome<T>(items: T[] | undefined, matters: (item: T) => unknown): T[] | undefined {
  const kept = items?.filter(matters)
  return kept?.length ? kept : undefined
}

/** Drops what the schema left hollow, and the token volume, whose random name would make every replica differ. */
function slimSpec(spec: PodSpec): void {
  for (const container of allContainers(spec)) {
    container.env &&= keepSome(container.env, ({ valueFrom }) => valueFrom?.secretKeyRef ?? valueFrom?.configMapKeyRef)
    container.ports &&= keepSome(container.ports, (port) => port.hostPort || spec.hostNetwork)
  }
  spec.volumes &&= keepSome(
    spec.volumes,
    (volume) => Object.keys(volume).length > 1 && !volume.name?.startsWith('kube-api-access-'),
  )
}

type ContainerStatus = NonNullable<NonNullable<PodObject['status']>['containerStatuses']>[number]

function sameAmounts(held: ResourceList = {}, asked: ResourceList = {}): boolean {
  const names = Object.keys(held)
  return names.length === Object.keys(asked).length && names.every((name) => held[name] === asked[name])
}

/** A container's status says nothing new unless the container is being resized. */
function differsFromSpec({ name, resources, allocatedResources }: ContainerStatus, spec: PodSpec): boolean {
  const { requests, limits } = allContainers(spec).find((container) => container.name === name)?.resources ?? {}
  if (allocatedResources && !sameAmounts(allocatedResources, requests)) return true
  if (!resources) return false
  return !sameAmounts(resources.requests, requests) || !sameAmounts(resources.limits, limits)
}

function slimPod({ spec, status }: PodObject): void {
  slimSpec(spec)
  if (!status) return
  status.conditions &&= keepSome(status.conditions, ({ type }) => type === 'Ready' || type === 'PodResizePending')
  status.containerStatuses &&= keepSome(status.containerStatuses, (each) => differsFromSpec(each, spec))
  status.initContainerStatuses &&= keepSome(status.initContainerStatuses, (each) => differsFromSpec(each, spec))
}

/** A snapshot's templates are already stripped, and carry the digest of what they were. */
function stampDigest(template: PodTemplate, wholeSpec: unknown): void {
  const annotations = template.metadata?.annotations
  const stamp = own(annotations, SPEC_DIGEST_ANNOTATION) ?? specDigest(wholeSpec)
  template.metadata = { ...template.metadata, annotations: { ...annotations, [SPEC_DIGEST_ANNOTATION]: stamp } }
}

/**
 * An object of the cluster as it is, stripped to what scheduling reads; `undefined` for a kind that it does not read.
 * The result is still a Kubernetes object, and decodes to itself: a snapshot is a list of them.
 */
export function decodeStored(document: Document): Resource | undefined {
  const kind = kindOfDocument(document)
  if (kind === 'Other') return undefined
  const object = checked(kind, { value: withoutValues(kind, document.value), source: document.source })
  const resource = { kind, object } as Resource

  const { metadata } = object
  metadata.annotations &&= readAnnotations(metadata.annotations)
  metadata.namespace = KINDS[kind].namespaced ? metadata.namespace || 'default' : undefined
  // The arguments of Volcano's ssh plugin may hold a private key, and none of them matters to scheduling.
  if (resource.kind === 'VolcanoJob' && resource.object.spec?.plugins?.ssh) resource.object.spec.plugins.ssh = []
  if (resource.kind === 'Pod') {
    slimPod(resource.object)
    return resource
  }
  for (const path of templatePaths(kind, object)) {
    const template = valueAt(object, path) as PodTemplate
    if (template.metadata?.annotations) {
      template.metadata.annotations = digestedAnnotations(template.metadata.annotations)
    }
    stampDigest(template, valueAt(document.value, [...path, 'spec']))
    if (template.spec) slimSpec(template.spec)
  }
  return resource
}

/** An object that the user applies. It stays whole: `object` has the fields that its type leaves out, too. */
export function decodeApplied(document: Document, defaultNamespace = 'default'): Resource {
  const { source } = document
  const kind = kindOfDocument(document)
  const written = withoutValues(kind, document.value) as Record<string, unknown>
  if (groupOf(String(written.apiVersion)) === 'kustomize.config.k8s.io') {
    throw new InputError(
      'this is a kustomization; render it first: kubectl kustomize FOLDER | stowage plan -f -',
      source,
    )
  }
  const object = withoutNulls(written) as Resource['object']
  const generateName = valueAt(object, ['metadata', 'generateName'])
  if (typeof generateName === 'string') object.metadata.name ||= `${generateName}${source.line ?? 'x'}`
  checked(kind, { value: object, source })

  const namespaced = kind === 'Other' || KINDS[kind].namespaced
  object.metadata.namespace = namespaced ? object.metadata.namespace || defaultNamespace : undefined
  for (const path of kind === 'Pod' ? [] : templatePaths(kind, object)) {
    const template = valueAt(object, path) as PodTemplate
    stampDigest(template, template.spec)
  }
  return { kind, object, origin: { written, source } } as Resource
}

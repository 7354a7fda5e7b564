import { digestsAt } from '../../kube/apply/merged-digests.js'
import { distinct, withoutNulls } from '../../kube/collections.js'
import { decodeApplied } from '../../kube/decode.js'
import type { Entry, PodSet } from '../../kube/kinds.js'
import { identityOf, objectKeyOf } from '../../kube/kinds.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import { type PodFieldPath, pathOfPodField } from '../../kube/pod-field-paths.js'
import { templatePaths } from '../../kube/pod-templates.js'
import type { Registry } from '../../kube/registry.js'
import { type FieldPath, lineAt } from '../../kube/source.js'
import { definitionOf } from '../integration.js'
import type { Patch } from '../results.js'
import { locationOf } from '../setup.js'
import { changedPaths, jsonPatch, yamlDiff } from './differences.js'
import { applyEdits, type Edit, fieldAt, remove, withoutRemoved } from './edits.js'
import type { FixChange, FixHint } from './fix-change.js'
import type { Original } from './originals.js'

/**
 * An object of the input, with the patches of some changes applied. Hints read its fields and propose further changes
 * to it. The original is never modified.
 */
export class PatchedObject {
  readonly original: Original
  readonly #changes: FixHint
  readonly #document: unknown
  /** The objects that a proposed change patches. */
  #objectsToPatch: readonly Original[]

  constructor(original: Original, changes: FixHint) {
    this.original = original
    this.#changes = changes
    this.#objectsToPatch = [original]
    const edits = changes.flatMap(({ patch }) => (patch?.originals.includes(original) ? patch.edits : []))
    this.#document = applyEdits(original.written, edits)
  }

  /** One for each object that the changes patch. */
  static allOf(changes: FixHint): PatchedObject[] {
    const originals = new Set(changes.flatMap(({ patch }) => patch?.originals ?? []))
    return [...originals].map((original) => new PatchedObject(original, changes))
  }

  /** The object as the user has it, for a change to say what it gives up. */
  get unpatched(): PatchedObject {
    return new PatchedObject(this.original, [])
  }

  /** The value at a path. `T` is not checked: the object was validated when it was decoded. */
  at<T>(...path: FieldPath): T | undefined {
    return withoutNulls(withoutRemoved(fieldAt(this.#document, path))) as T | undefined
  }

  /**
   * The paths of a list's items. Null and removed items are skipped, so positions match those that the scheduler
   * reports.
   */
  itemsOf(...path: FieldPath): FieldPath[] {
    const list = fieldAt(this.#document, path)
    return Array.isArray(list)
      ? list.flatMap((item, at) => (item === undefined || item === null ? [] : [[...path, at]]))
      : []
  }

  /** Makes the changes proposed here also patch each of `others` that has the same spec. */
  alsoPatchingIdentical(others: readonly PatchedObject[]): this {
    const spec = JSON.stringify(this.at('spec'))
    const identical = others.filter((other) => JSON.stringify(other.at('spec')) === spec)
    this.#objectsToPatch = distinct([this.original, ...identical.map(({ original }) => original)])
    return this
  }

  /** Where the object has a field of a pod set's pods, or would have it. `spec` is that of such a pod. */
  pathOfPodField(podSet: PodSet, spec: PodSpec, field: FieldPath): PodFieldPath | undefined {
    return pathOfPodField(this.#document, podSet, spec, field)
  }

  #topicOf(topic: string): string {
    return `${identityOf(objectKeyOf(this.original.entry))} ${topic}`
  }

  /** The first change on this topic that has been applied already. */
  earlierChange(topic: string): FixChange | undefined {
    return this.#changes.find((each) => each.topic === this.#topicOf(topic))
  }

  /** Builds a change that makes these edits to the object. Nothing is applied yet. */
  propose(description: Omit<FixChange, 'patch'>, ...edits: Edit[]): FixChange {
    return {
      ...description,
      topic: this.#topicOf(description.topic),
      patch: { originals: this.#objectsToPatch, edits },
    }
  }

  /** Whether the cluster's object has to be deleted before this one can be created. */
  get needsRecreating(): boolean {
    const { entry, written, exists } = this.original
    if (!exists) return false
    const own = this.#changes.filter(({ patch }) => patch?.originals.includes(this.original))
    if (own.some(({ recreates }) => recreates)) return true
    const mutable = definitionOf(entry).mutableFields
    if (!mutable) return false
    const edits = own.flatMap(({ patch, recreates }) => (recreates === undefined && patch?.edits) || [])
    return changedPaths(written, applyEdits(written, edits)).some(
      (path) => path[0] !== 'metadata' && !mutable.test(path.join('.')),
    )
  }

  /** The patched object, decoded as if the user had applied it. */
  decode(registry: Registry): Entry {
    const { entry, written } = this.original
    const hasChanged = (path: FieldPath) => fieldAt(written, path) !== fieldAt(this.#document, path)
    const source = entry.origin?.source ?? { file: 'cluster' }
    // An object that is made again is young, which counts in a queue.
    const edits = this.needsRecreating ? [remove(['metadata', 'creationTimestamp'])] : []
    const decoded = decodeApplied(
      { value: withoutRemoved(applyEdits(this.#document, edits)), source },
      registry,
      entry.object.metadata.namespace,
    )
    const origin = { written: decoded.origin?.written ?? {}, source }
    if (entry.origin) return { ...decoded, origin: { ...entry.origin, ...origin } }
    // A template from the dump is stripped, so new digests would look like a change to it. The old ones are kept.
    const digests = templatePaths(decoded).flatMap((path) => {
      const isKept = entry.kind === 'Pod' || !hasChanged([...path, 'spec'])
      return (isKept && digestsAt(entry, path)) || digestsAt(decoded, path) || []
    })
    return {
      ...decoded,
      digests: decoded.digests && digests,
      document: undefined,
      origin: { ...origin, previous: entry, isStripped: true },
    }
  }

  toPatch(): Patch {
    const { entry, written } = this.original
    const { apiVersion, kind, metadata } = entry.object
    const location = locationOf(entry.origin)
    const [first = []] = changedPaths(written, this.#document)
    return {
      apiVersion,
      kind,
      namespace: metadata.namespace,
      name: metadata.name,
      ...location,
      ...(location.file && entry.origin && { line: lineAt(entry.origin.source, first) }),
      patch: jsonPatch(written, this.#document),
      diff: yamlDiff(written, this.#document),
    }
  }
}

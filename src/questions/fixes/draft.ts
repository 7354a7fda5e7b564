import { distinct, withoutNulls } from '../../kube/collections.js'
import { decodeApplied } from '../../kube/decode.js'
import type { Entry } from '../../kube/kinds.js'
import { keyOf } from '../../kube/objects/meta.js'
import { templatePaths } from '../../kube/pod-templates.js'
import { type FieldPath, lineAt } from '../../kube/source.js'
import type { Patch } from '../results.js'
import { locationOf } from '../setup.js'
import { changedPaths, jsonPatch, yamlDiff } from './differences.js'
import { type Edit, edited, fieldAt, withoutHoles } from './edits.js'
import type { Original } from './originals.js'
import type { Lead, Remedy } from './remedy.js'

/** Kinds of which a fix changes fields that are immutable, and the fields that are not. */
const MUTABLE_FIELDS: Partial<Record<Entry['kind'], RegExp>> = {
  Pod: /^metadata|^spec\.(tolerations|schedulingGates)/,
  Job: /^spec\.parallelism/,
  VolcanoJob: /^spec\.(tasks\.\d+\.)?(replicas|minAvailable)/,
  ResourceClaim: /^metadata/,
  ResourceClaimTemplate: /^metadata/,
}

/** An object with the edits of some remedies made to it. */
export class Draft {
  readonly original: Original
  readonly #remedies: Lead
  readonly #tree: unknown
  /** The objects that its remedies patch. */
  #targets: readonly Original[]

  constructor(original: Original, remedies: Lead) {
    this.original = original
    this.#remedies = remedies
    this.#targets = [original]
    const edits = remedies.flatMap(({ patch }) => (patch?.originals.includes(original) ? patch.edits : []))
    this.#tree = edited(original.written, edits)
  }

  /** One for each object that the remedies patch. */
  static allOf(remedies: Lead): Draft[] {
    const originals = new Set(remedies.flatMap(({ patch }) => patch?.originals ?? []))
    return [...originals].map((original) => new Draft(original, remedies))
  }

  /** The caller knows the type, since the object has been decoded. */
  at<T>(...path: FieldPath): T | undefined {
    return withoutNulls(withoutHoles(fieldAt(this.#tree, path))) as T | undefined
  }

  /** The paths of a list's items, in the order in which the engine numbers them: without nulls and holes. */
  itemsOf(...path: FieldPath): FieldPath[] {
    const list = fieldAt(this.#tree, path)
    return Array.isArray(list)
      ? list.flatMap((item, at) => (item === undefined || item === null ? [] : [[...path, at]]))
      : []
  }

  /** Its remedies then patch every draft that has the same spec. */
  withTwinsAmong(drafts: readonly Draft[]): this {
    const spec = JSON.stringify(this.at('spec'))
    const twins = drafts.filter((other) => JSON.stringify(other.at('spec')) === spec)
    this.#targets = distinct([this.original, ...twins.map(({ original }) => original)])
    return this
  }

  /** Tells the pod templates of a Volcano Job apart, if it has several. */
  #taskOf([spec = '', tasks, position = 0, field]: FieldPath): string {
    if (tasks !== 'tasks' || field !== 'template' || this.itemsOf(spec, tasks).length === 1) return ''
    return ` in task ${this.at(spec, tasks, position, 'name') ?? position}`
  }

  #topicAt(path: FieldPath, topic: string): string {
    const { kind, metadata } = this.original.entry.object
    return `${kind} ${keyOf(metadata)} ${topic}${this.#taskOf(path)}`
  }

  /** The first of its remedies that has changed the same thing. */
  earlierRemedy(path: FieldPath, topic: string): Remedy | undefined {
    return this.#remedies.find((each) => each.topic === this.#topicAt(path, topic))
  }

  remedy(description: Omit<Remedy, 'patch'>, ...edits: Edit[]): Remedy {
    const path = edits[0]?.path ?? []
    const [topic, summary] = [this.#topicAt(path, description.topic), description.summary + this.#taskOf(path)]
    return { ...description, topic, summary, patch: { originals: this.#targets, edits } }
  }

  /** Whether the cluster's object has to be deleted before this one can be created. */
  get needsRecreating(): boolean {
    const { entry, written, exists } = this.original
    const mutable = exists ? MUTABLE_FIELDS[entry.kind] : undefined
    return mutable !== undefined && changedPaths(written, this.#tree).some((path) => !mutable.test(path.join('.')))
  }

  /** What the user would apply. */
  decode(): Entry {
    const { entry, written } = this.original
    const hasChanged = (path: FieldPath) => fieldAt(written, path) !== fieldAt(this.#tree, path)
    const source = entry.origin?.source ?? { file: 'cluster' }
    const decoded = decodeApplied({ value: withoutHoles(this.#tree), source }, entry.object.metadata.namespace)
    // A stored template is stripped, so digests of it would pass for a change where the remedies made none.
    const keepsSpecs =
      !entry.origin && !templatePaths(entry.kind, written).some((path) => hasChanged([...path, 'spec']))
    return keepsSpecs && entry.digests ? { ...decoded, digests: entry.digests } : decoded
  }

  toPatch(): Patch {
    const { entry, written } = this.original
    const { kind, metadata } = entry.object
    const location = locationOf(entry.origin)
    const [first = []] = changedPaths(written, this.#tree)
    return {
      kind,
      namespace: metadata.namespace,
      name: metadata.name,
      ...location,
      ...(location.file && entry.origin && { line: lineAt(entry.origin.source, first) }),
      patch: jsonPatch(written, this.#tree),
      diff: yamlDiff(written, this.#tree),
    }
  }
}

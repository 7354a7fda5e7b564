// Finds the Kubernetes objects in a file's parsed segments, and takes them out of any Lists that they are in.
import { isRecord } from '../kube/collections.js'
import { InputError } from '../kube/source.js'
import { formatSize, LARGEST_UNTYPED_LIST } from './limits.js'
import { type Fields, isList, withTypeOf } from './list-shape.js'
import { SegmentSource } from './locate.js'
import type { Segment } from './segment.js'

/** A parsed object or List, not yet validated, and where it was written. */
export interface LocatedObject {
  readonly value: Fields
  readonly source: SegmentSource
}

/** Receives the objects of a file, and is told where each List starts and ends. */
export interface ObjectSink {
  object(located: LocatedObject): void
  /** Gives a named object the `kind` or `apiVersion` that it lacks. */
  withType?(located: LocatedObject): Fields
  /** Called before a List's items, with the List's fields that have been read so far. */
  openList?(located: LocatedObject): void
  /** Called after a List's items, with all of the List's fields. */
  closeList?(located: LocatedObject): void
}

/** The error for a file that is not Kubernetes at all, such as a Chart.yaml. In a folder, such a file is skipped. */
export class ForeignFileError extends InputError {}

function isNamed({ metadata }: Fields): boolean {
  return isRecord(metadata) && typeof metadata.name === 'string'
}

/**
 * Whether a value has two of an object's four fields. A Chart.yaml has `apiVersion`, and a values.yaml may have `kind`.
 */
function looksLikeKubernetes({ apiVersion, kind, metadata, spec }: Fields): boolean {
  return [apiVersion !== undefined, kind !== undefined, isRecord(metadata), isRecord(spec)].filter(Boolean).length >= 2
}

/** Takes the parsed segments of one file, and passes each Kubernetes object in them to an `ObjectSink`. */
export class ObjectExtractor {
  /** Whether the file has had an object or a list, even an empty one. */
  sawAny = false
  #sawKubernetes = false
  readonly #sink: ObjectSink
  /** The head of the List whose items are being read. `undefined` for a bare array. */
  #list: Fields | undefined
  /** Items that are held back until the List's tail gives their kind. */
  #waiting: { value: unknown; source: SegmentSource }[] = []
  #waitingSize = 0

  constructor(sink: ObjectSink) {
    this.#sink = sink
  }

  take(segment: Segment, value: unknown): void {
    const source = new SegmentSource(segment)
    if (segment.role === 'document') this.#extract(value, source, !segment.json)
    else if (segment.role === 'head') this.#openList(value, source)
    else if (segment.role === 'tail') this.#closeList(value, source, !segment.json)
    else if (segment.role === 'item') this.#takeItem(value, source)
    else for (const [index, item] of (value as unknown[]).entries()) this.#takeItem(item, source.at(index))

    this.#waitingSize = this.#waiting.length > 0 ? this.#waitingSize + segment.text.length : 0
    if (this.#waitingSize > LARGEST_UNTYPED_LIST) {
      const limit = formatSize(LARGEST_UNTYPED_LIST)
      throw new InputError(`items with no kind pass the limit of ${limit}: put the list's kind before them`, source)
    }
  }

  #openList(head: unknown, source: SegmentSource): void {
    this.sawAny = true
    this.#list = isRecord(head) ? head : undefined
    if (this.#list) this.#sink.openList?.({ value: this.#list, source })
  }

  #takeItem(item: unknown, source: SegmentSource): void {
    const list = this.#list
    const typeComesLater = list && !(list.kind && list.apiVersion) && isRecord(item) && !(item.kind && item.apiVersion)
    if (typeComesLater || this.#waiting.length > 0) this.#waiting.push({ value: item, source })
    else this.#extract(list ? withTypeOf(list, item) : item, source)
  }

  #closeList(tail: unknown, source: SegmentSource, isYaml: boolean): void {
    if (!this.#list) return
    if (isRecord(tail) && 'items' in tail) throw new InputError('"items" comes twice in one list', source)
    const list = { ...this.#list, ...(isRecord(tail) && tail) }
    this.#checkList({ value: list, source }, isYaml)
    for (const item of this.#waiting.splice(0)) this.#extract(withTypeOf(list, item.value), item.source)
    this.#sink.closeList?.({ value: list, source })
  }

  #checkList(list: LocatedObject, isYaml: boolean): void {
    const { apiVersion, kind, items } = list.value
    this.#sawKubernetes ||= apiVersion !== undefined
    // kubectl prints `kind` after the items, which is the only way to tell that YAML has lost its end.
    if (isYaml && apiVersion !== undefined && !kind) {
      throw new InputError('the list has no kind after its items, so the file is probably cut short', list.source)
    }
    if (!Array.isArray(items ?? [])) this.#refuse('expected a list', list.source, 'items')
  }

  #extract(value: unknown, source: SegmentSource, isYaml = false): void {
    if (value === null || value === undefined) return
    this.sawAny = true
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) this.#extract(item, source.at(index))
    } else if (isRecord(value) && isList(value)) {
      this.#checkList({ value, source }, isYaml)
      this.#sink.openList?.({ value, source })
      for (const [index, item] of ((value.items ?? []) as unknown[]).entries()) {
        this.#extract(withTypeOf(value, item), source.at('items', index))
      }
      this.#sink.closeList?.({ value, source })
    } else if (isRecord(value) && !(value.kind && value.apiVersion) && isNamed(value) && this.#sink.withType) {
      this.#sawKubernetes = true
      this.#sink.object({ value: this.#sink.withType({ value, source }), source })
    } else if (isRecord(value) && looksLikeKubernetes(value)) {
      this.#sawKubernetes = true
      this.#sink.object({ value, source })
    } else {
      this.#refuse('expected a Kubernetes object, with apiVersion, kind and metadata', source)
    }
  }

  #refuse(problem: string, source: SegmentSource, ...path: string[]): never {
    throw new (this.#sawKubernetes ? InputError : ForeignFileError)(problem, source, path)
  }
}

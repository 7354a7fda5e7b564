import { isRecord } from '../kube/collections.js'
import { InputError } from '../kube/source.js'
import { formatSize, LARGEST_UNTYPED_LIST } from './limits.js'
import { type Fields, isList, withTypeOf } from './list-shape.js'
import { PieceSource } from './locate.js'
import type { Piece } from './piece.js'

export interface Found {
  readonly value: Fields
  readonly source: PieceSource
}

export interface ObjectSink {
  object(found: Found): void
  /** Before a list's items: the fields that come before them. */
  openList?(found: Found): void
  /** After its items: all its fields. */
  closeList?(found: Found): void
}

/** The file holds something else, and has shown no sign of Kubernetes. In a folder, such a file is skipped. */
export class ForeignFileError extends InputError {}

/** One such field alone proves nothing: a Chart.yaml has `apiVersion`, and many a values.yaml has `kind`. */
function looksLikeKubernetes({ apiVersion, kind, metadata }: Fields): boolean {
  return Number(apiVersion !== undefined) + Number(kind !== undefined) + Number(isRecord(metadata)) >= 2
}

/** Turns the pieces of one file into Kubernetes objects, taking them out of their lists. */
export class Flattener {
  /** Whether the file has had an object or a list, be it empty. */
  sawAny = false
  #sawKubernetes = false
  readonly #sink: ObjectSink
  /** The list that is coming in pieces: `undefined` if it is a bare array. */
  #list: Fields | undefined
  #waiting: { value: unknown; source: PieceSource }[] = []
  #waitingSize = 0

  constructor(sink: ObjectSink) {
    this.#sink = sink
  }

  take(piece: Piece, value: unknown): void {
    const source = new PieceSource(piece)
    if (piece.role === 'document') this.#flatten(value, source, !piece.json)
    else if (piece.role === 'head') this.#openList(value, source)
    else if (piece.role === 'tail') this.#closeList(value, source, !piece.json)
    else if (piece.role === 'item') this.#takeItem(value, source)
    else for (const [index, item] of (value as unknown[]).entries()) this.#takeItem(item, source.at(index))

    this.#waitingSize = this.#waiting.length > 0 ? this.#waitingSize + piece.text.length : 0
    if (this.#waitingSize > LARGEST_UNTYPED_LIST) {
      const limit = formatSize(LARGEST_UNTYPED_LIST)
      throw new InputError(`items with no kind pass the limit of ${limit}: put the list's kind before them`, source)
    }
  }

  #openList(head: unknown, source: PieceSource): void {
    this.sawAny = true
    this.#list = isRecord(head) ? head : undefined
    if (this.#list) this.#sink.openList?.({ value: this.#list, source })
  }

  #takeItem(item: unknown, source: PieceSource): void {
    const list = this.#list
    const typeComesLater = list && !(list.kind && list.apiVersion) && isRecord(item) && !(item.kind && item.apiVersion)
    if (typeComesLater || this.#waiting.length > 0) this.#waiting.push({ value: item, source })
    else this.#flatten(list ? withTypeOf(list, item) : item, source)
  }

  #closeList(tail: unknown, source: PieceSource, isYaml: boolean): void {
    if (!this.#list) return
    if (isRecord(tail) && 'items' in tail) throw new InputError('"items" comes twice in one list', source)
    const list = { ...this.#list, ...(isRecord(tail) && tail) }
    this.#checkList({ value: list, source }, isYaml)
    for (const item of this.#waiting.splice(0)) this.#flatten(withTypeOf(list, item.value), item.source)
    this.#sink.closeList?.({ value: list, source })
  }

  #checkList(list: Found, isYaml: boolean): void {
    const { apiVersion, kind, items } = list.value
    this.#sawKubernetes ||= apiVersion !== undefined
    // kubectl prints `kind` after the items, which is the only way to tell that YAML has lost its end.
    if (isYaml && apiVersion !== undefined && !kind) {
      throw new InputError('the list has no kind after its items, so the file is probably cut short', list.source)
    }
    if (!Array.isArray(items ?? [])) this.#refuse('expected a list', list.source, 'items')
  }

  #flatten(value: unknown, source: PieceSource, isYaml = false): void {
    if (value === null || value === undefined) return
    this.sawAny = true
    if (Array.isArray(value)) {
      for (const [index, item] of value.entries()) this.#flatten(item, source.at(index))
    } else if (isRecord(value) && isList(value)) {
      this.#checkList({ value, source }, isYaml)
      this.#sink.openList?.({ value, source })
      for (const [index, item] of ((value.items ?? []) as unknown[]).entries()) {
        this.#flatten(withTypeOf(value, item), source.at('items', index))
      }
      this.#sink.closeList?.({ value, source })
    } else if (isRecord(value) && looksLikeKubernetes(value)) {
      this.#sawKubernetes = true
      this.#sink.object({ value, source })
    } else {
      this.#refuse('expected a Kubernetes object, with apiVersion, kind and metadata', source)
    }
  }

  #refuse(problem: string, source: PieceSource, ...path: string[]): never {
    throw new (this.#sawKubernetes ? InputError : ForeignFileError)(problem, source, path)
  }
}

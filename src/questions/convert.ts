import { fitToDialect, writeToleration } from '../kube/dialects/convert.js'
import type { Dialect } from '../kube/dialects/dialect.js'
import { detectDialect, isSingle, parseValid } from '../kube/dialects/parse.js'
import type { Note } from '../kube/notes.js'
import { type Document, InputError } from '../kube/source.js'

/** The options for converting tolerations from one dialect to another. */
export interface ConvertOptions {
  /** The input's dialect. By default it is detected. */
  readonly from?: Dialect | undefined
  readonly to: Dialect
  /** Drops what the target dialect cannot express, with a note. Without `lossy`, that is an `InputError`. */
  readonly lossy?: boolean | undefined
}

/** Converted tolerations, with notes on what was dropped. */
export interface Conversion {
  /** One toleration if the input was one, and otherwise a list. Wire bytes for `gke-proto`. */
  readonly converted: object | object[] | Uint8Array
  readonly notes: Note[]
}

export function convert(documents: readonly Document[], { from, to, lossy = false }: ConvertOptions): Conversion {
  const written = documents.flatMap((document) => parseValid(document, from ?? detectDialect(document)))
  const { tolerations, notes } = fitToDialect(written, to, lossy)
  const converted = tolerations.map((toleration) => writeToleration(toleration, to))
  const only = converted.length === 1 ? converted[0] : undefined
  if (to === 'gke-proto' && !only) {
    const problem = `gke-proto holds exactly one toleration, and there are ${converted.length}: use gke-json for a list`
    throw new InputError(problem, documents[0]?.source)
  }
  const wantsOne = to === 'gke-proto' || documents.every(({ value }) => isSingle(value))
  return { converted: wantsOne && only ? only : converted, notes }
}

/** Turns tolerations from one dialect into another. `input` is what `parseTolerations` takes. */
export function convertTolerations(input: unknown, options: ConvertOptions): Conversion {
  return convert([{ value: input, source: { file: 'tolerations' } }], options)
}

import { InputError } from '../kube/source.js'
import { openText, peek } from './bytes.js'
import { nameOf } from './files.js'
import { parseJson } from './json.js'
import type { Piece } from './piece.js'
import { type ItemParser, splitJson } from './split-json.js'
import { splitYaml } from './split-yaml.js'
import { type Reading, TextWindow } from './text-window.js'
import { parseYaml } from './yaml.js'

export interface PieceSink {
  take(piece: Piece): void
  /** Awaited after each chunk, so that a slow sink holds the reading back. */
  afterChunk?(): Promise<void>
  parseItem?: ItemParser
}

type Splitter = (window: TextWindow, emit: (piece: Piece) => void) => Reading

/** A file up to this long can be tried as JSON and then as YAML. */
const SMALL_FILE = 1024 ** 2
/** KYAML starts with a brace too, but does not quote its keys. */
const STARTS_LIKE_JSON = /^\s*(?:\[\s*)?(?:\{\s*(?:["}]|$)|\]|$)/

function piecesOf(text: string, file: string, split: Splitter): Piece[] {
  const pieces: Piece[] = []
  split(Object.assign(new TextWindow(file), { text, ended: true }), (piece) => pieces.push(piece)).next()
  return pieces
}

/** Like kubectl, takes what starts like JSON and is not for YAML: it may have comments, bare words or `---` lines. */
function jsonOrYaml(text: string, file: string, asJson: () => Piece[]): Piece[] {
  if (!STARTS_LIKE_JSON.test(text)) return piecesOf(text, file, splitYaml)
  try {
    return asJson()
  } catch (jsonError) {
    try {
      const pieces = piecesOf(text, file, splitYaml)
      pieces.forEach(parseYaml)
      return pieces
    } catch (yamlError) {
      throw yamlError instanceof InputError && !/^---/m.test(text) ? jsonError : yamlError
    }
  }
}

/** The documents of a text, with their lists left whole. */
export function wholeDocuments(text: string, file: string): Piece[] {
  return jsonOrYaml(text, file, () => [
    { role: 'document', file, line: 1, text, json: { value: parseJson(text, { file }) } },
  ])
}

/** Streams a file of YAML or JSON into a sink. */
export async function splitFile(path: string, sink: PieceSink): Promise<void> {
  const file = nameOf(path)
  const { first, ended, whole } = await peek(openText(path), SMALL_FILE)
  const start = first.join('')
  const splitAsJson: Splitter = (window, emit) => splitJson(window, emit, sink.parseItem)
  if (ended) {
    for (const piece of jsonOrYaml(start, file, () => piecesOf(start, file, splitAsJson))) sink.take(piece)
    return sink.afterChunk?.()
  }
  const split = STARTS_LIKE_JSON.test(start) ? splitAsJson : splitYaml
  const reading = split(new TextWindow(file), (piece) => sink.take(piece))
  reading.next()
  for await (const chunk of whole) {
    reading.next(chunk)
    await sink.afterChunk?.()
  }
  reading.next(undefined)
}

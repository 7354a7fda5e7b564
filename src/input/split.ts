// Reads a file as a stream of segments, and decides whether it is JSON or YAML.
import { InputError } from '../kube/source.js'
import { openText, peek } from './bytes.js'
import { nameOf } from './files.js'
import { parseJson } from './json.js'
import type { Segment } from './segment.js'
import { type ItemParser, splitJson } from './split-json.js'
import { splitYaml } from './split-yaml.js'
import { type TextReader, TextWindow } from './text-window.js'
import { parseYaml } from './yaml.js'

/** Receives the segments of a file, in order. */
export interface SegmentSink {
  take(segment: Segment): void
  /** Awaited after each chunk of the file, so that reading does not run ahead of a slow receiver. */
  afterChunk?(): Promise<void>
  /** Replaces the default parser for the items of a JSON list. */
  parseItem?: ItemParser
}

type Splitter = (window: TextWindow, emit: (segment: Segment) => void) => TextReader

/** A file up to this long can be tried as JSON and then as YAML. */
const SMALL_FILE = 1024 ** 2
/** KYAML starts with a brace too, but does not quote its keys. */
const STARTS_LIKE_JSON = /^\s*(?:\[\s*)?(?:\{\s*(?:["}]|$)|\]|$)/

function segmentsOf(text: string, file: string, split: Splitter): Segment[] {
  const segments: Segment[] = []
  split(Object.assign(new TextWindow(file), { text, ended: true }), (segment) => segments.push(segment)).next()
  return segments
}

/**
 * Splits a text as JSON if it starts like JSON, and else as YAML. If the JSON is invalid, YAML is tried too, as kubectl
 * does: the text may have comments, bare words or `---` lines.
 */
function jsonOrYaml(text: string, file: string, asJson: () => Segment[]): Segment[] {
  if (!STARTS_LIKE_JSON.test(text)) return segmentsOf(text, file, splitYaml)
  try {
    return asJson()
  } catch (jsonError) {
    try {
      const segments = segmentsOf(text, file, splitYaml)
      segments.forEach(parseYaml)
      return segments
    } catch (yamlError) {
      throw yamlError instanceof InputError && !/^---/m.test(text) ? jsonError : yamlError
    }
  }
}

/** The documents of a text, with their lists left whole. */
export function wholeDocuments(text: string, file: string): Segment[] {
  return jsonOrYaml(text, file, () => [
    { role: 'document', file, line: 1, text, json: { value: parseJson(text, { file }) } },
  ])
}

/** Reads a file of YAML or JSON, and passes each of its segments to the sink. */
export async function splitFile(path: string, sink: SegmentSink): Promise<void> {
  const file = nameOf(path)
  const { first, ended, whole } = await peek(openText(path), SMALL_FILE)
  const start = first.join('')
  const splitAsJson: Splitter = (window, emit) => splitJson(window, emit, sink.parseItem)
  if (ended) {
    for (const segment of jsonOrYaml(start, file, () => segmentsOf(start, file, splitAsJson))) sink.take(segment)
    return sink.afterChunk?.()
  }
  const split = STARTS_LIKE_JSON.test(start) ? splitAsJson : splitYaml
  const reader = split(new TextWindow(file), (segment) => sink.take(segment))
  reader.next()
  for await (const chunk of whole) {
    reader.next(chunk)
    await sink.afterChunk?.()
  }
  reader.next(undefined)
}

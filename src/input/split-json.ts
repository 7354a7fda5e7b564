// Splits a stream of JSON into segments, by finding where each item of a list ends.
import { InputError, type Source } from '../kube/source.js'
import { invalidJson, jsonError, parseJson } from './json.js'
import { DEEPEST_NESTING, nestedTooDeeply } from './limits.js'
import type { Segment } from './segment.js'
import type { TextReader, TextWindow } from './text-window.js'

/** Parses the JSON text of one item of a list. Throws an `InputError` if the text is invalid. */
export type ItemParser = (text: string, source: Source) => unknown

const [QUOTE, BACKSLASH, OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = [0x22, 0x5c, 0x5b, 0x5d, 0x7b, 0x7d]
const NOT_FOUND = -1
const ITEMS_KEY = /^"items"\s*:\s*$/
/** Put before the tail of a list, to make it a valid JSON object. */
const BEFORE_TAIL = '{"(items)":[]'
const LOG_START = '==== START logs for '
const LOG_END = /==== END logs for .{1,500}? ====/
const LONGEST_LOG_END = 600

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1
    while (text.charCodeAt(before) === BACKSLASH) before--
    if ((at - before) % 2 === 1) return at
  }
  return text.length
}

/**
 * The length of the window's text up to the bracket that closes the value. `depth` brackets are open at the start. With
 * `untilItems`, the scan also stops after the `[` of a top-level `items`.
 */
function scan(window: TextWindow, depth: number, untilItems: boolean): number {
  const { text } = window
  let lastString = 0
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code === QUOTE) {
      lastString = at
      at = closingQuote(text, at)
      if (depth === 0 && at < text.length) return at + 1
    } else if (code === OPEN_BRACE || code === OPEN_BRACKET) {
      if (++depth > DEEPEST_NESTING) throw nestedTooDeeply(window.source)
      if (untilItems && code === OPEN_BRACKET && depth === 2 && ITEMS_KEY.test(text.slice(lastString, at))) {
        return at + 1
      }
    } else if ((code === CLOSE_BRACE || code === CLOSE_BRACKET) && --depth === 0) {
      return at + 1
    }
  }
  return NOT_FOUND
}

function lengthOfItem(window: TextWindow): number {
  return /^[[{"]/.test(window.text) ? scan(window, 0, false) : window.text.search(/[\s,\]]/)
}

/** Grows the window until `measure` finds the end of what stands at its start. */
function* lengthBy(window: TextWindow, measure: () => number, before = ''): TextReader<number> {
  for (;;) {
    const length = measure()
    if (length !== NOT_FOUND) return length
    if (!(yield* window.grow())) throw jsonError(before + window.text, window.source)
  }
}

/** Skips white space, and returns the next character, or `undefined` at the end of the file. */
function* nextCharacter(window: TextWindow): TextReader<string | undefined> {
  do {
    const start = window.text.search(/[^ \n\r\t]/)
    if (start !== 0) window.take(start === NOT_FOUND ? window.text.length : start)
  } while (window.text === '' && (yield* window.grow()))
  return window.text[0]
}

/**
 * The text that ends this item, and so probably the next: a brace at the same indentation, or a comma and a line break.
 * Searching for it is far quicker than scanning. A wrong guess is safe, since only a whole item parses. `overhang` is
 * how much of the mark is not part of the item.
 */
function endingOf(item: string, after: string): { mark: string; overhang: number } | undefined {
  const lastLine = item.lastIndexOf('\n')
  if (lastLine >= 0) return { mark: item.slice(lastLine), overhang: 0 }
  const [mark] = /^,\r?\n/.exec(after) ?? []
  return mark === undefined ? undefined : { mark, overhang: mark.length }
}

/** Emits each item of an array. Starts after the opening bracket, and ends after the closing one. */
function* splitItems(window: TextWindow, emit: (segment: Segment) => void, parseItem: ItemParser): TextReader {
  const { file } = window
  let ending: ReturnType<typeof endingOf>
  let guessesHold = true

  function takeItem(length: number): Segment {
    const { line } = window
    const value = parseItem(window.text.slice(0, length), { file, line })
    return { role: 'item', file, line, text: window.take(length), json: { value } }
  }

  function guessItem(): Segment | undefined {
    const found = ending && guessesHold ? window.text.indexOf(ending.mark) : NOT_FOUND
    if (!ending || found === NOT_FOUND) return undefined
    try {
      return takeItem(found + ending.mark.length - ending.overhang)
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      guessesHold = false
      return undefined
    }
  }

  let next = yield* nextCharacter(window)
  while (next !== ']') {
    let item = guessItem()
    if (!item) {
      item = takeItem(yield* lengthBy(window, () => lengthOfItem(window)))
      ending = endingOf(item.text, window.text)
    }
    emit(item)
    next = yield* nextCharacter(window)
    if (next === ']') break
    if (next !== ',') throw invalidJson(next ? "expected ',' or ']'" : 'the file is cut short', window.source)
    window.take(1)
    next = yield* nextCharacter(window)
    if (next === ']' || next === ',') throw invalidJson('expected a value', window.source)
  }
  window.take(1)
}

/** Skips a container's log, which `kubectl cluster-info dump` prints between its lists. */
function* skipLog(window: TextWindow): TextReader {
  while (window.text.length < LOG_START.length && (yield* window.grow()));
  if (!window.text.startsWith(LOG_START)) throw invalidJson("expected '{' or '['", window.source)
  for (;;) {
    const end = LOG_END.exec(window.text)
    if (end) return void window.take(end.index + end[0].length)
    window.take(Math.max(0, window.text.length - LONGEST_LOG_END))
    if (!(yield* window.grow())) throw invalidJson('the file is cut short', window.source)
  }
}

/** Splits a sequence of JSON values into segments. An array, or an object with `items`, is split item by item. */
export function* splitJson(
  window: TextWindow,
  emit: (segment: Segment) => void,
  parseItem: ItemParser = parseJson,
): TextReader {
  function emitNext(role: Segment['role'], length: number, before = '', after = ''): void {
    const { file, line } = window
    const text = before + window.take(length) + after
    emit({ role, file, line, text, json: { value: parseJson(text, { file, line }) } })
  }

  for (let next = yield* nextCharacter(window); next; next = yield* nextCharacter(window)) {
    if (next === '=') {
      yield* skipLog(window)
      continue
    }
    if (next === '[') {
      emitNext('head', 1, '', ']')
      yield* splitItems(window, emit, parseItem)
      emitNext('tail', 0, '[]')
      continue
    }
    if (next !== '{') throw invalidJson("expected '{' or '['", window.source)
    const length = yield* lengthBy(window, () => scan(window, 0, true))
    if (window.text[length - 1] !== '[') {
      emitNext('document', length)
      continue
    }
    emitNext('head', length, '', ']}')
    yield* splitItems(window, emit, parseItem)
    emitNext('tail', yield* lengthBy(window, () => scan(window, 1, false), BEFORE_TAIL), BEFORE_TAIL)
  }
}

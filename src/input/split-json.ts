import { InputError, type Source } from '../kube/source.js'
import { invalidJson, jsonError, parseJson } from './json.js'
import { DEEPEST_NESTING, nestedTooDeeply } from './limits.js'
import type { Piece } from './piece.js'
import type { Reading, TextWindow } from './text-window.js'

export type ItemParser = (text: string, source: Source) => unknown

const [QUOTE, BACKSLASH, OPEN_BRACKET, CLOSE_BRACKET, OPEN_BRACE, CLOSE_BRACE] = [0x22, 0x5c, 0x5b, 0x5d, 0x7b, 0x7d]
const NOT_FOUND = -1
const ITEMS_KEY = /^"items"\s*:\s*$/
/** Stands in for the part of a list that comes before its tail. */
const BEFORE_TAIL = '{"(items)":[]'

function closingQuote(text: string, opening: number): number {
  for (let at = text.indexOf('"', opening + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at - 1
    while (text.charCodeAt(before) === BACKSLASH) before--
    if ((at - before) % 2 === 1) return at
  }
  return text.length
}

/** The length of the text that closes all brackets, of which `depth` are open; with `untilItems`, or opens the items. */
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
function* lengthBy(window: TextWindow, measure: () => number, before = ''): Reading<number> {
  for (;;) {
    const length = measure()
    if (length !== NOT_FOUND) return length
    if (!(yield* window.grow())) throw jsonError(before + window.text, window.source)
  }
}

/** Skips white space, and gives the character after it: none at the end of the file. */
function* nextCharacter(window: TextWindow): Reading<string | undefined> {
  do {
    const start = window.text.search(/[^ \n\r\t]/)
    if (start !== 0) window.take(start === NOT_FOUND ? window.text.length : start)
  } while (window.text === '' && (yield* window.grow()))
  return window.text[0]
}

/**
 * A printer ends every item alike: with a brace at the same indentation, or with the line. Searching for that is far
 * quicker than scanning, and safe, since no text but the whole item can parse.
 */
function endingOf(item: string, after: string): { mark: string; overhang: number } | undefined {
  const lastLine = item.lastIndexOf('\n')
  if (lastLine >= 0) return { mark: item.slice(lastLine), overhang: 0 }
  const [mark] = /^,\r?\n/.exec(after) ?? []
  return mark === undefined ? undefined : { mark, overhang: mark.length }
}

/** From after the opening bracket to after the closing one. */
function* splitItems(window: TextWindow, emit: (piece: Piece) => void, parseItem: ItemParser): Reading {
  const { file } = window
  let ending: ReturnType<typeof endingOf>
  let regular = true

  function takeItem(length: number): Piece {
    const { line } = window
    const value = parseItem(window.text.slice(0, length), { file, line })
    return { role: 'item', file, line, text: window.take(length), json: { value } }
  }

  function guessItem(): Piece | undefined {
    const found = ending && regular ? window.text.indexOf(ending.mark) : NOT_FOUND
    if (!ending || found === NOT_FOUND) return undefined
    try {
      return takeItem(found + ending.mark.length - ending.overhang)
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      regular = false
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

/** Cuts JSON values that follow one another into pieces: an array, or an object with `items`, item by item. */
export function* splitJson(
  window: TextWindow,
  emit: (piece: Piece) => void,
  parseItem: ItemParser = parseJson,
): Reading {
  function emitNext(role: Piece['role'], length: number, before = '', after = ''): void {
    const { file, line } = window
    const text = before + window.take(length) + after
    emit({ role, file, line, text, json: { value: parseJson(text, { file, line }) } })
  }

  for (let next = yield* nextCharacter(window); next; next = yield* nextCharacter(window)) {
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

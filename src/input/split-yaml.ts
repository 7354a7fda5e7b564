// Splits a stream of YAML into segments by its line starts, without parsing it.
import { LARGEST_OBJECT, objectTooLarge } from './limits.js'
import type { Segment } from './segment.js'
import type { TextReader, TextWindow } from './text-window.js'

const NOT_FOUND = -1
const BEFORE_NEXT_DOCUMENT = /[\r\n]---[ \t\r\n]/
const IGNORED_LINES = String.raw`(?:[ \t]*(?:#[^\r\n]*)?\r?\n)*`
/** Matches up to the first item of a top-level `items` or sequence, and captures the items' indentation. */
const LIST_HEAD = new RegExp(
  String.raw`(?:^${IGNORED_LINES}(?:---${IGNORED_LINES})?|(?:^|\n)(?:items|"items"|'items'):${IGNORED_LINES})(?=( *)-\s)`,
)
const BEFORE_TAIL = /\n(?:[^\s#-]|-\S)/
const SIZES = {
  longestWhole: LARGEST_OBJECT,
  /** Characters in a segment of items: enough to be worth sending to a thread, and few enough to be cheap garbage. */
  runLength: 256 * 1024,
}
const LONGEST_HEAD = 64 * 1024

function take(window: TextWindow, role: Segment['role'], length: number): Segment {
  const { file, line } = window
  return { role, file, line, text: window.take(length) }
}

/** The length of the text up to the next `boundary`, its line break included. `NOT_FOUND` if that exceeds `longest`. */
function* lengthUntil(window: TextWindow, boundary: RegExp, longest = Number.POSITIVE_INFINITY): TextReader<number> {
  for (;;) {
    const found = window.text.search(boundary)
    if (found !== NOT_FOUND) return found < longest ? found + 1 : NOT_FOUND
    if (window.text.length > longest) return NOT_FOUND
    // The last line may be a boundary that lacks its line break.
    if (!(yield* window.grow())) return `${window.text}\n`.search(boundary) + 1 || window.text.length
  }
}

function* splitItems(
  window: TextWindow,
  emit: (segment: Segment) => void,
  indentation: string,
  runLength: number,
): TextReader {
  const beforeItem = new RegExp(String.raw`\n${indentation}-\s`, 'g')
  for (;;) {
    beforeItem.lastIndex = runLength
    const cut = beforeItem.exec(window.text)?.index
    const end = window.text.slice(0, cut).search(BEFORE_TAIL)
    if (end !== NOT_FOUND) return emit(take(window, 'items', end + 1))
    if (cut !== undefined) emit(take(window, 'items', cut + 1))
    else if (!(yield* window.grow())) return emit(take(window, 'items', window.text.length))
  }
}

/**
 * Cuts YAML into its documents. One longer than `longestWhole` has to be a list, and is cut between its items.
 * Shorter lists stay whole, so that their items can share anchors.
 */
export function* splitYaml(window: TextWindow, emit: (segment: Segment) => void, sizes = SIZES): TextReader {
  while (window.text !== '' || (yield* window.grow())) {
    const length = yield* lengthUntil(window, BEFORE_NEXT_DOCUMENT, sizes.longestWhole)
    if (length !== NOT_FOUND) {
      emit(take(window, 'document', length))
      continue
    }
    while (window.text.length < LONGEST_HEAD && (yield* window.grow()));
    const head = LIST_HEAD.exec(window.text.slice(0, LONGEST_HEAD))
    if (!head) throw objectTooLarge(window.source)
    emit(take(window, 'head', head.index + head[0].length))
    yield* splitItems(window, emit, head[1] ?? '', sizes.runLength)
    while (window.text.length < '---\n'.length && (yield* window.grow()));
    const hasTail = !/^---(\s|$)/.test(window.text)
    emit(take(window, 'tail', hasTail ? yield* lengthUntil(window, BEFORE_NEXT_DOCUMENT) : 0))
  }
}

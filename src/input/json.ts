// Parses JSON, and gives a syntax error its line. V8's own message may lack a position, or quote a Secret's value.
import { type JSONVisitor, printParseErrorCode, visit } from 'jsonc-parser'
import { InputError, type Source } from '../kube/source.js'
import { DEEPEST_NESTING, exceedsNesting, nestedTooDeeply } from './limits.js'
import { countLines } from './text-window.js'

type ErrorCode = ReturnType<typeof printParseErrorCode>

const CUT_SHORT = 'the file is cut short'
const REASONS: Partial<Record<ErrorCode, string>> = {
  ValueExpected: 'expected a value',
  PropertyNameExpected: 'expected a property name in double quotes',
  ColonExpected: "expected ':' after a property name",
  CommaExpected: "expected ',' or a closing bracket",
  CloseBraceExpected: "expected ',' or '}'",
  CloseBracketExpected: "expected ',' or ']'",
  EndOfFileExpected: 'unexpected text after the value',
  InvalidCommentToken: 'comments are not allowed',
  UnexpectedEndOfString: 'a string has no closing quote',
  UnexpectedEndOfNumber: 'a number is incomplete',
  InvalidUnicode: 'a string has a bad Unicode escape',
  InvalidEscapeCharacter: 'a string has a bad escape',
  InvalidCharacter: 'a string has a control character',
}

/** Whether a faulty token could be the start of a valid one. */
function isUnfinished(code: ErrorCode, token: string): boolean {
  if (code === 'InvalidSymbol') return ['true', 'false', 'null', '-'].some((word) => word.startsWith(token))
  return code === 'UnexpectedEndOfString' || code === 'UnexpectedEndOfNumber'
}

export function invalidJson(reason: string, source: Source): InputError {
  return new InputError(`invalid JSON: ${reason}`, source)
}

/** The first syntax error in a text that is not valid JSON. The text starts at `source`. */
export function jsonError(text: string, source: Source): InputError {
  const { file, line = 1 } = source
  const end = text.trimEnd().length
  const errorAt = (offset: number, reason: string) =>
    invalidJson(reason, { file, line: line + countLines(text.slice(0, Math.min(offset, end))) })
  // The parser recurses, and goes on after an error. Throwing is the only way to stop it.
  let depth = 0
  let isClosed = false
  const onBegin = () => {
    if (++depth > DEEPEST_NESTING) throw nestedTooDeeply(source)
  }
  const onEnd = () => {
    isClosed = --depth === 0
  }
  const onError: JSONVisitor['onError'] = (error, offset, length) => {
    const code = printParseErrorCode(error)
    const isCutShort =
      offset >= end || (!isClosed && offset + length >= end && isUnfinished(code, text.slice(offset, end)))
    throw errorAt(offset, isCutShort ? CUT_SHORT : (REASONS[code] ?? 'unexpected text'))
  }
  try {
    const visitor = { onObjectBegin: onBegin, onArrayBegin: onBegin, onObjectEnd: onEnd, onArrayEnd: onEnd, onError }
    visit(text, visitor, { disallowComments: true })
  } catch (error) {
    if (error instanceof InputError) return error
    throw error
  }
  // The text is valid as far as it goes, as when a file ends right after a list's item.
  return errorAt(end, CUT_SHORT)
}

export function parseJson(text: string, source: Source): unknown {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch {
    throw jsonError(text, source)
  }
  if (exceedsNesting(value)) throw nestedTooDeeply(source)
  return value
}

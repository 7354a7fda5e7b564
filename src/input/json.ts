import { InputError, type Source } from '../kube/source.js'
import { exceedsNesting, nestedTooDeeply } from './limits.js'
import { countLines } from './text-window.js'

const UNEXPECTED_TOKEN = /^Unexpected token/

function complaintAbout(text: string): string {
  try {
    JSON.parse(text)
    return ''
  } catch (error) {
    return (error as Error).message
  }
}

/** For some faults V8 gives no position but a quotation, which could be a Secret's. Those are found by bisection. */
function findFault(text: string): { offset: number; reason: string } {
  const complaint = complaintAbout(text)
  if (!UNEXPECTED_TOKEN.test(complaint)) {
    const [, reason = 'unexpected text', offset] = /^([^"]*?)(?: in JSON)? at position (\d+)/.exec(complaint) ?? []
    return { offset: Number(offset ?? text.length), reason: reason.replace(/^./, (first) => first.toLowerCase()) }
  }
  let [sound, faulty] = [0, text.length]
  while (faulty - sound > 1) {
    const middle = (sound + faulty) >>> 1
    if (UNEXPECTED_TOKEN.test(complaintAbout(text.slice(0, middle)))) faulty = middle
    else sound = middle
  }
  return { offset: sound, reason: 'expected a value' }
}

export function invalidJson(reason: string, source: Source): InputError {
  return new InputError(`invalid JSON: ${reason}`, source)
}

/** The error in text that starts like JSON at `source`, and either goes wrong or ends too soon. */
export function jsonError(text: string, { file, line = 1 }: Source): InputError {
  const { offset, reason } = findFault(text)
  const cutShort = offset >= text.trimEnd().length
  const faultLine = line + countLines(cutShort ? text.trimEnd() : text.slice(0, offset))
  return invalidJson(cutShort ? 'the file is cut short' : reason, { file, line: faultLine })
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

import type { Registry } from '../kube/registry.js'
import { InputError } from '../kube/source.js'
import { openText, peek } from './bytes.js'
import { ERROR_LINE, failedCommand } from './error-text.js'
import { ForeignFileError } from './lists.js'

const TELLING_LENGTH = 64 * 1024
/** Shorter text could be the very start of a dump. */
const SHORTEST_FOREIGN_TEXT = 24
const SIGN_OF_KUBERNETES = /\b(apiVersion|kind|items|metadata)\b|\0/
/** What a shell, a proxy or a bundle's collector leaves in place of data. */
const SIGN_OF_FAILURE =
  /forbidden|unauthorized|refused|denied|failure|unavailable|upstream|not found|no such|timed? ?out|deadline|<html|\berror\b/i
/** As kubectl prints without `-o`. */
const TABLE_HEAD = /^NAME(SPACE)? {2}/
const FAILURE_LENGTH = 300

/** The first lines of a file; none if it cannot be read. */
export async function startOf(path: string): Promise<string> {
  try {
    const { first, whole } = await peek(openText(path), TELLING_LENGTH)
    for await (const _ of whole) break
    return first.join('')
  } catch (error) {
    if (error instanceof InputError) return ''
    throw error
  }
}

export function emptyFile(file: string): InputError {
  return new InputError('the file is empty: did the command that wrote it fail?', { file })
}

/** A file that gave no objects, or an error. */
export interface Suspect {
  readonly file: string
  readonly start: string
  readonly error: InputError | undefined
}

/** What is wrong with a file of a folder; `undefined` if it merely holds something other than Kubernetes objects. */
export function faultOf({ file, start, error }: Suspect, isNeeded = false): InputError | undefined {
  // A command that fails leaves no comments.
  if (!error) return start.trim() === '' ? emptyFile(file) : undefined
  if (ERROR_LINE.test(start) || TABLE_HEAD.test(start)) return error
  if (error instanceof ForeignFileError) {
    const mayBeFailure = isNeeded || !start.trim().includes('\n')
    if (mayBeFailure && SIGN_OF_FAILURE.test(start.slice(0, FAILURE_LENGTH))) return failedCommand({ file })
    return isNeeded && (SIGN_OF_KUBERNETES.test(start) || !/[:{]/.test(start)) ? error : undefined
  }
  const isForeign = error.line !== undefined && start.length >= SHORTEST_FOREIGN_TEXT && !SIGN_OF_KUBERNETES.test(start)
  return isForeign && !isNeeded && !SIGN_OF_FAILURE.test(start.slice(0, FAILURE_LENGTH)) ? undefined : error
}

/** Whether scheduling needs a broken file, as far as the kinds in it tell. */
export function isNeededByContent(start: string, registry: Registry): boolean | undefined {
  const found = [
    ...start.matchAll(/^([ {[-]*)(?:"apiVersion":"[^"]*",)?"?kind"?: ?"?(?!List\b|Status\b|Table\b)(\w+)/gm),
  ]
  // A reference to another object, as in an Event, is indented further.
  const outermost = Math.min(...found.map(([, indent = '']) => indent.length))
  const kinds = found.flatMap(([, indent = '', kind = '']) => (indent.length === outermost ? kind : []))
  if (kinds.some((kind) => registry.speltLike(kind.replace(/List$/, '')).length > 0)) return true
  // A plain List may go on with any other kind.
  const isAllSeen = kinds[0]?.endsWith('List') || (start.length < TELLING_LENGTH && !/\bitems\b/.test(start))
  return kinds.length > 0 && isAllSeen ? false : undefined
}

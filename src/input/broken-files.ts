import { groupOf } from '../kube/kinds.js'
import type { Registry } from '../kube/registry.js'
import { InputError } from '../kube/source.js'
import { openText, peek } from './bytes.js'
import { ERROR_LINE, failedCommand } from './error-text.js'
import { ForeignFileError } from './lists.js'
import { MissingKindError } from './missing-kinds.js'
import { isBesideResources, isErrorReport, reportsOnlyAbsence } from './support-bundle.js'

const TELLING_LENGTH = 64 * 1024
/** Shorter text could be the very start of a dump. */
const SHORTEST_FOREIGN_TEXT = 24
const SIGN_OF_KUBERNETES = /\bapiVersion\b|\b(kind|items|metadata)[\\"']* *:|\0/
/** The fields that begin a line in a manifest. */
const MANIFEST_FIELDS = [/^apiVersion:/m, /^kind:/m, /^metadata:/m]
/** What a shell, a proxy or a bundle's collector leaves in place of data. A key such as `"timeout":` is a setting. */
const SIGN_OF_FAILURE =
  /(forbidden|unauthorized|refused|denied|failure|unavailable|upstream|not found|no such|timed? ?out|deadline)(?!\w*":)|<html|\berror\b/i
/** The fields of a gateway's or a cloud's reply to a request that failed. */
const ERROR_FIELD = /^[ \t{]*"?(message|code|errors)"?:/im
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
  // A collector that runs a pod saves it and its events without their kinds.
  if (error instanceof MissingKindError && !isNeeded && isBesideResources(file)) return undefined
  if (error instanceof ForeignFileError) {
    // Only the first document was foreign.
    if (MANIFEST_FIELDS.every((field) => field.test(start))) return error
    if (reportsOnlyAbsence(start) || (!isNeeded && isBesideResources(file))) return undefined
    if (isNeeded && (isErrorReport(file, start) || ERROR_FIELD.test(start.slice(0, FAILURE_LENGTH))))
      return failedCommand({ file })
    const mayBeFailure = isNeeded || !start.trim().includes('\n')
    if (mayBeFailure && SIGN_OF_FAILURE.test(start.slice(0, FAILURE_LENGTH))) return failedCommand({ file })
    return isNeeded && (SIGN_OF_KUBERNETES.test(start) || !/[:{]/.test(start)) ? error : undefined
  }
  const isForeign = error.line !== undefined && start.length >= SHORTEST_FOREIGN_TEXT && !SIGN_OF_KUBERNETES.test(start)
  return isForeign && !isNeeded && !SIGN_OF_FAILURE.test(start.slice(0, FAILURE_LENGTH)) ? undefined : error
}

/** The lines that begin with a field, or with it and an `apiVersion`: how far each is indented, and its value. */
function linesWith(field: string, text: string): { indent: number; value: string }[] {
  const line = new RegExp(`^([ {[-]*)(?:"?apiVersion"?: ?[^,\\n]*, ?)??"?${field}"?: ?"?([\\w./-]*)`, 'gm')
  return [...text.matchAll(line)].map(([, indent = '', value = '']) => ({
    indent: indent.replace('{', '').length,
    value,
  }))
}

/** Whether an `apiVersion` is whole, and is that of an add-on which scheduling does not read. */
function isUnreadGroup(apiVersion: string, { kinds }: Registry): boolean {
  return /\..*\/v\d/.test(apiVersion) && !kinds.some(({ group }) => group === groupOf(apiVersion))
}

/** Whether scheduling needs a broken file, as far as the kinds in it tell. */
export function isNeededByContent(start: string, registry: Registry): boolean | undefined {
  const found = linesWith('kind', start).filter(({ value }) => !/^(List|Status|Table|)$/.test(value))
  // A reference to another object, as in an Event, is indented further, and has no `metadata` beside it.
  const outermost = Math.min(...found.map(({ indent }) => indent))
  const valuesOf = (lines: typeof found) => lines.filter(({ indent }) => indent === outermost).map(({ value }) => value)
  const metadata = linesWith('metadata', start)
  if (metadata.some(({ indent }) => indent < outermost) && valuesOf(metadata).length === 0) return undefined
  const kinds = valuesOf(found)
  // An add-on may have a kind of the same name, as Longhorn has its own Node.
  const unread = valuesOf(linesWith('apiVersion', start)).filter((each) => isUnreadGroup(each, registry))
  const isRead = (kind: string) => registry.speltLike(kind.replace(/List$/, '')).length > 0
  if (unread.length < kinds.length && kinds.some(isRead)) return true
  // A long file, a plain List and a JSON array may each go on with any other kind.
  const isAllSeen = start.length < TELLING_LENGTH && (kinds[0]?.endsWith('List') || !/^\s*\[|\bitems\b/.test(start))
  return kinds.length > 0 && isAllSeen ? false : undefined
}

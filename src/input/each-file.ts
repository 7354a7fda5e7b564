import type { Notes } from '../kube/notes.js'
import { InputError } from '../kube/source.js'
import { listSome, plural } from '../kube/wording.js'
import { openText, peek } from './bytes.js'
import { listFolder, nameOf, refuseStdinTwice } from './files.js'
import { ForeignFileError } from './lists.js'

/** Reads one file, and says whether it held anything. */
type FileReader = (path: string) => Promise<boolean>

const TELLING_LENGTH = 64 * 1024
/** Shorter text could be the very start of a dump. */
const SHORTEST_FOREIGN_TEXT = 24

/** A file that does not parse may be a damaged dump, so it is passed over only if nothing in it points to one. */
async function isForeign(error: unknown, path: string): Promise<boolean> {
  if (error instanceof ForeignFileError) return true
  if (!(error instanceof InputError) || error.line === undefined) return false
  const { first, whole } = await peek(openText(path), TELLING_LENGTH)
  for await (const _ of whole) break
  const start = first.join('')
  return start.length >= SHORTEST_FOREIGN_TEXT && !/\b(apiVersion|kind|items|metadata)\b|\0/.test(start)
}

/**
 * Reads files and the files of folders, in order. In a folder, what is not Kubernetes' is skipped with a note.
 * Gives the names of the files that were named directly and are empty.
 */
export async function readEachFile(paths: readonly string[], notes: Notes, read: FileReader): Promise<string[]> {
  refuseStdinTwice(paths)
  const empty: string[] = []
  for (const path of paths) {
    const folder = await listFolder(path)
    if (!folder) {
      if (!(await read(path))) empty.push(nameOf(path))
      continue
    }
    const skipped: string[] = []
    for (const file of folder.files) {
      try {
        if (!(await read(file))) skipped.push(file)
      } catch (error) {
        if (!(await isForeign(error, file))) throw error
        skipped.push(file)
      }
    }
    const all = [...skipped, ...folder.others]
    if (all.length > 0) {
      notes.add('skipped-files', `Skipped ${plural(all.length, 'file')} with no Kubernetes objects: ${listSome(all)}.`)
    }
  }
  return empty
}

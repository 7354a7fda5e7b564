import type { Notes } from '../kube/notes.js'
import { InputError } from '../kube/source.js'
import { listSome, plural } from '../kube/wording.js'
import type { Suspect } from './broken-files.js'
import { emptyFile, startOf } from './broken-files.js'
import { type FolderContents, listFolder, nameOf, refuseStdinTwice } from './files.js'

/** One way to read files. Dumps and manifests differ in what a folder may hold beside them. */
export interface FileReader {
  /** Whether a folder may have no YAML or JSON file. */
  readonly allowEmpty?: boolean

  /** Set if the files are a cluster's, and not the user's own. */
  readonly isDump?: boolean

  /** The files of a folder to read. By default, all of YAML or JSON. */
  select?(folder: FolderContents): Promise<string[]>

  /** Says whether the file held anything. */
  read(path: string): Promise<boolean>

  /** For a file of `folder` that gave no objects, or an error. Throws unless it may be skipped. */
  skip(suspect: Suspect, folder: string): void
}

async function suspectAfter(reader: FileReader, file: string): Promise<Suspect | undefined> {
  try {
    return (await reader.read(file)) ? undefined : { file, start: await startOf(file), error: undefined }
  } catch (error) {
    if (error instanceof InputError) return { file, start: await startOf(file), error }
    throw error
  }
}

/** Reads files and the files of folders, in order. Those that are skipped get a note. */
export async function readEachFile(paths: readonly string[], notes: Notes, reader: FileReader): Promise<void> {
  refuseStdinTwice(paths)
  for (const path of paths) {
    const folder = await listFolder(path)
    if (!folder) {
      if (!(await reader.read(path))) throw emptyFile(nameOf(path))
      continue
    }
    if (folder.files.length === 0 && !reader.allowEmpty)
      throw new InputError('the folder has no YAML or JSON files', { file: path })
    const skipped: string[] = []
    for (const file of (await reader.select?.(folder)) ?? folder.files) {
      const suspect = await suspectAfter(reader, file)
      if (!suspect) continue
      reader.skip(suspect, path)
      skipped.push(file)
    }
    const all = [...skipped, ...folder.others]
    if (all.length > 0)
      notes.add(
        'skipped-files',
        `Skipped ${plural(all.length, 'file')}${reader.isDump ? ' of the dump' : ''} with nothing for scheduling: ${listSome(all)}.`,
      )
  }
}

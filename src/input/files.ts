import { readdir, realpath, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { compareText } from '../kube/collections.js'
import { InputError } from '../kube/source.js'
import { fileError } from './file-errors.js'

export const STDIN = '-'

export const DATA_FILE = /\.(ya?ml|kyaml|json|jsonl|ndjson)(\.gz)?$/i

/** The paths of the files under a folder. `files` are the YAML and JSON ones. */
export interface FolderContents {
  readonly files: string[]
  /** Files that by their names hold neither YAML nor JSON. */
  readonly others: string[]
}

/** A file's name in messages. */
export function nameOf(path: string): string {
  return path === STDIN ? 'stdin' : path
}

export function refuseStdinTwice(paths: readonly string[]): void {
  if (paths.indexOf(STDIN) !== paths.lastIndexOf(STDIN)) throw new InputError('stdin (-) can be read only once')
}

/** Every file under a folder, sorted, without hidden ones and npm's; `undefined` if the path is no folder. */
export async function listFolder(path: string): Promise<FolderContents | undefined> {
  const contents: FolderContents = { files: [], others: [] }
  const visited = new Set<string>()

  async function visit(folder: string): Promise<void> {
    const real = await realpath(folder)
    if (visited.has(real)) return
    visited.add(real)
    const entries = await readdir(folder, { withFileTypes: true })
    for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
      if (entry.name.startsWith('.') || entry.name === 'node_modules') continue
      const file = join(folder, entry.name)
      // A broken link is kept, so that one named like a data file fails when it is read.
      const target = entry.isSymbolicLink() ? await stat(file).catch(() => entry) : entry
      if (target.isDirectory()) await visit(file)
      else contents[DATA_FILE.test(entry.name) && !target.isFIFO() ? 'files' : 'others'].push(file)
    }
  }

  try {
    if (path === STDIN || !(await stat(path)).isDirectory()) return undefined
    await visit(path)
  } catch (error) {
    throw fileError(error, (error as NodeJS.ErrnoException).path ?? path)
  }
  return contents
}

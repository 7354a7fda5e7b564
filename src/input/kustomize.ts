// Renders a Kustomize directory, as `kubectl apply -k` does.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { readdir } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { buffer } from 'node:stream/consumers'
import type { Notes } from '../kube/notes.js'
import { type Document, InputError } from '../kube/source.js'
import { textOf } from './bytes.js'
import { fileError } from './file-errors.js'
import { ObjectExtractor } from './lists.js'
import { readDocuments } from './read.js'
import { wholeDocuments } from './split.js'
import { valueOfSegment } from './yaml.js'

const FILE_NAMES = ['kustomization.yaml', 'kustomization.yml', 'Kustomization']

/** The first that is installed renders. Neither gets a flag that enables plugins or Helm, which would run commands. */
const RENDERERS = [
  ['kubectl', 'kustomize'],
  ['kustomize', 'build'],
] as const

function hasKustomization(folder: string): boolean {
  return FILE_NAMES.some((name) => existsSync(join(folder, name)))
}

async function render(folder: string): Promise<Buffer> {
  const source = { file: folder }
  for (const [program, verb] of RENDERERS) {
    // An absolute path cannot be taken for a flag or a URL. Kustomize's errors quote Secret values, so they are dropped.
    const child = spawn(program, [verb, resolve(folder)], { stdio: ['ignore', 'pipe', 'ignore'] })
    try {
      await once(child, 'spawn')
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') continue
      throw fileError(error, program)
    }
    const [output, [status]] = await Promise.all([buffer(child.stdout), once(child, 'close')])
    if (status === 0) return output
    throw new InputError(`it does not render; to see why, run: ${program} ${verb} ${folder}`, source)
  }
  throw new InputError('rendering it needs kubectl or kustomize, and neither is on the PATH', source)
}

/** The objects that a Kustomize directory renders. Their lines are those of the render, so reports name the directory. */
async function readKustomization(folder: string): Promise<Document[]> {
  const source = { file: folder }
  await readdir(folder).catch((error) => Promise.reject(fileError(error, folder)))
  if (!hasKustomization(folder)) throw new InputError(`the folder has no ${FILE_NAMES[0]}`, source)
  const documents: Document[] = []
  const extractor = new ObjectExtractor({
    object: (found) => documents.push({ value: found.value, source: { ...found.source.toPlain(), template: folder } }),
  })
  const segments = wholeDocuments(textOf(await render(folder)), folder)
  for (const segment of segments) extractor.take(segment, valueOfSegment(segment))
  // Beside other objects to apply, an empty render would go unnoticed.
  if (documents.length === 0) throw new InputError('it renders no objects', source)
  return documents
}

export async function readKustomizations(folders: readonly string[]): Promise<Document[]> {
  const documents: Document[][] = []
  for (const folder of folders) documents.push(await readKustomization(folder))
  return documents.flat()
}

/** The objects of files and folders, of which those with a kustomization are rendered. */
export async function readRendered(paths: readonly string[], notes: Notes): Promise<Document[]> {
  const documents: Document[][] = []
  for (const path of paths) {
    documents.push(await (hasKustomization(path) ? readKustomization(path) : readDocuments([path], notes)))
  }
  return documents.flat()
}

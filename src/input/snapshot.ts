import { createWriteStream } from 'node:fs'
import { realpath, rename, rm, stat } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import type { Resource } from '../kube/kinds.js'
import type { Notes } from '../kube/notes.js'
import { InputError } from '../kube/source.js'
import { fileError } from './file-errors.js'
import { snapshotLines } from './snapshot-format.js'

const CHUNK_LENGTH = 256 * 1024

function* inChunks(lines: Iterable<string>): Generator<string> {
  let chunk = ''
  for (const line of lines) {
    chunk += line
    if (chunk.length < CHUNK_LENGTH) continue
    yield chunk
    chunk = ''
  }
  yield chunk
}

/**
 * Saves what `readCluster` or `readLiveCluster` gave, with their notes. The file appears whole or not at all, and is
 * gzip if its name ends in `.gz`. `-` is stdout.
 */
export async function writeSnapshot(path: string, resources: Iterable<Resource>, notes: Notes): Promise<void> {
  const chunks = inChunks(snapshotLines(resources, notes.list()))
  if (path === '-') return pipeline(chunks, process.stdout, { end: false })

  const target = await realpath(path).catch(() => path)
  const existing = await stat(target).catch(() => undefined)
  if (existing && !existing.isFile()) throw new InputError('it exists and is not a regular file', { file: path })
  const draft = join(dirname(target), `.${basename(target)}.${crypto.randomUUID()}`)
  try {
    const output = createWriteStream(draft, { flags: 'wx', flush: true, mode: existing?.mode })
    await (/\.gz$/i.test(path) ? pipeline(chunks, createGzip(), output) : pipeline(chunks, output))
    await rename(draft, target)
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {})
    throw fileError(error, path)
  }
}

// Writes a snapshot file safely. `snapshot-format.ts` has what goes in it.
import { createWriteStream, fchmodSync, openSync, rmSync } from 'node:fs'
import { realpath, rename, stat } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { createGzip } from 'node:zlib'
import { InputError } from '../kube/source.js'
import { startOf } from './broken-files.js'
import { inChunks } from './chunks.js'
import { fileError } from './file-errors.js'
import { VERSION_ANNOTATION } from './snapshot-header.js'

const OWNER_ONLY = 0o600
const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const
/** How every release begins a snapshot. */
const SNAPSHOT_START = `{"apiVersion":"v1","kind":"List","metadata":{"annotations":{"${VERSION_ANNOTATION}":`

/** The real path and the file mode for a snapshot. Throws if it would replace a file that is not a snapshot. */
export async function snapshotTarget(file: string): Promise<{ target: string; mode: number }> {
  const target = await realpath(file).catch(() => file)
  const existing = await stat(target).catch(() => undefined)
  if (!existing) return { target, mode: OWNER_ONLY }
  if (!existing.isFile()) throw new InputError('it exists and is not a regular file', { file })
  // An empty file, as from mktemp, has nothing to lose.
  if (existing.size === 0 || (await startOf(target)).replace(/\s/g, '').startsWith(SNAPSHOT_START)) {
    return { target, mode: existing.mode }
  }
  const advice = 'Name the snapshot first, and give each dump its own -c'
  throw new InputError(`it exists and is no snapshot, so it is not replaced. ${advice}`, { file })
}

/** Runs `work`, and removes the temporary file when it succeeds, fails or is interrupted by a signal. */
async function withTemporaryFile(temporary: string, work: () => Promise<void>): Promise<void> {
  const cleanUp = () => {
    for (const signal of ENDING_SIGNALS) process.off(signal, onSignal)
    rmSync(temporary, { force: true })
  }
  function onSignal(signal: NodeJS.Signals): void {
    cleanUp()
    process.kill(process.pid, signal)
  }
  for (const signal of ENDING_SIGNALS) process.on(signal, onSignal)
  await work().finally(cleanUp)
}

/**
 * Saves the lines of a snapshot. The file appears whole or not at all, and is gzip if its name ends in `.gz`.
 * The packages write-file-atomic and atomically are no substitute: both need the whole text in memory, and the first
 * takes a short write for a whole one, so a full disk would replace a good snapshot with part of a new one.
 */
export async function writeSnapshot(path: string, lines: Iterable<string>): Promise<void> {
  const { target, mode } = await snapshotTarget(path)
  const temporary = join(dirname(target), `.${basename(target)}.${crypto.randomUUID()}`)
  await withTemporaryFile(temporary, async () => {
    // Opened synchronously, so that the file cannot appear after a signal's handler has tried to remove it.
    const fd = openSync(temporary, 'wx', OWNER_ONLY)
    fchmodSync(fd, mode)
    const [chunks, output] = [inChunks(lines), createWriteStream(temporary, { fd, flush: true })]
    await (/\.gz$/i.test(path) ? pipeline(chunks, createGzip(), output) : pipeline(chunks, output))
    await rename(temporary, target)
  }).catch((error) => {
    throw fileError(error, path)
  })
}

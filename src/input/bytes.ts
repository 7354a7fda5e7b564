// Opens a file or stdin as a stream of bytes or text, whatever its compression and encoding.
import { createReadStream } from 'node:fs'
import { pipeline, type Transform } from 'node:stream'
import { DecodeStream, decodeBuffer } from 'encoding-sniffer'
import { InputError } from '../kube/source.js'
import { fileError } from './file-errors.js'
import { nameOf, STDIN } from './files.js'
import { formatSize, LARGEST_UNPACKED_FILE } from './limits.js'

/** V8 maps and unmaps memory for each string over 128 KiB, which costs more than reading it. */
const CHUNK_SIZE = 100 * 1024
const GZIP_MAGIC = Buffer.from([0x1f, 0x8b])

/**
 * Reads at least `length` from a stream, if it has that much. Returns those chunks, and the whole stream to read again.
 */
export async function peek<T extends { length: number }>(stream: AsyncIterable<T>, length: number) {
  const iterator = stream[Symbol.asyncIterator]()
  const first: T[] = []
  let seen = 0
  while (seen < length) {
    const next = await iterator.next()
    if (next.done) break
    first.push(next.value)
    seen += next.value.length
  }
  async function* whole(): AsyncGenerator<T> {
    try {
      yield* first
      yield* { [Symbol.asyncIterator]: () => iterator }
    } finally {
      await iterator.return?.()
    }
  }
  return { first, ended: seen < length, whole: whole() }
}

function through<T>(source: AsyncIterable<Buffer>, transform: Transform): AsyncIterable<T> {
  // A failure destroys the transform, so whoever iterates over it gets the error.
  return pipeline(source, transform, () => {})
}

/** The bytes of a file or of stdin, unpacked if they are gzip. */
export async function* openBytes(
  path: string,
  limit = LARGEST_UNPACKED_FILE,
  limitIsFor = 'one file',
): AsyncGenerator<Buffer> {
  const file = nameOf(path)
  try {
    const stored = path === STDIN ? process.stdin : createReadStream(path, { highWaterMark: CHUNK_SIZE })
    const { first, whole } = await peek<Buffer>(stored, GZIP_MAGIC.length)
    const unpacked = Buffer.concat(first, GZIP_MAGIC.length).equals(GZIP_MAGIC)
      ? through<Buffer>(whole, (await import('node:zlib')).createGunzip({ chunkSize: CHUNK_SIZE }))
      : whole
    let size = 0
    for await (const chunk of unpacked) {
      size += chunk.length
      if (size > limit) {
        throw new InputError(`larger than the limit of ${formatSize(limit)} for ${limitIsFor}`, { file })
      }
      yield chunk
    }
  } catch (error) {
    throw fileError(error, file)
  }
}

/** UTF-8, or whatever a byte-order mark says. */
const ENCODING = { defaultEncoding: 'utf-8', maxBytes: 3 }

export function openText(path: string): AsyncIterable<string> {
  return through(openBytes(path), new DecodeStream(ENCODING))
}

export function textOf(bytes: Buffer): string {
  return decodeBuffer(bytes, ENCODING)
}

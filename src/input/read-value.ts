import { type Document, InputError } from '../kube/source.js'
import { openBytes, textOf } from './bytes.js'
import { nameOf } from './files.js'
import { LARGEST_OBJECT } from './limits.js'
import { SegmentSource } from './locate.js'
import { wholeDocuments } from './split.js'
import { valueOfSegment } from './yaml.js'

/** A file that is read whole is one object, such as a scenario. */
export async function readBytes(path: string): Promise<Buffer> {
  const chunks: Buffer[] = []
  for await (const chunk of openBytes(path, LARGEST_OBJECT, 'one object')) chunks.push(chunk)
  return Buffer.concat(chunks)
}

/** The one YAML or JSON document in a file's bytes, whatever its shape. */
export function valueIn(bytes: Buffer, path: string, { mayBeEmpty = false } = {}): Document {
  const file = nameOf(path)
  const [first, second] = wholeDocuments(textOf(bytes), file)
    .map((segment) => ({ value: valueOfSegment(segment), source: new SegmentSource(segment).toPlain() }))
    .filter(({ value }) => value !== undefined && value !== null)
  if (!first && mayBeEmpty) return { value: undefined, source: { file } }
  if (!first) throw new InputError('the file is empty', { file })
  if (second) throw new InputError('expected one document, found a second', second.source)
  return first
}

export async function readValue(path: string, options?: { mayBeEmpty: boolean }): Promise<Document> {
  return valueIn(await readBytes(path), path, options)
}

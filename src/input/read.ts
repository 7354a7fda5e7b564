import { basename } from 'node:path'
import type { Notes } from '../kube/notes.js'
import { type Document, InputError } from '../kube/source.js'
import { faultOf } from './broken-files.js'
import { openBytes, textOf } from './bytes.js'
import { readEachFile } from './each-file.js'
import { nameOf } from './files.js'
import { LARGEST_OBJECT } from './limits.js'
import { ObjectExtractor } from './lists.js'
import { SegmentSource } from './locate.js'
import { splitFile, wholeDocuments } from './split.js'
import { valueOfSegment } from './yaml.js'

export type { Progress } from './progress.js'
export { readCluster } from './read-cluster.js'

/** Such a file is often empty, and is nobody's render. */
const HELM_VALUES = /^values([.-].*)?\.ya?ml$/

/** The objects to apply, out of their lists and not yet decoded, from files, folders and `-` for stdin. */
export async function readDocuments(paths: readonly string[], notes: Notes): Promise<Document[]> {
  const documents: Document[] = []
  await readEachFile(paths, notes, {
    async read(path) {
      const extractor = new ObjectExtractor({
        object: ({ value, source }) => documents.push({ value, source: source.toPlain() }),
      })
      let hasComments = false
      await splitFile(path, {
        take(segment) {
          hasComments ||= segment.text.includes('#')
          extractor.take(segment, valueOfSegment(segment))
        },
      })
      // A render that fails leaves nothing at all, where a template that is turned off leaves its comment.
      if (hasComments && !extractor.sawAny) notes.add('empty-file', `${nameOf(path)} has no objects.`)
      return extractor.sawAny || hasComments
    },
    skip(suspect) {
      const fault = faultOf(suspect)
      if (fault && (suspect.error || !HELM_VALUES.test(basename(suspect.file)))) throw fault
    },
  })
  return documents
}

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

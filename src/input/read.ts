import { basename } from 'node:path'
import { refuseFailedRequest, unrenderedKustomization } from '../kube/decode.js'
import type { Notes } from '../kube/notes.js'
import type { Document } from '../kube/source.js'
import { listSome, plural } from '../kube/wording.js'
import { faultOf } from './broken-files.js'
import { readEachFile } from './each-file.js'
import { nameOf } from './files.js'
import { ObjectExtractor } from './lists.js'
import { splitFile } from './split.js'
import { HELM_VALUES, KUSTOMIZATION, unrenderedIn } from './unrendered.js'
import { valueOfSegment } from './yaml.js'

export type { Progress } from './progress.js'
export { readCluster } from './read-cluster.js'
export { readBytes, readValue, valueIn } from './read-value.js'

/** The options for reading objects to apply. */
export interface ManifestOptions {
  /** Leaves out a folder's Helm templates and Kustomize patches. A plan may not, since it would miss their changes. */
  readonly skipUnrendered?: boolean
  /** Accepts a folder with no YAML or JSON file. An empty file is still an error. */
  readonly allowEmpty?: boolean
}

/** The objects to apply, out of their lists and not yet decoded, from files, folders and `-` for stdin. */
export async function readDocuments(
  paths: readonly string[],
  notes: Notes,
  { skipUnrendered, allowEmpty }: ManifestOptions = {},
): Promise<Document[]> {
  const documents: Document[] = []
  await readEachFile(paths, notes, {
    allowEmpty,
    async select(folder) {
      if (!skipUnrendered) return folder.files
      const unrendered = await unrenderedIn(folder)
      if (unrendered.size > 0) {
        const what = `${plural(unrendered.size, 'file')} that Helm or Kustomize must render first`
        notes.add('unrendered-files', `Left out ${what}: ${listSome([...unrendered])}. Pipe the render to -f -.`)
      }
      return folder.files.filter((file) => !unrendered.has(file))
    },
    async read(path) {
      const extractor = new ObjectExtractor({
        object(found) {
          if (found.value.status !== 'Success') refuseFailedRequest(found)
          documents.push({ value: found.value, source: found.source.toPlain() })
        },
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
      const name = basename(suspect.file)
      const fault = faultOf(suspect)
      // A file of values is often empty, and is nobody's render.
      if (fault && (suspect.error || !HELM_VALUES.test(name))) throw fault
      // A kustomization need not state its kind.
      if (!skipUnrendered && KUSTOMIZATION.test(name)) throw unrenderedKustomization({ file: suspect.file })
    },
  })
  return documents
}

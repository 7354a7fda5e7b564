import { decodeStored } from '../kube/decode.js'
import type { Resource } from '../kube/kinds.js'
import type { Notes } from '../kube/notes.js'
import { InputError } from '../kube/source.js'
import { readEachFile } from './each-file.js'
import { nameOf } from './files.js'
import { Flattener } from './lists.js'
import type { OnProgress } from './progress.js'
import { splitFile } from './split.js'
import { valueOfPiece } from './yaml.js'

/** The cluster as it is, from dumps and snapshots, stripped to what scheduling reads. */
export async function readCluster(
  paths: readonly string[],
  notes: Notes,
  onProgress?: OnProgress,
): Promise<Resource[]> {
  const resources: Resource[] = []
  const [empty] = await readEachFile(paths, notes, async (path) => {
    const flattener = new Flattener({
      object(found) {
        const resource = decodeStored(found)
        if (resource) resources.push(resource)
      },
    })
    await splitFile(path, {
      take: (piece) => flattener.take(piece, valueOfPiece(piece)),
      afterChunk: async () => onProgress?.({ reading: nameOf(path), objects: resources.length }),
    })
    return flattener.sawAny
  })
  if (empty) throw new InputError('the file is empty: did the command that wrote it fail?', { file: empty })
  return resources
}

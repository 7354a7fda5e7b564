import type { Resource } from '../kube/kinds.js'
import type { Notes } from '../kube/notes.js'
import { valueAt } from '../kube/shape-check.js'
import { InputError } from '../kube/source.js'
import { readEachFile } from './each-file.js'
import { nameOf } from './files.js'
import { ItemDecoder } from './item-decoder.js'
import { Flattener, type ObjectSink } from './lists.js'
import type { Piece } from './piece.js'
import type { OnProgress } from './progress.js'
import { notesOfSnapshot } from './snapshot-format.js'
import { splitFile } from './split.js'
import { countLines } from './text-window.js'
import { YamlQueue } from './yaml-queue.js'

const CONTINUE_TOKEN = ['metadata', 'continue']

/** `kubectl get -o yaml >> dump` writes no `---`, and of the keys that then repeat YAML would keep only the last. */
function refuseAppendedDump({ role, text, file, line }: Piece): void {
  if (role !== 'document' && role !== 'tail') return
  const bodies = [...text.matchAll(text.includes('\nitems:') ? /^items:/gm : /^metadata:/gm)]
  const second = bodies[role === 'tail' && text.includes('\nitems:') ? 0 : 1]
  if (!second) return
  const source = { file, line: line + countLines(text.slice(0, second.index)) }
  throw new InputError(`"${second[0]}" comes twice: put a line with --- between dumps that share a file`, source)
}

async function readDump(path: string, sink: ObjectSink, items: ItemDecoder, afterChunk: () => void): Promise<boolean> {
  const flattener = new Flattener(sink)
  const yaml = new YamlQueue((piece, value) => flattener.take(piece, value))
  try {
    await splitFile(path, {
      parseItem: (text, source) => items.parse(text, source),
      take(piece) {
        if (piece.json) return flattener.take(piece, piece.json.value)
        refuseAppendedDump(piece)
        yaml.add(piece)
      },
      afterChunk: () => yaml.advance().then(afterChunk),
    })
    await yaml.advance(0)
    afterChunk()
  } finally {
    await yaml.close()
  }
  return flattener.sawAny
}

/** The cluster as it is, from dumps and snapshots, stripped to what scheduling reads and in the order of the input. */
export async function readCluster(
  paths: readonly string[],
  notes: Notes,
  onProgress?: OnProgress,
): Promise<Resource[]> {
  const resources: Resource[] = []
  const items = new ItemDecoder()
  /** By kind of list: a page that the API server said has more after it. */
  const openPages = new Map<unknown, InputError>()
  const sink: ObjectSink = {
    object(found) {
      const resource = items.decode(found)
      if (resource) resources.push(resource)
    },
    list(found) {
      for (const { code, message } of notesOfSnapshot(found)) notes.add(code, message)
      const problem = 'this is one page of a longer list, and the last page is missing'
      if (!valueAt(found.value, CONTINUE_TOKEN)) openPages.delete(found.value.kind)
      else openPages.set(found.value.kind, new InputError(problem, { file: found.source.file }, CONTINUE_TOKEN))
    },
  }

  const [empty] = await readEachFile(paths, notes, (path) =>
    readDump(path, sink, items, () => onProgress?.({ reading: nameOf(path), objects: resources.length })),
  )
  if (empty) throw new InputError('the file is empty: did the command that wrote it fail?', { file: empty })
  const [openPage] = openPages.values()
  if (openPage) throw openPage
  return resources
}

import { dirname, relative } from 'node:path'
import type { Notes } from '../kube/notes.js'
import type { ClusterReading } from '../kube/provenance.js'
import type { Registry } from '../kube/registry.js'
import { InputError } from '../kube/source.js'
import { listSome } from '../kube/wording.js'
import { faultOf, isNeededByContent } from './broken-files.js'
import { Collector } from './collector.js'
import { readEachFile } from './each-file.js'
import { isNeededByName } from './file-names.js'
import { nameOf } from './files.js'
import { ItemDecoder } from './item-decoder.js'
import { ObjectExtractor, type ObjectSink } from './lists.js'
import { MissingKindError, MissingKinds } from './missing-kinds.js'
import type { OnProgress } from './progress.js'
import type { Segment } from './segment.js'
import type { SnapshotKey } from './snapshot-key.js'
import { splitFile } from './split.js'
import { kindsNeededIn, originalOf } from './support-bundle.js'
import { countLines } from './text-window.js'
import { YamlQueue } from './yaml-queue.js'

/** `kubectl get -o yaml >> dump` writes no `---`, and of the keys that then repeat YAML would keep only the last. */
function refuseAppendedDump({ role, text, file, line }: Segment): void {
  if (role !== 'document' && role !== 'tail') return
  const bodies = [...text.matchAll(text.includes('\nitems:') ? /^items:/gm : /^metadata:/gm)]
  const second = bodies[role === 'tail' && text.includes('\nitems:') ? 0 : 1]
  if (!second) return
  const source = { file, line: line + countLines(text.slice(0, second.index)) }
  throw new InputError(`"${second[0]}" comes twice: put a line with --- between dumps that share a file`, source)
}

async function readDump(
  path: string,
  sink: ObjectSink,
  items: ItemDecoder,
  registry: () => Registry,
  afterChunk: () => void,
): Promise<boolean> {
  const extractor = new ObjectExtractor(sink)
  const yaml = new YamlQueue((segment, value) => extractor.take(segment, value), registry)
  try {
    await splitFile(path, {
      parseItem: (text, source) => items.parse(text, source),
      take(segment) {
        if (segment.json) return extractor.take(segment, segment.json.value)
        refuseAppendedDump(segment)
        yaml.add(segment)
      },
      afterChunk: () => yaml.advance().then(afterChunk),
    })
    await yaml.advance(0)
    afterChunk()
  } finally {
    await yaml.close()
  }
  return extractor.sawAny
}

/** The options for reading a cluster from dumps and snapshots. */
export interface DumpOptions {
  readonly onProgress?: OnProgress | undefined
  readonly snapshotKey?: SnapshotKey | undefined
}

/** The cluster as it is, from dumps and snapshots, stripped to what scheduling reads and in the order of the input. */
export async function readCluster(
  paths: readonly string[],
  registry: Registry,
  notes: Notes,
  options: DumpOptions = {},
): Promise<ClusterReading> {
  const collector = new Collector(registry, notes, options.snapshotKey)
  const items = new ItemDecoder(registry)
  const decode = items.decode.bind(items)
  const missingKinds = new MissingKinds(registry)
  const wholeFiles = new Set<string | undefined>()
  const sink: ObjectSink = {
    withType: ({ value, source }) => missingKinds.fillIn(value, source),
    object: (found) => collector.add(found, decode),
    openList: (found) => collector.openList(found),
    closeList: (found) => collector.closeList(found),
  }
  await readEachFile(paths, notes, {
    isDump: true,
    async read(path) {
      const report = () => options.onProgress?.({ reading: nameOf(path), objects: collector.entries.length })
      const hasContent = await readDump(path, sink, items, () => collector.registry, report)
      if (hasContent) wholeFiles.add(path)
      return hasContent
    },
    skip(suspect, folder) {
      if (wholeFiles.has(originalOf(suspect.file))) return
      const needed = kindsNeededIn(suspect.file, registry)
      const signs = [isNeededByName(suspect.file, folder, needed), isNeededByContent(suspect.start, needed)]
      const fault = faultOf(suspect, signs[0])
      const mayBeNeeded = !signs.includes(false) || (fault instanceof MissingKindError && fault.mayBeNeeded)
      if (!fault || !(mayBeNeeded || signs.includes(true))) return
      // Deep in a support bundle lie files of every sort, which their owner cannot be asked to sort out.
      if (signs.includes(true) || relative(folder, dirname(suspect.file)) === '') throw fault
      collector.unreadFiles.push(suspect.file)
    },
  })
  if (missingKinds.files.size > 0) {
    const files = listSome([...missingKinds.files].map(nameOf))
    notes.add(
      'assumed-kinds',
      `Objects without a kind or apiVersion got those that their paths and fields show: ${files}.`,
    )
  }
  return collector.finish()
}

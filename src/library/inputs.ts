import { withoutIdleHooks } from '../input/helm-hooks.js'
import { isList, withTypeOf } from '../input/list-shape.js'
import { notesOfSnapshot } from '../input/snapshot-format.js'
import { isRecord } from '../kube/collections.js'
import { decodeApplied, decodeStored } from '../kube/decode.js'
import type { Resource } from '../kube/kinds.js'
import { Notes } from '../kube/notes.js'
import { type Document, InputError } from '../kube/source.js'
import type { Inputs } from '../questions/setup.js'
import { parseNodePools } from '../simulation/node-pools.js'
import type { Objects, TimeOptions } from './options.js'
import { documentOf } from './plain.js'

/** The objects out of their Lists. An error names one by its place in the option, as in `cluster[0].items[2]`. */
function* documentsIn(objects: readonly unknown[], option: string, notes: Notes): Generator<Document> {
  for (const [position, value] of objects.entries()) {
    const place = `${option}[${position}]`
    if (!isRecord(value) || !isList(value)) {
      yield documentOf(value, place)
      continue
    }
    const source = { file: place }
    const items = value.items ?? []
    if (!Array.isArray(items)) throw new InputError('expected a list', source, ['items'])
    for (const { code, message } of notesOfSnapshot({ value, source })) notes.add(code, message)
    const typed = items.map((item) => withTypeOf(value, item))
    yield* documentsIn(typed, `${place}.items`, notes)
  }
}

export function clusterOf(objects: Objects, notes: Notes): Resource[] {
  return Array.from(documentsIn(objects, 'cluster', notes), decodeStored).filter((resource) => resource !== undefined)
}

export function changeDocuments(objects: Objects, notes: Notes): Document[] {
  const documents = [...documentsIn(objects, 'changes', notes)]
  // A chart that rendered nothing must not pass for a change that is safe.
  if (documents.length === 0) throw new InputError('there is nothing to apply', { file: 'changes' })
  return documents
}

export function inputsOf(options: TimeOptions): Inputs & { changes: Resource[] } {
  const { namespace, schedulerConfig, admission, startup, seed, now, deleteDeadNodesAfter, nodePools } = options
  const notes = new Notes()
  const changes = options.changes ? withoutIdleHooks(changeDocuments(options.changes, notes), notes) : []
  return {
    changes: changes.map((document) => decodeApplied(document, namespace)),
    cluster: clusterOf(options.cluster, notes),
    notes,
    settings: {
      schedulerConfig: schedulerConfig && documentOf(schedulerConfig, 'schedulerConfig'),
      admission,
      startup,
      seed,
      now: now && now.getTime() / 1000,
      deleteDeadNodesAfter,
      nodePools: nodePools && parseNodePools(documentOf({ pools: nodePools }, 'nodePools')),
    },
  }
}

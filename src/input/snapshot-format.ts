import type { Resource } from '../kube/kinds.js'
import type { Note } from '../kube/notes.js'
import { fieldsWith, list, text } from '../kube/objects/fields.js'
import type { PodObject } from '../kube/objects/pod.js'
import { checkShape, valueAt } from '../kube/shape-check.js'
import { type Document, InputError } from '../kube/source.js'

// A snapshot is a JSON List with one item a line. In a pod's line, the fields that its siblings have too stand between
// tabs. To JSON that is white space; to us it shows what was decoded before, without parsing it.

const SNAPSHOT_VERSION = 1
const VERSION_ANNOTATION = 'stowage.dev/snapshot-version'

/** For each part of a pod, the fields in which replicas differ. */
const OWN_FIELDS = {
  metadata: ['name', 'uid', 'creationTimestamp', 'deletionTimestamp'],
  spec: ['nodeName'],
  status: ['startTime', 'conditions'],
}
export type Part = keyof typeof OWN_FIELDS
const PARTS = Object.keys(OWN_FIELDS) as Part[]
export const POD_START = '{"apiVersion":"v1","kind":"Pod",'

function fieldsOf(pod: PodObject, part: Part, whose: 'own' | 'shared'): object {
  const entries = Object.entries(pod[part] ?? {})
  return Object.fromEntries(entries.filter(([key]) => OWN_FIELDS[part].includes(key) === (whose === 'own')))
}

function podLine(pod: PodObject): string {
  const parts = PARTS.map((part) => {
    const own = JSON.stringify(fieldsOf(pod, part, 'own')).slice(1, -1)
    const shared = JSON.stringify(fieldsOf(pod, part, 'shared')).slice(1, -1)
    return `"${part}":{${own}\t${own && shared ? ',' : ''}${shared}\t}`
  })
  return `${POD_START}${parts.join(',')}}`
}

export function* snapshotLines(resources: Iterable<Resource>, notes: readonly Note[]): Generator<string> {
  const metadata = { annotations: { [VERSION_ANNOTATION]: String(SNAPSHOT_VERSION) }, notes }
  yield `{"apiVersion":"v1","kind":"List","metadata":${JSON.stringify(metadata)},"items":[`
  let separator = '\n'
  for (const { kind, object } of resources) {
    const inParts = kind === 'Pod' && object.apiVersion === 'v1' && object.status
    yield separator + (inParts ? podLine(object) : JSON.stringify(object))
    separator = ',\n'
  }
  yield '\n]}\n'
}

const header = fieldsWith(
  { metadata: fieldsWith({}, { notes: list(fieldsWith({ code: text, message: text }, {})) }) },
  {},
)

/** The notes that a list carries if it is a snapshot. Refuses a format that this release does not know. */
export function notesOfSnapshot(list: Document): Note[] {
  const path = ['metadata', 'annotations', VERSION_ANNOTATION]
  const version = valueAt(list.value, path)
  if (version === undefined) return []
  if (Number(version) !== SNAPSHOT_VERSION) {
    const problem = `this snapshot has format version ${Number(version)}, and this stowage reads only version ${SNAPSHOT_VERSION}`
    throw new InputError(`${problem}: upgrade stowage, or take the snapshot again`, list.source)
  }
  return checkShape(header, list).metadata.notes ?? []
}

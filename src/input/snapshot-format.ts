import { groupBy } from '../kube/collections.js'
import type { Entry, Kind } from '../kube/kinds.js'
import type { Note } from '../kube/notes.js'
import type { PodObject } from '../kube/objects/pod.js'
import { CUSTOM_RESOURCE_DEFINITION, kindDefinedBy } from '../kube/objects/undeclared.js'
import type { ClusterReading } from '../kube/provenance.js'
import type { Registry } from '../kube/registry.js'
import { encryptedDigests } from './snapshot-digests.js'
import { headerFor } from './snapshot-header.js'
import type { SnapshotKey } from './snapshot-key.js'

// A snapshot is a JSON List with one item a line. In a pod's line, the fields that its siblings have too stand between
// tabs. To JSON that is white space; to us it shows what was decoded before, without parsing it.

/** For each part of a pod, the fields in which replicas differ, in the order in which they are written. */
export const OWN_FIELDS = {
  metadata: ['name', 'uid', 'creationTimestamp'],
  spec: ['nodeName'],
  status: ['startTime', 'conditions'],
}
/** A top-level part of a pod in a snapshot's line: `metadata`, `spec` or `status`. */
export type Part = keyof typeof OWN_FIELDS
const PARTS = Object.keys(OWN_FIELDS) as Part[]
export const POD_START = '{"apiVersion":"v1","kind":"Pod",'

const WORD = String.raw`"([\w.-]*)"`
const TIME = String.raw`"(\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\dZ)"`
const QUOTED = String.raw`("[^"\\]*(?:\\.[^"\\]*)*")`
/** The one condition of an ordinary pod: `Ready` if it has a node, and `PodScheduled` if it waits for one. */
const CONDITION = [
  String.raw`\[\{"type":"(Ready|PodScheduled)","status":${WORD}(?:,"reason":${WORD})?`,
  String.raw`(?:,"lastTransitionTime":${TIME})?(?:,"message":${QUOTED})?\}\]`,
].join('')
/** An ordinary pod's line without its shared fields. Matching it is four times as fast as parsing and checking it. */
export const OWN_TEXT = new RegExp(
  [
    String.raw`^\{"apiVersion":"v1","kind":"Pod",`,
    String.raw`"metadata":\{"name":${WORD}(?:,"uid":${WORD})?(?:,"creationTimestamp":${TIME})?\t\},`,
    String.raw`"spec":\{(?:"nodeName":${WORD})?\t\},`,
    String.raw`"status":\{(?:"startTime":${TIME})?(?:(?:(?<=\{)|(?<="),)"conditions":${CONDITION})?\t\}\}$`,
  ].join(''),
)

function inner(entries: [string, unknown][]): string {
  return JSON.stringify(Object.fromEntries(entries)).slice(1, -1)
}

/** `undefined` for an unusual pod, which is written like any other object. */
function podLine(pod: PodObject): string | undefined {
  if (pod.apiVersion !== 'v1' || !pod.status) return undefined
  const parts = PARTS.map((part) => {
    const fields: Record<string, unknown> = pod[part] ?? {}
    const own = inner(OWN_FIELDS[part].map((key) => [key, fields[key]]))
    const shared = inner(Object.entries(fields).filter(([key]) => !OWN_FIELDS[part].includes(key)))
    return { own: `"${part}":{${own}\t`, shared: own && shared ? `,${shared}` : shared }
  })
  if (!OWN_TEXT.test(`${POD_START}${parts.map(({ own }) => `${own}}`)}}`)) return undefined
  return `${POD_START}${parts.map(({ own, shared }) => `${own}${shared}\t}`)}}`
}

function lineOf({ kind, object, managedFields }: Entry): string {
  const managers = managedFields?.() ?? []
  if (managers.length > 0)
    return JSON.stringify({ ...object, metadata: { ...object.metadata, managedFields: managers } })
  return (kind === 'Pod' && podLine(object)) || JSON.stringify(object)
}

/** The entries that a snapshot saves. Of unknown kinds, those are the owners, at any depth, of something that is read, and their definitions. */
export function entriesToSave({ entries }: Pick<ClusterReading, 'entries'>, registry: Registry): readonly Entry[] {
  const nameOf = (kind: Kind, name: string) => `${kind} ${name}`
  const unknown = entries.filter(({ definition }) => definition.isUnknown)
  if (unknown.length === 0) return entries
  const byName = groupBy(unknown, ({ kind, object }) => nameOf(registry.definedId(kind), object.metadata.name))
  const saved = new Set(entries.filter(({ kind }) => !registry.get(registry.definedId(kind)).isUnknown))
  for (const { object } of saved) {
    const { namespace, ownerReferences = [] } = object.metadata
    const owners = ownerReferences.flatMap((owner) => byName.get(nameOf(registry.find(owner).id, owner.name)) ?? [])
    for (const owner of owners) if ((owner.object.metadata.namespace ?? namespace) === namespace) saved.add(owner)
  }
  const owned = entries.flatMap(({ object }) => object.metadata.ownerReferences ?? [])
  const ownerKinds = new Set<string>(owned.map((owner) => registry.find(owner).id))
  const definesOwner = ({ kind, object }: Entry) =>
    kind === CUSTOM_RESOURCE_DEFINITION && ownerKinds.has(kindDefinedBy(object))
  return entries.filter((entry) => saved.has(entry) || definesOwner(entry))
}

export function* snapshotLines(
  reading: Omit<ClusterReading, 'registry'>,
  registry: Registry,
  notes: readonly Note[],
  key?: SnapshotKey,
): Generator<string> {
  const entries = entriesToSave(reading, registry)
  const metadata = headerFor(reading, notes, registry)
  yield `{"apiVersion":"v1","kind":"List","metadata":${JSON.stringify(metadata)},"items":[`
  let separator = '\n'
  for (const entry of entries) {
    yield separator + lineOf(entry)
    separator = ',\n'
  }
  for (const item of key ? encryptedDigests(entries, key) : []) yield separator + JSON.stringify(item)
  yield '\n]}\n'
}

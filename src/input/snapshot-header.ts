import * as z from 'zod/mini'
import { READ_ANNOTATIONS } from '../kube/annotations.js'
import type { Entry, KnownKind } from '../kube/kinds.js'
import { KNOWN_KINDS, resourceName } from '../kube/kinds.js'
import type { Note } from '../kube/notes.js'
import { fields, fieldsWith, list, mapOf, text, texts } from '../kube/objects/fields.js'
import type { ClusterReading, Provenance } from '../kube/provenance.js'
import { LISTING_STATES, SOURCES } from '../kube/provenance.js'
import { checkShape, valueAt } from '../kube/shape-check.js'
import type { Document } from '../kube/source.js'
import { InputError } from '../kube/source.js'
import { keptFields } from './kept-fields.js'

const SNAPSHOT_VERSION = 2
export const VERSION_ANNOTATION = 'stowage.dev/snapshot-version'

/** What a snapshot says of itself, in the metadata of its List. */
export interface Header {
  readonly version: number
  readonly notes: readonly Note[]
  readonly provenance: Provenance
}

/** The uid of `kube-system` is the nearest thing to a cluster's id. */
function clusterUid({ entries }: ClusterReading): string | undefined {
  const isSystem = ({ kind, object }: Entry) => kind === 'Namespace' && object.metadata.name === 'kube-system'
  return entries.find(isSystem)?.object.metadata.uid
}

export function headerFor(reading: ClusterReading, notes: readonly Note[]): object {
  const { takenAt, source, context, clusterName, serverVersion, kinds, unreadFiles } = reading.provenance
  const known = KNOWN_KINDS.filter((kind) => kinds[kind])
  return {
    annotations: { [VERSION_ANNOTATION]: String(SNAPSHOT_VERSION) },
    takenAt,
    source,
    context,
    cluster: { name: clusterName, uid: clusterUid(reading) },
    serverVersion,
    kinds: Object.fromEntries(known.map((kind) => [kind, kinds[kind]])),
    unreadFiles,
    notes,
    kept: { annotations: READ_ANNOTATIONS, fields: keptFields(known.filter((kind) => kinds[kind] === 'listed')) },
  }
}

const notes = list(fieldsWith({ code: text, message: text }, {}))
const version1 = fields({ notes })
const version2 = fieldsWith(
  { source: z.enum(SOURCES), kinds: mapOf(z.enum(LISTING_STATES)) },
  { takenAt: text, context: text, cluster: fields({ name: text }), serverVersion: text, unreadFiles: texts, notes },
)

/** Version 1 tells of a forbidden kind in a note, and not whether it was read live. */
function readVersion1(list: Document): Omit<Header, 'version'> {
  const { notes = [] } = checkShape(version1, list, ['metadata'])
  const isForbidden = (kind: KnownKind) =>
    notes.some(({ code, message }) => code === 'forbidden-kind' && message.startsWith(`Listing ${resourceName(kind)} `))
  const kinds = Object.fromEntries(KNOWN_KINDS.filter(isForbidden).map((kind) => [kind, 'forbidden']))
  return { notes, provenance: { source: Object.keys(kinds).length > 0 ? 'live' : 'hand', kinds } }
}

function readVersion2(list: Document): Omit<Header, 'version'> {
  const { notes = [], cluster, ...provenance } = checkShape(version2, list, ['metadata'])
  return { notes, provenance: { ...provenance, clusterName: cluster?.name } }
}

/** `undefined` for a list that is no snapshot. Refuses a format that this release does not know. */
export function headerOf(list: Document): Header | undefined {
  const written = valueAt(list.value, ['metadata', 'annotations', VERSION_ANNOTATION])
  if (written === undefined) return undefined
  const version = Number(written)
  const read = [readVersion1, readVersion2][version - 1]
  if (read) return { version, ...read(list) }
  const problem = `this snapshot has format version ${version}, and this stowage reads up to version ${SNAPSHOT_VERSION}`
  throw new InputError(`${problem}: upgrade stowage, or take the snapshot again`, list.source)
}

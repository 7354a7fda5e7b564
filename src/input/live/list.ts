import { setImmediate } from 'node:timers/promises'
import { isRecord } from '../../kube/collections.js'
import { decodeStored } from '../../kube/decode.js'
import type { ApiKind } from '../../kube/kinds.js'
import { type Entry, resourceName } from '../../kube/kinds.js'
import type { Notes } from '../../kube/notes.js'
import type { Registry } from '../../kube/registry.js'
import { valueAt } from '../../kube/shape-check.js'
import { KEYS_UNKNOWN_ANNOTATION } from '../../kube/well-known.js'
import type { ApiClient, ApiResponse } from './api-client.js'
import type { Collection } from './discovery.js'

/** The result of listing one kind's objects in a live cluster. */
export interface Listing {
  readonly kind: ApiKind
  readonly entries: Entry[]
  /** The server's answer, if RBAC forbids the list. */
  readonly forbidden?: ApiResponse
  /** Set if an add-on's kind cannot be listed, as when its conversion webhook is down. */
  readonly isUnavailable?: boolean
  /** Its pages are not all from the same moment. */
  readonly stitched?: boolean
}

const PAGE_SIZE = 500

const MAX_RESTARTS = 2
/** With no second choice, so that a server which cannot do this refuses, and sends no values. */
const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1'
/** A list of a built-in kind has its continue token before its items. */
const LEADING_TOKEN = /^\{[^{[]*"metadata":\{[^{}]*"continue":"([\w=-]+)"/

function decodeItem(
  { kind, apiVersion }: Collection,
  item: Record<string, unknown>,
  registry: Registry,
  notes: Notes,
): Entry | undefined {
  const metadata = isRecord(item.metadata) ? item.metadata : {}
  const fields = kind.listing?.metadataOnly
    ? { metadata: { ...metadata, annotations: { [KEYS_UNKNOWN_ANNOTATION]: 'true' } } }
    : item
  const file = `${resourceName(kind)} ${[metadata.namespace, metadata.name].filter(Boolean).join('/')}`
  return decodeStored({ value: { ...fields, apiVersion, kind: kind.kind }, source: { file } }, registry, notes)
}

function getPage(client: ApiClient, { kind, apiVersion, plural }: Collection, token: string): Promise<ApiResponse> {
  const limit = String(kind.listing?.pageSize ?? PAGE_SIZE)
  const query = new URLSearchParams({ limit, ...(token && { continue: token }) })
  const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/${plural}?${query}`
  return client.get(path, kind.listing?.metadataOnly ? METADATA_ONLY : undefined)
}

/** Every object of a kind, page by page. `onCount` hears by how much their number has changed. */
export async function listAll(
  client: ApiClient,
  collection: Collection,
  registry: Registry,
  notes: Notes,
  onCount: (change: number) => void,
): Promise<Listing> {
  const { kind } = collection
  const entries: Entry[] = []
  let [token, restarts, stitched] = ['', 0, false]
  let ahead: { token: string; answer: Promise<ApiResponse> } | undefined
  for (;;) {
    const answer = await (ahead?.token === token ? ahead.answer : getPage(client, collection, token))
    // The server makes the next page while this one is parsed and decoded.
    const early = answer.status === 200 ? LEADING_TOKEN.exec(answer.text)?.[1] : undefined
    ahead = early && early !== token ? { token: early, answer: getPage(client, collection, early) } : undefined
    ahead?.answer.catch(() => {})
    await setImmediate()
    const next = String(valueAt(answer.body, ['metadata', 'continue']) ?? '')
    if (answer.status === 403) return { kind, entries: [], forbidden: answer }
    if (answer.status >= 500 && !registry.isBuiltIn(kind)) return { kind, entries: [], isUnavailable: true }
    if (answer.status === 410 && token && restarts++ < MAX_RESTARTS) {
      onCount(-entries.splice(0).length)
      token = ''
      continue
    }
    // On a list that outlasts the server's history every time, take its offer to go on from the present.
    if (answer.status === 410 && next && next !== token) {
      token = next
      stitched = true
      continue
    }
    const items = valueAt(answer.body, ['items'])
    if (answer.status !== 200 || !(items === null || Array.isArray(items)) || (next && next === token)) {
      throw client.refusal(resourceName(kind), answer)
    }
    const page = (items ?? []).flatMap((item: object) => decodeItem(collection, { ...item }, registry, notes) ?? [])
    for (const entry of page) entries.push(entry)
    onCount(page.length)
    if (!next) return { kind, entries, stitched }
    token = next
  }
}

import type { ApiKind } from '../../kube/kinds.js'
import { resourceName } from '../../kube/kinds.js'
import type { Notes } from '../../kube/notes.js'
import type { ClusterReading, ListingState } from '../../kube/provenance.js'
import type { Registry } from '../../kube/registry.js'
import { valueAt } from '../../kube/shape-check.js'
import type { OnProgress } from '../progress.js'
import { ApiClient } from './api-client.js'
import { type Collection, discover } from './discovery.js'
import type { Target } from './kubeconfig.js'
import { type Listing, listAll } from './list.js'

/** Which live cluster to read, and how. */
export interface LiveOptions {
  readonly target: Target
  /** Also list Secrets, as metadata only. */
  readonly secrets?: boolean | undefined
  /** For each request. */
  readonly timeoutSeconds?: number | undefined
}

const LISTS_AT_ONCE = 4

async function mapSomeAtOnce<T, R>(items: readonly T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = []
  const queue = items.entries()
  const lanes = Array.from({ length: LISTS_AT_ONCE }, async () => {
    for (const [index, item] of queue) results[index] = await work(item)
  })
  await Promise.all(lanes)
  return results
}

/** The registry with the server's plurals for the user's kinds, so that messages name the right resources. */
function withPlurals(registry: Registry, collections: readonly Collection[]): Registry {
  return registry.with(
    registry.declared.flatMap((kind) => {
      const plural = collections.find((each) => each.kind === kind)?.plural ?? kind.plural
      return plural === kind.plural ? [] : { ...kind, plural, declaration: { ...kind.declaration, plural } }
    }),
  )
}

function noteGaps({ kind, forbidden, isUnavailable, stitched }: Listing, notes: Notes): void {
  const name = resourceName(kind)
  if (isUnavailable) notes.add('forbidden-kind', `Listing ${name} fails: the server answers with an error.`)
  if (forbidden) notes.add('forbidden-kind', `Listing ${name} is forbidden.`)
  if (stitched) {
    notes.add('inconsistent-list', `Listing ${name} took so long that its pages are from different moments.`)
  }
}

/** It decides whose rules apply. A server that fails is an error, and one that will not tell is a note. */
async function versionOf(client: ApiClient, notes: Notes): Promise<string | undefined> {
  const answer = await client.get('/version')
  if (![200, 403, 404].includes(answer.status)) throw client.refusal('its version', answer)
  const version = /^v\d+\.\d+[\w.+-]*$/.exec(String(valueAt(answer.body, ['gitVersion'])))?.[0]
  if (!version) {
    const problem = `The server did not tell its version: it answered /version with ${answer.status} and no gitVersion.`
    notes.add('no-server-version', `${problem} --kube-version says whose rules to follow.`)
  }
  return version
}

/** What scheduling reads of the cluster that a kubeconfig points at. Sends nothing but GET requests. */
export async function readLiveCluster(
  options: LiveOptions,
  stated: Registry,
  notes: Notes,
  onProgress?: OnProgress,
): Promise<ClusterReading> {
  const client = await ApiClient.open(options.target, options.timeoutSeconds)
  const kinds = stated.kinds.filter(({ id }) => id !== 'Secret' || options.secrets)
  const takenAt = new Date().toISOString()
  let objects = 0
  try {
    // It goes first and alone, so that the login happens once.
    const serverVersion = await versionOf(client, notes)
    const { collections, unavailable } = await discover(client, kinds, stated)
    const registry = withPlurals(stated, collections)
    const answered = await mapSomeAtOnce(collections, async (found) => {
      const collection = { ...found, kind: registry.get(found.kind.id) }
      const reading = resourceName(collection.kind)
      const listing = await listAll(client, collection, registry, notes, (change) => {
        objects += change
        onProgress?.({ reading, objects })
      })
      if (listing.forbidden && listing.kind.listing?.required) {
        throw client.refusal(`${reading}, without which nothing can be told`, listing.forbidden)
      }
      return listing
    })
    const listings = [...answered, ...unavailable.map((kind): Listing => ({ kind, entries: [], isUnavailable: true }))]
    for (const listing of listings) noteGaps(listing, notes)
    const stateOf = (kind: ApiKind): ListingState => {
      const listing = listings.find((each) => each.kind.id === kind.id)
      if (!listing) return 'absent'
      return listing.forbidden ? 'forbidden' : listing.isUnavailable ? 'unavailable' : 'listed'
    }
    const { context, clusterName } = options.target
    return {
      entries: listings.flatMap(({ entries }) => entries),
      registry,
      provenance: {
        source: 'live',
        kinds: Object.fromEntries(kinds.map((kind) => [kind.id, stateOf(kind)])),
        takenAt,
        context,
        clusterName,
        serverVersion,
      },
    }
  } finally {
    await client.close()
  }
}

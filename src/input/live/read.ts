import type { ApiKind } from '../../kube/kinds.js'
import { resourceName } from '../../kube/kinds.js'
import type { Notes } from '../../kube/notes.js'
import type { ClusterReading, ListingState } from '../../kube/provenance.js'
import type { Registry } from '../../kube/registry.js'
import { valueAt } from '../../kube/shape-check.js'
import type { OnProgress } from '../progress.js'
import { ApiClient } from './api-client.js'
import { discover } from './discovery.js'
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

const DEFAULT_TIMEOUT_SECONDS = 60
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

function noteGaps({ kind, forbidden, stitched }: Listing, notes: Notes): void {
  const name = resourceName(kind)
  if (forbidden) notes.add('forbidden-kind', `Listing ${name} is forbidden.`)
  if (stitched) {
    notes.add('inconsistent-list', `Listing ${name} took so long that its pages are from different moments.`)
  }
}

/** No answer turns on it, so a server that does not tell is read all the same. */
async function versionOf(client: ApiClient): Promise<string | undefined> {
  const answer = await client.get('/version').catch(() => undefined)
  return /^v\d+\.\d+[\w.+-]*$/.exec(String(valueAt(answer?.body, ['gitVersion'])))?.[0]
}

/** What scheduling reads of the cluster that a kubeconfig points at. Sends nothing but GET requests. */
export async function readLiveCluster(
  options: LiveOptions,
  registry: Registry,
  notes: Notes,
  onProgress?: OnProgress,
): Promise<ClusterReading> {
  const client = new ApiClient(options.target, options.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS)
  const kinds = registry.kinds.filter(({ id }) => id !== 'Secret' || options.secrets)
  const takenAt = new Date().toISOString()
  let objects = 0
  try {
    const listings = await mapSomeAtOnce(await discover(client, kinds), async (collection) => {
      const reading = resourceName(collection.kind)
      const listing = await listAll(client, collection, registry, (change) => {
        objects += change
        onProgress?.({ reading, objects })
      })
      if (listing.forbidden && listing.kind.listing?.required) {
        throw client.refusal(`${reading}, without which nothing can be told`, listing.forbidden)
      }
      return listing
    })
    for (const listing of listings) noteGaps(listing, notes)
    const stateOf = (kind: ApiKind): ListingState => {
      const listing = listings.find((each) => each.kind === kind)
      return !listing ? 'absent' : listing.forbidden ? 'forbidden' : 'listed'
    }
    const { context, clusterName } = options.target
    return {
      entries: listings.flatMap(({ entries }) => entries),
      provenance: {
        source: 'live',
        kinds: Object.fromEntries(kinds.map((kind) => [kind.id, stateOf(kind)])),
        takenAt,
        context,
        clusterName,
        serverVersion: await versionOf(client),
      },
    }
  } finally {
    client.close()
  }
}

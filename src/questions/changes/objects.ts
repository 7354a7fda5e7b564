import type { Cluster } from '../../cluster/cluster.js'
import { isHook } from '../../kube/apply/hooks.js'
import { isCustom } from '../../kube/apply/strategies.js'
import { type Entry, identityOf, type Kind, objectKeyOf } from '../../kube/kinds.js'
import { controllerOf, keyOf } from '../../kube/objects/meta.js'
import { makesPods } from '../../kube/pod-templates.js'
import type { AdmittedKind } from '../../simulation/api-server.js'
import { type Difference, differenceBetween } from './fields.js'

/** An object that a run has written. `before` is absent if it was created, and `after` if it was deleted. */
export interface Write extends Difference {
  /** The newer of the two. */
  readonly entry: Entry
  readonly before: Entry | undefined
  readonly after: Entry | undefined
}

const NO_DIFFERENCE: Difference = { fields: [], templates: 'same' }

function isMadeByController({ kind, object: { metadata }, origin }: Entry, { registry }: Cluster): boolean {
  // Some operators do not mark themselves as the controller of what they make.
  const isOperated = () =>
    metadata.ownerReferences?.some((owner) => isCustom(registry.find(owner)) && registry.find(owner).podSets) ?? false
  return !origin && (kind === 'VolumeAttachment' || controllerOf(metadata) !== undefined || isOperated())
}

/** A custom resource with what its webhook fills in, which one that was written by hand lacks. */
function withDefaults(entry: Entry, cluster: Cluster): Entry {
  const { mutate }: AdmittedKind = entry.definition
  if (!mutate || !isCustom(entry.definition)) return entry
  return { ...entry, object: mutate(entry.object, entry.object, cluster) } as Entry
}

/** Whether the object is only kept while a pod uses it. */
function awaitsDeletion(before: Entry | undefined, after: Entry): boolean {
  return after.object.metadata.deletionTimestamp !== undefined && !before?.object.metadata.deletionTimestamp
}

/** The store as it was at one moment. Comparing with it finds each write, whichever step or hook has made it. */
export class StoredObjects {
  readonly #cluster: Cluster
  readonly #byKind: ReadonlyMap<Kind, { readonly revision: number; readonly entries: readonly Entry[] }>

  constructor(cluster: Cluster) {
    const { objects } = cluster
    this.#cluster = cluster
    this.#byKind = new Map(
      objects.kinds.map((kind) => [kind, { revision: objects.revision(kind), entries: objects.entries(kind) }]),
    )
  }

  #writeOf(before: Entry | undefined, entry: Entry): Write | undefined {
    if (before === entry || isMadeByController(entry, this.#cluster)) return undefined
    if (before && awaitsDeletion(before, entry)) return { ...NO_DIFFERENCE, entry, before, after: undefined }
    // A step can scale a workload or taint a node. What else has no origin is the work of controllers.
    const isByUser = entry.origin !== undefined || (before && (makesPods(entry) || entry.kind === 'Node'))
    if (!isByUser) return undefined
    // A hook is deleted and made again.
    if (isHook(entry) && entry.origin) return { ...NO_DIFFERENCE, entry, before: undefined, after: entry }
    const difference = before
      ? differenceBetween(withDefaults(before, this.#cluster), entry, this.#cluster.registry)
      : NO_DIFFERENCE
    return { ...difference, entry, before, after: entry }
  }

  #writesTo(kind: Kind): Write[] {
    const { objects, podsByKey } = this.#cluster
    const { revision, entries = [] } = this.#byKind.get(kind) ?? {}
    if (revision === objects.revision(kind)) return []
    const earlier = new Map(entries.map((entry) => [keyOf(entry.object.metadata), entry]))
    // A pod that is adopted leaves the store, but lives on.
    const isAdopted = ({ object }: Entry) =>
      kind === 'Pod' && podsByKey.get(keyOf(object.metadata))?.terminating === false
    const deleted = entries.filter(
      (entry) => !objects.find(objectKeyOf(entry)) && !isMadeByController(entry, this.#cluster) && !isAdopted(entry),
    )
    return [
      ...objects
        .entries(kind)
        .flatMap((entry) => this.#writeOf(earlier.get(keyOf(entry.object.metadata)), entry) ?? []),
      ...deleted.map((entry) => ({ ...NO_DIFFERENCE, entry, before: entry, after: undefined })),
    ]
  }

  /** What has been applied, edited or deleted since, by kind and name. An object that was applied may be unchanged. */
  writesSince(pruned: readonly Entry[]): Write[] {
    const kinds = new Set([...this.#byKind.keys(), ...this.#cluster.objects.kinds])
    const writes = [...kinds].sort().flatMap((kind) => this.#writesTo(kind))
    const known = new Set(writes.map(({ entry }) => identityOf(objectKeyOf(entry))))
    const { coverage, deleted } = this.#cluster
    // Only the previous render shows an object of a kind that the input lacks, such as a Secret.
    const unseen = pruned.filter((entry) => {
      const identity = identityOf(objectKeyOf(entry))
      const isListed = coverage.provenance.kinds[entry.kind] === 'listed'
      return !isListed && deleted.has(identity) && !known.has(identity)
    })
    return [...writes, ...unseen.map((entry) => ({ ...NO_DIFFERENCE, entry, before: entry, after: undefined }))]
  }
}

/** Whether the write has made a difference that scheduling can see. */
export function isChange({ before, after, fields }: Write): boolean {
  return !before || !after || fields.length > 0
}

/** Whether the input shows what was there before the write. */
export function hasKnownPast({ entry, before }: Write, { coverage }: Cluster): boolean {
  if (makesPods(entry)) return true
  // A snapshot leaves out unknown kinds, and a namespace or a class is assumed if pods name it.
  if (entry.definition.isUnknown || !coverage.isComplete(entry.kind)) return false
  // A Secret may have been listed without its keys.
  return before?.kind !== 'Secret' || before.object.data !== undefined
}

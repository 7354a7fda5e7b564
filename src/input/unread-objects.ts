import { distinct } from '../kube/collections.js'
import { type Entry, identityOf, type Kind, objectKeyOf, titleOf } from '../kube/kinds.js'
import type { Notes } from '../kube/notes.js'
import type { ClusterReading } from '../kube/provenance.js'
import type { Registry } from '../kube/registry.js'
import { listSome } from '../kube/wording.js'

/**
 * Settles which objects of defined kinds are known only by their metadata, once all files are read: a snapshot may
 * declare a kind after its objects have been stripped, and another dump may have them whole. `incomplete` has their kinds.
 */
export function withUnreadObjects(
  all: readonly Entry[],
  registry: Registry,
  notes: Notes,
): { entries: readonly Entry[]; incomplete: Set<Kind> } {
  const isUnread = (entry: Entry) => {
    const defined = registry.find(entry.object)
    return !defined.isUnknown && (defined.id !== entry.kind || entry.definition.isUnknown === true)
  }
  const custom = all.filter(({ definition }) => definition.group.includes('.'))
  const unread = new Set(custom.filter(isUnread))
  if (unread.size === 0) return { entries: all, incomplete: new Set() }

  const identity = (entry: Entry) => identityOf({ ...objectKeyOf(entry), kind: registry.find(entry.object).id })
  const whole = new Set(custom.filter((entry) => !unread.has(entry)).map(identity))
  const left = [...unread].filter((entry) => !whole.has(identity(entry)))
  if (left.length > 0) {
    const titles = listSome(distinct(left.map(titleOf)))
    notes.add('custom-resource', `Only the metadata of ${titles} was read, as for a kind that is not declared.`)
  }
  return {
    entries: [
      ...all.filter((entry) => !unread.has(entry)),
      ...left.map(({ object }) => registry.unreadEntryOf(object)),
    ],
    incomplete: new Set(left.map(({ object }) => registry.find(object).id)),
  }
}

/** One of the two readings of `diff`, with the kinds that the other's snapshot declares too. */
export function asReadWith(registry: Registry, reading: ClusterReading & { readonly notes: Notes }) {
  const { entries, provenance, notes } = reading
  const cluster = registry === reading.registry ? entries : withUnreadObjects(entries, registry, notes).entries
  return { cluster, provenance, notes }
}

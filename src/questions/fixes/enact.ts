import type { Entry } from '../../kube/kinds.js'
import { refusals } from '../../kube/validation/validate.js'
import { remove } from '../../simulation/remove.js'
import type { Simulation } from '../../simulation/simulation.js'
import { Draft } from './draft.js'
import { type Effort, PRICE } from './effort.js'
import type { Original, Originals } from './originals.js'
import type { Lead } from './remedy.js'
import type { Worksite } from './site.js'

/** A stored object has faults of its own: it was stripped, and admission has added to it. */
function addsFaults(before: Entry, after: Entry): boolean {
  const faults = refusals(after)
  const old = faults.length > 0 ? refusals(before).map(({ message }) => message) : []
  return faults.some(({ message }) => !old.includes(message))
}

/** Does what the remedies do beside patching. Gives the objects to apply, or `undefined` if one would be refused. */
export function enact(sim: Simulation, remedies: Lead): Map<Original, Entry> | undefined {
  const drafts = Draft.allOf(remedies)
  const patched = new Map(drafts.map((draft) => [draft.original, draft.decode()]))
  if ([...patched].some(([original, entry]) => addsFaults(original.entry, entry))) return undefined
  for (const { original, needsRecreating } of drafts) {
    const { kind, object } = original.entry
    // For other kinds, `apply` itself puts the new object in place of the old.
    if (needsRecreating && (kind === 'Job' || kind === 'VolcanoJob'))
      remove(sim, { kind, wireKind: object.kind, name: object.metadata.name, namespace: object.metadata.namespace })
  }
  for (const { perform } of remedies) perform?.(sim)
  return patched
}

export function worksiteOf(sim: Simulation, effort: Effort, originals: Originals, remedies: Lead): Worksite {
  return {
    sim,
    effort,
    draftOf(named) {
      const original = originals.find(named)
      return original && new Draft(original, remedies)
    },
  }
}

/** Runs `attempt`, takes back all that it did, and charges for it. */
export function chargedTrial<T>({ cluster }: Simulation, effort: Effort, attempt: () => T): T {
  const { index, moment } = cluster
  return cluster.journal.trial(() => {
    const result = attempt()
    effort.spend(PRICE.trial + PRICE.podMove * (cluster.moment.changes - moment.changes))
    if (cluster.index !== index)
      effort.spend(PRICE.indexedPod * cluster.podsByKey.size + PRICE.indexedNode * cluster.nodes.length)
    return result
  })
}

import type { Journal } from '../../../cluster/journal.js'
import { addTo, getOrCreate } from '../../../kube/collections.js'
import type { Amounts } from '../../../kube/requests.js'
import { leafKey, type Placement } from './assignment.js'

/** What one pod takes of a resource. */
export function amountIn(requests: Amounts, resource: string): number {
  return resource === 'pods' ? 1 : (requests.get(resource) ?? 0)
}

export function resourcesOf(requests: Amounts): string[] {
  return [...requests.keys(), 'pods']
}

/** The room that placements take, by `leafKey` and resource. A trial undoes each change. */
export class ReservedRoom {
  readonly #journal: Journal
  readonly #changed: (key: string) => void
  readonly #byResource = new Map<string, Map<string, number>>()

  /** `changed` is called for undos too. */
  constructor(journal: Journal, changed: (key: string) => void) {
    this.#journal = journal
    this.#changed = changed
  }

  amountAt(key: string, resource: string): number {
    return this.#byResource.get(resource)?.get(key) ?? 0
  }

  readonly count = (placement: Placement, sign: number): void => {
    this.#journal.onUndo(this.count, placement, -sign, undefined)
    for (const { podSet, flavor, assignment } of placement) {
      for (const { values, count } of assignment.domains) {
        const key = leafKey(flavor, assignment.levels, values)
        for (const resource of resourcesOf(podSet.requests)) {
          const byLeaf = getOrCreate(this.#byResource, resource, () => new Map<string, number>())
          addTo(byLeaf, key, sign * count * amountIn(podSet.requests, resource))
        }
        this.#changed(key)
      }
    }
  }
}

import { type Cache, getOrCreate } from '../../../../kube/collections.js'
import type { Minimum } from '../cache/lines.js'
import type { Limit } from '../plugins/plugin.js'
import { isOver } from '../tiers.js'

/** Tells many lines whether their minimum keeps within a queue's limits, which it reads once for each resource. */
export class Headroom {
  readonly #limitsOn: (resource: string) => readonly Limit[]
  readonly #known: Cache<string, readonly Limit[]> = new Map()

  constructor(limitsOn: (resource: string) => readonly Limit[]) {
    this.#limitsOn = limitsOn
  }

  /** From the last resource back, since GPUs are listed after CPU and memory, and run out first. */
  allows(minimum: Minimum): boolean {
    return !minimum.findLast(({ resource, amount }) => {
      const limits = this.#known.get(resource) ?? getOrCreate(this.#known, resource, () => this.#limitsOn(resource))
      return limits.some((limit) => isOver(limit, amount))
    })
  }

  /** To be called when what the queue holds has changed. */
  forget(): void {
    if (this.#known.size > 0) this.#known.clear()
  }
}

import type { Simulation } from '../../simulation/simulation.js'
import { type Inputs, startAfresh } from '../setup.js'
import { StoredObjects, type Write } from './objects.js'

/** What a simulation was like before its steps. Make it just before them, and ask it once they have settled. */
export class Before {
  /** The pods that the steps lead to have this id or a higher one. */
  readonly nextPodId: number
  readonly #inputs: Inputs
  readonly #objects: StoredObjects
  #writes: readonly Write[] | undefined
  #untouched: Simulation | undefined

  constructor({ cluster }: Simulation, inputs: Inputs) {
    this.nextPodId = cluster.nextPodId
    this.#inputs = inputs
    this.#objects = new StoredObjects(cluster)
  }

  get writes(): readonly Write[] {
    this.#writes ??= this.#objects.writesSince(this.#inputs.pruned ?? [])
    return this.#writes
  }

  /** The cluster as it would have ended without the steps. It is loaded again, so ask only when something is wrong. */
  get untouched(): Simulation {
    if (!this.#untouched) {
      this.#untouched = startAfresh(this.#inputs)
      this.#untouched.loop.settle()
    }
    return this.#untouched
  }
}

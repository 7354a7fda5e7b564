import { identityOf, type ObjectKey } from '../kube/kinds.js'
import type { Cluster } from './cluster.js'
import { JournalledMap } from './journalled.js'

/** The objects that a release makes after its first hooks. It may show whether one exists where the input does not. */
export class LaterObjects {
  readonly #exists: JournalledMap<string, boolean>

  constructor({ journal }: Cluster) {
    this.#exists = new JournalledMap(journal)
  }

  add(key: ObjectKey, exists: boolean): void {
    this.#exists.set(identityOf(key), exists)
  }

  /** Whether the release has made the object before. `undefined` if it is none of these, or that is unknown. */
  exists(key: ObjectKey): boolean | undefined {
    return this.#exists.get(identityOf(key))
  }
}

export const MADE_LATER = 'is only made after this hook has ended; make it an earlier hook'

/**
 * Remembers how to take changes back, while a trial is open. Outside a trial it records nothing, and its methods
 * are plain writes. Lists are restored in their old order; maps and sets are not, so nothing may depend on theirs.
 */
export class Journal {
  readonly #undos: (() => void)[] = []
  #openTrials = 0

  get recording(): boolean {
    return this.#openTrials > 0
  }

  /** Runs `attempt` and takes back all that it changed, unless `keep` approves of its result. Trials nest. */
  trial<T>(attempt: () => T, keep: (result: T) => boolean = () => false): T {
    const checkpoint = this.#undos.length
    let kept = false
    this.#openTrials++
    try {
      const result = attempt()
      kept = keep(result)
      return result
    } finally {
      this.#openTrials--
      if (!kept) this.#rollBack(checkpoint)
      else if (!this.recording) this.#undos.length = 0
    }
  }

  #rollBack(checkpoint: number): void {
    // An undo may call the opposite operation, which must not be recorded in its turn.
    const openTrials = this.#openTrials
    this.#openTrials = 0
    while (this.#undos.length > checkpoint) this.#undos.pop()?.()
    this.#openTrials = openTrials
  }

  onUndo(undo: () => void): void {
    if (this.recording) this.#undos.push(undo)
  }

  set<T extends object, K extends keyof T>(target: T, field: K, value: T[K]): void {
    if (this.recording) {
      const before = target[field]
      this.#undos.push(() => {
        target[field] = before
      })
    }
    target[field] = value
  }

  /** Sets a map's entry, or deletes it if the value is `undefined`. */
  put<K, V>(map: Map<K, V>, key: K, value: V | undefined): void {
    if (this.recording) {
      const before = map.get(key)
      this.#undos.push(() => this.put(map, key, before))
    }
    if (value === undefined) map.delete(key)
    else map.set(key, value)
  }

  include<T>(set: Set<T>, item: T, included: boolean): void {
    if (this.recording && set.has(item) !== included) this.#undos.push(() => this.include(set, item, !included))
    if (included) set.add(item)
    else set.delete(item)
  }

  push<T>(list: T[], item: T): void {
    if (this.recording) this.#undos.push(() => list.pop())
    list.push(item)
  }

  insert<T>(list: T[], position: number, item: T): void {
    if (this.recording) this.#undos.push(() => list.splice(position, 1))
    list.splice(position, 0, item)
  }

  remove<T>(list: T[], item: T): void {
    const position = list.lastIndexOf(item)
    if (position < 0) return
    if (this.recording) this.#undos.push(() => list.splice(position, 0, item))
    list.splice(position, 1)
  }
}

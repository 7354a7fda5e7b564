import type { Journal } from '../../cluster/journal.js'
import type { Pod } from '../../cluster/pod.js'
import { SortedSet } from '../../cluster/sorted-set.js'
import type { Named } from '../../kube/objects/meta.js'

/** The number at the end of a name. */
export function ordinalOf({ name }: Named): number {
  return Number(name.slice(name.lastIndexOf('-') + 1))
}

const lowestFirst = (a: number, b: number) => a - b
const highestFirst = (a: number, b: number) => b - a

/** Indexes the ordinals of a StatefulSet that need work, so that its controller need not visit the rest. */
export class Ordinals {
  readonly lackingPod: SortedSet<number>
  /** The wanted ordinals without an available pod. */
  readonly unavailable: SortedSet<number>
  /** The wanted ordinals whose pod has an old template and is not terminating. */
  readonly outdated: SortedSet<number>
  /** The ordinals that have a pod and are not wanted. */
  readonly surplus: SortedSet<number>
  readonly #start: number
  readonly #end: number

  constructor(journal: Journal, start: number, replicas: number) {
    this.lackingPod = new SortedSet(journal, lowestFirst)
    this.unavailable = new SortedSet(journal, lowestFirst)
    this.outdated = new SortedSet(journal, highestFirst)
    this.surplus = new SortedSet(journal, highestFirst)
    this.#start = start
    this.#end = start + replicas
  }

  record(ordinal: number, pod: Pod | undefined, isCurrent: boolean): void {
    if (ordinal < this.#start || ordinal >= this.#end) {
      this.surplus.include(ordinal, pod !== undefined)
      return
    }
    const stays = pod !== undefined && !pod.terminating
    this.lackingPod.include(ordinal, pod === undefined)
    this.unavailable.include(ordinal, !(stays && pod.available))
    this.outdated.include(ordinal, stays && !isCurrent)
  }
}

import type { Journal } from '../../cluster/journal.js'
import { Cell, JournalledMap, JournalledSet } from '../../cluster/journalled.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { own, sumOf } from '../../kube/collections.js'
import type { Labels } from '../../kube/objects/meta.js'
import { COMPLETION_INDEX } from '../../kube/well-known.js'

type Range = readonly [first: number, last: number]

/** The ranges of a list such as `1,3-5`, as in a Job's status. */
function rangesOf(text = ''): Range[] {
  return [...text.matchAll(/(\d+)(?:-(\d+))?/g)].map(([, first, last = first]) => [Number(first), Number(last)])
}

export function countIndexes(text: string | undefined): number {
  return sumOf(rangesOf(text), ([first, last]) => Math.max(0, last - first + 1))
}

/** The index that a pod of the input has. Before Kubernetes 1.28 it is only an annotation. */
export function storedIndexOf({ shape: { labels, annotations } }: Pod): number | undefined {
  const text = own(annotations, COMPLETION_INDEX) ?? own(labels, COMPLETION_INDEX)
  return text !== undefined && /^\d+$/.test(text) ? Number(text) : undefined
}

export function indexLabel(index: number): Labels {
  return { [COMPLETION_INDEX]: String(index) }
}

export function withIndex(shape: PodShape, index: number): PodShape {
  const label = indexLabel(index)
  return shape.with({ labels: { ...shape.labels, ...label }, annotations: { ...shape.annotations, ...label } })
}

export function withoutIndex(shape: PodShape): PodShape {
  const { [COMPLETION_INDEX]: label, ...labels } = shape.labels
  const { [COMPLETION_INDEX]: annotation, ...annotations } = shape.annotations ?? {}
  return (label ?? annotation) === undefined ? shape : shape.with({ labels, annotations })
}

/** Which pod works on each index of an Indexed Job, and which index starts next. */
export class CompletionIndexes {
  /** The indexes that had succeeded or failed for good in the input. */
  readonly #endedBefore: readonly Range[]
  readonly #ended: JournalledSet<number>
  readonly #byPod: JournalledMap<Pod, number>
  readonly #holders: JournalledMap<number, Pod>
  /** No index below this one is free. */
  readonly #searchFrom: Cell<number>

  constructor(journal: Journal, ...ended: (string | undefined)[]) {
    this.#endedBefore = ended.flatMap((text) => rangesOf(text)).sort(([a], [b]) => a - b)
    this.#ended = new JournalledSet(journal)
    this.#byPod = new JournalledMap(journal)
    this.#holders = new JournalledMap(journal)
    this.#searchFrom = new Cell(journal, 0)
  }

  of(pod: Pod): number | undefined {
    return this.#byPod.get(pod)
  }

  holderOf(index: number): Pod | undefined {
    return this.#holders.get(index)
  }

  /** The lowest index that has not ended, and has no pod. */
  get next(): number {
    let index = this.#searchFrom.value
    const skipTaken = () => {
      while (this.#holders.has(index) || this.#ended.has(index)) index++
    }
    skipTaken()
    for (const [first, last] of this.#endedBefore) {
      if (first > index) break
      index = Math.max(index, last + 1)
      skipTaken()
    }
    this.#searchFrom.set(index)
    return index
  }

  assign(pod: Pod, index: number): void {
    this.#byPod.set(pod, index)
    // A dump may have a terminating pod beside the one that has replaced it.
    if (this.#holders.get(index)?.terminating !== false) this.#holders.set(index, pod)
  }

  /** Lets another pod take the pod's index. */
  release(pod: Pod): void {
    const index = this.#byPod.get(pod)
    if (index === undefined || this.#holders.get(index) !== pod) return
    this.#holders.delete(index)
    this.#searchFrom.set(Math.min(index, this.#searchFrom.value))
  }

  /** Records that the pod's index has succeeded, or failed for good. */
  end(pod: Pod): void {
    const index = this.#byPod.get(pod)
    if (index !== undefined) this.#ended.add(index)
  }
}

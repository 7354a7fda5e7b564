import type { Cluster } from '../../cluster/cluster.js'
import { Cell } from '../../cluster/journalled.js'
import type { Entry } from '../../kube/kinds.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import { COMPLETION_INDEX } from '../../kube/well-known.js'

function namesIndex(value: unknown): boolean {
  return value !== undefined && JSON.stringify(value).includes(`"${COMPLETION_INDEX}"`)
}

function placesByIndex({ affinity, topologySpreadConstraints }: PodSpec = {}): boolean {
  return namesIndex(affinity) || namesIndex(topologySpreadConstraints)
}

/**
 * Whether anything selects pods by their completion index. Where nothing does, the pods of an Indexed Job share a shape
 * that lacks the label, and are as quick to schedule as those of any Job.
 */
export class IndexSelectors {
  readonly #wereApplied: Cell<boolean>
  readonly #haveSelectors: () => boolean
  readonly #haveRules: () => boolean

  constructor({ journal, objects, shapes }: Cluster) {
    const kinds = ['Service', 'PodDisruptionBudget'] as const
    this.#wereApplied = new Cell(journal, false)
    this.#haveSelectors = objects.derived([...kinds], () =>
      kinds.some((kind) => objects.list(kind).some(({ spec }) => namesIndex(spec?.selector))),
    )
    // Later pods get their rules from those of the input, or from an applied object.
    this.#haveRules = objects.derived([], () => [...shapes.all].some(({ spec }) => placesByIndex(spec)))
  }

  /** Takes note of an applied object. Returns whether it is the first that names the label. */
  noteApplied({ object }: Entry): boolean {
    if (this.#wereApplied.value || !namesIndex(object)) return false
    this.#wereApplied.set(true)
    return true
  }

  existFor(spec: PodSpec | undefined): boolean {
    return this.#wereApplied.value || this.#haveSelectors() || this.#haveRules() || placesByIndex(spec)
  }
}

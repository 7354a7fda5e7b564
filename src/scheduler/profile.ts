import type { Caveat } from '../kube/notes.js'
import type { Plugin } from './plugin.js'

interface EnabledPlugin {
  readonly plugin: Plugin
  /** Whether its filters apply. */
  readonly filters: boolean
  /** 0 if its score does not count. */
  readonly weight: number
}

/** One way of scheduling, which pods choose by `schedulerName`. */
export interface Profile {
  /** In the order in which they filter. */
  readonly plugins: readonly EnabledPlugin[]
  readonly preempts: boolean
  /** What may rule out nodes, and is not modelled. With `resources`, only for pods that ask for one of them. */
  readonly unknownFilters?: readonly (Caveat & { readonly resources?: readonly string[] })[]
  /** Set if something that is not modelled has a say in which of the nodes that fit is chosen. */
  readonly unknownScores?: Caveat | undefined
}

import type { Caveat } from '../kube/notes.js'
import type { Plugin } from './plugin.js'

/** A plugin, and how one profile uses it. */
interface EnabledPlugin {
  readonly plugin: Plugin
  /** Whether its filters apply. */
  readonly filters: boolean
  /** What its score is multiplied by. With 0, it does not score. */
  readonly weight: number
}

/** A scheduler profile, as in KubeSchedulerConfiguration: the plugins for pods with one `schedulerName`. */
export interface Profile {
  /** In the order in which their filters run. */
  readonly plugins: readonly EnabledPlugin[]
  /** Whether a pod that fits no node may preempt others. */
  readonly preempts: boolean
  /**
   * A caveat for each extender or unknown plugin that may rule out nodes. One with `resources` applies only to pods
   * that request one of them.
   */
  readonly unknownFilters?: readonly (Caveat & { readonly resources?: readonly string[] })[]
  /** Set if an extender or unknown plugin has a say in which feasible node is chosen. */
  readonly unknownScores?: Caveat | undefined
}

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
}

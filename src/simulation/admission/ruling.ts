import type { Caveat } from '../../kube/notes.js'
import type { QuotaDemand } from './quota-rules.js'

/** What one admission plugin says. With neither field it admits, and with a caveat it is only taken to. */
export interface Ruling {
  readonly refusal?: string | undefined
  readonly caveat?: Caveat | undefined
  /** For a quota's refusal: the amount that has no room. */
  readonly exceeded?: QuotaDemand | undefined
}

export const ADMITTED: Ruling = {}

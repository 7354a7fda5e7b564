import type { Caveat } from '../../kube/notes.js'

/** What one admission plugin says. With neither field it admits, and with a caveat it is only taken to. */
export interface Ruling {
  readonly refusal?: string | undefined
  readonly caveat?: Caveat | undefined
}

export const ADMITTED: Ruling = {}

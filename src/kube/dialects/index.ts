import type { Toleration } from '../objects/pod.js'
import type { Dialect } from './dialect.js'
import { detectDialect, parseWritten } from './parse.js'

export type { Taint, Toleration } from '../objects/pod.js'
export { tolerates } from '../tolerations.js'
export { deviceEvictionTime } from './device-eviction.js'
export type { Dialect } from './dialect.js'
export { tolerationWarnings, validateToleration } from './validate.js'

/**
 * Reads one toleration, a list, an AttachedCluster or its `systemComponentsConfig` as pod tolerations, with defaults
 * filled in. `input` is parsed JSON, or wire bytes. Throws an `InputError` for a wrong shape; `validateToleration`
 * checks the rules.
 */
export function parseTolerations(input: unknown, dialect?: Dialect): Toleration[] {
  const document = { value: input, source: { file: 'tolerations' } }
  return parseWritten(document, dialect ?? detectDialect(document)).map(({ toleration }) => toleration)
}

import * as z from 'zod/mini'
import { DIALECTS, type Dialect } from '../kube/dialects/dialect.js'
import * as dialects from '../kube/dialects/index.js'
import type { TolerationProblem, TolerationWarning } from '../kube/dialects/validate.js'
import type { Taint, Toleration } from '../kube/objects/pod.js'
import { type Conversion, type ConvertOptions, convertTolerations as convert } from '../questions/convert.js'
import { checkOptions, date, object, objectList, optionsSchema } from './option-schemas.js'

const knownDialect = z.enum(DIALECTS)
const PARSE = optionsSchema({ dialect: z.optional(knownDialect) })
const VALIDATE = optionsSchema({ toleration: object, dialect: knownDialect })
const TOLERATES = optionsSchema({ toleration: object, taint: object })
const EVICTION_TIME = optionsSchema({ taint: object, tolerations: objectList, now: date })
const CONVERT = optionsSchema<ConvertOptions>({
  from: z.optional(knownDialect),
  to: knownDialect,
  lossy: z.optional(z.boolean()),
})

/**
 * Reads one toleration, a list, an AttachedCluster or its `systemComponentsConfig` as pod tolerations, with defaults
 * filled in. `input` is parsed JSON, or wire bytes. Throws an `InputError` for a wrong shape; the rules are for
 * `validateToleration` to judge.
 */
export function parseTolerations(input: unknown, dialect?: Dialect): Toleration[] {
  checkOptions('parseTolerations', { dialect }, PARSE)
  return dialects.parseTolerations(input, dialect)
}

/** What the API server refuses in a toleration. For GKE, what no pod could carry. */
export function validateToleration(toleration: Toleration, dialect: Dialect): TolerationProblem[] {
  checkOptions('validateToleration', { toleration, dialect }, VALIDATE)
  return dialects.validateToleration(toleration, dialect)
}

/** What the API server accepts although it breaks a documented rule, and what needs a release after 1.34. */
export function tolerationWarnings(toleration: Toleration, dialect: Dialect): TolerationWarning[] {
  checkOptions('tolerationWarnings', { toleration, dialect }, VALIDATE)
  return dialects.tolerationWarnings(toleration, dialect)
}

/** Whether a toleration matches a taint, on a node or a device. */
export function tolerates(toleration: Toleration, taint: Taint): boolean {
  checkOptions('tolerates', { toleration, taint }, TOLERATES)
  return dialects.tolerates(toleration, taint)
}

/** When a device's taint evicts a pod, or `undefined` if never. A taint with no `timeAdded` counts as added `now`. */
export function deviceEvictionTime(taint: Taint, tolerations: readonly Toleration[], now: Date): Date | undefined {
  checkOptions('deviceEvictionTime', { taint, tolerations, now }, EVICTION_TIME)
  return dialects.deviceEvictionTime(taint, tolerations, now)
}

/** Turns tolerations from one dialect into another. `input` is what `parseTolerations` takes. */
export function convertTolerations(input: unknown, options: ConvertOptions): Conversion {
  checkOptions('convertTolerations', options, CONVERT)
  return convert(input, options)
}

import { own } from '../collections.js'
import type { Labels } from '../objects/meta.js'
import type { Field } from '../validation/field.js'

// Reads the labels with which a namespace chooses its Pod Security Standard.

const LABEL_PREFIX = 'pod-security.kubernetes.io/'
const LEVELS = ['privileged', 'baseline', 'restricted']
const VERSION = /^(?:latest|v1\.(0|[1-9]\d*))$/

/** A level that refuses some pods, as one release defined it. */
export interface Standard {
  readonly level: 'baseline' | 'restricted'
  /** The minor version, such as 34. */
  readonly version: number
}

/** What a namespace enforces on a server of this minor version. An unreadable label counts as the strictest. */
export function enforcedBy(labels: Labels | undefined, serverVersion: number): Standard | undefined {
  const level = own(labels, `${LABEL_PREFIX}enforce`)
  if (level === undefined || level === 'privileged') return undefined
  const [, pinned = serverVersion] = VERSION.exec(own(labels, `${LABEL_PREFIX}enforce-version`) ?? '') ?? []
  return { level: level === 'baseline' ? level : 'restricted', version: Math.min(Number(pinned), serverVersion) }
}

/** Refuses a level or version that cannot be read, unless the namespace has it already. */
export function checkSecurityLabels(labels: Labels | undefined, stored: Labels | undefined, field: Field): void {
  const changed = (key: string) => (own(labels, key) === own(stored, key) ? undefined : own(labels, key))
  for (const mode of ['enforce', 'audit', 'warn']) {
    const [level, version] = [LABEL_PREFIX + mode, `${LABEL_PREFIX}${mode}-version`]
    field.at(level).oneOf(changed(level), LEVELS)
    field.at(version).follows(changed(version), (text) => (VERSION.test(text) ? undefined : 'is not latest or v1.N'))
  }
}

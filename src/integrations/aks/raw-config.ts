import { CORE_SCHEMA, load, YAMLException } from 'js-yaml'
import { Notes } from '../../kube/notes.js'
import { checkShape } from '../../kube/shape-check.js'
import { type Document, formatPath, InputError } from '../../kube/source.js'
import { DEFAULT_SCHEDULER } from '../../kube/well-known.js'
import { configuration, type WrittenProfile } from '../../scheduler/configuration/schema.js'
import { readProfiles } from '../../scheduler/configuration.js'

// Reads the KubeSchedulerConfiguration that AKS keeps as text.

/** The profile of AKS's own add-ons, which users cannot configure. */
const SYSTEM_PROFILE = 'aks-system'
const MOST_VALUES = 100_000

const source = { file: 'spec.rawConfig' }

/** The user's profiles, and kube-scheduler's defaults for the two names that AKS always serves. */
function withOwnProfiles(written: object, profiles: readonly WrittenProfile[]): Document {
  const named = profiles.map((profile) => ({ schedulerName: DEFAULT_SCHEDULER, ...profile }))
  const added = [DEFAULT_SCHEDULER, SYSTEM_PROFILE]
    .filter((name) => !named.some(({ schedulerName }) => schedulerName === name))
    .map((schedulerName) => ({ schedulerName }))
  return { value: { ...written, profiles: [...named, ...added] }, source }
}

/** What the scheduler runs with if the user has configured nothing. */
export const DEFAULT_CONFIG = withOwnProfiles(
  { apiVersion: 'kubescheduler.config.k8s.io/v1', kind: 'KubeSchedulerConfiguration' },
  [],
)

function parse(text: string): Document {
  const value = load(text, { schema: CORE_SCHEMA, json: true })
  // Aliases let a few lines stand for an endless or enormous tree.
  const values = [value]
  for (const each of values) {
    if (typeof each === 'object' && each !== null) for (const inner of Object.values(each)) values.push(inner)
    if (values.length > MOST_VALUES) throw new InputError(`it has more than ${MOST_VALUES} values`)
  }
  return { value, source }
}

function accepted(document: Document): Document {
  readProfiles(document, new Notes())
  const written = checkShape(configuration, document)
  const { profiles = [] } = written
  const reserved = profiles.findIndex(({ schedulerName }) => schedulerName === SYSTEM_PROFILE)
  if (reserved < 0) return withOwnProfiles(written, profiles)
  throw new InputError(`${SYSTEM_PROFILE} is reserved`, source, ['profiles', reserved, 'schedulerName'])
}

/** The configuration that the scheduler runs with, or why AKS rejects the text. */
export function readRawConfig(text: string): { document: Document; fault?: string } {
  try {
    return { document: text.trim() ? accepted(parse(text)) : DEFAULT_CONFIG }
  } catch (error) {
    if (error instanceof YAMLException)
      return { document: DEFAULT_CONFIG, fault: `invalid YAML in its line ${(error.mark?.line ?? 0) + 1}` }
    if (!(error instanceof InputError)) throw error
    return { document: DEFAULT_CONFIG, fault: [formatPath(error.path), error.problem].filter(Boolean).join(': ') }
  }
}

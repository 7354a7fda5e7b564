import { CORE_SCHEMA, load, YAMLException } from 'js-yaml'
import * as z from 'zod/mini'
import { isRecord, own } from '../../../kube/collections.js'
import { type Infer, list, text } from '../../../kube/objects/fields.js'
import { checkShape, valueAt } from '../../../kube/shape-check.js'
import { type Document, formatPath, InputError } from '../../../kube/source.js'
import { ACTIONS, type Part, PLUGINS, SWITCHES, UNKNOWN_PART } from './plugins.js'

// The configuration of Volcano's scheduler as it is written: how it is checked, and what is kept of it.

/** The key of the ConfigMap that configures Volcano's scheduler. */
export const VOLCANO_CONFIG_KEY = 'volcano-scheduler.conf'

/** Stands for the value of a field or an argument that is not known. Such a value may be secret. */
export const DROPPED = '(dropped)'

/** The most values in a configuration. Aliases let a few lines stand for an enormous tree. */
const MOST_VALUES = 10_000

/** Volcano reads YAML 1.1, in which these words are booleans too. */
const YES = /^(y|yes|true|on)$/i
const NO = /^(n|no|false|off)$/i

export function booleanIn(value: unknown): boolean | undefined {
  if (typeof value !== 'string') return typeof value === 'boolean' ? value : undefined
  return YES.test(value) || NO.test(value) ? YES.test(value) : undefined
}

const onOrOff = z.optional(z.custom((value) => booleanIn(value) !== undefined, 'true or false'))
const named = { name: text, arguments: z.optional(z.record(text, z.unknown())) }
const plugin = z.looseObject({ ...Object.fromEntries(SWITCHES.map((name) => [name, onOrOff])), ...named })
const configuration = z.looseObject({
  actions: text,
  tiers: z.optional(list(z.looseObject({ plugins: z.optional(list(plugin)) }))),
  configurations: z.optional(list(z.looseObject(named))),
})

export type WrittenConfig = Infer<typeof configuration>
export type WrittenPart = NonNullable<WrittenConfig['configurations']>[number]

export function actionsIn({ actions }: WrittenConfig): string[] {
  return actions.split(',').map((name) => name.trim())
}

/** A copy in which each value is what `keep` returns for it. `undefined` leaves the field out. */
function mapValues<T extends object>(object: T, keep: (key: string, value: unknown) => unknown): T {
  const entries = Object.entries(object).map(([key, value]) => [key, value === null ? undefined : keep(key, value)])
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined))
}

function keptPart<T extends WrittenPart>(written: T, parts: Readonly<Record<string, Part>>): T {
  const { reads, ignores } = own(parts, written.name) ?? UNKNOWN_PART
  const keptArgument = (key: string, value: unknown) => {
    if (reads?.test(key)) return value
    // A feature that is switched off changes nothing, whether it is known or not.
    return ignores?.test(key) || (value === false && /enable/i.test(key)) ? undefined : DROPPED
  }
  return mapValues(written, (key, value) => {
    if (key === 'arguments') return mapValues(written.arguments ?? {}, keptArgument)
    return key === 'name' || SWITCHES.some((name) => name === key) ? value : DROPPED
  })
}

/** Keeps only what is read, and the names of what is not known. The result is kept as it is a second time. */
function kept(written: WrittenConfig): WrittenConfig {
  const { actions, tiers, configurations, metrics: _metrics, ...unknown } = written
  const dropped = (fields: object) => mapValues(fields, () => DROPPED)
  return {
    actions,
    tiers: tiers?.map(({ plugins, ...others }) => ({
      plugins: plugins?.map((each) => keptPart(each, PLUGINS)),
      ...dropped(others),
    })),
    configurations: configurations?.map((each) => keptPart(each, ACTIONS)),
    ...dropped(unknown),
  }
}

function checked(document: Document): WrittenConfig {
  const values = [document.value]
  for (const each of values) {
    if (typeof each === 'object' && each !== null) for (const inner of Object.values(each)) values.push(inner)
    if (values.length > MOST_VALUES) throw new InputError(`it has more than ${MOST_VALUES} values`, document.source)
  }
  const written = checkShape(configuration, document)
  if (!actionsIn(written).every((name) => /^[\w-]+$/.test(name))) {
    const expected = 'expected names with commas between them, such as "enqueue, allocate, backfill"'
    throw new InputError(expected, document.source, ['actions'])
  }
  for (const [position, { plugins = [] }] of (written.tiers ?? []).entries()) {
    const isHierarchical = plugins.some((each) => each.name === 'drf' && booleanIn(each.enableHierarchy))
    if (!isHierarchical || !plugins.some(({ name }) => name === 'proportion')) continue
    const conflict = 'Volcano refuses proportion beside drf with enableHierarchy'
    throw new InputError(conflict, document.source, ['tiers', position])
  }
  return kept(written)
}

/** The configuration in a ConfigMap's value, or what is wrong with it. */
export function parseConfig(written: string): { config?: WrittenConfig; fault?: string } {
  try {
    return { config: checked({ value: load(written, { schema: CORE_SCHEMA, json: true }), source: { file: '' } }) }
  } catch (error) {
    if (error instanceof YAMLException) return { fault: `invalid YAML in its line ${(error.mark?.line ?? 0) + 1}` }
    if (!(error instanceof InputError)) throw error
    return { fault: [formatPath(error.path), error.problem].filter(Boolean).join(': ') }
  }
}

/** The configuration that a user has given: by itself, or in its ConfigMap. */
export function readConfig(document: Document): WrittenConfig {
  const { value, source } = document
  if (!isRecord(value) || value.kind === undefined) return checked(document)
  if (value.kind !== 'ConfigMap')
    throw new InputError("expected Volcano's configuration or its ConfigMap", source, ['kind'])
  const path = ['data', VOLCANO_CONFIG_KEY]
  const written = valueAt(value, path)
  const { config, fault } = typeof written === 'string' ? parseConfig(written) : {}
  if (config) return config
  throw new InputError(fault ?? "expected the text of Volcano's configuration", source, path)
}

/** Older snapshots have this in place of the installer's configuration, and nothing in place of any other. */
export const INSTALLED_MARK = '(default)'

/** What the store keeps of a ConfigMap's value. It is empty if the value cannot be read. */
export function keptValue(written: unknown): string {
  if (written === INSTALLED_MARK) return written
  const { config } = typeof written === 'string' ? parseConfig(written) : {}
  return config ? JSON.stringify(config) : ''
}

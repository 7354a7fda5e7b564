// Parses the file that `plan --clusters` names. Its fields are the flags of `plan`, and their parsers read its values.
import { dirname, isAbsolute, join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { Command, InvalidArgumentError, type Option } from 'commander'
import * as z from 'zod/mini'
import { STDIN } from '../input/files.js'
import { isRecord, own } from '../kube/collections.js'
import { checkShape, valueAt } from '../kube/shape-check.js'
import { type Document, type FieldPath, InputError } from '../kube/source.js'
import { didYouMean } from '../kube/suggest.js'
import { flagOf } from './completion/grammar.js'
import { addPlanFlags, hasChange, type PlanFlags } from './plan-flags.js'

/** The flags that are no fields, and why. The file may come from a pull request, so it chooses no credentials or program. */
const NOT_IN_FILE: Readonly<Record<string, string>> = {
  kubeconfig: 'a kubeconfig can run commands, so this file names only a context; pass --kubeconfig or set KUBECONFIG',
  snapshotKey: 'this file names no credentials; pass --snapshot-key or set STOWAGE_SNAPSHOT_KEY',
  recursive: 'subfolders are always read, so this field would do nothing; leave it out',
}

const OPTIONS = new Map(
  addPlanFlags(new Command())
    .options.map((option) => [option.attributeName(), option] as const)
    .filter(([field]) => !own(NOT_IN_FILE, field)),
)

const NAME = 'a name such as prod-eu: up to 63 letters, digits and any of . _ : / @ -'
/** An empty context would mean the current one, and YAML reads the version 1.30 as the number 1.3. */
const VALUE = 'a whole number or some text (put a number with a dot in quotes)'

const value = z.union([z.string().check(z.minLength(1, VALUE)), z.int(VALUE)], VALUE)
const values = z.union([value, z.array(value).check(z.minLength(1, 'at least one value'))], VALUE)

function schemaOf({ argChoices, required, description }: Option) {
  const schema = argChoices ? z.enum(argChoices) : required ? values : z.boolean()
  return z.optional(schema).register(z.globalRegistry, { description })
}

const writtenCluster = z.strictObject({
  name: z.string(NAME).check(z.regex(/^[A-Za-z0-9][\w.:/@-]{0,62}$/, NAME)),
  ...Object.fromEntries([...OPTIONS].map(([field, option]) => [field, schemaOf(option)])),
})

/** The schema of a clusters file. */
export const clustersFile = z.strictObject({
  $schema: z.optional(z.string()),
  version: z.literal(1, '1, the only version that this release of stowage reads'),
  clusters: z.array(writtenCluster).check(z.minLength(1, 'at least one cluster')),
})

/** One entry of the file, with the flags that plan it alone. */
export interface ListedCluster {
  readonly name: string
  readonly flags: PlanFlags
}

/** An unknown field is reported first, since it may explain why another is missing. */
function refuseUnknownFields({ value, source }: Document): void {
  const entries = valueAt(value, ['clusters'])
  if (valueAt(value, ['version']) !== 1 || !Array.isArray(entries)) return
  const known = Object.keys(writtenCluster.shape)
  for (const [position, entry] of entries.entries()) {
    const field = isRecord(entry) ? Object.keys(entry).find((each) => !known.includes(each)) : undefined
    if (field === undefined) continue
    const advice = didYouMean(field, known) || `; the fields are ${known.join(', ')}`
    throw new InputError(own(NOT_IN_FILE, field) ?? `unknown field${advice}`, source, ['clusters', position, field])
  }
}

function pathFrom(file: string, written: string): string {
  const path = isAbsolute(written) ? written : join(dirname(file), written)
  if (written === STDIN || path === STDIN) throw new InvalidArgumentError('Expected a path, found stdin (-).')
  return path
}

/** The value of a flag that had `earlier`, and is then given once more for each value of its field. */
function valueAfter(earlier: unknown, option: Option, written: unknown, file: string): unknown {
  if (!option.required) return written
  const isPath = flagOf(option).value === 'path'
  const texts = [written].flat().map((each) => (isPath ? pathFrom(file, String(each)) : String(each)))
  const parse = (some: string[]) => some.reduce((before, text) => option.parseArg?.(text, before) ?? text, earlier)
  const parsed = parse(texts)
  // A flag that is not repeatable would silently keep only its last value.
  if (texts.length > 1 && isDeepStrictEqual(parsed, parse(texts.slice(-1))))
    throw new InvalidArgumentError('Expected one value, found a list.')
  return parsed
}

function flagsOf(entry: Record<string, unknown>, defaults: PlanFlags, { source }: Document, at: FieldPath): PlanFlags {
  const parsed: PlanFlags & Record<string, unknown> = { ...defaults }
  for (const [field, option] of OPTIONS) {
    try {
      if (entry[field] !== undefined) parsed[field] = valueAfter(parsed[field], option, entry[field], source.file)
    } catch (error) {
      if (!(error instanceof InvalidArgumentError)) throw error
      // The parser of a flag complains in a sentence of its own.
      const complaint = error.message.replace(/^./, (first) => first.toLowerCase()).replace(/\.$/, '')
      throw new InputError(complaint, source, [...at, field])
    }
  }
  const { cluster, context } = parsed
  // The current context is never assumed: it would plan this change against some other cluster.
  if (!cluster && !context) throw new InputError('expected cluster (a dump or snapshot) or context', source, at)
  if (cluster && context) throw new InputError('expected cluster or context, found both', source, [...at, 'context'])
  if (!hasChange(parsed)) throw new InputError('expected filename or kustomize: the objects to apply', source, at)
  return parsed
}

/** The clusters of a file. Each entry's fields are read as further flags after `defaults`, those of the command line. */
export function parseClusters(document: Document, defaults: PlanFlags): ListedCluster[] {
  refuseUnknownFields(document)
  const names = new Set<string>()
  return checkShape(clustersFile, document).clusters.map((entry, position) => {
    const { name } = entry
    const at = ['clusters', position]
    if (names.has(name)) throw new InputError(`there are two clusters named ${name}`, document.source, [...at, 'name'])
    names.add(name)
    return { name, flags: flagsOf(entry, defaults, document, at) }
  })
}

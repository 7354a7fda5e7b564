// Builds the schema of a declared kind's objects from its paths, so that a stored object keeps nothing else.
import * as z from 'zod/mini'
import { groupBy } from '../../kube/collections.js'
import type { KubeObject } from '../../kube/kinds.js'
import { fields, flag, integer, intOrString, list, mapOf, text, textMap } from '../../kube/objects/fields.js'
import { header } from '../../kube/objects/meta.js'
import { claimTemplate, container, pod, podTemplate } from '../../kube/objects/pod.js'
import type { FieldPath } from '../../kube/source.js'
import { CONTAINER_FIELDS, type KindDeclaration, type PodSetDeclaration, SPEC_FIELDS } from './declaration.js'
import { pathOf, resolve, type Setting } from './paths.js'

const EACH_OF_LIST = { wrap: list }
const EACH_OF_MAP = { wrap: mapOf }
type Step = string | { wrap(item: z.ZodMiniType): z.ZodMiniType }

/** A field that a declaration reads. */
export interface Read {
  readonly path: string
  /** The steps to it in an object. */
  readonly steps: readonly Step[]
  /** Absent for the items of a list or map, of which other reads say more. */
  readonly schema: z.ZodMiniType | undefined
  /** Where the declaration has the path. */
  readonly at: FieldPath
}

/** Two paths that cannot both be right. */
export class ReadConflict extends Error {
  constructor(
    readonly read: Read,
    readonly other: Read,
  ) {
    super(`the path ${read.path} does not agree with ${other.path}`)
  }
}

function itemStepsOf({ list, map }: PodSetDeclaration): Step[] {
  return list ? [...resolve<Step>(list), EACH_OF_LIST] : map ? [...resolve<Step>(map), EACH_OF_MAP] : []
}

function readOf(setting: Setting<number | string> | undefined, schema: z.ZodMiniType, at: FieldPath, item?: Step[]) {
  const path = pathOf(setting)
  return path === undefined ? [] : [{ path, steps: resolve(path, item), schema, at }]
}

function readsOfSet(set: PodSetDeclaration, at: FieldPath, claims: z.ZodMiniType): Read[] {
  const item = itemStepsOf(set)
  const read = (setting: Setting<number | string> | undefined, schema: z.ZodMiniType, ...field: FieldPath) =>
    readOf(setting, schema, [...at, ...field], item)
  const [each, spec] = [set.list ?? set.map, pod.shape.spec]
  const limits = Object.entries(typeof set.update === 'object' ? set.update : {})
  return [
    ...(each ? [{ path: each, steps: item, schema: undefined, at: [...at, set.list ? 'list' : 'map'] }] : []),
    ...read(set.nameFrom, text, 'nameFrom'),
    ...read(set.template, podTemplate, 'template'),
    ...read(set.podSpec, spec, 'podSpec'),
    ...SPEC_FIELDS.flatMap((name) => read(set.fields?.[name], spec.shape[name], 'fields', name)),
    ...CONTAINER_FIELDS.flatMap((name) => read(set.fields?.[name], container.shape[name], 'fields', name)),
    ...read(set.fields?.labels, textMap, 'fields', 'labels'),
    ...[set.count].flat().flatMap((factor) => read(factor, integer, 'count')),
    ...read(set.firstIndex, integer, 'firstIndex'),
    ...read(set.claimTemplates, claims, 'claimTemplates'),
    ...limits.flatMap(([name, limit]) => read(limit, intOrString, 'update', name)),
  ]
}

/** Every field that a declaration reads, and those of `more`, which has schemas by path. */
export function readsOf(declaration: KindDeclaration, more: Readonly<Record<string, z.ZodMiniType>> = {}): Read[] {
  const { scale, suspend, finished, podSets } = declaration
  const claims = list(claimTemplate)
  const conditions = list(fields({ type: text, status: text }))
  const [status, schema] = finished && 'path' in finished ? [finished.path, text] : ['status.conditions', conditions]
  const item = itemStepsOf(podSets[0] as PodSetDeclaration)
  return [
    ...podSets.flatMap((set, position) => readsOfSet(set, ['podSets', position], claims)),
    ...readOf(scale, integer, ['scale']),
    ...readOf(suspend, flag, ['suspend']),
    ...readOf(finished && status, schema, ['finished']),
    ...Object.entries(more).flatMap(([path, schema]) => readOf(path, schema, [], item)),
  ]
}

const required = (schema: z.core.$ZodType) => (schema instanceof z.ZodMiniOptional ? schema.def.innerType : schema)

/** The schema of the field that these reads all reach in `depth` steps. `known` is what an enclosing template says of it. */
function schemaFor(reads: readonly Read[], depth: number, known?: z.core.$ZodType): z.ZodMiniType {
  const [leaf, ...others] = reads.filter(({ steps, schema }) => steps.length === depth && schema)
  const rival = others.find(({ schema }) => schema !== leaf?.schema)
  if (leaf && rival) throw new ReadConflict(rival, leaf)
  const own = leaf?.schema ?? known
  const base = own && (required(own) as z.ZodMiniType)
  const deeper = reads.filter(({ steps }) => steps.length > depth)
  const [first] = deeper
  if (!first) return base ?? fields({})

  const step = first.steps[depth] as Step
  const unlike = deeper.find(
    ({ steps }) => steps[depth] !== step && [steps[depth], step].some((it) => typeof it !== 'string'),
  )
  if (unlike) throw new ReadConflict(unlike, first)
  if (base && (typeof step !== 'string' || !(base instanceof z.ZodMiniObject)))
    throw new ReadConflict(first, leaf ?? first)
  if (typeof step !== 'string') return step.wrap(schemaFor(deeper, depth + 1))
  // An object may keep a count beside the fields of a template.
  const shape = new Map<string, z.core.$ZodType>(base instanceof z.ZodMiniObject ? Object.entries(base.shape) : [])
  for (const [name, inner] of groupBy(deeper, ({ steps }) => steps[depth] as string))
    shape.set(name, schemaFor(inner, depth + 1, shape.get(name)))
  return fields(Object.fromEntries(shape))
}

/** Throws a `ReadConflict` if two of the paths ask for different things of one field. */
export function objectSchemaOf(reads: readonly Read[]): z.ZodMiniType<KubeObject> {
  return z.extend(schemaFor(reads, 0) as z.ZodMiniObject, header) as unknown as z.ZodMiniType<KubeObject>
}

// Checks the contents of `--kinds` files, and compiles their kinds.
import * as z from 'zod/mini'
import { isRecord } from '../../kube/collections.js'
import type { DeclaredKind } from '../../kube/declared-kind.js'
import { KINDS_FILE_VERSION } from '../../kube/kinds-file.js'
import { podTemplate } from '../../kube/objects/pod.js'
import type { Registry } from '../../kube/registry.js'
import { checkShape, valueAt } from '../../kube/shape-check.js'
import { type Document, type FieldPath, formatPath, InputError, lineAt } from '../../kube/source.js'
import { didYouMean } from '../../kube/suggest.js'
import { Field } from '../../kube/validation/field.js'
import { declareKind } from './compile.js'
import { type KindDeclaration, kindsFile } from './declaration.js'
import { checkDeclaration } from './validate.js'

/** The names of the fields that a schema has for the map at this path. */
function fieldsAt(schema: z.core.$ZodType | undefined, path: FieldPath): string[] {
  const [step, ...rest] = path
  if (schema instanceof z.ZodMiniLazy) return fieldsAt(schema._zod.innerType, path)
  if (schema instanceof z.ZodMiniOptional) return fieldsAt(schema.def.innerType, path)
  if (schema instanceof z.ZodMiniUnion) return schema.def.options.flatMap((option) => fieldsAt(option, path))
  if (schema instanceof z.ZodMiniArray) return typeof step === 'number' ? fieldsAt(schema.def.element, rest) : []
  if (!(schema instanceof z.ZodMiniObject)) return []
  return step === undefined ? Object.keys(schema.shape) : fieldsAt(schema.shape[step], rest)
}

/** An unknown field is reported first, since it may explain why another is missing. */
function refuseUnknownFields(value: unknown, source: Document['source'], path: FieldPath = []): void {
  const known = isRecord(value) ? fieldsAt(kindsFile, path) : []
  const isOpen = isRecord(value) && known.length === 0
  const entries = Array.isArray(value) ? value.entries() : isRecord(value) && !isOpen ? Object.entries(value) : []
  for (const [step, inner] of entries) {
    if (typeof step === 'string' && !known.includes(step)) {
      const advice = didYouMean(step, known) || `; the fields are ${known.filter((it) => it !== '$schema').join(', ')}`
      throw new InputError(`unknown field${advice}`, source, [...path, step])
    }
    refuseUnknownFields(inner, source, [...path, step])
  }
}

function declarationsIn(document: Document): KindDeclaration[] {
  const { value, source } = document
  if (valueAt(value, ['apiVersion']) !== undefined && valueAt(value, ['metadata']) !== undefined)
    throw new InputError('expected version and kinds, found a Kubernetes object: objects to apply go after -f', source)
  // A later version may have other fields.
  if ([undefined, KINDS_FILE_VERSION].some((version) => version === valueAt(value, ['version'])))
    refuseUnknownFields(value, source)
  return checkShape(kindsFile, document).kinds.map((declaration, position) => {
    const at = ['kinds', position]
    const [fault] = Field.judge((root) => checkDeclaration(declaration, root.at(...at))).refusals
    if (fault) throw new InputError(fault.message, source, fault.path)
    // A snapshot keeps the declaration, and must get no env value from it.
    const podSets = declaration.podSets.map((set, index) =>
      set.defaults
        ? { ...set, defaults: checkShape(podTemplate, document, [...at, 'podSets', index, 'defaults']) }
        : set,
    )
    return { ...declaration, podSets }
  })
}

export function compileKinds(files: readonly Document[], registry: Registry): DeclaredKind[] {
  const places = new Map<string, string>()
  return files.flatMap((document) =>
    declarationsIn(document).map((declaration, position) => {
      const { source } = document
      const placeOf = (field: FieldPath) => {
        const at = ['kinds', position, ...field]
        const line = lineAt(source, at)
        return `${source.file}${line === undefined ? '' : `:${line}`}, ${formatPath(at)}`
      }
      const refuse = (problem: string) => new InputError(problem, source, ['kinds', position, 'kind'])
      const compiled = declareKind(declaration, {}, placeOf)
      const { id, kind, group } = compiled
      if (registry.isBuiltIn(registry.find(declaration)))
        throw refuse(`${kind} of ${group} is Kubernetes' own, and cannot be declared`)
      if (places.has(id)) throw refuse(`${kind} of ${group} is declared twice: also in ${places.get(id)}`)
      places.set(id, placeOf([]))
      const hasNamesake = registry.kinds.some((each) => each.kind === kind && each.group !== group)
      return { ...compiled, label: hasNamesake ? `${kind.toLowerCase()}.${group}` : undefined }
    }),
  )
}

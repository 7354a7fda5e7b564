import { BinaryReader, BinaryWriter, WireType } from '@bufbuild/protobuf/wire'
import * as z from 'zod/mini'
import { text } from '../objects/fields.js'
import type { Toleration } from '../objects/pod.js'
import { checkShape } from '../shape-check.js'
import { type Document, type FieldPath, InputError, type Source } from '../source.js'
import { describeValue } from '../wording.js'

// Reads and writes google.cloud.gkemulticloud.v1.Toleration, as proto3 JSON and as wire bytes.

/** A protobuf enum. A value's number is its position, and `means` is Kubernetes' word for it. */
type Enum = readonly { readonly name: string; readonly means?: string }[]

const OPERATORS: Enum = [
  { name: 'KEY_OPERATOR_UNSPECIFIED' },
  { name: 'KEY_OPERATOR_EQUAL', means: 'Equal' },
  { name: 'KEY_OPERATOR_EXISTS', means: 'Exists' },
]
const EFFECTS: Enum = [
  { name: 'EFFECT_UNSPECIFIED' },
  { name: 'EFFECT_NO_SCHEDULE', means: 'NoSchedule' },
  { name: 'EFFECT_PREFER_NO_SCHEDULE', means: 'PreferNoSchedule' },
  { name: 'EFFECT_NO_EXECUTE', means: 'NoExecute' },
]

/** The message's fields. A field's number is its position plus one. */
const FIELDS: readonly { name: string; means: 'key' | 'value' | 'operator' | 'effect'; values?: Enum }[] = [
  { name: 'key', means: 'key' },
  { name: 'value', means: 'value' },
  { name: 'keyOperator', means: 'operator', values: OPERATORS },
  { name: 'effect', means: 'effect', values: EFFECTS },
]

const enumValue = z.custom<string | number>(
  (value) => typeof value === 'string' || typeof value === 'number',
  "an enum's name or number",
)
const message = z.partial(
  z.strictObject({ key: text, value: text, keyOperator: enumValue, key_operator: enumValue, effect: enumValue }),
)

function meaningOf(values: Enum, written: string | number, source: Source, path: FieldPath): string | undefined {
  const known = values.find(({ name }, number) => written === name || written === number)
  if (known) return known.means
  const choices = values.map(({ name }, number) => `${name} (${number})`).join(', ')
  throw new InputError(`unknown enum value: expected one of ${choices}, found ${describeValue(written)}`, source, path)
}

function numberOf(values: Enum, meaning: string): number {
  return values.findIndex(({ means }) => means === meaning)
}

/** Reads proto3 JSON: either spelling of a field, and enums as names or numbers. */
export function fromGkeJson(document: Document, path: FieldPath): Toleration {
  const { source } = document
  const written = checkShape(message, document, path)
  if (written.keyOperator !== undefined && written.key_operator !== undefined) {
    throw new InputError('the same field is also given as keyOperator', source, [...path, 'key_operator'])
  }
  const operatorField = written.key_operator === undefined ? 'keyOperator' : 'key_operator'
  return {
    key: written.key,
    operator: meaningOf(OPERATORS, written[operatorField] ?? 0, source, [...path, operatorField]),
    value: written.value,
    effect: meaningOf(EFFECTS, written.effect ?? 0, source, [...path, 'effect']),
  }
}

export function toGkeJson(toleration: Toleration): Record<string, string> {
  return Object.fromEntries(
    FIELDS.flatMap(({ name, means, values }) => {
      const meaning = toleration[means]
      return meaning ? [[name, values?.[numberOf(values, meaning)]?.name ?? meaning]] : []
    }),
  )
}

/**
 * Decodes wire bytes to proto3 JSON. As in any protobuf reader, unknown fields are skipped and the last repeat wins.
 */
export function decodeGkeWire(bytes: Uint8Array, source: Source): Record<string, string | number> {
  const reader = new BinaryReader(bytes)
  const decoded: Record<string, string | number> = {}
  while (reader.pos < reader.len) {
    const start = reader.pos
    let field: (typeof FIELDS)[number] | undefined
    try {
      const [number, wireType] = reader.tag()
      field = FIELDS[number - 1]
      if (!field) {
        reader.skip(wireType, number)
      } else if (wireType !== (field.values ? WireType.Varint : WireType.LengthDelimited)) {
        throw new Error(`it has wire type ${wireType}`)
      } else {
        decoded[field.name] = field.values ? reader.int32() : reader.string(true)
      }
    } catch (error) {
      const problem =
        reader.pos > reader.len
          ? `the wire bytes are truncated: they end inside the field that starts at byte ${start}`
          : `these are not the wire bytes of a GKE toleration: at byte ${start}, ${(error as Error).message}`
      throw new InputError(problem, source, field ? [field.name] : [])
    }
  }
  return decoded
}

export function toGkeWire(toleration: Toleration): Uint8Array {
  const writer = new BinaryWriter()
  for (const [position, { means, values }] of FIELDS.entries()) {
    const meaning = toleration[means]
    if (!meaning) continue
    if (values) writer.tag(position + 1, WireType.Varint).int32(numberOf(values, meaning))
    else writer.tag(position + 1, WireType.LengthDelimited).string(meaning)
  }
  return writer.finish()
}

import * as z from 'zod/mini'
import { isRecord } from '../collections.js'
import { isQuantity, type Quantity } from '../quantity.js'

// The building blocks of the object schemas. Schemas only check and strip, and never transform, so an unstripped object
// that passed is also a value of its schema's type.

type Shape = z.core.$ZodLooseShape

export const text = z.string()
export const flag = z.boolean()
export const integer = z.custom<number>(Number.isInteger, 'a whole number')
export const quantity = z.custom<Quantity>(isQuantity, 'a quantity such as 500m or 2Gi')
export const timestamp = z.custom<string>(
  (value) => typeof value === 'string' && !Number.isNaN(Date.parse(value)),
  'a time such as 2025-01-31T12:00:00Z',
)
export const intOrString = z.custom<number | string>(
  (value) => Number.isInteger(value) || typeof value === 'string',
  'a whole number or a percentage',
)
export const list = z.array
export const texts = list(text)

/** An object whose fields may all be absent, as nearly all are in Kubernetes. */
export function fields<S extends Shape>(shape: S) {
  return z.partial(z.object(shape))
}

/** An object with some required fields, and others that may be absent. */
export function fieldsWith<R extends Shape, S extends Shape>(required: R, shape: S) {
  return z.extend(fields(shape), required)
}

/** A schema for a map. Unlike `z.record`, it keeps a key named `__proto__`, and does not copy. */
function checkedMap<V>(accepts: (value: unknown) => value is V, expected: string) {
  return z.custom<Record<string, V>>(isRecord, 'a map').check(({ value: map, issues }) => {
    for (const key in map) {
      if (!accepts(map[key])) issues.push({ code: 'custom', message: expected, path: [key], input: map[key] })
    }
  })
}

export const textMap = checkedMap((value) => typeof value === 'string', 'a string')
export const integerMap = checkedMap((value): value is number => Number.isInteger(value), 'a whole number')
export const quantityMap = checkedMap(isQuantity, 'a quantity such as 500m or 2Gi')
export const mapOf = <V extends z.ZodMiniType>(value: V) => z.record(text, value)

export type Infer<S> = z.infer<S>

// The paths and patterns of a declaration.
import { isRecord, own } from '../../kube/collections.js'
import type { FieldPath } from '../../kube/source.js'

/** The first step of a path that leads into an item of the set's list or map. */
export const ITEM = 'item'

/** A value that is given outright, or by a path with or without a default. */
export type Setting<T> = T | string | { readonly path: string; readonly default: T }

/** A CustomResourceDefinition starts its paths with a dot, so a declaration may too. */
export function stepsOf(path: string): string[] {
  return path.replace(/^\./, '').split('.')
}

/** The path in the object. `item` is that of the set's item. */
export function resolve<Step>(path: string, item: readonly Step[] = []): (string | Step)[] {
  const steps = stepsOf(path)
  return steps[0] === ITEM ? [...item, ...steps.slice(1)] : steps
}

export function pathOf(setting: Setting<number | string> | undefined): string | undefined {
  if (typeof setting === 'object') return setting.path
  return typeof setting === 'string' && !setting.endsWith('%') ? setting : undefined
}

export function defaultOf<T extends number | string>(setting: Setting<T> | undefined): T | undefined {
  if (typeof setting === 'object') return setting.default
  return pathOf(setting) === undefined ? (setting as T | undefined) : undefined
}

/** Whether a field is one that `steps` lead to or through. A step that is no text stands for any item. */
export function isOnTheWay(field: FieldPath, steps: readonly unknown[]): boolean {
  return field.length <= steps.length && field.every((step, at) => typeof steps[at] !== 'string' || steps[at] === step)
}

const VARIABLE = /\$\((\w*)\)/g

export function variablesIn(pattern: string): string[] {
  return Array.from(pattern.matchAll(VARIABLE), ([, name = '']) => name)
}

/** A copy of a value in whose texts each `$(name)` is replaced. As in Kubernetes, an unknown one stays. */
export function expand<T>(value: T, variables: Readonly<Record<string, string>>): T {
  if (typeof value === 'string') return value.replace(VARIABLE, (all, name) => own(variables, name) ?? all) as T
  if (Array.isArray(value)) return value.map((item) => expand(item, variables)) as T
  if (!isRecord(value)) return value
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key, expand(field, variables)])) as T
}

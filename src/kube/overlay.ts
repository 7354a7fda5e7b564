import { distinct, isRecord, own } from './collections.js'

// How operators combine pod templates, and the objects that hold them.

type Key = string | number | undefined
type NamedItem = { readonly name?: string }

/** The lists whose items are matched by name. */
const BY_NAME: readonly Key[] = ['containers', 'initContainers', 'volumes']
/** The maps that take the place of a default as a whole. */
const REPLACED: readonly Key[] = ['resources', 'affinity', 'volumes']

function areNamedLists(key: Key, ...values: unknown[]): boolean {
  return BY_NAME.includes(key) && values.every((value) => Array.isArray(value) && value.every(isRecord))
}

function named(list: unknown, name: string | undefined): NamedItem | undefined {
  return (list as NamedItem[]).find((item) => item.name === name)
}

/** `top` laid over `base`. Maps are merged by key, containers and volumes by name, and all else is replaced. */
export function overlay(base: unknown, top: unknown, key?: Key): unknown {
  if (top === undefined) return base
  if (areNamedLists(key, base, top)) {
    const kept = (base as NamedItem[]).map((item) => overlay(item, named(top, item.name), key))
    return [...kept, ...(top as NamedItem[]).filter(({ name }) => !named(base, name))]
  }
  if (!isRecord(base) || !isRecord(top) || REPLACED.includes(key)) return top
  const merged = Object.entries(top).map(([field, value]) => [field, overlay(own(base, field), value, field)])
  return { ...base, ...Object.fromEntries(merged) }
}

/** Whether two values are equal, whatever the order of their keys. An `undefined` field counts as absent. */
export function areEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, at) => areEqual(item, b[at]))
  if (!isRecord(a) || !isRecord(b)) return false
  return Object.keys({ ...a, ...b }).every((key) => areEqual(own(a, key), own(b, key)))
}

/** `onto`, changed in the ways in which `after` differs from `before`. All else that it has stays. */
export function carryOver(before: unknown, after: unknown, onto: unknown, key?: Key): unknown {
  if (areEqual(before, after)) return onto
  if (areNamedLists(key, before ?? [], after ?? [], onto)) {
    const [was, now] = [before ?? [], after ?? []]
    const kept = (onto as NamedItem[]).flatMap((item) => {
      const [old, fresh] = [named(was, item.name), named(now, item.name)]
      if (!fresh) return old ? [] : [item]
      return [key === 'volumes' && !areEqual(old, fresh) ? fresh : carryOver(old, fresh, item)]
    })
    return [...kept, ...(now as NamedItem[]).filter(({ name }) => !named(onto, name))]
  }
  const [was, now] = [before ?? {}, after ?? {}]
  // A request that was defaulted from a limit must not outlive a change of that limit.
  if (!isRecord(was) || !isRecord(now) || !isRecord(onto) || key === 'resources') return after
  const carried = distinct([onto, now].flatMap(Object.keys))
    .map((field) => [field, carryOver(own(was, field), own(now, field), own(onto, field), field)])
    .filter(([, value]) => value !== undefined)
  return after === undefined && carried.length === 0 ? undefined : Object.fromEntries(carried)
}

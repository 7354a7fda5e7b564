import { isRecord } from '../kube/collections.js'

/** The fields of a parsed object that has not been checked yet. */
export type Fields = Record<string, unknown>

export function isList(value: Fields): boolean {
  if (Array.isArray(value.items) || value.kind === 'List') return true
  return 'items' in value && (value.kind === undefined || String(value.kind).endsWith('List'))
}

/** The items of a typed list, such as a PodList, may leave their kind to it. */
export function withTypeOf(list: Fields, item: unknown): unknown {
  const [, kind] = /^(.+)List$/.exec(String(list.kind)) ?? []
  if (kind === undefined || !isRecord(item) || (item.kind && item.apiVersion)) return item
  return { ...item, apiVersion: item.apiVersion || list.apiVersion, kind: item.kind || kind }
}

import type { ApiKind } from './kinds.js'

/** kubectl's names for a kind: singular, plural and short. */
export function namesOf({ kind, plural, shortNames = [] }: ApiKind): string[] {
  return [kind.toLowerCase(), plural, ...shortNames]
}

/** Whether `written` is one of kubectl's names for the kind, with or without its group. */
export function isNameOf(kind: ApiKind, written: string): boolean {
  const [name = '', ...qualifier] = written.toLowerCase().split('.')
  const wantedGroup = qualifier.join('.').replace(/^v\d\w*(\.|$)/, '')
  return namesOf(kind).includes(name) && (wantedGroup === '' || wantedGroup === kind.group)
}

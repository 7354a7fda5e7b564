import { digest } from './digest.js'

/** For an object that does not exist yet, and so has no uid: one that is the same in every plan. */
export function madeUpUid(kind: string, namespace: string, name: string): string {
  return (digest(`${kind} ${namespace}`) + digest(name)).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}

import { digest } from './digest.js'

/** A uid for an object that does not exist yet. It is the same in every run. */
export function madeUpUid(kind: string, namespace: string, name: string): string {
  return (digest(`${kind} ${namespace}`) + digest(name)).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}

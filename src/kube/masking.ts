import type { FieldPath } from './source.js'

// Hides values that may be secret. Every message that could quote one passes through these functions.

export const MASK = '(hidden)'

/** Fields whose values may be passwords. */
const SECRET_FIELDS = new Set(['env', 'args', 'command', 'httpHeaders', 'annotations', 'data', 'stringData', 'ssh'])
/** The fields of an env entry. Any other key there may be a misplaced value, as in `{A=b}`. */
const ENV_FIELDS = new Set<string | number>(['name', 'value', 'valueFrom'])
const QUOTED_VALUE = /(?<!did you mean )(?:"(?:[^"\\]|\\.)*"|(?<=the number )\S+)|(did you mean "[^"]*")/g

/** An error's path and message, without whatever they quote from a field that may hold a secret. */
export function maskedComplaint(path: FieldPath, message: string): { path: FieldPath; message: string } {
  const start = path.findIndex((step, position) => SECRET_FIELDS.has(String(step)) && !isRevisionData(path, position))
  if (start < 0 || path.includes('valueFrom')) return { path, message }
  const isStray = (step: string | number, position: number) =>
    path[start] === 'env' && position > start && typeof step === 'string' && !ENV_FIELDS.has(step)
  const stray = path.findIndex(isStray)
  return {
    path: stray < 0 ? path : path.slice(0, stray),
    message: message.replace(QUOTED_VALUE, (_, advice: string | undefined) => advice ?? MASK),
  }
}

/** A ControllerRevision keeps its pod template under `data`. */
function isRevisionData(path: FieldPath, position: number): boolean {
  return path[position] === 'data' && path[position + 1] === 'spec'
}

/** Text from a server, without the credentials that it was sent. */
export function maskedCredentials(text: string, credentials: readonly string[]): string {
  return credentials.filter(Boolean).reduce((masked, credential) => masked.replaceAll(credential, MASK), text)
}

import { InputError } from '../kube/source.js'
import { printable } from '../report/printable.js'

export function describeError(error: unknown): string {
  if (error instanceof InputError) return error.message
  const details = error instanceof Error && process.env.STOWAGE_DEBUG ? error.stack : String(error)
  return `this is a bug in stowage; run it again with STOWAGE_DEBUG=1 for the details to report.\n${details}`
}

export function printError(message: string): void {
  process.stderr.write(`stowage: ${message.split('\n').map(printable).join('\n')}\n`)
}

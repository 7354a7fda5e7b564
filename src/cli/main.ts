import { CommanderError } from 'commander'
import { InputError } from '../kube/source.js'
import { printable } from '../report/printable.js'
import { createProgram } from './program.js'

const UNUSABLE = 2

function describe(error: unknown): string {
  if (error instanceof InputError) return error.message
  const details = error instanceof Error && process.env.STOWAGE_DEBUG ? error.stack : String(error)
  return `this is a bug in stowage; run it again with STOWAGE_DEBUG=1 for the details to report.\n${details}`
}

// A closed pipe, as with `head`, is not an error. The exit code was set before the report began.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit()
  process.stderr.write(`stowage: cannot write the result: ${error.message}\n`)
  process.exit(UNUSABLE)
})

function fail(error: unknown): void {
  // Commander has printed its own message.
  const wasHelp = error instanceof CommanderError && error.exitCode === 0
  if (!(error instanceof CommanderError)) {
    process.stderr.write(`stowage: ${describe(error).split('\n').map(printable).join('\n')}\n`)
  }
  process.exitCode = wasHelp ? 0 : UNUSABLE
}

createProgram().parseAsync().catch(fail)

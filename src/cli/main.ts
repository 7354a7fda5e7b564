import { CommanderError } from 'commander'
import { describeError, printError } from './errors.js'
import { createProgram } from './program.js'

const UNUSABLE = 2

// A closed pipe, as with `head`, is not an error. The exit code was set before the report began.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') process.exit()
  process.stderr.write(`stowage: cannot write the result: ${error.message}\n`)
  process.exit(UNUSABLE)
})

function fail(error: unknown): void {
  // Commander has printed its own message.
  const wasHelp = error instanceof CommanderError && error.exitCode === 0
  if (!(error instanceof CommanderError)) printError(describeError(error))
  process.exitCode = wasHelp ? 0 : UNUSABLE
}

createProgram().parseAsync().catch(fail)

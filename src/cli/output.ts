import { once } from 'node:events'
import { fstatSync, writeFileSync } from 'node:fs'
import { inChunks } from '../input/chunks.js'
import { fileError } from '../input/file-errors.js'
import type { Note } from '../kube/notes.js'
import type { Verdict } from '../questions/results.js'
import { exitCodeOf } from '../questions/verdict/exit-code.js'
import type { Report } from '../report/document/model.js'
import { printable } from '../report/printable.js'
import { describeConcern } from '../report/sentences/concerns.js'
import type { NoteFlags } from './flags.js'

const STDOUT = 1

/** Makes a report. Each format imports what it needs when it is asked for, to keep the start quick. */
export type Format<Result> = (result: Result, flags: NoteFlags) => Promise<string | Iterable<string>>

export const DATA_FORMATS = {
  json: async (result) => (await import('../report/data.js')).asJson(result),
  yaml: async (result) => (await import('../report/data.js')).asYaml(result),
} satisfies Record<string, Format<object>>

/** The `text`, `wide` and `markdown` formats, which lay out the same report in three ways. */
export function worded<Result>(reportOf: (result: Result) => Promise<Report>) {
  const forTerminal =
    (wide: boolean): Format<Result> =>
    async (result, { notes = false }) =>
      (await import('./terminal.js')).forStdout(await reportOf(result), { wide, notes })
  return {
    text: forTerminal(false),
    wide: forTerminal(true),
    markdown: async (result) => (await import('../report/document/markdown.js')).asMarkdown(await reportOf(result)),
  } satisfies Record<string, Format<Result>>
}

/**
 * Writes to stdout, and returns whether more may be written at once. A file is written directly, since Node's own
 * stdout takes a short write to a file for a complete one.
 */
export function writeOut(chunk: string | Uint8Array): boolean {
  if (!fstatSync(STDOUT).isFile()) return process.stdout.write(chunk)
  try {
    writeFileSync(STDOUT, chunk)
    return true
  } catch (error) {
    throw fileError(error, 'cannot write the result')
  }
}

/** Writes to stdout, no faster than its reader takes it. */
export async function print(report: string | Iterable<string>): Promise<void> {
  for (const chunk of inChunks(typeof report === 'string' ? [report] : report)) {
    if (!writeOut(chunk)) await once(process.stdout, 'drain')
  }
}

/** Prints notes to stderr, for output that has no place for them. */
export function printNotes(notes: readonly Note[]): void {
  for (const { message } of notes) process.stderr.write(`Note: ${printable(message)}\n`)
}

/** Prints findings and doubts to stderr, for output that has no place for them. */
export function printConcerns({ findings, doubts }: Verdict): void {
  for (const [label, concerns] of Object.entries({ Finding: findings, Doubt: doubts })) {
    for (const concern of concerns) process.stderr.write(`${label}: ${printable(describeConcern(concern))}\n`)
  }
}

export function exitWith(verdict: Parameters<typeof exitCodeOf>[0]): void {
  process.exitCode = exitCodeOf(verdict)
}

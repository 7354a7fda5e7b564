import { once } from 'node:events'
import type { Note } from '../kube/notes.js'
import type { Report } from '../report/document/model.js'
import { printable } from '../report/printable.js'

const CHUNK_LENGTH = 1 << 16

/** Makes a report. Each format imports what it needs when it is asked for, to keep the start quick. */
export type Format<Result> = (result: Result) => Promise<string | Iterable<string>>

export const DATA_FORMATS = {
  json: async (result) => (await import('../report/data.js')).asJson(result),
  yaml: async (result) => (await import('../report/data.js')).asYaml(result),
} satisfies Record<string, Format<object>>

/** The formats for people: one report in words, laid out in two ways. */
export function worded<Result>(reportOf: (result: Result) => Promise<Report>) {
  return {
    text: async (result) => (await import('./terminal.js')).forStdout(await reportOf(result)),
    markdown: async (result) => (await import('../report/document/markdown.js')).asMarkdown(await reportOf(result)),
  } satisfies Record<string, Format<Result>>
}

/** Writes to stdout, no faster than its reader takes it. */
export async function print(report: string | Iterable<string>): Promise<void> {
  let chunk = ''
  for (const piece of typeof report === 'string' ? [report] : report) {
    chunk += piece
    if (chunk.length < CHUNK_LENGTH) continue
    if (!process.stdout.write(chunk)) await once(process.stdout, 'drain')
    chunk = ''
  }
  process.stdout.write(chunk)
}

/** For output that has no place for notes of its own. */
export function printNotes(notes: readonly Note[]): void {
  for (const { message } of notes) process.stderr.write(`Note: ${printable(message)}\n`)
}

export function exitWith({ finding }: { finding: boolean }): void {
  process.exitCode = finding ? 1 : 0
}

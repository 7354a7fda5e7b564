import { styleText } from 'node:util'
import type { Report, Tone, View } from '../report/document/model.js'
import { PLAIN_TERMINAL, type Terminal } from '../report/document/terminal.js'
import { asText } from '../report/document/text.js'

const STYLES = { good: 'green', bad: 'red', unsure: 'yellow', strong: 'bold', quiet: 'dim' } as const

/** The most columns to use by default, since prose that runs across a very wide window is hard to follow. */
const WIDEST = 160

/** Colours text. `styleText` itself checks whether stdout is a terminal, and NO_COLOR and FORCE_COLOR. */
function style(tone: Tone, text: string): string {
  return styleText(STYLES[tone], text, { stream: process.stdout })
}

function columns(): number {
  const asked = Number(process.env.COLUMNS)
  return asked > 0 ? asked : Math.min(process.stdout.columns || PLAIN_TERMINAL.columns, WIDEST)
}

/** Lays a report out for whatever stdout is. */
export async function forStdout(report: Report, view: View): Promise<string> {
  // Unicode's tables are slow to load, and Kubernetes' names are ASCII.
  const isAscii = !/\P{ASCII}/u.test(JSON.stringify(report))
  const widthOf: Terminal['widthOf'] = isAscii ? PLAIN_TERMINAL.widthOf : (await import('string-width')).default
  return asText(report, { columns: columns(), style, widthOf }, view)
}

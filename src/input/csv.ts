import { pipeline } from 'node:stream/promises'
import { CsvError, type Options, parse } from 'csv-parse'
import { InputError } from '../kube/source.js'
import { openText } from './bytes.js'
import { nameOf } from './files.js'

const LONGEST_ROW = 64 * 1024

const OPTIONS: Options = {
  delimiter: [',', ';', '\t'],
  record_delimiter: ['\r\n', '\n', '\r'],
  comment: '#',
  comment_no_infix: true,
  trim: true,
  skip_empty_lines: true,
  skip_records_with_empty_values: true,
  // The caller knows the header, and so can say more about a row of another length.
  relax_column_count: true,
  max_record_size: LONGEST_ROW,
}

/** Streams the rows of a table to `onRow`, each with the line on which it ends. Empty rows and comments are skipped. */
export async function readCsv(path: string, onRow: (cells: readonly string[], line: number) => void): Promise<void> {
  const on_record = (cells: string[], { lines }: { lines: number }) => void onRow(cells, lines)
  try {
    await pipeline(openText(path), parse({ ...OPTIONS, on_record }).resume())
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    // The rest of the parser's message repeats the line, and quotes whatever bytes it found.
    const fault = error.message.replace(/:.*/s, '').toLowerCase()
    throw new InputError(`this is no valid CSV: ${fault}`, { file: nameOf(path), line: Number(error.lines) })
  }
}

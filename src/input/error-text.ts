import type { Source } from '../kube/source.js'
import { InputError } from '../kube/source.js'
import type { Segment } from './segment.js'
import { countLines } from './text-window.js'

/** How kubectl, Helm and Kustomize begin an error. To YAML, such a line is just one more key. */
export const ERROR_LINE =
  /^(?:Error from server|[Ee]rror: |Unable to connect to the server|The connection to the server|[EF]\d{4} \d\d:)/m

/** The text is not quoted, since an error may echo a token. */
export function failedCommand(source: Source): InputError {
  return new InputError('this is the text of an error, so the command that wrote the file failed', source)
}

export function refuseErrorText({ text, file, line }: Pick<Segment, 'text' | 'file' | 'line'>): void {
  const start = text.search(ERROR_LINE)
  if (start >= 0) throw failedCommand({ file, line: line + countLines(text.slice(0, start)) })
}

import { maskedComplaint } from './masking.js'

/** The keys and list indexes that lead from the root of an object to a field. */
export type FieldPath = readonly (string | number)[]

/** Where an object was written. */
export interface Source {
  readonly file: string
  /** The object's first line, from 1. Objects given to the library have none. */
  readonly line?: number
  /** The chart file that Helm's `# Source:` comment names, or the Kustomize directory that was rendered. */
  readonly template?: string
  /** The line of a field, or of its nearest ancestor that is written. Slow: for errors and findings only. */
  lineOf?(path: FieldPath): number
}

/** A parsed value that nobody has checked yet. */
export interface Document {
  readonly value: unknown
  readonly source: Source
}

export function lineAt(source: Source, path: FieldPath): number | undefined {
  return source.lineOf?.(path) ?? source.line
}

/** A path as Kubernetes prints it: `spec.tolerations[0].key`, `metadata.labels[example.com/tier]`. */
export function formatPath(path: FieldPath): string {
  return path
    .map((step, position) => {
      if (typeof step === 'number' || !/^[\w-]+$/.test(step)) return `[${step}]`
      return position === 0 ? step : `.${step}`
    })
    .join('')
}

/** The call or its input cannot be used. The message is meant for the user, and says where. */
export class InputError extends Error {
  override readonly name = 'InputError'
  readonly file: string | undefined
  readonly line: number | undefined
  readonly field: string | undefined
  readonly path: FieldPath
  /** The message without the file, line and field. */
  readonly problem: string

  constructor(complaint: string, source?: Source, at: FieldPath = []) {
    const { path, message: problem } = maskedComplaint(at, complaint)
    const line = source && lineAt(source, at)
    const field = path.length > 0 ? formatPath(path) : undefined
    const place = source && (line === undefined ? source.file : `${source.file}:${line}`)
    super([place, field, problem].filter(Boolean).join(': '))
    this.file = source?.file
    this.line = line
    this.field = field
    this.path = path
    this.problem = problem
  }
}

/** Whether a field is `outer`, or lies inside it. */
export function isWithin(path: FieldPath, outer: FieldPath): boolean {
  return outer.every((step, position) => path[position] === step)
}

export function isSamePath(a: FieldPath, b: FieldPath): boolean {
  return a.length === b.length && isWithin(a, b)
}

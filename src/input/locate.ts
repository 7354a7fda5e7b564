// Finds the line of a field in a segment of YAML or JSON, for errors and findings.
import { load, type State } from 'js-yaml'
import { getOrCreate } from '../kube/collections.js'
import type { FieldPath, Source } from '../kube/source.js'
import type { Segment } from './segment.js'
import { countLines } from './text-window.js'
import { YAML_OPTIONS } from './yaml.js'

/** The line of a value, counted from the start of its segment, and the same for each of its fields or items. */
interface ValueLines {
  line: number
  inner?: Map<string, ValueLines>
}

interface ParsedNode extends ValueLines {
  readonly children: ParsedNode[]
  value?: unknown
  isKey?: boolean
}

const SPACE_AND_COMMENTS = /\s*(?:#[^\r\n]*\s*)*/y
const DOCUMENT_START = /^\s*(?:(?:#[^\r\n]*|---(?=\s))\s*)*/
const COLON = /\s*:/y

function matchAt(pattern: RegExp, { input, position }: State): string | undefined {
  pattern.lastIndex = position
  return pattern.exec(input)?.[0]
}

function innerLines({ children, value }: ParsedNode): Map<string, ValueLines> | undefined {
  const [first] = children
  // The parser tries every block node as a key first, and reports that attempt as a child.
  if (!first || first.value === value) return first?.inner
  if (Array.isArray(value)) return new Map(children.map((child, index) => [String(index), child]))
  const lines = new Map<string, ValueLines>()
  children.forEach(({ isKey, value: key, line }, index) => {
    if (isKey) lines.set(String(key), { line, inner: children[index + 1]?.inner })
  })
  return lines
}

/** Parses the text again, and records the line of every value. The YAML parser reads JSON too. */
function linesIn(text: string): ValueLines {
  const root: ParsedNode = { line: 0, children: [] }
  const open = [root]
  function listener(event: 'open' | 'close', state: State): void {
    if (event === 'open') {
      open.push({ line: state.line + countLines(matchAt(SPACE_AND_COMMENTS, state) ?? ''), children: [] })
      return
    }
    const node = open.pop() ?? root
    node.value = state.result
    node.isKey = matchAt(COLON, state) !== undefined
    node.inner = innerLines(node)
    node.children.length = 0
    open.at(-1)?.children.push(node)
  }
  try {
    load(text, { ...YAML_OPTIONS, listener })
  } catch {
    // JSON allows a few characters that YAML does not. Such a segment's fields all get its first line.
  }
  return root.children[0] ?? root
}

const linesBySegment = new WeakMap<Segment, ValueLines>()

function lineIn(segment: Segment, path: FieldPath): number {
  if (path.length === 0) return segment.line + countLines(preamble(segment))
  let lines = getOrCreate(linesBySegment, segment, () => linesIn(segment.text))
  for (const step of path) {
    const inner = lines.inner?.get(String(step))
    if (!inner) break
    lines = inner
  }
  return segment.line + lines.line
}

/** The comments, blank lines and `---` before a segment's value. */
function preamble({ text }: Segment): string {
  return DOCUMENT_START.exec(text)?.[0] ?? ''
}

/** The source of the value at `path` in a segment. Lines are worked out only when they are asked for. */
export class SegmentSource implements Source {
  readonly file: string
  readonly #segment: Segment
  readonly #path: FieldPath

  constructor(segment: Segment, path: FieldPath = []) {
    this.file = segment.file
    this.#segment = segment
    this.#path = path
  }

  get line(): number {
    return this.lineOf([])
  }

  get template(): string | undefined {
    return /^# Source: (.*\S)/m.exec(preamble(this.#segment))?.[1]
  }

  lineOf(path: FieldPath): number {
    return lineIn(this.#segment, [...this.#path, ...path])
  }

  /** The source of a value inside this one. */
  at(...path: FieldPath): SegmentSource {
    return new SegmentSource(this.#segment, [...this.#path, ...path])
  }

  /** This source as a plain object, which can be copied with a spread. */
  toPlain(): Source {
    const { file, line, template } = this
    return { file, line, ...(template && { template }), lineOf: (path) => this.lineOf(path) }
  }
}

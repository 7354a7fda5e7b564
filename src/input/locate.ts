import { load, type State } from 'js-yaml'
import { getOrCreate } from '../kube/collections.js'
import type { FieldPath, Source } from '../kube/source.js'
import type { Piece } from './piece.js'
import { countLines } from './text-window.js'
import { YAML_OPTIONS } from './yaml.js'

/** Where a value is written, in lines from the start of its piece, and where its fields or items are. */
interface Place {
  line: number
  inner?: Map<string, Place>
}

interface ParsedNode extends Place {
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

function innerPlaces({ children, value }: ParsedNode): Map<string, Place> | undefined {
  const [first] = children
  // The parser tries every block node as a key first, and reports that attempt as a child.
  if (!first || first.value === value) return first?.inner
  if (Array.isArray(value)) return new Map(children.map((child, index) => [String(index), child]))
  const places = new Map<string, Place>()
  children.forEach(({ isKey, value: key, line }, index) => {
    if (isKey) places.set(String(key), { line, inner: children[index + 1]?.inner })
  })
  return places
}

/** Parses the text again, this time listening. JSON is YAML too. */
function placesIn(text: string): Place {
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
    node.inner = innerPlaces(node)
    node.children.length = 0
    open.at(-1)?.children.push(node)
  }
  try {
    load(text, { ...YAML_OPTIONS, listener })
  } catch {
    // JSON allows a few characters that YAML does not. Such a piece's fields all get its first line.
  }
  return root.children[0] ?? root
}

const placesByPiece = new WeakMap<Piece, Place>()

function lineIn(piece: Piece, path: FieldPath): number {
  if (path.length === 0) return piece.line + countLines(preamble(piece))
  let place = getOrCreate(placesByPiece, piece, () => placesIn(piece.text))
  for (const step of path) {
    const inner = place.inner?.get(String(step))
    if (!inner) break
    place = inner
  }
  return piece.line + place.line
}

function preamble({ text }: Piece): string {
  return DOCUMENT_START.exec(text)?.[0] ?? ''
}

/** The source of the value at `path` in a piece. Lines are worked out only when they are asked for. */
export class PieceSource implements Source {
  readonly file: string
  readonly #piece: Piece
  readonly #path: FieldPath

  constructor(piece: Piece, path: FieldPath = []) {
    this.file = piece.file
    this.#piece = piece
    this.#path = path
  }

  get line(): number {
    return this.lineOf([])
  }

  get template(): string | undefined {
    return /^# Source: (.*\S)/m.exec(preamble(this.#piece))?.[1]
  }

  lineOf(path: FieldPath): number {
    return lineIn(this.#piece, [...this.#path, ...path])
  }

  /** The source of a value inside this one. */
  at(...path: FieldPath): PieceSource {
    return new PieceSource(this.#piece, [...this.#path, ...path])
  }

  /** The same as plain data, which callers may copy with a spread. */
  toPlain(): Source {
    const { file, line, template } = this
    return { file, line, ...(template && { template }), lineOf: (path) => this.lineOf(path) }
  }
}

import { withoutNulls } from './collections.js'
import type { ApiKind, KubeObject } from './kinds.js'
import { KINDS_FILE_VERSION, type KindsFile } from './kinds-file.js'
import type { Caveat } from './notes.js'
import { mismatchesOf } from './shape-check.js'
import type { Document, FieldPath } from './source.js'
import { describeMisplaced } from './wording.js'

/** A kind that is compiled from a declaration. */
export interface DeclaredKind extends ApiKind {
  /** The declaration as plain data, from which a snapshot's reader or another thread compiles the kind again. */
  readonly declaration: KindsFile['kinds'][number]
  /** The file, line and field of a user's declaration that says what is at this path of an object. */
  whereDeclared(path: FieldPath): string | undefined
  /** What the declaration does not find in an applied object, or leaves unread. */
  gaps(object: KubeObject): Caveat[]
}

export function isDeclared(kind: ApiKind): kind is DeclaredKind {
  return 'declaration' in kind
}

/** The declarations of these kinds, as a `--kinds` file has them. */
export function kindsFileOf(kinds: readonly DeclaredKind[]): KindsFile | undefined {
  if (kinds.length === 0) return undefined
  return { version: KINDS_FILE_VERSION, kinds: kinds.map(({ declaration }) => declaration) }
}

/** The first field of an object that does not fit its kind's declaration, and the place that declares it. */
export function misfitIn(kind: DeclaredKind, { value }: Pick<Document, 'value'>) {
  const [mismatch] = mismatchesOf(kind.schema, withoutNulls(value))
  if (!mismatch) return undefined
  const { path, expected, found } = mismatch
  // A wrong path may lead to a password.
  return { path, problem: `expected ${expected}, found ${describeMisplaced(found)}`, place: kind.whereDeclared(path) }
}

import type { DoubtCode } from './codes.js'
import type { KindsFile } from './kinds-file.js'

/** Something that was assumed, or is not modelled. `code` is stable; `message` is for people. */
export interface Note {
  code: string
  message: string
}

/** A note that could change a verdict, with advice on settling it. It becomes a doubt if the question depends on it. */
export interface Caveat extends Note {
  code: DoubtCode
  /** The `--kinds` file that would settle it. */
  declaration?: KindsFile | undefined
}

/** The methods that `Notes` needs of its map. */
interface NotesByMessage {
  has(message: string): boolean
  set(message: string, note: Note): void
  values(): Iterable<Note>
}

/** Collects notes, each once, in the order in which they first came up. */
export class Notes {
  readonly #byMessage: NotesByMessage

  /** A cluster passes a journalled map, so that undoing a trial removes the trial's notes too. */
  constructor(byMessage: NotesByMessage = new Map()) {
    this.#byMessage = byMessage
  }

  add(code: string, message: string): void {
    if (!this.#byMessage.has(message)) this.#byMessage.set(message, { code, message })
  }

  addAll(notes: Iterable<Note>): void {
    for (const { code, message } of notes) this.add(code, message)
  }

  list(): Note[] {
    return [...this.#byMessage.values()]
  }
}

import type { DoubtCode } from './codes.js'

/** Something that was assumed, or is not modelled. `code` is stable; `message` is for people. */
export interface Note {
  code: string
  message: string
}

/** A note that could change a verdict. It says how to settle that, and is a doubt if the question touches its subject. */
export interface Caveat extends Note {
  code: DoubtCode
}

/** Collects notes, each once, in the order in which they first came up. */
export class Notes {
  readonly #byMessage = new Map<string, Note>()

  constructor(earlier: Iterable<Note> = []) {
    for (const { code, message } of earlier) this.add(code, message)
  }

  add(code: string, message: string): void {
    if (!this.#byMessage.has(message)) this.#byMessage.set(message, { code, message })
  }

  list(): Note[] {
    return [...this.#byMessage.values()]
  }
}

import type { Journal } from '../../cluster/journal.js'
import { JournalledSet } from '../../cluster/journalled.js'
import type { Note, Notes } from '../../kube/notes.js'

const MOST_NAMED = 5

/** Keeps a kind of note that names a workload from coming once for each of thousands. */
export class NoteLimit {
  readonly #named: JournalledSet<string>
  readonly #general: string

  /** `general` is the message that stands for all notes past the first few. */
  constructor(journal: Journal, general: string) {
    this.#named = new JournalledSet(journal)
    this.#general = general
  }

  /** Trials each start their own count, so set `mayName` only where they cannot add up to many. */
  add(notes: Notes, { code, message }: Note, mayName: boolean): void {
    const isNamed = mayName && (this.#named.size < MOST_NAMED || this.#named.has(message))
    if (isNamed) this.#named.add(message)
    notes.add(code, isNamed ? message : this.#general)
  }
}

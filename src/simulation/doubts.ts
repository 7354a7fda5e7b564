import { JournalledList } from '../cluster/journalled.js'
import type { Caveat } from '../kube/notes.js'
import type { Named } from '../kube/objects/meta.js'

/** A caveat with the workload or object whose verdict it could change. */
export interface RaisedDoubt extends Caveat {
  readonly subject: Named
}

/** The doubts that controllers raised during a run. The questions derive further doubts from the final state. */
export class Doubts extends JournalledList<RaisedDoubt> {
  raise(caveat: Caveat, subject: Named): void {
    this.push({ ...caveat, subject })
  }
}

import type { Cluster } from '../../cluster/cluster.js'
import { Cell, JournalledList } from '../../cluster/journalled.js'
import type { Workload } from './workload.js'

/** No Job ends before the verdict, so pods that wait for one are not made. A replay with `areAssumed` judges those. */
export class JobEnds {
  readonly areAssumed: Cell<boolean>
  /** The top owners that would make more pods once a Job has ended. */
  readonly awaitedBy: JournalledList<Workload>

  constructor({ journal }: Cluster) {
    this.areAssumed = new Cell(journal, false)
    this.awaitedBy = new JournalledList(journal)
  }
}

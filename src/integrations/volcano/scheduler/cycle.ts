import { own } from '../../../kube/collections.js'
import { allocate } from './actions/allocate.js'
import { backfill } from './actions/backfill.js'
import { enqueue } from './actions/enqueue.js'
import { preempt, reclaim } from './actions/evict.js'
import type { Session } from './session.js'

type Actions = Readonly<Record<string, (session: Session) => void>>

const PLACING: Actions = { enqueue, allocate, backfill }
const ALL: Actions = { ...PLACING, preempt, reclaim }

/** Runs the configured actions in their order. A gang that is tried alone evicts nothing, since no time passes then. */
export function runCycle(session: Session): void {
  for (const name of session.config.actions) {
    session.cache.refresh()
    own(session.only ? PLACING : ALL, name)?.(session)
  }
}

import type { Workload } from './workload.js'

/** For a suspended workload: if the user has applied it, says why it has no pods. */
export function noteSuspended({ origin, title, deps }: Workload): void {
  if (origin) deps.cluster.notes.add('suspended', `${title} is suspended, so it makes no pods.`)
}

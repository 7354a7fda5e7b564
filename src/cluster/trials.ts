import type { Cluster } from './cluster.js'

/** Starts a separate choice log for the rest of the current trial, so its choices do not count for the outer run. */
export function startOwnChoiceLog({ journal, chance }: Cluster): void {
  journal.set(chance, 'log', chance.log.continued())
}

/** Runs a trial whose choices among nodes do not count for the outer run. */
export function trialWithOwnLog<T>(cluster: Cluster, attempt: () => T): T {
  return cluster.journal.trial(() => {
    startOwnChoiceLog(cluster)
    return attempt()
  })
}

/** Runs a trial and keeps its notes. Use it if the result goes into the answer, which then shares its assumptions. */
export function trialKeepingNotes<T>({ journal, notes }: Cluster, attempt: () => T): T {
  const { result, raised } = journal.trial(() => ({ result: attempt(), raised: notes.list() }))
  notes.addAll(raised)
  return result
}

import type { Cluster } from './cluster.js'

/** From here to the end of the trial, choices among nodes do not count as those of the run around it. */
export function startOwnChoiceLog({ journal, chance }: Cluster): void {
  journal.set(chance, 'log', chance.log.continued())
}

/** A trial whose choices do not count as those of the run around it. */
export function trialWithOwnLog<T>(cluster: Cluster, attempt: () => T): T {
  return cluster.journal.trial(() => {
    startOwnChoiceLog(cluster)
    return attempt()
  })
}

/** A trial whose result goes into the answer. What it assumed then holds for the answer too, so its notes are kept. */
export function trialKeepingNotes<T>({ journal, notes }: Cluster, attempt: () => T): T {
  const { result, raised } = journal.trial(() => ({ result: attempt(), raised: notes.list() }))
  notes.addAll(raised)
  return result
}

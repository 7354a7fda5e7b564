import { type JobSetObject, type ReplicatedJob, replicatedJobsOf } from './objects.js'

/** What a replicated job waits for before its Jobs are made or resumed. */
export interface Wait {
  readonly on: ReplicatedJob
  readonly status: string
  /** Whether only the end of a Job that keeps running would end the wait. */
  readonly isEndless: boolean
}

export type Waits = ReadonlyMap<ReplicatedJob, Wait>

/** How far the Jobs of each replicated job are. */
export interface Progress {
  hasReached(replicatedJob: ReplicatedJob, status: string): boolean
  /** Whether its Jobs end in this run. */
  ends(replicatedJob: ReplicatedJob): boolean
}

export function waitsIn(object: JobSetObject, progress: Progress): Waits {
  const all = replicatedJobsOf(object)
  const waits = new Map<ReplicatedJob, Wait>()
  const isInOrder = object.spec?.startupPolicy?.startupPolicyOrder === 'InOrder'
  for (const [position, replicatedJob] of all.entries()) {
    const earlier = all.slice(0, position).map(({ name }) => ({ name, status: 'Ready' }))
    const unmet = (isInOrder ? earlier : (replicatedJob.dependsOn ?? [])).flatMap(({ name, status = 'Ready' }) => {
      const on = all.find((each) => each.name === name)
      if (!on || progress.hasReached(on, status)) return []
      const isEndless = (status === 'Complete' && !progress.ends(on)) || (waits.get(on)?.isEndless ?? false)
      return { on, status, isEndless }
    })
    const wait = unmet.find(({ isEndless }) => isEndless) ?? unmet[0]
    if (wait) waits.set(replicatedJob, wait)
  }
  return waits
}

/** Whether a replicated job waits for this one to be complete. */
export function isEndAwaited(object: JobSetObject, { name }: ReplicatedJob): boolean {
  const dependencies = replicatedJobsOf(object).flatMap(({ dependsOn = [] }) => dependsOn)
  return dependencies.some((each) => each.name === name && each.status === 'Complete')
}

// Tells why the jobs that do not run at the end of a replay do not.

import { distinct, groupBy } from '../../kube/collections.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { StuckJobs } from '../results/replay.js'
import { WorkloadResults } from '../workload-results.js'
import type { LiveJob } from './arrivals.js'
import type { TraceDoubts } from './doubts.js'
import { replayedJob } from './ledger.js'

/** An explanation looks at every node, or at a whole queue. One serves for all jobs that ask for the same. */
const MAX_EXPLAINED = 1000
const MAX_EXAMPLES = 3

type Cause = Pick<StuckJobs, 'code' | 'message'>

const UNEXPLAINED: Cause = {
  code: 'unexplained',
  message: `Only the first ${MAX_EXPLAINED} sorts of job are looked into.`,
}

const ADMITTED_IN_VAIN: Cause = {
  code: 'pending',
  message: 'Its queue has quota for it and admits it, but its pods find no nodes, so it is evicted again.',
}

function sortOf({ arrival, workload, wasEvictedWaiting }: LiveJob): string {
  const { position: _position, name: _name, at: _at, duration: _duration, requests, ...rest } = arrival
  return JSON.stringify([rest, [...requests], wasEvictedWaiting, workload?.placed, workload?.active, workload?.deleted])
}

/** A message without its numbers and their order. A queue's has its details after a colon. */
function gistOf({ code, message }: Cause): string {
  const words = (code === 'queued' ? message.replace(/: .*/s, '') : message).split(/[\s,.]+/)
  return [code, ...distinct(words.filter((word) => !/^\d|arrival-\d/.test(word))).sort()].join(' ')
}

const HOLDS_ROOM = 'Its other pods keep their nodes meanwhile, since nothing places them as a gang.'

export function stuckJobs(sim: Simulation, jobs: readonly LiveJob[], end: number, doubts: TraceDoubts): StuckJobs[] {
  const results = new WorkloadResults(sim, 0)
  const causeOf = ({ workload, arrival, wasEvictedWaiting }: LiveJob): Cause => {
    if (!workload)
      return {
        code: 'queued',
        message: `The cluster has no queue ${arrival.queue}${arrival.namespace ? ` for namespace ${arrival.namespace}` : ''}.`,
      }
    const [problem] = results.of(workload).problems
    doubts.add(results.caveatsOf(workload))
    doubts.addAbout(workload)
    if (problem?.code === 'queued' && wasEvictedWaiting) return ADMITTED_IN_VAIN
    if (problem?.code === 'pending' && workload.placed > 0)
      return { ...problem, message: `${problem.message} ${HOLDS_ROOM}` }
    if (problem) return problem
    if (workload.deleted) return { code: 'lost', message: 'A step deleted the job.' }
    return { code: 'standstill', message: 'The job waits to replace a pod that it has lost.' }
  }
  const sorts = [...groupBy(jobs, sortOf).values()].map((alike, position) => ({
    alike,
    cause: position < MAX_EXPLAINED ? causeOf(alike[0] as LiveJob) : UNEXPLAINED,
  }))
  const groups = [...groupBy(sorts, ({ cause }) => gistOf(cause)).values()].map((same): StuckJobs => {
    const { code, message } = same[0]?.cause ?? UNEXPLAINED
    const all = same.flatMap(({ alike }) => alike)
    const examples = all
      .slice(0, MAX_EXAMPLES)
      .map(({ arrival, waitingSince = end }) => replayedJob(arrival, end - waitingSince))
    return { code, message, jobs: all.length, examples }
  })
  return groups.sort((a, b) => b.jobs - a.jobs)
}

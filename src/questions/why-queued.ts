import { Pod } from '../cluster/pod.js'
import { trialKeepingNotes } from '../cluster/trials.js'
import type { DoubtCode } from '../kube/codes.js'
import { distinct, groupBy, sumOf } from '../kube/collections.js'
import { type Entry, objectKeyOf } from '../kube/kinds.js'
import { keyOf } from '../kube/objects/meta.js'
import { plural } from '../kube/wording.js'
import { isGated } from '../scheduler/gangs/gang.js'
import type { Simulation } from '../simulation/simulation.js'
import { Workload } from '../simulation/workloads/workload.js'
import { doubtsAboutPlacing } from './doubts/doubts.js'
import { type Judgement, judge, judgeRunning, NO_NODE_DETAILS } from './judgement.js'
import type { Subject } from './pod-names.js'
import type { PodAnswer, WorkloadResult } from './results.js'
import { about, type Raised } from './verdict/verdict.js'
import { applyAlone } from './why-applied.js'
import { WorkloadResults } from './workload-results.js'

// What a queue does with one job depends on all the others, so here `why` does run the controllers, in a trial.

/** How a job fares once its queue has had its turn. */
export interface QueueOutcome {
  readonly facts: Pick<PodAnswer, 'admitted' | 'flavors' | 'queue'>
  /** Set if the run has the answer for all the job's pods: its queue holds it, admits it as a gate, or preempts for it. */
  readonly judgement: Judgement | undefined
  readonly doubts: readonly Raised<DoubtCode>[]
  /** Whether `judgement` is all there is for pods that are gated or not yet made, so that they are not judged too. */
  readonly standsForPods: boolean
}

/** With more jobs than this, a gang that waits without pods is not also tried on the nodes. */
const MAX_JUDGED_ON_NODES = 50

/** The judgement of a job that its queue has let through, by its first pod without a node, or else its last. */
function judgeAdmitted(sim: Simulation, { allPods }: Workload, result: WorkloadResult): Judgement {
  const { problems, verdict, newNodes, queue } = result
  const live = allPods.filter(({ terminating }) => !terminating)
  const [problem] = problems
  const pending = live.find(({ node }) => !node)
  if (pending && problem?.code === 'pending') return judge(sim, pending)
  if (problem) {
    const { message, causes = [] } = problem
    const outcome = verdict === 'refused' || verdict === 'unknown' ? verdict : 'pending'
    return { ...NO_NODE_DETAILS, verdict: outcome, message, causes }
  }
  if (newNodes) {
    const nodes = plural(
      sumOf(Object.values(newNodes), (count) => count),
      'new node',
    )
    return { ...NO_NODE_DETAILS, verdict: 'pending', message: `Its pods wait for ${nodes}.` }
  }
  const last = live.at(-1)
  const ofLast = last?.node ? judgeRunning(sim, last, last.node) : undefined
  const nodes = ofLast?.verdict === 'fits' ? ofLast : NO_NODE_DETAILS
  return { ...nodes, verdict: queue?.preempts ? 'preempts' : 'fits', message: null }
}

function doubtsAboutPods(sim: Simulation, workload: Workload): Raised<DoubtCode>[] {
  const byShape = groupBy(workload.allPods, ({ shape }) => shape)
  return [...byShape].flatMap(([shape, pods]) =>
    pods.some(isGated)
      ? []
      : doubtsAboutPlacing({ sim, shape, workload, isNew: !pods[0]?.stored, isPlaced: pods.every(({ node }) => node) }),
  )
}

/** Reads the outcomes off a simulation that has settled. `gated` are the jobs that a gate had yet to admit. */
function outcomesOf(sim: Simulation, jobs: readonly Workload[], gated: ReadonlySet<Workload>): QueueOutcome[] {
  const results = new WorkloadResults(sim)
  const raised = groupBy(sim.doubts, ({ subject }) => keyOf(subject))
  return jobs.map((job) => {
    const result = results.of(job)
    const { admitted, flavors, queue, problems } = result
    const facts = { admitted, flavors, queue }
    const wait = results.waitOf(job)
    const isOneOfMany = wait !== undefined && job.allPods.length === 0 && jobs.length > MAX_JUDGED_ON_NODES
    // Only the gate knows what its pods will be like.
    const standsForPods = gated.has(job) || isOneOfMany
    if (!wait && !standsForPods && !(queue?.preempts && problems.length === 0))
      return { facts, judgement: undefined, doubts: [], standsForPods }
    const judgement: Judgement = wait
      ? { verdict: wait.caveat ? 'unknown' : 'pending', message: wait.message }
      : judgeAdmitted(sim, job, result)
    return {
      facts,
      judgement: { ...judgement, workload: job.title },
      doubts: [...about(job, results.caveatsOf(job)), ...(raised.get(keyOf(job)) ?? []), ...doubtsAboutPods(sim, job)],
      standsForPods,
    }
  })
}

/** Whether the workload has to pass a gate before its pods, or some of them, may be scheduled. */
function isBehindGate({ queues }: Simulation, workload: Workload): boolean {
  const status = queues.statusOf(workload)
  return status !== undefined && !status.isAdmitted && status.system === queues.gate
}

/** The doubt that jobs wait of which the input has only their queue's record, so that `why` lists none of them. */
export function unseenJobs({ queues, workloads }: Simulation): Raised<DoubtCode>[] {
  const waiting = sumOf(
    queues.systems.flatMap((system) => system.usage()),
    ({ waitingJobs }) => waitingJobs,
  )
  if (waiting === 0 || [...workloads.unsorted].some((job) => job.missing > 0 && queues.statusOf(job))) return []
  const message = `${plural(waiting, 'job waits', 'jobs wait')} in a queue, and the input lacks the jobs themselves. Add their kinds to it, or see stowage capacity --by queue.`
  return [{ code: 'job-not-in-dump', message }]
}

/** The top owner of a subject that is in the cluster and lacks a node. */
function storedJobOf({ workloads }: Simulation, subject: Subject): Workload | undefined {
  if (subject instanceof Workload) return subject.root
  if (subject instanceof Pod) return subject.node ? undefined : workloads.ownerOf(subject).root
  return 'object' in subject && !subject.origin ? workloads.find(objectKeyOf(subject))?.root : undefined
}

/**
 * The outcome for each subject that a queue governs, by its top owner or, if it is applied, its object. The stored jobs
 * share one run. Each of the applied ones has its own, in which it sees those of `judged` that its operator reads.
 */
export function queueOutcomes(
  sim: Simulation,
  subjects: readonly Subject[],
  judged: readonly Entry[],
): Map<Workload | Entry, QueueOutcome> {
  const { cluster, queues, loop } = sim
  const outcomes = new Map<Workload | Entry, QueueOutcome>()
  if (queues.systems.length === 0) return outcomes
  const isGoverned = (job: Workload | undefined) => job && job.refusal === undefined && queues.statusOf(job)
  const stored = distinct(subjects.flatMap((each) => storedJobOf(sim, each) ?? [])).filter(isGoverned)
  const applied = subjects
    .flatMap((each) => ('object' in each && each.origin ? each : []))
    .filter((entry) => cluster.journal.trial(() => isGoverned(applyAlone(sim, entry, judged).workload?.root)))
  if (stored.length + applied.length === 0) return outcomes

  const gatedAmong = (jobs: readonly Workload[]) => new Set(jobs.filter((job) => isBehindGate(sim, job)))
  const run = (keys: readonly (Workload | Entry)[], jobs: readonly Workload[], gated = gatedAmong(jobs)) => {
    loop.settle()
    for (const [position, outcome] of outcomesOf(sim, jobs, gated).entries())
      outcomes.set(keys[position] as Workload | Entry, outcome)
  }
  const runApplied = (entries: readonly Entry[]) =>
    trialKeepingNotes(cluster, () => {
      run(
        entries,
        entries.map((entry) => (applyAlone(sim, entry, judged).workload as Workload).root),
      )
    })
  trialKeepingNotes(cluster, () => {
    const gated = gatedAmong(stored)
    sim.start()
    if (stored.length > 0) trialKeepingNotes(cluster, () => run(stored, stored, gated))
    for (const entry of applied) runApplied([entry])
    // The Pods of a group get no place in line without each other.
    const members = applied.filter((entry) => {
      const queue = outcomes.get(entry)?.facts.queue
      return entry.kind === 'Pod' && queue?.waits && !queue.line
    })
    if (members.length > 1) runApplied(members)
  })
  return outcomes
}

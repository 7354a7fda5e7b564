import { Budgets } from '../../cluster/budgets.js'
import type { FindingCode } from '../../kube/codes.js'
import { distinct, sumOf } from '../../kube/collections.js'
import { formatDuration } from '../../kube/duration.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { ServingSample } from '../../kube/serving.js'
import { dipsIn } from '../../kube/serving.js'
import { listSome, plural } from '../../kube/wording.js'
import { PREEMPTED } from '../../scheduler/scheduler.js'
import type { Drain } from '../../simulation/controllers/drains.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { definitionOf } from '../integration.js'
import { describeFailure } from '../maintenance/drains.js'
import type { Problem, WorkloadResult } from '../results.js'
import { hasProblem, isFinding, isPreexisting, type WorkloadResults } from '../workload-results.js'
import type { RunEffects } from './effects.js'
import type { Policy, Raised } from './verdict.js'
import { about } from './verdict.js'

// Derives the findings of a run: workloads left short, outages, blocked drains and violated budgets.

type Finding = Raised<FindingCode>

/**
 * Whether a drop in the workload's available pods matters. A daemon serves only its node, so it counts only if changed.
 */
export function serves(workload: Workload): boolean {
  const { isBatch, isPerNode } = definitionOf(workload)
  return !isBatch && (!isPerNode || workload.isChanged) && !workload.deleted && !workload.isBeingDeleted
}

/** A period in which a workload has no available pod. */
export interface Outage {
  readonly at: number
  /** The outage's length; `undefined` if it never ends. */
  readonly seconds: number | undefined
  readonly desired: number
  /** Set if only this part of the workload is without pods. */
  readonly part?: Workload
}

/** The drops in available pods that would not have happened without the change. */
function dipsOf(workload: Workload): ServingSample[] {
  if (workload.serving.length < 2 || !serves(workload) || !serves(workload.root)) return []
  const before = workload.root.isChanged ? undefined : workload.baselineDip
  return dipsIn(workload.serving).filter(({ serving }) => before === undefined || serving < before)
}

/** Each time that the workload's last pod stops serving or, if that never happens, the last of several of a part. */
export function outagesOf(workload: Workload): Outage[] {
  const own = ownOutagesOf(workload)
  if (own.length > 0) return own
  return workload.parts.flatMap((part) =>
    outagesOf(part)
      .filter(({ at, desired }) => desired > 1 && !part.permittedOutages.includes(at))
      .map((outage) => ({ part, ...outage })),
  )
}

function ownOutagesOf(workload: Workload): Outage[] {
  const samples = workload.serving
  return dipsOf(workload)
    .filter(({ serving }) => serving === 0)
    .map((dip) => {
      const end = samples.slice(samples.indexOf(dip)).find(({ serving, desired }) => serving > 0 || desired === 0)
      return { at: dip.at, seconds: end && end.at - dip.at, desired: dip.desired }
    })
}

function outageOf(sim: Simulation, workload: Workload, isAnyAFinding: boolean): Finding | undefined {
  const { permittedOutages } = workload
  const hasBudget = () => workload.allPods.some(({ shape }) => sim.cluster.part(Budgets).covering(shape).length > 0)
  const outages = outagesOf(workload).filter(
    ({ at, desired }) => isAnyAFinding || (!permittedOutages.includes(at) && (desired > 1 || hasBudget())),
  )
  if (outages.length === 0) return undefined
  const seconds = sumOf(outages, ({ seconds = Number.POSITIVE_INFINITY }) => seconds)
  const parts = distinct(outages.flatMap(({ part }) => part?.title ?? []))
  return {
    code: 'outage',
    message: `No pod ${parts.length > 0 ? `of ${listSome(parts)} ` : ''}serves ${Number.isFinite(seconds) ? `for ${formatDuration(seconds)}` : 'any more'}.`,
  }
}

/** The finding for a workload that the question leaves short, or whose object or pods are refused. */
export function findingFor(result: WorkloadResult): Finding | undefined {
  const has = (wanted: Problem['code']) => result.problems.some(({ code }) => code === wanted)
  if (!isFinding(result)) return undefined
  if (result.verdict === 'refused') return REFUSED
  if (result.rollout === 'stalled') return { code: 'stalled', message: 'The rollout stalls.' }
  if (has('lost')) return { code: 'lost', message: 'The pod is lost, and nothing replaces it.' }
  if (has('pending')) return result.queue?.fragmented ? FRAGMENTED : PENDING
  return has('queued') ? QUEUED : { code: 'short', message: 'Fewer pods run than are asked for.' }
}

export const REFUSED: Finding = { code: 'refused', message: 'The API server refuses the object, or its pods.' }
export const PENDING: Finding = { code: 'pending', message: 'A pod stays Pending.' }
export const QUEUED: Finding = { code: 'short', message: 'A job waits in its queue.' }
export const FRAGMENTED: Finding = {
  code: 'fragmented',
  message: 'Its queue admits it, but the free room is in pieces too small for its pods.',
}
export const PREEMPTION: Finding = { code: 'preemption', message: 'A pod is preempted.' }
const DEGRADED: Finding = { code: 'degraded', message: 'For a while, fewer pods serve than are asked for.' }

export function newNodesFinding(count: number): Finding {
  return { code: 'new-nodes', message: `${plural(count, 'node')} must be added.` }
}

/**
 * The findings for a drain that hangs. Pods of a workload with an `unknown` verdict give none: they may yet be evicted.
 */
function blockedBy({ workloads }: Simulation, results: WorkloadResults, drain: Drain): Finding[] {
  if (drain.state === 'drained') return []
  const isUncertain = (workload: Workload) => results.of(workload).verdict === 'unknown' && !isPreexisting(workload)
  const blockers = drain.remaining
    .map((pod) => workloads.ownerOf(pod).root)
    .filter((workload) => !isUncertain(workload))
  return blockers.map((subject) => ({ code: 'blocked', message: describeFailure(drain), subject }))
}

/** The findings of a run: what is wrong at its end, and what went wrong on the way. */
export function findingsIn(run: RunEffects, results: WorkloadResults, { failOn = [] }: Policy = {}): Finding[] {
  const { sim } = run
  const ofWorkload = (workload: Workload) =>
    about(workload, [
      hasProblem(workload) && !isPreexisting(workload) ? findingFor(results.of(workload)) : undefined,
      outageOf(sim, workload, failOn.includes('outage')),
      failOn.includes('degraded') && dipsOf(workload).length > 0 ? DEGRADED : undefined,
    ])
  const victims = failOn.includes('preemption')
    ? run.disrupted.filter(({ disruption }) => disruption === PREEMPTED)
    : []
  return [
    ...sim.drains.all.flatMap((drain) => blockedBy(sim, results, drain)),
    ...run.workloads.flatMap(ofWorkload),
    ...(failOn.includes('budget') ? run.violations : [])
      .filter(({ workload }) => !workload.deleted)
      .map(
        ({ workload, budget }): Finding => ({
          code: 'budget',
          message: `Fewer pods are Ready than budget ${keyOf(budget.metadata)} asks for.`,
          subject: workload,
        }),
      ),
    ...victims.map((pod) => ({ ...PREEMPTION, subject: sim.workloads.ownerOf(pod).root })),
    ...(failOn.includes('new-nodes') && run.newNodes > 0 ? [newNodesFinding(run.newNodes)] : []),
  ]
}

/** The findings for refused objects that were applied beside those asked about. The question goes on without them. */
export function refusedCompanions({ workloads, cluster }: Simulation): Finding[] {
  return [...workloads.involved].flatMap((workload) => {
    if (workload.refusal === undefined) return []
    const message = `${workload.title} would be refused, and is left out: ${workload.refusal}`
    cluster.notes.add('refused', message)
    return { code: 'refused', message, subject: workload }
  })
}

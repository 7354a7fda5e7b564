// Phrases for how a workload ends up.
import { groupBy, sumOf } from '../../kube/collections.js'
import { formatDuration } from '../../kube/duration.js'
import { dipsIn } from '../../kube/serving.js'
import { plural } from '../../kube/wording.js'
import type { NewNode, NodeChange, Problem, WorkloadResult } from '../../questions/results.js'
import { bad, good, quiet, type Span, unsure } from '../document/model.js'
import { firstClauseOf } from './names.js'
import { describeDifference } from './prices.js'
import { describeAdmission, describeQueued, describeStart } from './queues.js'

const MAX_ZONES = 4
const MAX_POOLS = 2

/** "2 new nodes in pool gpu" */
function describeNewNodes(byPool: Iterable<readonly [string, number]>): string {
  const pools = [...byPool]
  const total = sumOf(pools, ([, count]) => count)
  if (pools.length > MAX_POOLS) return `${total} new nodes in ${pools.length} pools`
  return pools.map(([pool, count]) => `${plural(count, 'new node')} in pool ${pool}`).join(' and ')
}

/** What the run itself does to the cost: nodes that would come with nothing done are not put down to it. */
function describeCost({ before, after, price: { difference }, anyway }: NodeChange): string | undefined {
  if (!anyway) return difference === null ? undefined : describeDifference(difference)
  if (anyway.nodes === after - before && anyway.price === difference) return 'as with nothing done'
  if (difference === null || anyway.price === null) return undefined
  return `the change accounts for ${describeDifference(difference - anyway.price)}`
}

/** The new nodes, and what the run does to the cost if that is known. */
export function describeAdded(nodes: readonly NewNode[], change?: NodeChange): string {
  const added = describeNewNodes([...groupBy(nodes, ({ pool }) => pool)].map(([pool, { length }]) => [pool, length]))
  const cost = change && describeCost(change)
  return cost ? `${added} (${cost})` : added
}

/** For each time that the workload loses a pod that it wants, how many pods still serve. */
export function dipsOf({ change, serving }: WorkloadResult): number[] {
  return change === 'deleted' ? [] : dipsIn(serving).map((dip) => dip.serving)
}

export function hasOutage(workload: WorkloadResult): boolean {
  return dipsOf(workload).includes(0)
}

/** The problem that a workload has only once it needs a new pod. */
export function laterProblemOf({ problems }: WorkloadResult): Problem | undefined {
  return problems.find(({ when }) => when)
}

export function hasEndedAsHook({ hook, kind, desired }: WorkloadResult): boolean {
  return hook !== undefined && (kind === 'Job' || kind === 'Pod') && desired === 0
}

/** The outcome of a workload whose spec did not change. `undefined` if it lost pods and recovered. */
function outcomeIfUnchanged({ perNode, change, desired, serving, shortFor }: WorkloadResult): Span | undefined {
  const [before, after] = [serving[0]?.serving ?? 0, serving.at(-1)?.serving ?? 0]
  if (perNode && after < before) return quiet(after > 0 ? 'runs on the nodes that are left' : 'has no node left')
  if (shortFor === null) return unsure(`placed, but ${desired - after} not Ready`)
  return shortFor ? undefined : quiet(change === 'unchanged' ? 'unchanged' : 'keeps running')
}

function success(workload: WorkloadResult): Span {
  const { change, rollout, desired, placed, updated, shortFor, peak, newNodes = {} } = workload
  if (hasEndedAsHook(workload)) return good(`runs to its end (${workload.hook?.replace(/\s*,\s*/g, ', ')} hook)`)
  if (change === 'deleted') return quiet('deleted')
  if (workload.completed) return good('completes')
  if (Object.keys(newNodes).length > 0) return good(`runs after ${describeNewNodes(Object.entries(newNodes))}`)
  const ending = (text: string) => (hasOutage(workload) ? unsure(`${text}, after an outage`) : good(text))
  if (change === 'unknown' && shortFor === 0) return good('runs, and may roll out')
  if (change === 'affected' || change === 'unchanged' || change === 'unknown')
    return outcomeIfUnchanged(workload) ?? ending('recovers')
  const wanted = workload.serving[0]?.desired ?? 0
  if (change === 'changed' && desired < wanted) {
    return ending(`${rollout === 'complete' ? 'rolls out, and ' : ''}scales from ${wanted} to ${desired}`)
  }
  if (desired === 0) return quiet('wants no pods')
  // A partition, or OnDelete, leaves old pods on purpose.
  if (updated < placed) return ending(`runs, with ${updated} of ${desired} updated`)
  if (rollout !== 'complete') return ending('runs')
  return ending(peak && peak.pods > desired ? `rolls out, with ${peak.pods} pods at its peak` : 'rolls out')
}

/** A short phrase for each kind of problem, from its number of pods and its message. */
const PROBLEM_PHRASES: Record<Problem['code'], (count: number, message: string) => string> = {
  pending: (count) => `${count} Pending`,
  'cannot-tell': () => 'cannot tell',
  'cannot-start': (count) => `${count} placed, but cannot start`,
  standstill: () => 'not replaced',
  refused: () => 'refused',
  quota: () => 'over quota',
  lost: () => 'lost for good',
  failed: () => 'fails',
  'eviction-loop': () => 'evicted again and again',
  gang: (_, message) => firstClauseOf(message),
  queued: () => 'waits in its queue',
  'no-pool': () => 'no pool can add a node for it',
}

/** What keeps a workload from running, and when it starts after all. */
function failure(workload: WorkloadResult): string {
  const { queue, problems } = workload
  if (queue?.waits && problems[0]) return describeQueued(workload, queue, problems[0].message)
  const start = describeStart(workload)
  const ofQueue = queue?.fragmented ? ' on fragmented nodes' : queue?.preemptedBy ? ', after it is preempted' : ''
  return `${queue?.fragmented ? 'admitted, but ' : ''}${mainProblemOf(workload)}${ofQueue}${start ? `: ${start}` : ''}`
}

function mainProblemOf({ problems, rollout, change, updated, desired, placed }: WorkloadResult): string {
  const decisive = problems.find(({ code }) => code === 'refused' || code === 'gang' || code === 'no-pool')
  const isUpdating = change === 'changed' || updated < placed
  if (!decisive && rollout === 'stalled' && isUpdating) return `rollout stalls: ${updated} of ${desired} updated`
  const main = decisive ?? problems[0]
  if (!main) return `${Math.max(0, desired - placed)} short`
  const count = sumOf(problems, ({ code, pods = [] }) => (code === main.code ? pods.length : 0))
  return PROBLEM_PHRASES[main.code](count, main.message)
}

const LATER_OUTCOMES = {
  'pod-lost': 'runs, but would not get a new pod',
  resumed: 'paused, and would not roll out',
  started: 'idle, and would not start',
}

/** How a workload ends up, in a few words. */
export function outcomeOf(workload: WorkloadResult): Span {
  const when = laterProblemOf(workload)?.when
  if (when) return bad(LATER_OUTCOMES[when])
  if (workload.verdict === 'ok') {
    const { text, tone } = success(workload)
    const start = describeStart(workload)
    if (start) return good(`${start}${describeAdmission(workload)}${workload.completed ? `, and ${text}` : ''}`)
    return { text: tone === 'quiet' ? text : `${text}${describeAdmission(workload)}`, tone }
  }
  if (workload.verdict === 'unknown') return unsure('cannot tell')
  return workload.preexisting ? unsure(`${failure(workload)}, as before`) : bad(failure(workload))
}

/**
 * Pod counts by zone, such as `a:2 b:2 c:2`. If the `known` zones differ only in their last letter, that is all it
 * shows.
 */
export function describeZones(zones: Readonly<Record<string, number>>, known: readonly string[]): string {
  const counts = Object.entries(zones)
  if (counts.length > MAX_ZONES) return plural(counts.length, 'zone')
  const region = known[0]?.slice(0, -1) ?? ''
  const differInLastLetter = known.length > 1 && known.every((zone) => zone.replace(/[a-z]$/, '') === region)
  return counts.map(([zone, count]) => `${differInLastLetter ? zone.slice(-1) : zone}:${count}`).join(' ')
}

/** For how long fewer pods were serving than desired. */
export function describeShortTime({ shortFor, startsAt, waitsFor }: WorkloadResult): string {
  // `shortFor` leaves out a new workload's start-up, and with it a wait for other jobs.
  if (shortFor === 0 && startsAt && waitsFor.length > 0) return `until ${formatDuration(startsAt)}`
  return shortFor === null ? 'for ever' : shortFor > 0 ? `for ${formatDuration(shortFor)}` : 'never'
}

/** What a stalled rollout needs at its peak, if that is known, and how many pods serve meanwhile. */
export function describeWorstMoment({ fewestServing, desired, peak }: WorkloadResult): string {
  const serving = `${fewestServing} of ${plural(desired, 'replica')}`
  const worst =
    fewestServing < desired ? `At its worst, only ${serving} would serve.` : `All the while, ${serving} would serve.`
  return peak && peak.pods > desired ? `Its peak is ${peak.pods} pods, at ${peak.step}. ${worst}` : worst
}

// The first and last sentences of the `plan` and `simulate` reports.

import { distinct, sumOf } from '../../kube/collections.js'
import { formatDuration } from '../../kube/duration.js'
import { keyOf } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import type { SimulationResult, WorkloadResult } from '../../questions/results.js'
import { isFinding } from '../../questions/workload-results.js'
import { bad, good, type Span, unsure } from '../document/model.js'
import { findingHeadline, headlineOf, lacksOwnSection, plainWarnings, unallowed } from './concerns.js'
import { afterFinished, describeCompletion, describeHangs, isDrainInDoubt } from './maintenance.js'
import { byCount, someOf } from './names.js'
import { onlyWaits } from './queues.js'
import { describeAdded, dipsOf, hasOutage, laterProblemOf } from './workload.js'

const namesOf = (workloads: readonly WorkloadResult[]) => someOf(distinct(workloads.map(keyOf)), 60)

/** The headline for a run's findings or doubts, or `undefined` if it has none. */
function concernHeadline(result: SimulationResult, predicate: (count: number) => string): Span | undefined {
  const open = unallowed(result.findings).filter((finding) => !lacksOwnSection(finding))
  const short = new Set(open.flatMap(({ code, workloads }) => (code === 'blocked' ? [] : workloads)))
  const unrenewable = unallowed(result.findings).filter(({ code }) => code === 'cannot-recreate')
  const failing = result.workloads.filter((workload) => isFinding(workload) && short.has(keyOf(workload)))
  const areRefused = failing.every(({ verdict }) => verdict === 'refused')
  const queues = distinct(failing.map((workload) => (onlyWaits(workload) ? workload.queue?.name : undefined)))
  const waiting =
    !queues.includes(undefined) && `will wait in ${queues.length > 1 ? 'their queues' : `queue ${queues[0]}`}`
  const sentences = [
    ...(open.some(({ code }) => code === 'blocked') ? describeHangs(result) : []),
    failing.length > 0 &&
      `${namesOf(failing)} ${areRefused ? 'would be refused' : waiting || predicate(new Set(failing.map(keyOf)).size)}.`,
  ].filter(Boolean)
  if (sentences.length > 0) sentences.push(findingHeadline({ findings: unrenewable })?.text ?? '')
  return headlineOf(result, sentences.length > 0 ? bad(sentences.join(' ').trim()) : undefined, (names) =>
    isDrainInDoubt(result) ? `whether a drain gets past ${names}` : `whether ${names} will run`,
  )
}

function afterNewNodes({ newNodes, nodeChange }: SimulationResult): string {
  const added = newNodes.filter(({ replaces }) => !replaces)
  // The change in price is that of all new nodes.
  const change = added.length === newNodes.length ? nodeChange : undefined
  return added.length > 0 ? `, after ${describeAdded(added, change)}` : ''
}

/** Adds that there are warnings to a headline, which is then no plain good news. */
function withWarnings(result: SimulationResult, { text, tone }: Span): Span {
  const { length } = plainWarnings(result)
  if (length === 0) return { text, tone }
  return (tone === 'bad' ? bad : unsure)(`${text} There ${length > 1 ? `are ${length} warnings` : 'is a warning'}.`)
}

/** Opens a headline that has no finding with the nodes that are replaced. */
function withDrift({ drift = [], findings }: SimulationResult, headline: Span): Span {
  const count = sumOf(drift, ({ replaced }) => replaced.length)
  if (count === 0 || findings.some(({ allowed }) => !allowed)) return headline
  return {
    ...headline,
    text: `${plural(count, 'node drifts and is', 'nodes drift and are')} replaced. ${headline.text}`,
  }
}

/** The headline of a plan that does nothing to any pod. */
function withoutPodChanges({ changes: { objects } }: SimulationResult): string {
  const changed = objects.filter(({ action }) => action !== 'unknown').length
  if (changed > 0) return `${plural(changed, 'object changes', 'objects change')}, and no pod is added or moved.`
  return objects.length > 0
    ? `${plural(objects.length, 'object')} may change, and no pod is added or moved.`
    : 'No pod is added or moved.'
}

export function planVerdict(result: SimulationResult): Span {
  return withWarnings(result, withDrift(result, planOutcome(result)))
}

export function simulateVerdict(result: SimulationResult): Span {
  return withWarnings(result, withDrift(result, simulateOutcome(result)))
}

function planOutcome(result: SimulationResult): Span {
  const { workloads, events } = result
  const headline = concernHeadline(result, () => 'will not run as asked')
  if (headline) return headline
  const count = (wanted: string) => events.reduce((sum, { type }) => sum + Number(type === wanted), 0)
  if (workloads.some(({ preexisting }) => preexisting)) return unsure('Nothing gets worse, but earlier trouble stays.')
  if (count('Scheduled') === 0) {
    if (workloads.some(({ change }) => change === 'unknown'))
      return result.doubts.length > 0
        ? unsure('No pod is added or moved, unless a hidden value changes.')
        : good('All is well, with or without a rollout.')
    const deleted = count('Deleted')
    if (deleted > 0) return good(`${plural(deleted, 'pod is', 'pods are')} deleted, and none needs a node.`)
    // A pod that was Pending before is reported as such in every run.
    return good(events.length > count('Unschedulable') ? 'No pod needs a node.' : withoutPodChanges(result))
  }
  const preempted = count('Preempted')
  const fits = `Every pod finds a node${afterNewNodes(result)}`
  return preempted > 0 ? unsure(`${fits}, by preempting ${plural(preempted, 'pod')}.`) : good(`${fits}.`)
}

/** "After 3h, 2 jobs have completed. ", for a run with `--until`. */
function describeTimePassed({ until, workloads }: SimulationResult): string {
  if (until === undefined) return ''
  const completed = sumOf(workloads, ({ completed }) => Number(completed ?? false))
  return `After ${formatDuration(until)}, ${completed > 0 ? plural(completed, 'job has', 'jobs have') : 'no job has'} completed. `
}

function simulateOutcome(result: SimulationResult): Span {
  const { workloads } = result
  const headline = concernHeadline(result, (count) => `${byCount(count, 'is', 'are')} left short`)
  if (headline) return afterFinished(result, headline)
  const well = result.drains.some(({ killed }) => killed) ? unsure : good
  const deleted = workloads.filter(({ change }) => change === 'deleted')
  const opening = [
    describeTimePassed(result),
    ...describeCompletion(result).map((each) => `${each} `),
    deleted.length > 0 ? `${namesOf(deleted)} ${byCount(deleted.length, 'is', 'are')} deleted. ` : '',
  ].join('')
  if (workloads.every((workload) => dipsOf(workload).length === 0)) {
    return well(
      `${opening}No ${deleted.length > 0 ? 'other ' : ''}workload loses a serving pod${afterNewNodes(result)}.`,
    )
  }
  const down = workloads.filter(hasOutage)
  const recovers = `${opening}Everything ${deleted.length > 0 ? 'else ' : ''}recovers${afterNewNodes(result)}`
  if (down.length === 0) return well(`${recovers}.`)
  return unsure(`${recovers}, but for a while ${namesOf(down)} ${byCount(down.length, 'has', 'have')} no pod serving.`)
}

/** How many workloads a run leaves, how many of them run as asked, and for how many that is unknown. */
export function workloadCounts({ workloads }: SimulationResult): { all: number; well: number; unknown: number } {
  const kept = workloads.filter(({ change }) => change !== 'deleted')
  return {
    all: kept.length,
    well: kept.filter((workload) => workload.verdict === 'ok' && !laterProblemOf(workload)).length,
    unknown: kept.filter(({ verdict }) => verdict === 'unknown').length,
  }
}

/** "1 of 3 workloads will run as asked." */
export function workloadSummary(result: SimulationResult, predicate: string): Span | undefined {
  const { ok, findings, luck } = result
  const { all, well, unknown } = workloadCounts(result)
  if (all === 0) return undefined
  const doubts = `${luck?.depends.length ? ', with luck' : ''}${unknown > 0 ? `; cannot tell for ${unknown}` : ''}`
  const text = `${well} of ${plural(all, 'workload')} ${predicate}${doubts}.`
  const open = unallowed(findings)
  // After an outage, say, this line would close the report as if all were well.
  if (!ok && well === all) return undefined
  return (open.length > 0 ? bad : well < all ? unsure : good)(text)
}

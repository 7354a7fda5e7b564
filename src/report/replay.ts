// The report of `simulate --arrivals`. Its figures are always in the same places, so that two runs can be compared.
import { plural } from '../kube/wording.js'
import type { Answer } from '../questions/answer.js'
import type { ReplayResult, StuckJobs } from '../questions/results/replay.js'
import { atMost, describeFirst, tableOf } from './document/bounded.js'
import { type Block, bad, good, paragraph, quiet, type Report, type Span, strong, unsure } from './document/model.js'
import { fullestThatFits } from './document/screens.js'
import { onlyIn } from './document/views.js'
import { concernSections } from './parts/concerns.js'
import { noteBlocks } from './parts/notes.js'
import { periodTable, queueTable, shortDuration, shortNumber } from './parts/replay-tables.js'
import { problemSections } from './parts/workloads.js'
import { inWords, percentOf } from './sentences/capacity.js'
import { findingHeadline, headlineOf, unallowed } from './sentences/concerns.js'
import { byCount, sentence, someOf } from './sentences/names.js'

const MAX_WIDE_CAUSES = 30

function describeStarts({ total, cutShort, seconds, jobs }: ReplayResult): string {
  const { arrived, started } = total
  if (cutShort)
    return `By ${shortDuration(seconds)}, ${arrived} of ${plural(jobs, 'job')} have arrived, and ${started} have started.`
  return started < jobs
    ? `${started} of ${plural(jobs, 'job')} start.`
    : byCount(jobs, 'The job starts.', `All ${jobs} jobs start.`)
}

function describeWaits({ total: { waits, waited, started, arrived } }: ReplayResult): string[] {
  if (!waits) return []
  const [p50, p90, p99, max] = [waits.p50, waits.p90, waits.p99, waits.max].map(shortDuration)
  const whose = started < arrived ? ' of those that start' : ''
  return [`Waits${whose}: median ${p50}, p90 ${p90}, p99 ${p99}, longest ${max}. ${plural(waited, 'job')} had to wait.`]
}

function describeGpus({ gpus }: ReplayResult): string[] {
  if (!gpus) return []
  const { resource, total, used, peak, free, scattered } = gpus
  return [
    `GPU use: ${percentOf(used, total)}, or ${shortNumber(used)} of ${shortNumber(total)} ${resource} on average, and ${peak} at the peak.`,
    `Fragmentation: ${percentOf(scattered, free)} of the free GPUs are on nodes that are partly in use.`,
  ]
}

function describeRun({ total, otherPreemptions, newNodes, seconds, cutShort }: ReplayResult): string {
  const counts = [
    plural(total.preemptions + otherPreemptions, 'preemption') +
      (otherPreemptions > 0 ? ` (${otherPreemptions} of the cluster's own workloads)` : ''),
    ...(total.evictions > 0 ? [plural(total.evictions, 'eviction')] : []),
    ...(newNodes.length > 0 ? [plural(newNodes.length, 'new node')] : []),
  ]
  return `${cutShort ? 'Cut short' : 'Over'} after ${shortDuration(seconds)}, with ${inWords(counts)}.`
}

function namesIn({ examples, jobs }: StuckJobs): string {
  const names = examples.map(({ name }) => name)
  return someOf(names, 60, jobs)
}

function stuckSections({ stuck, cutShort }: ReplayResult, most: number): Block[] {
  const titleOf = ({ jobs, code }: StuckJobs): Span => {
    if (cutShort) return unsure(plural(jobs, 'job still waits', 'jobs still wait'))
    if (code === 'cannot-tell') return unsure(plural(jobs, 'job may never start', 'jobs may never start'))
    return bad(plural(jobs, 'job waits for ever', 'jobs wait for ever'))
  }
  return describeFirst(stuck, atMost(most, MAX_WIDE_CAUSES), 'cause', (group) => ({
    type: 'section',
    title: [titleOf(group), quiet(` (${namesIn(group)})`)],
    blocks: [paragraph(sentence(group.message))],
  }))
}

function longestWaits({ longestWaits: jobs }: ReplayResult): Block[] {
  const table = tableOf(jobs, {
    most: jobs.length,
    noun: 'job',
    columns: {
      JOB: ({ name }) => name,
      QUEUE: ({ queue }) => queue ?? '',
      ARRIVES: ({ at }) => shortDuration(at),
      WAITS: ({ wait }) => shortDuration(wait),
    },
  })
  return jobs.length > 0
    ? onlyIn({ wide: true }, [{ type: 'section', title: strong('Longest waits'), blocks: table }])
    : []
}

/** The findings in words. Those about the trace name no workload, and say it all themselves. */
function findingsInWords({ findings }: ReplayResult): Span {
  const ofTrace = unallowed(findings).filter(({ workloads }) => workloads.length === 0)
  const others = findings.filter(({ code }) => !ofTrace.some((each) => each.code === code))
  return bad(
    [...ofTrace.map(({ message }) => message), findingHeadline({ findings: others })?.text].filter(Boolean).join(' '),
  )
}

export function replayReport({ result }: Answer<ReplayResult>): Report {
  const starts = describeStarts(result)
  const headline = headlineOf(result, findingsInWords(result), () => 'how the jobs fare', 'the trace')
  const verdict = headline ?? good(starts)
  const lines = [...(headline ? [starts] : []), ...describeWaits(result), ...describeGpus(result), describeRun(result)]
  const layout = (queues: number, periods: number, others: number) => (): Report => ({
    verdict,
    blocks: [
      { type: 'list', items: lines },
      ...stuckSections(result, others),
      ...queueTable(result, queues),
      ...periodTable(result, periods),
      ...longestWaits(result),
      ...problemSections(result.workloads, atMost(Math.min(2, others), MAX_WIDE_CAUSES), true),
      ...concernSections(result, verdict, undefined, others),
      ...noteBlocks(result, undefined, others),
    ],
  })
  return fullestThatFits([layout(12, 10, 5), layout(8, 10, 3), layout(6, 5, 2), layout(4, 5, 1), layout(3, 0, 1)])
}

// Sentences about a job's wait in its queue, and about when a workload starts.
import { formatDuration } from '../../kube/duration.js'
import { describeAmount } from '../../kube/quantity.js'
import type { Fragmentation, QueueHolder, QueueResult, QueueShortage, WorkloadResult } from '../../questions/results.js'
import { byCount, someOf, titleLabel } from './names.js'

/** A workload of a run, or an answer of `why`. */
export type Queued = Partial<Pick<WorkloadResult, 'flavors' | 'queue' | 'startsAt' | 'waitsFor'>> & { verdict?: string }

/** A label, and what there is to say under it. */
export type Fact = [label: string, text: string]

const MAX_SHORTAGES = 2

/** "job ml/a, job ml/b and job ml/c" */
export function someJobs(titles: readonly string[], room = 60, total = titles.length): string {
  const labels = titles.map((title) => titleLabel(title))
  return someOf(labels, room, total).replace(/, (?!.*(, | and ))/, ' and ')
}

/** "in 1h30m". Seconds are dropped from a long wait, which is not known that well. */
function describeDelay({ startsAt, waitsFor = [], verdict }: Queued): string | undefined {
  // A rollout takes its time too, which is no wait.
  if (!startsAt || (verdict === 'ok' && waitsFor.length === 0)) return undefined
  return `in ${formatDuration(startsAt >= 600 ? Math.round(startsAt / 60) * 60 : Math.round(startsAt))}`
}

/** "starts in 1h30m", or `undefined` if no start is known, or the workload need not wait. */
export function describeStart(subject: Queued): string | undefined {
  const delay = describeDelay(subject)
  return delay && `starts ${delay}`
}

/** ", when job ml/sweep ends" */
export function describeAwaited({ waitsFor = [] }: Queued, room: number): string {
  return waitsFor.length > 0 ? `, when ${someJobs(waitsFor, room)} ${byCount(waitsFor.length, 'ends', 'end')}` : ''
}

/** "4 nvidia.com/gpu" */
function describeLack({ resource, requested, available }: QueueShortage): string {
  return `${describeAmount(resource, requested - available)} ${resource}`
}

/** "4 nvidia.com/gpu short", for the least that would do of the first resource that is short. */
export function describeShort({ shortages = [] }: QueueResult): string | undefined {
  const lack = ({ requested, available }: QueueShortage) => requested - available
  const [least] = shortages
    .filter(({ resource }) => resource === shortages[0]?.resource)
    .sort((a, b) => lack(a) - lack(b))
  return least && `${describeLack(least)} short`
}

/** "waits in queue team-a: starts in 1h30m" */
export function describeQueued(subject: Queued, queue: QueueResult): string {
  const detail = describeStart(subject) ?? describeShort(queue)
  return `${queue.preemptedBy ? 'preempted, and ' : ''}waits in queue ${queue.name}${detail ? `: ${detail}` : ''}`
}

/** " on flavor a100, by preempting job ml/sweep": how an admitted job gets to run. */
export function describeAdmission({ flavors = [], queue }: Queued): string {
  const on = flavors.length > 0 ? ` on ${byCount(flavors.length, 'flavor', 'flavors')} ${someOf(flavors, 40)}` : ''
  return `${on}${queue?.preempts ? `, by preempting ${someJobs(queue.preempts, 40)}` : ''}`
}

export function describeFragmentation({ resource, requested, free, largest }: Fragmentation): string {
  const amount = (value: number) => describeAmount(resource, value)
  return `${amount(free)} ${resource} are free, but no more than ${amount(largest)} on one node, and a pod needs ${amount(requested)}`
}

function shortageFacts(shortage: QueueShortage, own: string): Fact[] {
  const { queue, flavor, resource, requested, available, holders, moreHolders = 0 } = shortage
  const amount = (value: number) => describeAmount(resource, value)
  const asked = `it asks for ${amount(requested)}, and queue ${queue} can give ${amount(available)}`
  const short: Fact = ['Short', `${describeLack(shortage)}${flavor ? ` of flavor ${flavor}` : ''}: ${asked}`]
  if (holders.length === 0) return [short]
  const describeHolder = ({ workload, queue: theirs, amount: held, borrowing }: QueueHolder) => {
    const whose = theirs === own ? '' : borrowing ? `, queue ${theirs} borrows` : `, queue ${theirs}`
    return `${titleLabel(workload)} (${amount(held)}${whose})`
  }
  return [short, ['Held by', someOf(holders.map(describeHolder), 100, holders.length + moreHolders)]]
}

function describeLine({ place, length, ahead }: NonNullable<QueueResult['line']>): string {
  if (length === 1) return 'the only job that waits'
  return `${place} of ${length}${ahead.length > 0 ? `, behind ${someJobs(ahead, 70, place - 1)}` : ''}`
}

/** How to get a start time, unless no job's end could make room. */
function adviceOnStart({ shortages = [] }: QueueResult): string | undefined {
  const couldStart = shortages.some(({ requested, available, held }) => requested <= available + held)
  return couldStart
    ? 'when others end: for a time, pass --job-duration or annotate them with stowage.dev/duration'
    : undefined
}

/** All that is known of a workload's wait. Unless `inFull`, only the first few shortages. */
export function queueFacts(subject: Queued, inFull: boolean): Fact[] {
  const { queue, flavors = [] } = subject
  const delay = describeDelay(subject)
  const start: Fact[] = delay ? [['Starts', `${delay}${describeAwaited(subject, 90)}`]] : []
  if (!queue) return start
  const { name, waits, line, shortages = [], wouldPreempt, preempts, preemptedBy, fragmented } = queue
  const shown = inFull ? shortages : shortages.slice(0, MAX_SHORTAGES)
  const others = shortages
    .slice(shown.length)
    .map((each) => `${describeLack(each)}${each.flavor ? ` of ${each.flavor}` : ''}`)
  const optional: [string, string | false | undefined][] = [
    ['Also short', others.length > 0 && someOf(others, 80)],
    ['In line', line && describeLine(line)],
    ['Admitted', !waits && flavors.length > 0 && `by queue ${name}${describeAdmission({ flavors })}`],
    ['Fragmented', fragmented && describeFragmentation(fragmented)],
    ['Preempted by', preemptedBy && someJobs(preemptedBy, 120)],
    ['Preempts', preempts && someJobs(preempts, 120)],
    ['Would preempt', wouldPreempt && someJobs(wouldPreempt, 120)],
    ['Starts', !delay && adviceOnStart(queue)],
  ]
  return [
    ...start,
    ...shown.flatMap((shortage) => shortageFacts(shortage, name)),
    ...optional.flatMap(([label, text]): Fact[] => (text ? [[label, text]] : [])),
  ]
}

// Sentences about a job's wait in its queue, and about when a workload starts.
import { groupBy } from '../../kube/collections.js'
import { formatDuration } from '../../kube/duration.js'
import { describeAmount } from '../../kube/quantity.js'
import type { Fragmentation, QueueResult, QueueShortage, WorkloadResult } from '../../questions/results.js'
import { byCount, firstClauseOf, someOf, titleLabel } from './names.js'

/** A workload of a run, or an answer of `why`. */
export type Queued = Partial<Pick<WorkloadResult, 'flavors' | 'queue' | 'startsAt' | 'waitsFor'>> & { verdict?: string }

/** A label, and what there is to say under it. */
export type Fact = [label: string, text: string]

const NO_START_TIME =
  'when others end; if they are jobs, --job-duration or the annotation stowage.dev/duration gives a time'
const MAX_SHORTAGES = 2
const MAX_HOLDERS = 3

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

/** The shortages that would end once others give back what they hold. */
export function passingShortages(queue: QueueResult | undefined): QueueShortage[] {
  return queue?.shortages?.filter(({ requested, available, held }) => requested <= available + held) ?? []
}

/** Whether its queue holds a workload only until others end. */
export function onlyWaits({ queue, startsAt }: Queued): boolean {
  return queue?.waits === true && (Boolean(startsAt) || passingShortages(queue).length > 0)
}

/** "4 nvidia.com/gpu short", in the flavor that comes closest. `undefined` if waiting would not help. */
export function describeShort(queue: QueueResult): string | undefined {
  const shortages = passingShortages(queue)
  const lack = ({ requested, available }: QueueShortage) => requested - available
  const [least] = shortages
    .filter(({ resource }) => resource === shortages[0]?.resource)
    .sort((a, b) => lack(a) - lack(b))
  return least && `${describeLack(least)} short`
}

/** "waits in queue team-a: starts in 1h30m". With no time and no shortage, the first clause of the queue's `message`. */
export function describeQueued(subject: Queued, queue: QueueResult, message: string): string {
  const detail = describeStart(subject) ?? describeShort(queue)
  const wait = detail ? `waits in queue ${queue.name}: ${detail}` : firstClauseOf(message)
  return queue.preemptedBy ? `preempted, and ${wait}` : wait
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

/** "job b/sweep (8) of queue b, which borrows; job a/train (4)". `own` is the queue of the job that waits. */
function describeHolders({ resource, holders, moreHolders = 0 }: QueueShortage, own: string, most: number): string {
  const shown = holders.slice(0, most)
  const byQueue = [...groupBy(shown, ({ queue }) => queue)].map(([queue, alike]) => {
    const jobs = alike.map(({ workload, amount }) => `${titleLabel(workload)} (${describeAmount(resource, amount)})`)
    const whose = queue === own ? '' : ` of queue ${queue}${alike[0]?.borrowing ? ', which borrows' : ''}`
    return `${jobs.join(', ')}${whose}`
  })
  const more = holders.length + moreHolders - shown.length
  return [...byQueue, ...(more > 0 ? [`and ${more} more`] : [])].join('; ')
}

function shortageFacts(shortage: QueueShortage, own: string, mostHolders: number): Fact[] {
  const { queue, flavor, resource, requested, available, holders } = shortage
  const amount = (value: number) => describeAmount(resource, value)
  const asked = `it asks for ${amount(requested)}, and queue ${queue} can give ${amount(available)}`
  const short: Fact = ['Short', `${describeLack(shortage)}${flavor ? ` of flavor ${flavor}` : ''}: ${asked}`]
  return holders.length > 0 ? [short, ['Held by', describeHolders(shortage, own, mostHolders)]] : [short]
}

function describeLine({ place, length, ahead }: NonNullable<QueueResult['line']>): string {
  if (length === 1) return 'the only job that waits'
  return `${place} of ${length}${ahead.length > 0 ? `, behind ${someJobs(ahead, 70, place - 1)}` : ''}`
}

function describeVictims(victims: readonly string[], waiting: readonly string[] = []): string {
  const all = someJobs(victims, 90)
  const wait = `then ${byCount(waiting.length, 'waits', 'wait')}`
  if (waiting.length === 0) return `${all}, which ${byCount(victims.length, 'starts', 'start')} again`
  return waiting.length === victims.length ? `${all}, which ${wait}` : `${all}; ${someJobs(waiting)} ${wait}`
}

/** All that is known of a workload's wait. Unless `inFull`, only the first few shortages. */
export function queueFacts(subject: Queued, inFull: boolean): Fact[] {
  const { queue, flavors = [] } = subject
  const delay = describeDelay(subject)
  const start: Fact[] = delay ? [['Starts', `${delay}${describeAwaited(subject, 90)}`]] : []
  if (!queue) return start
  const { name, waits, line, shortages = [], wouldPreempt, preempts, leftWaiting, preemptedBy, fragmented } = queue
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
    ['Preempts', preempts && describeVictims(preempts, leftWaiting)],
    ['Would preempt', wouldPreempt && someJobs(wouldPreempt, 120)],
    ['Starts', !delay && passingShortages(queue).length > 0 && NO_START_TIME],
  ]
  return [
    ...start,
    ...shown.flatMap((shortage) => shortageFacts(shortage, name, inFull ? shortage.holders.length : MAX_HOLDERS)),
    ...optional.flatMap(([label, text]): Fact[] => (text ? [[label, text]] : [])),
  ]
}

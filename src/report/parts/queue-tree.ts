// The queues of `capacity --by queue`: a summary, and each add-on's tree as a table.
import { groupBy, sumOf } from '../../kube/collections.js'
import { isExtendedResource } from '../../kube/requests.js'
import { plural } from '../../kube/wording.js'
import type { QueueTrees, QueueUsage, QuotaUsage } from '../../questions/results/capacity.js'

import { leftOut, tableOf } from '../document/bounded.js'
import { type Bar, type Block, bad, type Line, paragraph, quiet, type Segment } from '../document/model.js'
import { narrowOrWide } from '../document/views.js'
import { amountWithName, inWords, shortAmount } from '../sentences/capacity.js'
import { byCount, someOf } from '../sentences/names.js'

const MAX_WIDE_QUEUES = 500

const PARTS = {
  used: { symbol: '█' },
  borrowed: { symbol: '▓', tone: 'unsure' },
  lent: { symbol: '░', tone: 'unsure' },
  idle: { symbol: '·', tone: 'good' },
} satisfies Record<string, Omit<Segment, 'amount'>>

const LEGEND: Line = Object.entries(PARTS).flatMap(([meaning, part], position) => [
  position > 0 ? '  ' : '',
  { text: part.symbol, tone: 'tone' in part ? part.tone : undefined },
  quiet(` ${meaning}`),
])

function leavesOf(queues: readonly QueueUsage[]): QueueUsage[] {
  return queues.flatMap((queue) => (queue.children.length > 0 ? leavesOf(queue.children) : queue))
}

const isDevice = ({ resource }: QuotaUsage) => isExtendedResource(resource)

/** Of what a queue has or wants: its devices, or else its CPU, and whatever else it has too little of. */
function notableIn({ resources }: QueueUsage): QuotaUsage[] {
  const inPlay = resources.filter(({ deserved, used, waiting }) => deserved + used + waiting > 0)
  const isMain = inPlay.some(isDevice) ? isDevice : ({ resource }: QuotaUsage) => resource === 'cpu'
  const isShort = ({ deserved, used, waiting }: QuotaUsage) => used + waiting > deserved
  const main = inPlay.filter(isMain)
  return main.some(isShort) ? main : inPlay.filter((each) => isMain(each) || isShort(each))
}

/** `8 nvidia.com/gpu`: one column's sum over these queues, in devices if there are any. */
function describeSum(queues: readonly QueueUsage[], column: 'waiting' | 'borrowed'): string {
  const some = queues.flatMap(({ resources }) => resources.filter((each) => each[column] > 0))
  const byResource = groupBy(some.some(isDevice) ? some.filter(isDevice) : some, ({ resource }) => resource)
  const amountOf = (usages: QuotaUsage[]) => sumOf(usages, (each) => each[column])
  return inWords([...byResource].map(([resource, usages]) => amountWithName({ resource }, amountOf(usages))))
}

const borrows = ({ resources }: QueueUsage) => resources.some(({ borrowed }) => borrowed > 0)
const namesOf = (queues: readonly QueueUsage[]) => someOf(queues.map(({ name }) => name))

/** Who waits, who borrows, and which queues admit nothing. The first line is the summary. */
export function describeQueues(trees: readonly QueueTrees[]): string[] {
  const leaves = leavesOf(trees.flatMap(({ roots }) => roots))
  const waiting = leaves.filter(({ waitingJobs }) => waitingJobs > 0).sort((a, b) => b.waitingJobs - a.waitingJobs)
  const borrowers = leaves.filter(borrows)
  const jobs = sumOf(waiting, ({ waitingJobs }) => waitingJobs)
  const admitted = `${plural(
    sumOf(leaves, ({ admittedJobs }) => admittedJobs),
    'job is',
    'jobs are',
  )} admitted`
  const asked = describeSum(waiting, 'waiting')
  const waits =
    jobs > 0
      ? `${jobs} ${byCount(jobs, 'waits', 'wait')}${asked && ` for ${asked}`} in ${namesOf(waiting)}`
      : 'none waits'
  const inactive = leaves.filter((queue) => queue.inactive !== undefined)
  return [
    `${plural(leaves.length, 'queue')}: ${admitted}, and ${waits}.`,
    borrowers.length > 0 &&
      `${namesOf(borrowers)} ${byCount(borrowers.length, 'borrows', 'borrow')} ${describeSum(borrowers, 'borrowed')}.`,
    inactive.length > 0 &&
      `${namesOf(inactive)} ${byCount(inactive.length, 'admits', 'admit')} nothing${inactive.length === 1 ? `: ${inactive[0]?.inactive?.replace(/\.$/, '')}` : ''}.`,
  ].filter((line) => line !== false)
}

interface Row {
  /** Set on a queue's first row. */
  readonly queue?: QueueUsage | undefined
  /** The lines of the tree. */
  readonly branch: string
  readonly usage?: QuotaUsage | undefined
}

/** The rows of the queues that lead to one of the shown leaves. `stem` is absent for the roots. */
function rowsOf(
  queues: readonly QueueUsage[],
  shown: ReadonlySet<QueueUsage>,
  resourcesOf: (queue: QueueUsage) => readonly QuotaUsage[],
  stem?: string,
): Row[] {
  const kept = queues.filter((queue) => leavesOf([queue]).some((leaf) => shown.has(leaf)))
  return kept.flatMap((queue) => {
    const [branch, below] = queue === kept.at(-1) ? ['└ ', '  '] : ['├ ', '│ ']
    const further = stem === undefined ? '' : stem + below
    const [first, ...rest] = resourcesOf(queue)
    return [
      { queue, branch: stem === undefined ? '' : stem + branch, usage: first },
      ...rest.map((usage) => ({ branch: further + (queue.children.length > 0 ? '│' : ''), usage })),
      ...rowsOf(queue.children, shown, resourcesOf, further),
    ]
  })
}

function barOf({ deserved, used, borrowed, lent }: QuotaUsage): Bar {
  const amounts = { used: used - borrowed, borrowed, lent, idle: Math.max(0, deserved - used - lent) }
  return {
    segments: Object.entries(amounts).map(([part, amount]) => ({ ...PARTS[part as keyof typeof PARTS], amount })),
  }
}

function tableOfRows(system: string, rows: readonly Row[]): Block[] {
  const amount =
    (column: Exclude<keyof QuotaUsage, 'flavor' | 'resource'>, { showsZero = false } = {}) =>
    ({ usage }: Row) => {
      const value = usage?.[column]
      return usage && value !== undefined && (value > 0 || showsZero) ? shortAmount(usage.resource, value) : ''
    }
  return tableOf(rows, {
    most: rows.length,
    noun: 'row',
    dispensable: ['LIMIT', 'JOBS'],
    columns: {
      [`${system.toUpperCase()} QUEUE`]: ({ queue, branch }) => [
        quiet(branch),
        queue?.name ?? '',
        bad(queue?.inactive === undefined ? '' : ' (inactive)'),
      ],
      FLAVOR: ({ usage }) => usage?.flavor ?? '',
      RESOURCE: ({ usage }) => usage?.resource ?? '',
      USE: ({ usage }) => (usage ? barOf(usage) : ''),
      DESERVED: amount('deserved', { showsZero: true }),
      USED: amount('used', { showsZero: true }),
      BORROWED: amount('borrowed'),
      LENT: amount('lent'),
      WAITING: amount('waiting'),
      LIMIT: amount('limit', { showsZero: true }),
      JOBS: ({ queue }) =>
        queue ? `${queue.admittedJobs}${queue.waitingJobs > 0 ? ` + ${queue.waitingJobs} waiting` : ''}` : '',
    },
  })
}

/** A tree for each add-on. If it has more than `most` queues, those that wait come first, and then those that borrow. */
export function queueTables(trees: readonly QueueTrees[], most: number): Block[] {
  const tables = trees.flatMap(({ system, roots }) => {
    const leaves = leavesOf(roots).sort(
      (a, b) => b.waitingJobs - a.waitingJobs || Number(borrows(b)) - Number(borrows(a)),
    )
    const upTo = (count: number, resourcesOf: (queue: QueueUsage) => readonly QuotaUsage[], where?: string) => [
      ...tableOfRows(system, rowsOf(roots, new Set(leaves.slice(0, count)), resourcesOf)),
      ...leftOut(leaves.length - count, 'queue', where),
    ]
    return narrowOrWide(
      upTo(most, notableIn, '-o wide shows more'),
      upTo(MAX_WIDE_QUEUES, ({ resources }) => resources),
    )
  })
  return [...tables, paragraph(LEGEND)]
}

// The text and Markdown report of `capacity`.
import { plural } from '../kube/wording.js'
import type { Answer } from '../questions/answer.js'
import type { CapacityResult, NodesCapacity, QueueTrees, ResourceCapacity } from '../questions/results/capacity.js'
import { type Block, good, paragraph, type Report, type Span } from './document/model.js'
import { fullestThatFits } from './document/screens.js'
import { groupTable, legend, shareTable, totalTable } from './parts/capacity-tables.js'
import { concernSections } from './parts/concerns.js'
import { noteBlocks } from './parts/notes.js'
import { describeQueues, queueTables } from './parts/queue-tree.js'
import {
  amountWithName,
  describeAmounts,
  describeLargestPod,
  inWords,
  nameOf,
  percentOf,
} from './sentences/capacity.js'
import { headlineOf } from './sentences/concerns.js'
import { byCount, someOf } from './sentences/names.js'

const MAX_CONCERNS = 3
const MAX_DEVICE_KINDS = 3

/** The resources that the first lines speak of: CPU, memory, and the kinds of device of which some are in use or look like GPUs. */
function mainResources({ resources }: NodesCapacity): ResourceCapacity[] {
  const isMain = ({ resource, wholeNodes, devices, requested }: ResourceCapacity) =>
    wholeNodes && (devices || requested > 0 || /gpu/i.test(resource))
  return [...resources.slice(0, 2), ...resources.filter(isMain).slice(0, MAX_DEVICE_KINDS)]
}

function summaryOf({ total }: CapacityResult): Span {
  if (total.nodeCount === 0) return good('The cluster has no nodes, so nothing is free.')
  const free = mainResources(total).map(
    (each) => `${amountWithName(each, each.free)} (${percentOf(each.free, each.allocatable)})`,
  )
  const when = total.resources[0]?.requestedBefore === undefined ? 'Free' : 'After the change, free'
  return good(`${when} on ${plural(total.nodeCount, 'node')}: ${inWords(free)}.`)
}

function describeStranded(total: NodesCapacity): string[] {
  const stranded = mainResources(total).filter((each) => each.stranded > 0)
  if (stranded.length === 0) return []
  const causes = total.resources.flatMap((each) => {
    const nodes = total.ranOut[each.resource]
    return nodes ? `${nameOf(each)} on ${plural(nodes, 'node')}` : []
  })
  const amounts = inWords(stranded.map((each) => amountWithName(each, each.stranded)))
  return [
    `Stranded of that: ${amounts}. ${causes.length > 0 ? `What ran out: ${inWords(causes)}.` : 'Too little CPU or memory is free beside them.'}`,
  ]
}

function describeLargest({ resources }: NodesCapacity): string {
  const [byCpu, byMemory] = resources.map(({ largestPod }) => largestPod)
  const first = byCpu ?? byMemory
  if (!first) return 'No pod that asks for CPU and memory fits any more.'
  const other = byMemory && byMemory.node !== first.node ? `; or ${describeLargestPod(byMemory)}` : ''
  const tolerating = resources[0]?.largestWithTolerations
  const larger = tolerating ? ` With tolerations: ${describeLargestPod({ ...tolerating, taints: [] })}.` : ''
  return `The largest pod that fits: ${describeLargestPod(first)}${other}.${larger}`
}

function describeDevices(each: ResourceCapacity): string[] {
  const { free, wholeNodes, scattered, largestPod, resource } = each
  if (free === 0 || !wholeNodes || !scattered) return []
  const whole =
    wholeNodes.free > 0 ? `${wholeNodes.free} in ${plural(wholeNodes.nodes, 'whole node')}` : 'none in whole nodes'
  const rest =
    scattered.free > 0 ? `${scattered.free} scattered over ${plural(scattered.nodes, 'node')}` : 'none scattered'
  return [`Free ${nameOf(each)}: ${whole}, and ${rest}. One pod can have ${largestPod?.requests[resource] ?? 'none'}.`]
}

/** What the tables leave out: nodes that take no pods, pods that have no node, and the price. */
function remarksOn({ total: { unavailableNodes, price, resources }, pending }: CapacityResult): string[] {
  const over = resources.filter(({ overcommitted }) => overcommitted > 0)
  const asked = describeAmounts(pending.requests)
  return [
    unavailableNodes.length > 0 &&
      `Nothing is free on ${someOf(unavailableNodes)}, which ${byCount(unavailableNodes.length, 'is', 'are')} cordoned or down.`,
    over.length > 0 &&
      `Pods request more than their nodes have: ${inWords(over.map((each) => amountWithName(each, each.overcommitted)))}.`,
    pending.pods > 0 &&
      `Not counted: ${plural(pending.pods, 'Pending pod')}${asked && ` with ${asked}`}. stowage why has the causes.`,
    price !== null && `The nodes cost ${price.toFixed(2)} an hour.`,
  ].filter((remark) => remark !== false)
}

/** The report's own answer, the lines that follow it, and its tables with at most so many groups. */
interface Body {
  readonly summary: Span
  readonly lines: readonly string[]
  tables(most: number): Block[]
}

function aboutNodes(result: CapacityResult): Body {
  const { total, queues } = result
  const hasNodes = total.nodeCount > 0
  return {
    summary: summaryOf(result),
    lines: [
      ...(queues ? ['The input has no queues.'] : []),
      ...describeStranded(total),
      ...(hasNodes ? [describeLargest(total)] : []),
      ...mainResources(total).flatMap(describeDevices),
      ...remarksOn(result),
    ],
    tables: (most) =>
      hasNodes
        ? [...totalTable(result), paragraph(legend(total)), ...groupTable(result, most), ...shareTable(result, most)]
        : [],
  }
}

/** Quota says nothing of nodes, so the lines add what is free, and what pods in no queue have taken. */
function aboutQueues(result: CapacityResult, queues: readonly QueueTrees[]): Body {
  const [summary = '', ...lines] = describeQueues(queues)
  const main = mainResources(result.total)
  const outside = (result.shares.find(({ name }) => name === null)?.resources ?? [])
    .filter(({ resource, requested }) => requested > 0 && main.some((each) => each.resource === resource))
    .map((each) => amountWithName(each, each.requested))
  return {
    summary: good(summary),
    lines: [
      ...lines,
      summaryOf(result).text,
      ...main.flatMap(describeDevices),
      ...(outside.length > 0 ? [`Pods in no queue request ${inWords(outside)}.`] : []),
    ],
    tables: (most) => queueTables(queues, most),
  }
}

export function capacityReport({ result }: Answer<CapacityResult>): Report {
  const { summary, lines, tables } = result.queues?.length ? aboutQueues(result, result.queues) : aboutNodes(result)
  const verdict = headlineOf(result, undefined, () => 'what is free', 'the cluster') ?? summary
  const hedged = result.doubts.length > 0 ? `As far as the input shows: ${summary.text}` : summary.text
  const items = verdict === summary ? lines : [hedged, ...lines]
  const withRows = (most: number) => (): Report => ({
    verdict,
    blocks: [
      ...(items.length > 0 ? [{ type: 'list' as const, items }] : []),
      ...tables(most),
      ...concernSections(result, verdict, () => true, MAX_CONCERNS),
      ...noteBlocks(result, [], MAX_CONCERNS),
    ],
  })
  return fullestThatFits([withRows(30), ...[24, 20, 16, 12, 10, 8, 6, 4, 2].map(withRows)])
}

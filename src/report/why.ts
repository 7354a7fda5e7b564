// The text and Markdown report of `why`.
import { sumOf } from '../kube/collections.js'
import { plural } from '../kube/wording.js'
import type { PodAnswer, WhyResult } from '../questions/results.js'
import { describeFirst, tableOf } from './document/bounded.js'
import { type Block, type Cell, good, paragraph, quiet, type Report } from './document/model.js'
import { fullestThatFits } from './document/screens.js'
import { narrowOrWide } from './document/views.js'
import type { Group } from './groups.js'
import { causeTable } from './parts/causes.js'
import { concernSections } from './parts/concerns.js'
import { briefFixBlocks, fixBlocks } from './parts/fixes.js'
import { nodeBlocks } from './parts/node-answers.js'
import { noteBlocks } from './parts/notes.js'
import { queueBlocks } from './parts/queues.js'
import { scaleUpBlocks } from './parts/scale-up.js'
import { scoreTable } from './parts/scores.js'
import { titled } from './parts/workloads.js'
import { unallowed } from './sentences/concerns.js'
import { causeOf, explainPod, nameOfGroup, podOutcome, whyVerdict, worstPodsFirst } from './sentences/pods.js'
import { describeStart, passingShortages } from './sentences/queues.js'
import { describeWait, formatAge, longestWait } from './sentences/waits.js'

const MAX_ROWS = { narrow: 6, wide: 200 }
const MAX_EXPLAINED = 20
const MAX_UNFOLDED = 3
/** A report on a single pod shows more causes than one on several. */
const MAX_CAUSES = { alone: 25, amongOthers: 8 }

type Pods = Group<PodAnswer>

/** Since when the pods have waited, and the real cluster's words. Plain text does not repeat those of a doubt. */
function waitBlocks(pods: Pods, { doubts }: WhyResult): Block[] {
  const isQuoted = ({ verdict, waiting }: PodAnswer) =>
    verdict !== 'pending' &&
    verdict !== 'refused' &&
    doubts.some(({ message }) => message.includes(`"${waiting?.message}"`))
  const unquoted = isQuoted(pods[0])
    ? pods.map((pod) => ({ ...pod, waiting: { ...pod.waiting, reason: undefined } }))
    : pods
  const blocksOf = (text: string) => (text ? [paragraph(text)] : [])
  return narrowOrWide(blocksOf(describeWait(unquoted, false)), blocksOf(describeWait(pods, true)))
}

function explanation(pods: Pods, result: WhyResult, mostCauses: number, fixes = fixBlocks): Block[] {
  const [pod] = pods
  const { message, causes = [], resize } = pod
  const [opening, wait] = [paragraph(explainPod(pod)), waitBlocks(pods, result)]
  if (resize) {
    const remedies = resize.remedies.map((remedy, position) =>
      paragraph([good(position > 0 ? 'Or' : 'Fix'), `  ${remedy}`]),
    )
    return [opening, ...wait, ...remedies]
  }
  const table = causeTable(causes, mostCauses)
  const inQueue = queueBlocks(pod)
  // The numbers of a shortage say more than the queue's own words do.
  if (passingShortages(pod.queue).length > 0) return [...inQueue, opening, ...table, ...wait, ...fixes(pod)]
  if (message !== null) return [opening, ...table, ...inQueue, ...scaleUpBlocks(pod), ...wait, ...fixes(pod)]
  if (pod.workload) return [opening, ...inQueue]
  const ruledOut = sumOf(causes, ({ nodes }) => nodes.length)
  return [
    ...wait,
    opening,
    ...scoreTable(pod),
    ...(ruledOut > 0 ? [paragraph(`It does not fit ${plural(ruledOut, 'other node')}:`), ...table] : []),
  ]
}

/** A group's cause, or else its outcome, and below that its first fix. */
function resultCell([pod]: Pods, nodes: number): Cell {
  const outcome = podOutcome(pod, nodes)
  const cause = causeOf(pod)
  const isPlainMisfit = pod.verdict === 'pending' && !pod.node && !pod.gang && !pod.workload
  const text = cause === undefined ? outcome.text : isPlainMisfit ? cause : `${outcome.text}: ${cause}`
  const fix = pod.resize?.remedies[0] ?? pod.fixes?.[0]?.summary
  const start = describeStart(pod)
  return { lines: [{ ...outcome, text: start ? `${text}; ${start}` : text }, ...(fix ? [quiet(`fix: ${fix}`)] : [])] }
}

function overviewOf(groups: readonly Pods[], { nodes }: WhyResult): Block[] {
  const jobs = sumOf(groups, ([{ workload }]) => Number(workload !== undefined))
  return tableOf(groups, {
    most: MAX_ROWS,
    noun: jobs > groups.length / 2 ? 'job' : 'pod',
    columns: {
      [jobs === 0 ? 'POD' : jobs < groups.length ? 'POD OR JOB' : 'JOB']: nameOfGroup,
      WAITED: (pods) => formatAge(longestWait(pods)?.seconds),
      RESULT: (pods) => resultCell(pods, nodes),
    },
  })
}

/** The details of a queue take room, for which a long report gives up the patch of its fix. */
export function whyReport({ result }: { result: WhyResult }): Report {
  const groups = worstPodsFirst(result.pods)
  const tighter = groups[0]?.[0].queue ? [() => reportWith(result, groups, briefFixBlocks)] : []
  return fullestThatFits([() => reportWith(result, groups, fixBlocks), ...tighter])
}

function reportWith(result: WhyResult, groups: readonly Pods[], fixes: typeof fixBlocks): Report {
  const isAlone = groups.length === 1
  const sectionOf = (pods: Pods, position: number): Block => ({
    type: 'section',
    title: titled(nameOfGroup(pods), pods[0]),
    blocks: explanation(pods, result, isAlone ? MAX_CAUSES.alone : MAX_CAUSES.amongOthers, fixes),
    folded: position >= MAX_UNFOLDED,
  })
  const hint = paragraph(quiet('To have another explained, name it, or add -o wide for all.'))
  const sections = narrowOrWide(
    [...groups.slice(0, 1).map(sectionOf), ...(groups.length > 1 ? [hint] : [])],
    describeFirst(groups, MAX_EXPLAINED, 'explanation', sectionOf),
  )
  const verdict = whyVerdict(result)
  const concerns = concernSections(result, verdict, ({ code }) => code === 'warning')
  const overview = isAlone ? [] : overviewOf(groups, result)
  return {
    verdict,
    blocks: [
      // The causes of a finding come before the doubts, which in turn explain a headline of "Cannot tell".
      ...(unallowed(result.findings).length > 0 ? [...overview, ...concerns] : [...concerns, ...overview]),
      ...nodeBlocks(result.nodeAnswers ?? []),
      ...sections,
      ...noteBlocks(result, result.pods),
    ],
  }
}

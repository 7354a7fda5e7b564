// The text and Markdown report of `why`.
import { sumOf } from '../kube/collections.js'
import { plural } from '../kube/wording.js'
import type { PodAnswer, WhyResult } from '../questions/results.js'
import { describeFirst, tableOf } from './document/bounded.js'
import { type Block, paragraph, type Report } from './document/model.js'
import { causeTable } from './parts/causes.js'
import { concernSections } from './parts/concerns.js'
import { fixBlocks } from './parts/fixes.js'
import { noteBlocks } from './parts/notes.js'
import { scoreTable } from './parts/scores.js'
import { titled } from './parts/workloads.js'
import { explainPod, groupIdenticalPods, nameOfGroup, podOutcome, whyVerdict } from './sentences/pods.js'

const MAX_ROWS = 30
const MAX_EXPLAINED = 20
const MAX_UNFOLDED = 3
/** A report on a single pod shows more causes than one on several. */
const MAX_CAUSES = { alone: 25, amongOthers: 8 }
const WORST_FIRST: readonly PodAnswer['verdict'][] = ['pending', 'refused', 'preempts', 'unknown', 'fits']

function explanation(pod: PodAnswer, mostCauses: number): Block[] {
  const { message, causes = [] } = pod
  const table = causeTable(causes, mostCauses)
  if (message !== null) return [paragraph(explainPod(pod)), ...table, ...fixBlocks(pod)]
  const ruledOut = sumOf(causes, ({ nodes }) => nodes.length)
  return [
    paragraph(explainPod(pod)),
    ...scoreTable(pod),
    ...(ruledOut > 0 ? [paragraph(`It does not fit ${plural(ruledOut, 'other node')}:`), ...table] : []),
  ]
}

export function whyReport({ result }: { result: WhyResult }): Report {
  const groups = groupIdenticalPods(result.pods).sort(
    ([a], [b]) => WORST_FIRST.indexOf(a.verdict) - WORST_FIRST.indexOf(b.verdict),
  )
  const isAlone = groups.length === 1
  const overview = tableOf(isAlone ? [] : groups, {
    most: MAX_ROWS,
    noun: 'pod',
    columns: { POD: nameOfGroup, RESULT: ([pod]) => podOutcome(pod, result.nodes) },
  })
  const sections = describeFirst(groups, MAX_EXPLAINED, 'explanation', (group, position) => ({
    type: 'section',
    title: titled(nameOfGroup(group), group[0]),
    blocks: explanation(group[0], isAlone ? MAX_CAUSES.alone : MAX_CAUSES.amongOthers),
    folded: position >= MAX_UNFOLDED,
  }))
  const verdict = whyVerdict(result)
  return {
    verdict,
    blocks: [
      ...concernSections(result, verdict, ({ code }) => code === 'warning'),
      ...overview,
      ...sections,
      ...noteBlocks(result),
    ],
  }
}

import { sumOf } from '../kube/collections.js'
import { plural } from '../kube/wording.js'
import type { FitResult } from '../questions/results.js'
import { type Block, bad, folded, good, paragraph, type Report, type Span, strong } from './document/model.js'
import { causeTable } from './parts/causes.js'
import { noteBlocks } from './parts/notes.js'
import { agreeing, sentence, someOf, titleLabel } from './sentences/names.js'
import { causesSayItAll, fitsNone } from './sentences/problems.js'

const MOST_CAUSES = 12

function verdictOf({ workloads, fits, nodesNeeded, message }: FitResult): Span {
  const subject = someOf(workloads.map(titleLabel), 80)
  if (fits === 0) return bad(`No more of ${subject} fit.`)
  if (fits !== undefined) {
    return good(`${message === null ? 'At least ' : ''}${fits} more of ${subject} ${agreeing(fits, 'fits', 'fit')}.`)
  }
  if (nodesNeeded === 0) return good(`No new node is needed for ${subject}.`)
  if (!nodesNeeded) return bad(`No number of such nodes lets ${subject} run.`)
  return good(`Add ${plural(nodesNeeded, 'node')} for ${subject} to run.`)
}

function obstacle({ fits, message, causes }: FitResult): Block[] {
  if (message === null) return []
  const nodes = sumOf(causes, (group) => group.nodes.length)
  const told = causesSayItAll(message, causes) ? `It ${fitsNone(nodes)}` : message
  const title = strong(
    fits === undefined ? 'What stays in the way' : fits > 0 ? 'What stops the next' : 'What stops it',
  )
  return [{ type: 'section', title, blocks: [paragraph(sentence(told)), ...causeTable(causes, MOST_CAUSES)] }]
}

function landing({ nodes }: FitResult): Block[] {
  const counts = Object.entries(nodes).sort(([, a], [, b]) => b - a)
  if (counts.length === 0) return []
  const each = counts.map(([node, count]) => `${node} (${count})`)
  return folded(strong('Where they land'), [paragraph(`On ${plural(counts.length, 'node')}: ${someOf(each, 200)}.`)])
}

export function fitReport({ result }: { result: FitResult }): Report {
  return { verdict: verdictOf(result), blocks: [...obstacle(result), ...landing(result), ...noteBlocks(result.notes)] }
}

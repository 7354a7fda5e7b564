// The text and Markdown report of `fit`.
import { sumOf } from '../kube/collections.js'
import { plural } from '../kube/wording.js'
import type { FitAnswer } from '../questions/fit.js'
import type { FitResult } from '../questions/results.js'
import { type Block, bad, folded, good, paragraph, type Report, type Span, strong } from './document/model.js'
import { causeTable } from './parts/causes.js'
import { concernSections } from './parts/concerns.js'
import { noteBlocks } from './parts/notes.js'
import { headlineOf } from './sentences/concerns.js'
import { byCount, someOf, titleLabel } from './sentences/names.js'
import { causesCoverMessage, describeMessage, fitsNone } from './sentences/problems.js'

const MAX_CAUSES = 12

function headline(result: FitResult, summary: Span): Span {
  const hasFailed = !(result.fits || result.nodesNeeded === 0 || result.nodesNeeded)
  const question = (names: string) =>
    result.fits === undefined ? `how many nodes ${names} would need` : `how many more pods of ${names} fit`
  return headlineOf(result, hasFailed ? summary : undefined, question) ?? summary
}

function summaryOf({ result: { workloads, fits, nodesNeeded, message }, isGang, label }: FitAnswer): Span {
  const subject = someOf(
    workloads.map((title) => titleLabel(title, label)),
    80,
  )
  if (fits === undefined) {
    if (nodesNeeded === 0 && workloads.length === 0) return good('No pod is Pending, so no new node is needed.')
    if (nodesNeeded === 0) return good(`No new node is needed for ${subject}.`)
    const pods = subject || 'the Pending pods'
    if (nodesNeeded) return good(`Add ${plural(nodesNeeded, 'node')} for ${pods} to run.`)
    return bad(`Adding such nodes does not let ${workloads.length > 1 ? 'all of ' : ''}${pods} run.`)
  }
  if (fits === 0) return bad(isGang ? `No gang of ${subject} would start.` : `No more pods of ${subject} fit.`)
  // Nothing stopped the count but --max.
  const isOpen = message === null
  if (isGang)
    return good(
      `The largest gang of ${subject} that would start has ${isOpen ? 'at least ' : ''}${plural(fits, 'pod')}.`,
    )
  return good(`${isOpen ? 'At least ' : ''}${plural(fits, 'more pod')} of ${subject} ${byCount(fits, 'fits', 'fit')}.`)
}

/** The section on what stops one more replica, or what new nodes do not cure. */
function limitSection({ fits, message, causes }: FitResult): Block[] {
  if (message === null) return []
  const nodes = sumOf(causes, (group) => group.nodes.length)
  const reason = causesCoverMessage(message, causes)
    ? `The ${fits ? 'next ' : ''}pod ${fitsNone(nodes)}.`
    : describeMessage(message, causes)
  const title = strong(
    fits === undefined ? 'What stays in the way' : fits > 0 ? 'What stops the next' : 'What stops it',
  )
  return [{ type: 'section', title, blocks: [paragraph(reason), ...causeTable(causes, MAX_CAUSES)] }]
}

function placementSection({ nodes }: FitResult): Block[] {
  const counts = Object.entries(nodes).sort(([, a], [, b]) => b - a)
  if (counts.length === 0) return []
  const each = counts.map(([node, count]) => `${node} (${count})`)
  return folded(strong('Where they land'), [paragraph(`On ${plural(counts.length, 'node')}: ${someOf(each, 200)}.`)])
}

export function fitReport(answer: FitAnswer): Report {
  const { result } = answer
  const summary = summaryOf(answer)
  const verdict = headline(result, summary)
  const count =
    summary.tone === 'good' && summary.text !== verdict.text
      ? [paragraph(`As far as the input shows: ${summary.text}`)]
      : []
  return {
    verdict,
    blocks: [
      ...concernSections(result, verdict),
      ...count,
      ...limitSection(result),
      ...placementSection(result),
      ...noteBlocks(result),
    ],
  }
}

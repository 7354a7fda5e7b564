import { distinct } from '../../kube/collections.js'
import type { Concern, Verdict } from '../../questions/results.js'
import { leftOut } from '../document/bounded.js'
import type { Span } from '../document/model.js'
import { type Block, bad, type Line, paragraph, quiet, strong, unsure } from '../document/model.js'
import { describeConcern, isPassing, unallowed } from '../sentences/concerns.js'

const MOST_CONCERNS = 10

function section(title: Line, concerns: readonly Concern[], noun: string, closing: readonly Block[] = []): Block[] {
  if (concerns.length === 0) return []
  const items = concerns.slice(0, MOST_CONCERNS).map(describeConcern)
  return [
    {
      type: 'section',
      title,
      blocks: [{ type: 'list', items }, ...leftOut(concerns.length - MOST_CONCERNS, noun), ...closing],
    },
  ]
}

export function doubtSections({ doubts }: Pick<Verdict, 'doubts'>, headline: Span): Block[] {
  const open = unallowed(doubts)
  const codes = distinct(open.map(({ code }) => code))
  const toAccept = [
    paragraph(quiet(`To accept ${open.length > 1 ? 'these doubts' : 'this doubt'}: --allow ${codes.join(',')}`)),
  ]
  const isTold = open.length === 1 && headline.text.includes(open[0]?.message ?? '')
  return [
    ...(isTold ? toAccept : section(unsure('Doubts'), open, 'doubt', toAccept)),
    ...section(
      strong('Allowed doubts'),
      doubts.filter(({ allowed }) => allowed),
      'doubt',
    ),
  ]
}

/** The doubts, and the findings that nothing else in a report tells of. */
export function concernSections(verdict: Verdict, headline: Span, isUntold = isPassing): Block[] {
  const { findings } = verdict
  return [
    ...doubtSections(verdict, headline),
    ...section(bad('Findings'), unallowed(findings).filter(isUntold), 'finding'),
    ...section(
      strong('Allowed findings'),
      findings.filter(({ allowed }) => allowed),
      'finding',
    ),
  ]
}

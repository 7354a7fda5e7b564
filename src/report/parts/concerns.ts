// The report's sections on findings (what is wrong) and doubts (what stowage cannot tell).
import { distinct } from '../../kube/collections.js'
import type { Concern, SimulationResult, Verdict } from '../../questions/results.js'
import { atMost, firstOf } from '../document/bounded.js'
import type { Span } from '../document/model.js'
import { type Block, bad, type Line, paragraph, quiet, strong, unsure } from '../document/model.js'
import { describeConcern, lacksOwnSection, plainWarnings, unallowed } from '../sentences/concerns.js'
import { declarationSection } from './declarations.js'

const MAX_CONCERNS = 10

function section(
  title: Line,
  concerns: readonly Concern[],
  noun: string,
  most: number,
  closing: readonly Block[] = [],
): Block[] {
  if (concerns.length === 0) return []
  const list = firstOf(concerns, atMost(most, MAX_CONCERNS), noun, (first) => [
    { type: 'list', items: first.map(describeConcern) },
  ])
  return [{ type: 'section', title, blocks: [...list, ...closing] }]
}

/** The sections that list doubts. A single doubt that the headline already states is not repeated. */
export function doubtSections({ doubts }: Pick<Verdict, 'doubts'>, headline: Span, most = MAX_CONCERNS): Block[] {
  const open = unallowed(doubts)
  const codes = distinct(open.map(({ code }) => code))
  const toAccept = [
    paragraph(quiet(`To accept ${open.length > 1 ? 'these doubts' : 'this doubt'}: --allow ${codes.join(',')}`)),
  ]
  const isInHeadline = open.length === 1 && headline.text.includes(open[0]?.message ?? '')
  return [
    ...(isInHeadline ? toAccept : section(unsure('Doubts'), open, 'doubt', most, toAccept)),
    ...declarationSection(open),
    ...section(
      strong('Allowed doubts'),
      doubts.filter(({ allowed }) => allowed),
      'doubt',
      most,
    ),
  ]
}

/** The sections that list doubts, allowed findings, and the findings that `shouldList` picks. */
export function concernSections(
  verdict: Verdict,
  headline: Span,
  shouldList = lacksOwnSection,
  most = MAX_CONCERNS,
): Block[] {
  const { findings } = verdict
  return [
    ...doubtSections(verdict, headline, most),
    ...section(bad('Findings'), unallowed(findings).filter(shouldList), 'finding', most),
    ...section(
      strong('Allowed findings'),
      findings.filter(({ allowed }) => allowed),
      'finding',
      most,
    ),
  ]
}

/** The same for `plan` and `simulate`, whose workloads' sections say why a pod would not come back, and their warnings. */
export function runConcernSections(result: SimulationResult, headline: Span, most = MAX_CONCERNS): Block[] {
  return [
    ...concernSections(
      result,
      headline,
      (finding) => lacksOwnSection(finding) && finding.code !== 'cannot-recreate',
      most,
    ),
    ...section(unsure('Warnings'), plainWarnings(result), 'warning', most),
  ]
}

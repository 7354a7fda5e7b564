// The report's sections on findings (what is wrong) and doubts (what stowage cannot tell).
import { distinct } from '../../kube/collections.js'
import type { Concern, SimulationResult, Verdict } from '../../questions/results.js'
import { leftOut } from '../document/bounded.js'
import type { Span } from '../document/model.js'
import { type Block, bad, type Line, paragraph, quiet, strong, unsure } from '../document/model.js'
import { describeConcern, lacksOwnSection, plainWarnings, unallowed } from '../sentences/concerns.js'

const MAX_CONCERNS = 10

function section(title: Line, concerns: readonly Concern[], noun: string, closing: readonly Block[] = []): Block[] {
  if (concerns.length === 0) return []
  const items = concerns.slice(0, MAX_CONCERNS).map(describeConcern)
  return [
    {
      type: 'section',
      title,
      blocks: [{ type: 'list', items }, ...leftOut(concerns.length - MAX_CONCERNS, noun), ...closing],
    },
  ]
}

/** The sections that list doubts. A single doubt that the headline already states is not repeated. */
export function doubtSections({ doubts }: Pick<Verdict, 'doubts'>, headline: Span): Block[] {
  const open = unallowed(doubts)
  const codes = distinct(open.map(({ code }) => code))
  const toAccept = [
    paragraph(quiet(`To accept ${open.length > 1 ? 'these doubts' : 'this doubt'}: --allow ${codes.join(',')}`)),
  ]
  const isInHeadline = open.length === 1 && headline.text.includes(open[0]?.message ?? '')
  return [
    ...(isInHeadline ? toAccept : section(unsure('Doubts'), open, 'doubt', toAccept)),
    ...section(
      strong('Allowed doubts'),
      doubts.filter(({ allowed }) => allowed),
      'doubt',
    ),
  ]
}

/** The sections that list doubts, allowed findings, and the findings that `shouldList` picks. */
export function concernSections(verdict: Verdict, headline: Span, shouldList = lacksOwnSection): Block[] {
  const { findings } = verdict
  return [
    ...doubtSections(verdict, headline),
    ...section(bad('Findings'), unallowed(findings).filter(shouldList), 'finding'),
    ...section(
      strong('Allowed findings'),
      findings.filter(({ allowed }) => allowed),
      'finding',
    ),
  ]
}

/** The same for `plan` and `simulate`, whose workloads' sections say why a pod would not come back, and their warnings. */
export function runConcernSections(result: SimulationResult, headline: Span): Block[] {
  return [
    ...concernSections(result, headline, (finding) => lacksOwnSection(finding) && finding.code !== 'cannot-recreate'),
    ...section(unsure('Warnings'), plainWarnings(result), 'warning'),
  ]
}

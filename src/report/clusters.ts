// The text and Markdown reports of `plan --clusters`: one table, and then a chapter for each cluster.
import { distinct } from '../kube/collections.js'
import { plural } from '../kube/wording.js'
import type { PlanAnswer } from '../questions/answer.js'
import { type ClusterOutcome, type ClustersAnswer, exitCodeOfCluster } from '../questions/clusters.js'
import { type ExitCode, WORST_FIRST } from '../questions/verdict/exit-code.js'
import { atMost, tableOf } from './document/bounded.js'
import {
  type Block,
  bad,
  good,
  paragraph,
  quiet,
  type Report,
  type Section,
  type Span,
  strong,
  unsure,
} from './document/model.js'
import { fullestThatFits, lineCountOf, TWO_SCREENS } from './document/screens.js'
import { mainCauseBlocks } from './parts/causes.js'
import { clusterLine } from './parts/changes.js'
import { runConcernSections } from './parts/concerns.js'
import { noteBlocks } from './parts/notes.js'
import { isSmall, planReport } from './run.js'
import { unallowed } from './sentences/concerns.js'
import { byCount, someOf } from './sentences/names.js'
import { planVerdict, workloadCounts } from './sentences/verdicts.js'

/** So many rows fit in a comment whatever their names, once only the first two columns are left. */
const MAX_ROWS = 500
const MAX_ROWS_IN_TEXT = 18

const VERDICTS: Record<ExitCode, Span> = { 2: bad('error'), 1: bad('finding'), 3: unsure('doubt'), 0: good('ok') }

const isWell = (outcome: ClusterOutcome) => exitCodeOfCluster(outcome) === 0

/** Whether a cluster passes without a reservation, such as a warning or an allowed finding. */
const isPlainlyWell = ({ plan }: ClusterOutcome) => plan !== undefined && planVerdict(plan.result).tone === 'good'

function worstFirst(outcomes: readonly ClusterOutcome[]): ClusterOutcome[] {
  const rank = (each: ClusterOutcome) => WORST_FIRST.indexOf(exitCodeOfCluster(each)) + Number(isPlainlyWell(each))
  return outcomes.toSorted((a, b) => rank(a) - rank(b))
}

function headlineOf({ result: { ok, exitCode, clusters }, outcomes }: ClustersAnswer): Span {
  const namesWith = (code: ExitCode) => clusters.filter((each) => each.exitCode === code).map(({ name }) => name)
  const about = (code: ExitCode, sentenceOf: (names: string, count: number) => string) => {
    const names = namesWith(code)
    return names.length > 0 ? [sentenceOf(someOf(names), names.length)] : []
  }
  const passing = namesWith(0).length
  const all = plural(clusters.length, 'cluster')
  if (ok) {
    const text = passing > 1 ? `All ${all} pass` : `${someOf(namesWith(0))} passes`
    const reserved = outcomes.filter((each) => !isPlainlyWell(each)).map(({ name }) => name)
    return reserved.length > 0 ? unsure(`${text}, but see the result of ${someOf(reserved)}.`) : good(`${text}.`)
  }
  const sentences = [
    ...about(2, (names) => `${names} could not be planned.`),
    ...about(1, (names, count) => `${names} ${byCount(count, 'has a finding', 'have findings')}.`),
    ...about(3, (names) => `Cannot tell for ${names}.`),
    ...(clusters.length > 1 ? [`${passing} of ${all} ${byCount(passing, 'passes', 'pass')}.`] : []),
  ]
  return (exitCode === 3 ? unsure : bad)(sentences.join(' '))
}

/** A cluster's headline, but with only the codes of its doubts, whose messages are too long for a row. */
function summaryOf(outcome: ClusterOutcome): string {
  if (!outcome.plan) return outcome.error.message
  const { result } = outcome.plan
  if (exitCodeOfCluster(outcome) !== 3) return planVerdict(result).text
  const doubts = unallowed(result.doubts)
  const names = someOf(distinct(doubts.flatMap(({ workloads }) => workloads)))
  return `Cannot tell${names && ` whether ${names} will run`} [${distinct(doubts.map(({ code }) => code)).join(', ')}]`
}

function describeWorkloads({ plan }: ClusterOutcome): string {
  const counts = plan && workloadCounts(plan.result)
  return counts?.all ? `${counts.well}/${counts.all}` : ''
}

function clusterTable(outcomes: readonly ClusterOutcome[], most: number): Block[] {
  return tableOf(outcomes, {
    most: atMost(most, MAX_ROWS),
    noun: 'cluster',
    keepsRows: true,
    columns: {
      CLUSTER: ({ name }) => name,
      VERDICT: (each) => VERDICTS[exitCodeOfCluster(each)],
      WORKLOADS: describeWorkloads,
      RESULT: summaryOf,
    },
  })
}

function wholePlan(plan: PlanAnswer, room?: number): Block[] {
  const { verdict, blocks } = planReport(plan, room)
  return [paragraph(verdict), ...blocks]
}

/** What a plan that passes rests on: the cluster as it was read, and all that was allowed or assumed. */
function basisOf({ result, clusterFiles }: PlanAnswer): Block[] {
  return [
    clusterLine(result.cluster, clusterFiles),
    ...runConcernSections(result, planVerdict(result)),
    ...noteBlocks(result, result.workloads),
  ]
}

function chapter(outcome: ClusterOutcome, blocks: Block[]): Section {
  return { type: 'section', title: strong(outcome.name), folded: isWell(outcome), blocks }
}

function overviewOf(answer: ClustersAnswer, underTable: readonly Block[] = [], rows = MAX_ROWS): Report {
  const { outcomes, result } = answer
  return {
    verdict: headlineOf(answer),
    blocks: [
      ...clusterTable(worstFirst(outcomes), rows),
      ...underTable,
      ...noteBlocks({ notes: result.notes, doubts: [] }),
    ],
  }
}

/** The report for a comment, which folds the plans that pass. Errors have chapters, since its table may lose them. */
export function fullReport(answer: ClustersAnswer): Report {
  const chapters = worstFirst(answer.outcomes).map((each) =>
    chapter(each, each.plan ? wholePlan(each.plan) : [paragraph([bad('Not planned: '), each.error.message])]),
  )
  return { ...overviewOf(answer), chapters }
}

/** Why the worst cluster fails, for just under the headline. */
function worstCause(outcomes: readonly ClusterOutcome[]): Block[] {
  const failing = outcomes.flatMap(({ name, plan }) => (plan && !plan.result.ok ? [{ name, plan }] : []))
  return failing.flatMap(({ name, plan }) => mainCauseBlocks(plan.result, `Cause in ${name}`)).slice(0, 1)
}

/**
 * The report for a terminal, where the whole plans of the clusters that pass would bury the others. If that is too
 * long, only the worst cluster has its plan, and then none.
 */
export function briefReport(answer: ClustersAnswer): Report {
  const outcomes = worstFirst(answer.outcomes)
  const planned = outcomes.flatMap((each) => (each.plan ? [each] : []))
  const reportWith = (hint: string | false, chapters: readonly Section[], rows = MAX_ROWS): Report => {
    const { verdict, blocks } = overviewOf(answer, hint ? [paragraph(quiet(hint))] : [], rows)
    return { verdict, blocks: [...worstCause(outcomes), ...blocks], chapters }
  }
  const isBrief = (each: ClusterOutcome) => isWell(each) && outcomes.length > 1
  const roomy = () =>
    reportWith(
      outcomes.some(isBrief) && 'For the whole plan of a cluster that passes: --only NAME',
      planned.map((each) => chapter(each, (isBrief(each) ? basisOf : wholePlan)(each.plan))),
    )
  if (planned.every(({ plan }) => isSmall(plan.result))) return roomy()

  const hint = outcomes.length > 1 && 'For the whole plan of a cluster: --only NAME, or -o wide'
  const failing = planned.filter((each) => !isBrief(each))
  const causesOf = (some: typeof failing) =>
    some.flatMap((each) => {
      const blocks = mainCauseBlocks(each.plan.result)
      return blocks.length > 0 ? [chapter(each, blocks)] : []
    })
  const withWorst = () => {
    const others = causesOf(failing.slice(1))
    // A chapter has a blank line and a title, and the headline is repeated at the end.
    const room = TWO_SCREENS - lineCountOf(reportWith(hint, others)) - 3
    return reportWith(hint, [
      ...failing.slice(0, 1).map((each) => chapter(each, wholePlan(each.plan, room))),
      ...others,
    ])
  }
  return fullestThatFits([
    roomy,
    withWorst,
    () => reportWith(hint, causesOf(failing)),
    () => reportWith(hint, [], MAX_ROWS_IN_TEXT),
  ])
}

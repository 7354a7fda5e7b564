// The text and Markdown report of `survive`.
import type { FindingCode } from '../kube/codes.js'
import { groupBy } from '../kube/collections.js'
import { formatDuration } from '../kube/duration.js'
import { keyOf } from '../kube/objects/meta.js'
import { plural } from '../kube/wording.js'
import type { Concern, SurviveResult, Trial, WorkloadResult } from '../questions/results.js'
import { isFinding } from '../questions/workload-results.js'
import { tableOf } from './document/bounded.js'
import { type Block, bad, folded, good, quiet, type Report, type Span, strong, unsure } from './document/model.js'
import { concernSections } from './parts/concerns.js'
import { hungDrainSections } from './parts/drains.js'
import { noteBlocks } from './parts/notes.js'
import { alreadyShortSection, problemSections } from './parts/workloads.js'
import { headlineOf, lacksOwnSection } from './sentences/concerns.js'
import { someOf, titleLabel } from './sentences/names.js'
import { describeAdded } from './sentences/workload.js'

const MAX_ROWS = 15
const MAX_EXPLAINED = 3

function nounOf({ each }: SurviveResult): string {
  return each === 'node' || each === 'zone' ? each : each === 'device-pool' ? 'device pool' : `${each} value`
}

/** The workloads that the applied objects leave short, before any node is lost. */
function shortBeforeTrials({ alreadyShort }: SurviveResult): WorkloadResult[] {
  return alreadyShort.filter(isFinding)
}

/** The report's first sentence. */
export function surviveVerdict(result: SurviveResult): Span {
  const { trials, by } = result
  const [all, verb] = [plural(trials.length, nounOf(result)), by === 'drain' ? 'drained' : 'lost']
  const targets = (some: readonly Trial[]) => someOf(some.map(({ target }) => target))
  const failed = trials.filter(({ survived }) => !survived)
  const broken = shortBeforeTrials(result).map(keyOf)
  const specific =
    failed.length > 0
      ? bad(`${failed.length} of ${all} cannot be ${verb}: ${targets(failed)}.`)
      : broken.length > 0
        ? bad(`Even with nothing ${verb}, ${someOf(broken)} will not run as asked.`)
        : undefined
  const doubtful = trials.filter(({ doubts }) => doubts.length > 0)
  const headline = headlineOf(
    result,
    specific,
    (names) => `whether ${doubtful.length > 0 ? `${targets(doubtful)} can be ${verb}` : `${names} will run`}`,
  )
  if (headline) return headline
  const safe = `${trials.length === 1 ? `The only ${nounOf(result)}` : `Any one of ${all}`} can be ${verb}`
  const hasOutage = trials.some(({ outages }) => outages.length > 0)
  return hasOutage ? unsure(`${safe}, but some workloads are then down for a while.`) : good(`${safe}.`)
}

/** How one trial ended, in a few words. */
export function trialOutcome({ survived, findings, doubts, workloads, drains, outages, newNodes }: Trial): Span {
  if (!survived) {
    const hangs = drains.length > 0 && (drains.length > 1 ? `${drains.length} drains hang` : 'the drain hangs')
    const broken = workloads.filter(isFinding).map(keyOf)
    const short = broken.length > 0 && `leaves ${someOf(broken)} short`
    const specific = [hangs, short].filter(Boolean).join('; ')
    return bad(
      specific ||
        findings
          .map((code) => (code === 'outage' && outages.length > 0 ? plural(outages.length, 'outage') : code))
          .join(', '),
    )
  }
  if (doubts.length > 0) return unsure(`cannot tell: ${doubts.join(', ')}`)
  const survives = newNodes.length > 0 ? `survived, after ${describeAdded(newNodes)}` : 'survived'
  return outages.length > 0 ? unsure(`${survives}, with ${plural(outages.length, 'outage')}`) : good(survives)
}

function weakestSection(result: SurviveResult): Block[] {
  const blocks = tableOf(result.weakest, {
    most: MAX_ROWS,
    noun: 'cause',
    columns: {
      WORKLOAD: ({ workload }) => titleLabel(workload),
      WITHOUT: ({ targets }) => someOf(targets, 30),
      CAUSE: ({ cause }) => cause,
    },
  })
  return blocks.length > 0 ? [{ type: 'section', title: strong('What breaks'), blocks }] : []
}

function worstSection(result: SurviveResult): Block[] {
  const [worst] = result.trials
  if (!worst || worst.survived) return []
  const title = strong(`The worst: ${result.by === 'drain' ? 'draining' : 'losing'} ${nounOf(result)} ${worst.target}`)
  return folded(title, [...hungDrainSections(worst.drains), ...problemSections(worst.workloads, MAX_EXPLAINED)])
}

function outageSection(trials: readonly Trial[]): Block[] {
  const outages = trials.flatMap(({ target, outages }) => outages.map((outage) => ({ ...outage, target })))
  const longestFirst = outages.sort((a, b) => b.seconds - a.seconds)
  const table = tableOf([...groupBy(longestFirst, ({ workload }) => workload)], {
    most: MAX_ROWS,
    noun: 'workload',
    columns: {
      WORKLOAD: ([workload]) => titleLabel(workload),
      'DOWN FOR': ([, [longest]]) => formatDuration(longest?.seconds ?? 0),
      WITHOUT: ([, own]) => someOf(own.map(({ target }) => target)),
    },
  })
  return folded([strong('Outages'), quiet(' (these recover, but for a while have no pod serving)')], table)
}

export function surviveReport({ result }: { result: SurviveResult }): Report {
  const { trials } = result
  const ranking = tableOf(trials, {
    most: MAX_ROWS,
    noun: nounOf(result),
    columns: {
      [result.by === 'drain' ? 'DRAINED' : 'LOST']: ({ target }) => target,
      NODES: ({ nodes }) => (result.each === 'node' ? '' : `${nodes.length}`),
      RESULT: trialOutcome,
    },
  })
  const verdict = surviveVerdict(result)
  // What breaks in a trial has its own table.
  const isInNoTrial = ({ code }: Concern<FindingCode>) =>
    code === 'warning' || trials.every(({ findings }) => !findings.includes(code))
  return {
    verdict,
    blocks: [
      ...concernSections(result, verdict, (finding) => lacksOwnSection(finding) && isInNoTrial(finding)),
      ...ranking,
      ...problemSections(shortBeforeTrials(result), MAX_EXPLAINED),
      ...weakestSection(result),
      ...worstSection(result),
      ...outageSection(trials),
      ...alreadyShortSection(result.alreadyShort.filter((workload) => !isFinding(workload))),
      ...noteBlocks(result),
    ],
  }
}

// The text and Markdown report of `survive`.
import type { FindingCode } from '../kube/codes.js'
import { keyOf } from '../kube/objects/meta.js'
import { plural } from '../kube/wording.js'
import type { Concern, SurviveResult, Trial, WorkloadResult } from '../questions/results.js'
import { isFinding } from '../questions/workload-results.js'
import { type Block, bad, good, paragraph, quiet, type Report, type Span, strong, unsure } from './document/model.js'
import { asText } from './document/text.js'
import { narrowOrWide } from './document/views.js'
import { concernSections } from './parts/concerns.js'
import { noteBlocks } from './parts/notes.js'
import { type Outage, outageList, outagesIn, outageTable } from './parts/outages.js'
import { nounOf, trialSections } from './parts/trials.js'
import { weaknessSections, weaknessTable } from './parts/weaknesses.js'
import { alreadyShortSection, problemSections } from './parts/workloads.js'
import { headlineOf, lacksOwnSection } from './sentences/concerns.js'
import { someOf } from './sentences/names.js'
import { describeScope, describeUnjudged } from './sentences/scope.js'

const MAX_EXPLAINED = 3
/** The lines that plain text should fit. The list of outages takes those that the rest leaves. */
const TWO_SCREENS = 48
/** A list of up to so many outages is never cut, even if the text then runs over. */
const ALWAYS_WHOLE = 100
/** A longer list names so many findings, even if the rest leaves no room. */
const FEWEST_NAMED = 10

/** The workloads that the applied objects leave short, before any node is lost. */
function shortBeforeTrials({ alreadyShort }: SurviveResult): WorkloadResult[] {
  return alreadyShort.filter(isFinding)
}

function verdictOnTrials(result: SurviveResult): Span {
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
  const completed = trials.filter(({ drains }) => drains.length === 0).length
  if (completed < trials.length) return unsure(`${completed} of ${all} can be ${verb}.`)
  const safe = `${trials.length === 1 ? `The only ${nounOf(result)}` : `Any one of ${all}`} can be ${verb}`
  const hasOutage = trials.some(({ outages }) => outages.length > 0)
  return hasOutage ? unsure(`${safe}, but some workloads are then down for a while.`) : good(`${safe}.`)
}

/** A hang on a workload that is not judged, which the rest of the headline would not lead anyone to expect. */
function describeUnjudgedHangs({ trials }: SurviveResult): string[] {
  const hung = trials.filter(({ hangsOnUnjudged }) => hangsOnUnjudged)
  const targets = someOf(hung.map(({ target }) => target))
  return hung.length > 0 ? [`The drain of ${targets} hangs${describeUnjudged(hung)}.`] : []
}

/** The report's first sentences. */
export function surviveVerdict(result: SurviveResult): Span {
  const { text, tone } = verdictOnTrials(result)
  if (!result.scope) return { text, tone }
  const hidesFindings = tone === 'good' && result.scope.findingsLeftOut.length > 0
  return {
    text: [text, ...describeUnjudgedHangs(result), ...describeScope(result.scope)].join(' '),
    tone: hidesFindings ? 'unsure' : tone,
  }
}

function oldTrouble({ alreadyShort }: SurviveResult): Block[] {
  const workloads = alreadyShort.filter((workload) => !isFinding(workload))
  if (workloads.length === 0) return []
  const line = [
    strong('Already in trouble'),
    quiet(' (no finding; see stowage why): '),
    someOf(workloads.map(keyOf), 60),
  ]
  return narrowOrWide([paragraph(line)], alreadyShortSection(workloads))
}

function fitsTwoScreens(report: Report): boolean {
  return asText(report).trimEnd().split('\n').length <= TWO_SCREENS
}

/** The fullest form of the outages that `fits`: a table, a list of all, or a list that names the most urgent. */
function outagesThatFit(outages: readonly Outage[], fits: (blocks: readonly Block[]) => boolean): Block[] {
  if (outages.length < TWO_SCREENS && fits(outageTable(outages))) return outageTable(outages)
  if (outages.length <= ALWAYS_WHOLE || fits(outageList(outages))) return outageList(outages)
  let named = Math.min(FEWEST_NAMED, outages.filter(({ worst }) => worst.finding).length)
  let tooMany = outages.length
  while (tooMany - named > 1) {
    const middle = Math.floor((named + tooMany) / 2)
    if (fits(outageList(outages, middle))) named = middle
    else tooMany = middle
  }
  return outageList(outages, named)
}

export function surviveReport({ result }: { result: SurviveResult }): Report {
  const { trials } = result
  const verdict = surviveVerdict(result)
  // What breaks in a trial has its own table.
  const isInNoTrial = ({ code }: Concern<FindingCode>) =>
    code === 'warning' || trials.every(({ findings }) => !findings.includes(code))
  const concerns = concernSections(result, verdict, (finding) => lacksOwnSection(finding) && isInNoTrial(finding))
  const beforeTrials = [...concerns, ...problemSections(shortBeforeTrials(result), MAX_EXPLAINED)]
  const outages = outagesIn(trials)
  const wide = outageTable(outages)
  const layout = (isTight: boolean) => {
    const [table, groups, weakest] = [weaknessTable(result), trialSections(result), weaknessSections(result, isTight)]
    // What the verdict is about comes right after it.
    const above = trials.every(({ survived }) => survived)
      ? [...beforeTrials, ...groups, ...table, ...weakest]
      : [...table, ...groups, ...weakest, ...beforeTrials]
    const below = [...oldTrouble(result), ...noteBlocks(result, undefined, isTight ? 1 : undefined)]
    return (down: readonly Block[]): Report => ({ verdict, blocks: [...above, ...down, ...below] })
  }
  // A patch and the notes give way before the name of a workload that goes down does.
  const roomy = layout(false)
  const around = fitsTwoScreens(roomy(outageList(outages))) ? roomy : layout(true)
  return around(
    narrowOrWide(
      outagesThatFit(outages, (down) => fitsTwoScreens(around(down))),
      wide,
    ),
  )
}

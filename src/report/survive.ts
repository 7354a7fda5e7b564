import { groupBy } from '../kube/collections.js'
import { formatDuration } from '../kube/duration.js'
import { keyOf } from '../kube/objects/meta.js'
import { plural } from '../kube/wording.js'
import type { SurviveResult, Trial } from '../questions/results.js'
import { tableOf } from './document/bounded.js'
import { type Block, bad, folded, good, quiet, type Report, type Span, strong, unsure } from './document/model.js'
import { hungDrainSections } from './parts/drains.js'
import { noteBlocks } from './parts/notes.js'
import { alreadyShortSection, troubleSections } from './parts/workloads.js'
import { someOf, titleLabel } from './sentences/names.js'
import { describeAdded } from './sentences/workload.js'

const MOST_ROWS = 15
const MOST_EXPLAINED = 3

function nounOf({ each }: SurviveResult): string {
  return each === 'node' || each === 'zone' ? each : each === 'device-pool' ? 'device pool' : `${each} value`
}

export function surviveVerdict(result: SurviveResult): Span {
  const { trials, by } = result
  const [noun, verb] = [nounOf(result), by === 'drain' ? 'drained' : 'lost']
  const fatal = trials.filter(({ survived }) => !survived).map(({ target }) => target)
  if (fatal.length > 0)
    return bad(`${fatal.length} of ${plural(trials.length, noun)} cannot be ${verb}: ${someOf(fatal)}.`)
  const safe = `Any one of ${plural(trials.length, noun)} can be ${verb}`
  const hasOutage = trials.some(({ outages }) => outages.length > 0)
  return hasOutage ? unsure(`${safe}, but some workloads are then down for a while.`) : good(`${safe}.`)
}

export function trialOutcome({ survived, workloads, drains, outages, newNodes }: Trial): Span {
  if (!survived) {
    const hangs = drains.length > 0 && (drains.length > 1 ? `${drains.length} drains hang` : 'the drain hangs')
    const short = workloads.length > 0 && `leaves ${someOf(workloads.map(keyOf), 50)} short`
    return bad([hangs, short].filter(Boolean).join('; '))
  }
  const survives = newNodes.length > 0 ? `survived, after ${describeAdded(newNodes)}` : 'survived'
  return outages.length > 0 ? unsure(`${survives}, with ${plural(outages.length, 'outage')}`) : good(survives)
}

function weakestSection(result: SurviveResult): Block[] {
  const blocks = tableOf(result.weakest, {
    most: MOST_ROWS,
    noun: 'cause',
    columns: {
      WORKLOAD: ({ workload }) => titleLabel(workload),
      WITHOUT: ({ targets }) => someOf(targets, 30),
      CAUSE: ({ cause }) => cause,
    },
  })
  return blocks.length > 0 ? [{ type: 'section', title: strong('What breaks'), blocks }] : []
}

function worstSection([worst]: readonly Trial[]): Block[] {
  if (!worst || worst.survived) return []
  const explained = troubleSections(worst.workloads, MOST_EXPLAINED)
  return folded(strong(`The worst: without ${worst.target}`), [...hungDrainSections(worst.drains), ...explained])
}

function outageSection(trials: readonly Trial[]): Block[] {
  const outages = trials.flatMap(({ target, outages }) => outages.map((outage) => ({ ...outage, target })))
  const longestFirst = outages.sort((a, b) => b.seconds - a.seconds)
  const table = tableOf([...groupBy(longestFirst, ({ workload }) => workload)], {
    most: MOST_ROWS,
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
    most: MOST_ROWS,
    noun: nounOf(result),
    columns: {
      [result.by === 'drain' ? 'DRAINED' : 'LOST']: ({ target }) => target,
      NODES: ({ nodes }) => (result.each === 'node' ? '' : `${nodes.length}`),
      RESULT: trialOutcome,
    },
  })
  return {
    verdict: surviveVerdict(result),
    blocks: [
      ...ranking,
      ...weakestSection(result),
      ...worstSection(trials),
      ...outageSection(trials),
      ...alreadyShortSection(result.alreadyShort),
      ...noteBlocks(result.notes),
    ],
  }
}

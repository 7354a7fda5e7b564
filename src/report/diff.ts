// The text and Markdown report of `diff`.
import { sumOf } from '../kube/collections.js'
import { describeRoom } from '../questions/changes/room.js'
import { countStranded, groupByBlame, type SameBlame } from '../questions/diff/same-blame.js'
import type { DiffResult, PoolRoom, ShortWorkload, StrandedWorkload } from '../questions/results.js'
import { describeFirst, leftOut, tableOf } from './document/bounded.js'
import { type Block, bad, paragraph, quiet, type Report, spansOf, strong, unsure } from './document/model.js'
import { narrowOrWide, onlyIn } from './document/views.js'
import { causeTable } from './parts/causes.js'
import { clusterLine } from './parts/changes.js'
import { concernSections } from './parts/concerns.js'
import { noteBlocks } from './parts/notes.js'
import {
  blameTitle,
  changeLines,
  describePods,
  describeStranded,
  describeTrials,
  diffVerdict,
  shortLabel,
} from './sentences/diff.js'
import { describeMessage, describeUnreplaced, mainCause } from './sentences/problems.js'

const MAX_SECTIONS = { narrow: 2, wide: 30 }
const MAX_OTHER_CAUSES = 6
const MAX_WORKLOADS = 30
const MAX_UNREPLACED = 3
const MAX_NOTES = 2
const MAX_CAUSES = 4
/** The more causes there are to show, the less room is left for the other changes. */
const MAX_CHANGES = { byCauses: [24, 8, 5], narrow: 3, wide: 200 }
const MAX_POOLS = { narrow: 3, wide: 30 }
/** The notes that say how far the comparison can be trusted, and so are always shown. */
const ABOUT_READINGS = ['reversed', 'not-compared']

function obstacleOf({ causes, message }: StrandedWorkload): string {
  return mainCause(causes) ?? message ?? ''
}

function obstacleBlocks(workload: StrandedWorkload): Block[] {
  const { causes = [], message } = workload
  if (causes.length === 0) return message ? [paragraph(describeMessage(message))] : []
  return [paragraph(`What keeps ${shortLabel(workload)} off each node:`), ...causeTable(causes, MAX_CAUSES)]
}

/** Plain text has the nodes' causes for the first section only, so that the other causes stay in sight. */
function blameSection(group: SameBlame, position: number, isInHeadline: boolean): Block {
  const [first] = group
  const obstacles = obstacleBlocks(first)
  const inShort = obstacleOf(first) ? [paragraph(quiet(`${shortLabel(first)}: ${obstacleOf(first)}`))] : []
  const workloads = tableOf(group.length > 1 ? group : [], {
    most: MAX_WORKLOADS,
    noun: 'workload',
    columns: { WORKLOAD: shortLabel, PODS: (each) => `${countStranded([each])}`, 'BLOCKED BY': obstacleOf },
  })
  const details = narrowOrWide(position === 0 ? obstacles : inShort, [...obstacles, ...workloads])
  const trials = describeTrials(group)
  if (isInHeadline && trials) {
    const whose = group.length > 1 ? [paragraph(`${describeStranded(group, 80)}.`)] : []
    return { type: 'section', title: trials, blocks: [...whose, ...details] }
  }
  return {
    type: 'section',
    title: (first.explanation === 'changes' ? bad : unsure)(blameTitle(group, position === 0 ? 3 : 2)),
    blocks: [paragraph(`${describeStranded(group, 80)}. ${trials}`.trim()), ...details],
  }
}

/** A section for each cause. If there are several, plain text gives all but the first a row each. */
function blameBlocks(groups: readonly SameBlame[], headline: string): Block[] {
  const sections = describeFirst(groups, MAX_SECTIONS.wide, 'cause', (group, position) =>
    blameSection(group, position, groups.length === 1 && headline.includes(blameTitle(group))),
  )
  if (groups.length <= MAX_SECTIONS.narrow) return sections
  const rows = tableOf(groups.slice(1), {
    most: { narrow: MAX_OTHER_CAUSES, wide: groups.length },
    noun: 'cause',
    plain: true,
    columns: {
      PODS: (group) => describePods(countStranded(group), group, 0),
      CAUSE: (group) => blameTitle(group, 1).replace(/^Cause: /, ''),
    },
  })
  return narrowOrWide(
    [...sections.slice(0, 1), { type: 'section', title: strong('Other causes'), blocks: rows }],
    sections,
  )
}

function unreplacedSection({ unreplaced }: DiffResult): Block[] {
  if (unreplaced.length === 0) return []
  const blocks = tableOf(unreplaced, {
    most: { narrow: MAX_UNREPLACED, wide: MAX_WORKLOADS },
    noun: 'workload',
    plain: true,
    columns: { WORKLOAD: shortLabel, CAUSE: ({ message, causes }) => describeUnreplaced(message, causes) },
  })
  return [{ type: 'section', title: bad('Not replaced while their nodes are down'), blocks }]
}

function shortLine(title: string, workloads: readonly ShortWorkload[], side: 'before' | 'after'): Block[] {
  if (workloads.length === 0) return []
  const pods = sumOf(workloads, (each) => each[side].pending + each[side].unmade)
  const line = (room: number) => [paragraph([strong(title), ` ${describePods(pods, workloads, room)}`])]
  return narrowOrWide(line(80), line(2000))
}

function changeSection({ changes, stranded }: DiffResult, most: number): Block[] {
  const blamed = new Set(stranded.flatMap((each) => each.changes.map(({ id }) => id)))
  const others = changes.filter(({ id }) => !blamed.has(id))
  const list = (lines: readonly string[], most: number, where?: string): Block[] => [
    { type: 'list', items: lines.slice(0, most) },
    ...leftOut(lines.length - most, 'line', where),
  ]
  const section = (title: string, blocks: Block[]): Block[] => [{ type: 'section', title: strong(title), blocks }]
  const lines = changeLines(others, others.length > most ? 2 : most)
  const title = `${blamed.size > 0 ? 'Other changes' : 'Changes'} (${others.length})`
  return narrowOrWide(
    others.length > 0 ? section(title, list(lines, most, '-o wide shows more')) : [],
    changes.length > 0
      ? section(`Changes (${changes.length})`, list(changeLines(changes, MAX_CHANGES.wide / 4), MAX_CHANGES.wide))
      : [],
  )
}

function roomSection(pools: readonly PoolRoom[]): Block[] {
  if (pools.length === 0) return []
  const lostShare = ({ resources }: PoolRoom) =>
    Math.max(...resources.map(({ free, freeBefore }) => (freeBefore > 0 ? 1 - free / freeBefore : -1)))
  const table = tableOf(
    pools.toSorted((a, b) => lostShare(b) - lostShare(a)),
    {
      most: MAX_POOLS,
      noun: 'pool',
      plain: true,
      columns: {
        POOL: ({ selector }) => (selector === '' ? 'all nodes' : (selector ?? 'other nodes')),
        FREE: ({ resources }) =>
          resources
            .filter(({ free, freeBefore }) => free !== freeBefore)
            .map(
              ({ resource, free, freeBefore }) =>
                `${resource} ${describeRoom(resource, freeBefore)} -> ${describeRoom(resource, free)}`,
            )
            .join(', '),
      },
    },
  )
  return [{ type: 'section', title: strong('Free room'), blocks: table }]
}

export function diffReport({ result }: { result: DiffResult }): Report {
  const groups = groupByBlame(result.stranded)
  const verdict = diffVerdict(result, groups)
  const doubted = new Set(result.doubts.map(({ message }) => message))
  const caveats = result.notes.filter(({ code, message }) => ABOUT_READINGS.includes(code) && !doubted.has(message))
  const readings = (['before', 'after'] as const).flatMap((side) => {
    const block = clusterLine(result[side])
    return block.type === 'paragraph' ? [[strong(`${side.toUpperCase()} `), ...spansOf(block.line)]] : []
  })
  return {
    verdict,
    blocks: [
      ...blameBlocks(groups, verdict.text),
      ...unreplacedSection(result),
      ...concernSections(result, verdict),
      ...describeFirst(caveats, { narrow: 2, wide: 50 }, 'note', ({ message }) => paragraph(unsure(message))),
      ...shortLine('No longer Pending:', result.recovered, 'before'),
      ...shortLine('Already Pending:', result.alreadyShort, 'after'),
      ...changeSection(result, MAX_CHANGES.byCauses[groups.length] ?? MAX_CHANGES.narrow),
      ...onlyIn(groups.length > 1 ? { wide: true } : {}, roomSection(result.pools)),
      ...onlyIn({ wide: true }, [{ type: 'list', items: readings }]),
      ...noteBlocks(
        { ...result, notes: result.notes.filter((note) => !caveats.includes(note)) },
        result.stranded,
        groups.length > 1 ? 0 : MAX_NOTES,
      ),
    ],
  }
}

import { sumOf } from '../../kube/collections.js'
import { plural } from '../../kube/wording.js'
import { nodeCountOf } from '../../questions/causes.js'
import type { CauseGroup, SimulationResult } from '../../questions/results.js'
import { tableOf } from '../document/bounded.js'
import { type Block, type Line, paragraph, quiet } from '../document/model.js'
import { narrowOrWide } from '../document/views.js'
import { describeMainCauses } from '../sentences/main-causes.js'
import { someOf } from '../sentences/names.js'
import { describeCauses, describeOtherPools, ownPool } from '../sentences/problems.js'

/** Plain text shows groups for as long as they take no more lines than this, and at least one. */
const MAX_LINES = 6

function causeLines(group: CauseGroup, withExamples: boolean): Line[] {
  return describeCauses(group).flatMap(({ cause, example }, position) => [
    position > 0 ? `and ${cause}` : cause,
    ...(example && withExamples ? [quiet(`  ${example}`)] : []),
  ])
}

function rowsOf(groups: readonly CauseGroup[], most: number, withExamples: (group: CauseGroup) => boolean): Block[] {
  return tableOf(groups, {
    most,
    noun: 'group',
    plain: true,
    columns: {
      NODES: (group) => plural(nodeCountOf(group), 'node'),
      NAMES: (group) => someOf(group.nodes, 32, nodeCountOf(group)),
      'BLOCKED BY': (group) => ({ lines: causeLines(group, withExamples(group)) }),
    },
  })
}

/** The first groups of the pod's own pool, and one line for all other nodes. Examples go first if room is short. */
function gistOf(groups: readonly CauseGroup[], most: number): Block[] {
  const own = ownPool(groups)
  const lines = (some: readonly CauseGroup[], withExamples: (group: CauseGroup) => boolean) =>
    sumOf(some, (group) => causeLines(group, withExamples(group)).length)
  const hasRoom = lines(own, () => true) <= MAX_LINES
  const withExamples = (group: CauseGroup) => hasRoom || group === own[0]
  const shown = own
    .slice(0, most)
    .filter((_, position) => position === 0 || lines(own.slice(0, position + 1), withExamples) <= MAX_LINES)
  const rest = sumOf(own.slice(shown.length), nodeCountOf)
  const closing = [
    ...(rest > 0 ? [`... and ${plural(rest, 'more node')}; -o wide shows why.`] : []),
    describeOtherPools(groups) ?? [],
  ].flat()
  return [
    ...rowsOf(shown, most, withExamples),
    ...(closing.length > 0 ? [paragraph(quiet(`  ${closing.join(' ')}`))] : []),
  ]
}

/**
 * The table of why a pod does not fit: one row for each group of nodes that are blocked for the same reasons. Plain
 * text has only the nodes that the pod was meant for.
 */
export function causeTable(groups: readonly CauseGroup[], most: number): Block[] {
  const others = groups.length - ownPool(groups).length
  return narrowOrWide(
    gistOf(groups, most),
    rowsOf(groups, most + Math.min(others, most), () => true),
  )
}

/** The main causes of a run's findings, for just under its headline. */
export function mainCauseBlocks(result: SimulationResult, label?: string): Block[] {
  const spans = describeMainCauses(result, label)
  return spans.length > 0 ? [paragraph(spans)] : []
}

import { plural } from '../../kube/wording.js'
import type { CauseGroup } from '../../questions/results.js'
import { tableOf } from '../document/bounded.js'
import { type Block, type Line, quiet } from '../document/model.js'
import { someOf } from '../sentences/names.js'
import { describeCauses } from '../sentences/problems.js'

function causeLines(group: CauseGroup): Line[] {
  return describeCauses(group).flatMap(({ cause, example }, position) => [
    position > 0 ? `and ${cause}` : cause,
    ...(example ? [quiet(`  ${example}`)] : []),
  ])
}

/** The table of why a pod does not fit: one row for each group of nodes that are blocked for the same reasons. */
export function causeTable(groups: readonly CauseGroup[], most: number): Block[] {
  return tableOf(groups, {
    most,
    noun: 'group',
    plain: true,
    columns: {
      NODES: ({ nodes }) => plural(nodes.length, 'node'),
      NAMES: ({ nodes }) => someOf(nodes, 32),
      'BLOCKED BY': (group) => ({ lines: causeLines(group) }),
    },
  })
}

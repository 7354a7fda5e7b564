import { plural } from '../../kube/wording.js'
import type { CauseGroup } from '../../questions/results.js'
import { tableOf } from '../document/bounded.js'
import { type Block, type Line, quiet } from '../document/model.js'
import { someOf } from '../sentences/names.js'
import { describeCause } from '../sentences/problems.js'

function causeLines(group: CauseGroup): Line[] {
  return group.causes.map((_, position) => {
    const [cause, example] = describeCause(group, position)
    const text = position > 0 ? `and ${cause}` : cause
    return example ? [text, quiet(` (${example})`)] : text
  })
}

export function causeTable(groups: readonly CauseGroup[], most: number): Block[] {
  return tableOf(groups, {
    most,
    noun: 'group',
    plain: true,
    columns: {
      NODES: ({ nodes }) => plural(nodes.length, 'node'),
      NAMES: ({ nodes }) => someOf(nodes, 34),
      'BLOCKED BY': (group) => ({ lines: causeLines(group) }),
    },
  })
}

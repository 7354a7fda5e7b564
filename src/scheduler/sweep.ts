import type { Node } from '../cluster/node.js'
import type { Rows } from '../cluster/partitions.js'
import type { Rulebook } from './rulebook.js'

let scratch = { rows: new Int32Array(0), totals: new Float64Array(0), scores: new Float64Array(0) }

/**
 * The nodes of a cell that pass the filters which depend on the node alone, with their own scores. It asks one plugin
 * at a time about all of them, which is several times quicker than node by node. The next sweep overwrites the answer.
 */
export function sweep(rules: Rulebook, cell: Rows): { rows: Rows; scores: Float64Array } {
  const { length } = cell
  if (scratch.rows.length < length) {
    scratch = { rows: new Int32Array(length), totals: new Float64Array(length), scores: new Float64Array(length) }
  }
  const { totals, scores } = scratch
  const nodeAt = (index: number) => rules.index.nodes[index] as Node

  let rows: Rows = scratch.rows.subarray(0, length)
  rows.set(cell)
  for (const filter of rules.nodeFilters) {
    rows = filter.sift?.(rows) ?? rows.filter((index) => filter.passes(nodeAt(index)))
  }

  const count = rows.length
  totals.fill(0, 0, count)
  for (const { weight, scorer } of rules.nodeScorers) {
    if (scorer.scoreAll) scorer.scoreAll(rows, scores)
    else for (let each = 0; each < count; each++) scores[each] = scorer.score(nodeAt(rows[each] ?? 0))
    for (let each = 0; each < count; each++) totals[each] = (totals[each] ?? 0) + weight * (scores[each] ?? 0)
  }
  return { rows, scores: totals }
}

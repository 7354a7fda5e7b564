import type { Node } from '../cluster/node.js'
import type { Rows } from '../cluster/partitions.js'
import type { PreparedPlugins } from './prepared-plugins.js'

function columnsFor(length: number) {
  const [distinct, rows, seen] = [new Int32Array(length), new Int32Array(length), new Uint8Array(length)]
  return { distinct, seen, rows, totals: new Float64Array(length), scores: new Float64Array(length) }
}

let scratch = columnsFor(0)

/** Getting a typed array costs as much as a sweep of it, so each function here overwrites its last answer. */
function scratchFor({ length }: readonly Node[]): typeof scratch {
  if (scratch.rows.length < length) scratch = columnsFor(length)
  return scratch
}

/** The rows of those of `some` that are among `all`, each once. */
export function distinctRows(some: readonly Node[], all: readonly Node[]): Rows {
  const { distinct, seen } = scratchFor(all)
  let count = 0
  for (const node of some) {
    const { index } = node
    if (all[index] !== node || seen[index] === 1) continue
    seen[index] = 1
    distinct[count++] = index
  }
  for (let each = 0; each < count; each++) seen[distinct[each] ?? 0] = 0
  return distinct.subarray(0, count)
}

/**
 * Those of some nodes that pass the filters which depend on the node alone, with their own scores. It asks one plugin
 * at a time about all of them, which is several times quicker than node by node.
 */
export function filterAndScore(rules: PreparedPlugins, some: Rows): { rows: Rows; scores: Float64Array } {
  const { nodes } = rules.index
  const { totals, scores, rows: all } = scratchFor(nodes)
  const nodeAt = (index: number) => nodes[index] as Node

  let rows: Rows = all.subarray(0, some.length)
  rows.set(some)
  for (const filter of rules.nodeFilters) {
    rows = filter.keepPassing?.(rows) ?? rows.filter((index) => filter.passes(nodeAt(index)))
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

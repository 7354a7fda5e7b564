import type { Node } from '../cluster/node.js'
import { sumOf } from '../kube/collections.js'
import type { PreparedPlugins } from './prepared-plugins.js'

export interface ScoredNode {
  readonly node: Node
  /** Weighted, by plugin. */
  readonly byPlugin: ReadonlyMap<string, number>
  readonly total: number
}

/** Every feasible node with each plugin's score, best first and then by name. */
export function scoreFeasibleNodes(rules: PreparedPlugins): ScoredNode[] {
  const feasible = rules.possibleNodes.filter((node) => rules.fitsOn(node))
  const contenders = feasible.map((node) => ({ node, size: 1 }))
  const columns = [
    ...rules.relativeScorers.map((each) => ({ ...each, scores: each.scorer.scores(contenders) })),
    ...rules.nodeScorers.map((each) => ({ ...each, scores: feasible.map((node) => each.scorer.score(node)) })),
  ]
  const rows = feasible.map((node, row) => {
    const byPlugin = new Map(columns.map(({ plugin, weight, scores }) => [plugin, weight * (scores[row] ?? 0)]))
    return { node, byPlugin, total: sumOf(byPlugin.values(), (score) => score) }
  })
  return rows.sort((a, b) => b.total - a.total)
}

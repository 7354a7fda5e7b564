import type { Node } from '../../cluster/node.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { RelativeScorer } from '../plugin.js'
import { drawLevel, hashOfShape } from '../ranking.js'
import type { Scheduler } from '../scheduler.js'

/** Narrows the choice of a node for one member of a gang, as to a rack. */
export interface NodeChoice {
  /** In order of name. */
  readonly nodes: readonly Node[]
  /** By plugin name, scores that depend on the pod's gang. They take the place of that plugin's relative scores. */
  readonly scorers?: ReadonlyMap<string, Pick<RelativeScorer, 'scores'>> | undefined
}

/** The best node of a choice, or of the whole cluster if there is none. */
export function bestNodeAmong(scheduler: Scheduler, shape: PodShape, choice: NodeChoice | undefined): Node | undefined {
  if (!choice) return scheduler.bestNode(shape)
  const plugins = scheduler.pluginsFor(shape)
  const groups = choice.nodes.flatMap((node) =>
    plugins.isCandidate(node) && plugins.fitsOn(node) ? { node, size: 1 } : [],
  )
  const relative = plugins.relativeScorers.map(({ plugin, weight, scorer }) => {
    return { weight, scores: (choice.scorers?.get(plugin) ?? scorer).scores(groups) }
  })
  const { tieBreaker, log } = plugins.cluster.chance
  const shapeHash = tieBreaker ? hashOfShape(shape) : 0
  let best: { node: Node; total: number; draw: number } | undefined
  for (const [row, { node }] of groups.entries()) {
    const total = relative.reduce(
      (sum, { weight, scores }) => sum + weight * (scores[row] ?? 0),
      plugins.nodeScore(node),
    )
    const draw = tieBreaker ? drawLevel(tieBreaker, shapeHash, node) : 0
    if (!best || (total - best.total || draw - best.draw) > 0) best = { node, total, draw }
  }
  if (best) log.record(best.node, groups.length, true)
  return best?.node
}

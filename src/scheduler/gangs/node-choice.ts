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
  const feasible = choice.nodes.filter((node) => plugins.isCandidate(node) && plugins.fitsOn(node))
  const groups = feasible.map((node) => ({ node, size: 1 }))
  const totals = feasible.map((node) => plugins.nodeScore(node))
  for (const { plugin, weight, scorer } of plugins.relativeScorers) {
    const scores = (choice.scorers?.get(plugin) ?? scorer).scores(groups)
    for (let row = 0; row < totals.length; row++) totals[row] = (totals[row] ?? 0) + weight * (scores[row] ?? 0)
  }
  const highest = totals.reduce((most, total) => Math.max(most, total), 0)
  const tied = feasible.filter((_, row) => totals[row] === highest)
  const { tieBreaker, log } = plugins.cluster.chance
  if (tieBreaker) {
    const shapeHash = hashOfShape(shape)
    tied.sort((a, b) => drawLevel(tieBreaker, shapeHash, b) - drawLevel(tieBreaker, shapeHash, a))
  }
  const [best] = tied
  if (best) log.record(best, feasible.length, true)
  return best
}

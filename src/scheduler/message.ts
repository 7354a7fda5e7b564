import { compareText } from '../kube/collections.js'
import type { Rulebook } from './rulebook.js'

export interface Refusal {
  /** kube-scheduler's sentence. What it adds about preemption differs from release to release, and is left out. */
  readonly message: string
  /** Whether a node was left out only because we cannot tell. */
  readonly uncertain: boolean
}

/** What kube-scheduler says of a pod that fits no node. */
export function refusalOf(rules: Rulebook): Refusal {
  const { vetoes, shortlist, candidates, index } = rules
  const start = `0/${index.nodes.length} nodes are available:`
  const veto = vetoes.find(({ unqueued }) => unqueued) ?? vetoes[0]
  if (veto) {
    const message = veto.unqueued ? veto.reason : `${start} ${veto.reason}.`
    return { message, uncertain: vetoes.every(({ uncertain }) => uncertain) }
  }
  if (shortlist?.names.size === 0) {
    const [plugin, ...others] = shortlist.plugins
    const who = others.length > 0 ? `plugin(s) [${shortlist.plugins.join(' ')}] simultaneously` : `plugin ${plugin}`
    return { message: `${start} node(s) didn't satisfy ${who}.`, uncertain: false }
  }

  const counts = new Map<string, number>()
  let uncertain = false
  for (const node of candidates) {
    const blockers = rules.firstBlockers(node)
    let previous = ''
    for (const { reason } of blockers) {
      if (reason !== previous) counts.set(reason, (counts.get(reason) ?? 0) + 1)
      previous = reason
    }
    uncertain ||= blockers[0]?.uncertain === true && rules.blockers(node).every((blocker) => blocker.uncertain)
  }
  if (shortlist && candidates.length < index.nodes.length) {
    const reason = `node(s) didn't satisfy plugin(s) [${shortlist.plugins.join(' ')}]`
    counts.set(reason, index.nodes.length - candidates.length)
  }
  const reasons = [...counts].map(([reason, count]) => `${count} ${reason}`).sort(compareText)
  return { message: `${start} ${reasons.join(', ')}.`, uncertain }
}

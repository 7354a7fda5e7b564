import { compareText } from '../kube/collections.js'
import type { Caveat } from '../kube/notes.js'
import type { Blocker } from './plugin.js'
import type { PreparedPlugins } from './prepared-plugins.js'

export interface PendingReason {
  /** kube-scheduler's sentence. What it adds about preemption differs from release to release, and is left out. */
  readonly message: string
  /** Set if a node was left out only because we cannot tell. */
  readonly caveat?: Caveat | undefined
}

/** One blocker that is certain settles the matter. */
function sharedCaveat(blockers: readonly Blocker[]): Caveat | undefined {
  return blockers.every(({ caveat }) => caveat) ? blockers[0]?.caveat : undefined
}

/** What kube-scheduler says of a pod that fits no node. */
export function pendingReasonOf(rules: PreparedPlugins): PendingReason {
  const { preFilterBlockers, preFilterResult, candidates, index } = rules
  const start = `0/${index.nodes.length} nodes are available:`
  const preFilterBlocker = preFilterBlockers.find(({ stage }) => stage !== 'PreFilter') ?? preFilterBlockers[0]
  if (preFilterBlocker) {
    const message =
      preFilterBlocker.stage === 'PreFilter' ? `${start} ${preFilterBlocker.reason}.` : preFilterBlocker.reason
    return { message, caveat: sharedCaveat(preFilterBlockers) }
  }
  if (preFilterResult?.names.size === 0) {
    const [plugin, ...others] = preFilterResult.plugins
    const who =
      others.length > 0 ? `plugin(s) [${preFilterResult.plugins.join(' ')}] simultaneously` : `plugin ${plugin}`
    return { message: `${start} node(s) didn't satisfy ${who}.` }
  }

  const counts = new Map<string, number>()
  let caveat: Caveat | undefined
  for (const node of candidates) {
    const blockers = rules.firstBlockers(node)
    let previous = ''
    for (const { reason } of blockers) {
      if (reason !== previous) counts.set(reason, (counts.get(reason) ?? 0) + 1)
      previous = reason
    }
    caveat ??= blockers[0]?.caveat && sharedCaveat(rules.blockers(node))
  }
  if (preFilterResult && candidates.length < index.nodes.length) {
    const reason = `node(s) didn't satisfy plugin(s) [${preFilterResult.plugins.join(' ')}]`
    counts.set(reason, index.nodes.length - candidates.length)
  }
  const reasons = [...counts].map(([reason, count]) => `${count} ${reason}`).sort(compareText)
  return { message: `${start} ${reasons.join(', ')}.`, caveat }
}

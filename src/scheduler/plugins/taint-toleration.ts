import type { Node } from '../../cluster/node.js'
import type { Features } from '../../kube/features.js'
import type { Taint } from '../../kube/objects/pod.js'
import { formatTaint, isTolerated, repellingTaints } from '../../kube/tolerations.js'
import { type Blocker, MAX_SCORE, type Plugin, scaledToLargest } from '../plugin.js'

function reasonFor({ key, value = '' }: Taint, { taintReasonNamesTaint }: Features): string {
  return `node(s) had untolerated taint${taintReasonNamesTaint ? ` {${key}: ${value}}` : '(s)'}`
}

function blockerFor(taint: Taint, reason: string): Blocker {
  return {
    reason,
    status: 'UnschedulableAndUnresolvable',
    cause: { type: 'taint', taint },
    describe: () => ({ summary: `taint ${formatTaint(taint)}`, detail: `${formatTaint(taint)} is not tolerated` }),
  }
}

/** Keeps a pod off nodes whose taints it does not tolerate. PreferNoSchedule taints only lower the score. */
export const taintToleration: Plugin = {
  name: 'TaintToleration',
  prepare({ spec: { tolerations } }, { index, features }) {
    const dependsOn = [index.taintClasses]
    const isDisliked = (taint: Taint) => taint.effect === 'PreferNoSchedule' && !isTolerated(taint, tolerations)
    const dislikes = ({ taints }: Node) => taints.reduce((count, taint) => count + Number(isDisliked(taint)), 0)
    return {
      filters: [
        {
          kind: 'group',
          dependsOn,
          passes: ({ taints }) => taints.length === 0 || repellingTaints(taints, tolerations).length === 0,
          // Upstream gives one reason for a node: that for its first such taint.
          blockers: ({ taints }) =>
            repellingTaints(taints, tolerations).map((taint, _, [first = taint]) =>
              blockerFor(taint, reasonFor(first, features)),
            ),
        },
      ],
      scorer: {
        kind: 'relative',
        dependsOn,
        scores: (groups) => scaledToLargest(groups.map(({ node }) => dislikes(node))).map((score) => MAX_SCORE - score),
      },
    }
  },
}

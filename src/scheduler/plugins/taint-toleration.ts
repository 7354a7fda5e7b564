import type { Node } from '../../cluster/node.js'
import type { Taint } from '../../kube/objects/pod.js'
import { formatTaint, isTolerated, repellingTaints } from '../../kube/tolerations.js'
import { type Blocker, MAX_SCORE, type Plugin, scaledToLargest } from '../plugin.js'

function blockerFor(taint: Taint): Blocker {
  return {
    reason: 'node(s) had untolerated taint(s)',
    status: 'UnschedulableAndUnresolvable',
    cause: { type: 'taint', taint },
    describe: () => ({ summary: `taint ${formatTaint(taint)}`, detail: `${formatTaint(taint)} is not tolerated` }),
  }
}

/** Keeps a pod off nodes whose taints it does not tolerate. PreferNoSchedule taints only lower the score. */
export const taintToleration: Plugin = {
  name: 'TaintToleration',
  prepare({ spec: { tolerations } }, { index }) {
    const dependsOn = [index.taintClasses]
    const isDisliked = (taint: Taint) => taint.effect === 'PreferNoSchedule' && !isTolerated(taint, tolerations)
    const dislikes = ({ taints }: Node) => taints.reduce((count, taint) => count + Number(isDisliked(taint)), 0)
    return {
      filters: [
        {
          kind: 'group',
          dependsOn,
          passes: ({ taints }) => taints.length === 0 || repellingTaints(taints, tolerations).length === 0,
          blockers: ({ taints }) => repellingTaints(taints, tolerations).map(blockerFor),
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

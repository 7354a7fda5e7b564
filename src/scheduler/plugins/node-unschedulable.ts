import { isTolerated } from '../../kube/tolerations.js'
import { UNSCHEDULABLE_TAINT } from '../../kube/well-known.js'
import { type Blocker, type Plugin, sameOnEveryNode } from '../plugin.js'

export const CORDON_TAINT = { key: UNSCHEDULABLE_TAINT, effect: 'NoSchedule' }

const CORDONED: Blocker = {
  reason: 'node(s) were unschedulable',
  status: 'UnschedulableAndUnresolvable',
  cause: { type: 'cordon' },
  describe: () => sameOnEveryNode('cordoned'),
}

/** Keeps a pod off cordoned nodes, unless it tolerates the cordon's taint. */
export const nodeUnschedulable: Plugin = {
  name: 'NodeUnschedulable',
  prepare({ spec }, { index }) {
    if (isTolerated(CORDON_TAINT, spec.tolerations)) return {}
    return {
      filters: [
        {
          kind: 'group',
          dependsOn: [index.taintClasses],
          passes: (node) => !node.unschedulable,
          blockers: () => [CORDONED],
        },
      ],
    }
  },
}

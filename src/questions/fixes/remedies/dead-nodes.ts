import { distinct } from '../../../kube/collections.js'
import type { Taint } from '../../../kube/objects/pod.js'
import { formatTaint } from '../../../kube/tolerations.js'
import { OUT_OF_SERVICE_TAINT } from '../../../kube/well-known.js'
import { listSome } from '../../../kube/wording.js'
import type { Simulation } from '../../../simulation/simulation.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { isStuckTerminating } from '../../dead-nodes.js'
import { COST, type Remedy } from '../remedy.js'
import { kubectl } from './commands.js'

const SHUT_DOWN: Taint = { key: OUT_OF_SERVICE_TAINT, value: 'nodeshutdown', effect: 'NoExecute' }

/** Frees the names and volumes that its pods hold on dead nodes. */
export function takeOutOfService({ allPods }: Workload): Remedy[] {
  const names = distinct(allPods.filter(isStuckTerminating).flatMap(({ node }) => node?.name ?? [])).sort()
  const taintAll = (later: Simulation) => {
    for (const name of names) {
      const node = later.cluster.nodesByName.get(name)
      if (node && !node.alive) later.taint(node, SHUT_DOWN)
    }
  }
  const remedy: Remedy = {
    topic: 'dead nodes',
    summary: `taint ${listSome(names)} out-of-service`,
    action: kubectl('taint', 'node', ...names, formatTaint(SHUT_DOWN)),
    givesUp: 'if a node is only cut off and not down, two pods may then write to one volume',
    cost: COST.deadNodes,
    performAtRest: taintAll,
  }
  return names.length > 0 ? [remedy] : []
}

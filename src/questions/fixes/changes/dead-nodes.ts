import { distinct } from '../../../kube/collections.js'
import type { Taint } from '../../../kube/objects/pod.js'
import { formatTaint } from '../../../kube/tolerations.js'
import { OUT_OF_SERVICE_TAINT } from '../../../kube/well-known.js'
import { listSome } from '../../../kube/wording.js'
import { addTaint } from '../../../simulation/node-edits.js'
import type { Simulation } from '../../../simulation/simulation.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { isStuckTerminating } from '../../dead-nodes.js'
import { COST, type FixChange } from '../fix-change.js'
import { kubectl } from './commands.js'

const SHUT_DOWN: Taint = { key: OUT_OF_SERVICE_TAINT, value: 'nodeshutdown', effect: 'NoExecute' }

const TOPIC = 'dead nodes'

/** Taints the dead nodes that hold the workload's pods `out-of-service`, which frees those pods' names and volumes. */
export function takeOutOfService({ allPods }: Workload): FixChange[] {
  const names = distinct(allPods.filter(isStuckTerminating).flatMap(({ node }) => node?.name ?? [])).sort()
  const taintAll = (trialSim: Simulation) => {
    for (const name of names) {
      const node = trialSim.cluster.nodesByName.get(name)
      if (node && !node.alive) addTaint(trialSim.api, node, SHUT_DOWN)
    }
  }
  const change: FixChange = {
    topic: TOPIC,
    summary: `taint ${listSome(names)} out-of-service, once ${names.length > 1 ? 'they are' : 'it is'} down`,
    actions: [kubectl('taint', 'node', ...names, formatTaint(SHUT_DOWN))],
    givesUp: 'if a node is only cut off and not down, two pods may then write to one volume',
    cost: COST.deadNodes,
    performAfterSteps: taintAll,
  }
  return names.length > 0 ? [change] : []
}

/** The change as one that suits any loss: if it taints some dead nodes, it taints whichever have died. */
export function forAnyDeadNode(change: FixChange): FixChange {
  if (change.topic !== TOPIC) return change
  return {
    ...change,
    summary: 'taint a node out-of-service once it is down',
    actions: [kubectl('taint', 'node', 'NODE', formatTaint(SHUT_DOWN))],
    performAfterSteps({ cluster, api }) {
      for (const node of cluster.nodes)
        if (!node.alive && node.pods.some(isStuckTerminating)) addTaint(api, node, SHUT_DOWN)
    },
  }
}

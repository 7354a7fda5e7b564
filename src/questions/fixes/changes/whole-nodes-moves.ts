import type { Node } from '../../../cluster/node.js'
import type { Pod } from '../../../cluster/pod.js'
import { distinct, groupBy } from '../../../kube/collections.js'
import { type Amounts, isExtendedResource } from '../../../kube/requests.js'
import { listSome, plural } from '../../../kube/wording.js'
import { setCordon } from '../../../simulation/node-edits.js'
import type { Simulation } from '../../../simulation/simulation.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import { COST, type FixChange } from '../fix-change.js'
import { undisturbedIn } from '../unfixed-run.js'
import { kubectl } from './commands.js'
import { losesWork } from './whole-nodes-search.js'

/** `kubectl drain` takes no pod names, so the pods to evict get this label. */
const LABEL = 'stowage.dev/move'

/** The pods get ten minutes to move, which covers a Job's longest back-off. */
const WAIT = { rounds: 40, seconds: 15 }

/** Pods to evict, and the nodes to keep them off. They are named, since a trial may run on another copy of the cluster. */
export interface Move {
  readonly pods: readonly string[]
  readonly cordoned: readonly string[]
}

function nodesOf({ cluster }: Simulation, { cordoned }: Move): Node[] {
  return cordoned.flatMap((name) => cluster.nodesByName.get(name) ?? [])
}

/**
 * Cordons the nodes, evicts the pods as their budgets allow, and lets time pass until each has been replaced. Returns
 * the workloads that do not get all their pods back, or that lose other pods with them.
 */
export function evictAndWait(sim: Simulation, move: Move): Workload[] {
  const { cluster, workloads, budgets, clock } = sim
  const pods = move.pods.flatMap((key) => cluster.podsByKey.get(key) ?? [])
  const owners = [...groupBy(pods, (pod) => workloads.ownerOf(pod).root)].map(([root, own]) => {
    return { root, own, placed: root.placed, undisturbed: undisturbedIn(root) - own.length }
  })
  const isUnharmed = ({ root, own, placed, undisturbed }: (typeof owners)[number]) =>
    own.every(({ gone }) => gone) && root.placed >= placed && undisturbedIn(root) >= undisturbed
  for (const node of nodesOf(sim, move)) setCordon(sim, node, true)
  for (let round = 0; round < WAIT.rounds && !owners.every(isUnharmed); round++) {
    for (const pod of pods) {
      if (!budgets.whyNotEvictable(pod))
        sim.pods.terminate(pod, { type: 'Evicted', reason: 'moved', disruption: 'EvictionByEvictionAPI' })
    }
    sim.loop.settle(clock.elapsed + WAIT.seconds)
  }
  return owners.filter((owner) => !isUnharmed(owner)).map(({ root }) => root)
}

function commandsFor(pods: readonly Pod[], freed: readonly string[], { cordoned }: Move): string[] {
  const spare = cordoned.filter((name) => !freed.includes(name))
  const hasLocalData = pods.some(({ shape }) => shape.spec.volumes?.some(({ emptyDir }) => emptyDir))
  return [
    ...(spare.length > 0 ? [kubectl('cordon', ...spare)] : []),
    ...[...groupBy(pods, ({ shape }) => shape.namespace)].map(([namespace, some]) =>
      kubectl('label', 'pod', '-n', namespace, ...some.map(({ name }) => name), `${LABEL}=true`),
    ),
    kubectl('drain', ...freed, `--pod-selector=${LABEL}`, ...(hasLocalData ? ['--delete-emptydir-data'] : [])),
    `${kubectl('uncordon', ...cordoned)}  # once the new pods have nodes`,
  ]
}

/** The change that makes the move, and then opens the nodes again. */
export function moveChange({ workloads }: Simulation, pods: readonly Pod[], move: Move, requests: Amounts): FixChange {
  const freed = distinct(pods.flatMap(({ node }) => node?.name ?? [])).sort()
  const owners = listSome(distinct(pods.map((pod) => workloads.ownerOf(pod).root.title)), 1)
  const restarts = `${plural(pods.length, 'running pod')} of ${owners} ${pods.length > 1 ? 'start' : 'starts'} again elsewhere`
  return {
    topic: 'move pods',
    summary: `move ${pods.length > 2 ? plural(pods.length, 'pod') : move.pods.join(', ')} off ${listSome(freed)}`,
    givesUp: pods.some(losesWork) ? `${restarts}, and unsaved work is lost` : restarts,
    // Nodes with GPUs are hard to come by. Others cost less than restarting somebody else's pods.
    cost: COST.newNodes + ([...requests.keys()].some(isExtendedResource) ? -0.5 : 0.5),
    actions: commandsFor(pods, freed, move),
    perform(sim) {
      const open = nodesOf(sim, move).filter(({ unschedulable }) => !unschedulable)
      evictAndWait(sim, move)
      for (const node of open) setCordon(sim, node, false)
    },
  }
}

import type { Cluster } from '../../cluster/cluster.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { totalOf } from '../../cluster/totals.js'
import { distinct, groupBy } from '../../kube/collections.js'
import { dominantShare } from '../../kube/requests.js'
import type { Scheduler } from '../scheduler.js'
import type { Gang } from './gang.js'
import { bestNodeAmong } from './node-choice.js'
import { type Placer, Turns } from './turns.js'

/** The search is no proof that there is no placement, so it may as well be short. */
const MAX_TASKS_FIRST = 4
const MAX_STARTS = 32

/** Takes room, volumes and devices, but tells no controller: for what-ifs. */
export function quietPlacer(schedulerFor: (pod: Pod) => Scheduler | undefined): Placer {
  return {
    nodeFor(pod, choice) {
      const scheduler = schedulerFor(pod)
      return scheduler && bestNodeAmong(scheduler, pod.shape, choice)
    },
    bind: (pod, node) => schedulerFor(pod)?.place(pod, node),
  }
}

/** The largest pods first, and each task before the others. */
function otherOrders(gang: Gang, line: readonly Pod[], cluster: Cluster): Pod[][] {
  const kinds = [
    ...groupBy(line, ({ shape }) => gang.taskOf(shape) || JSON.stringify([...shape.demands.requests])).values(),
  ]
  if (kinds.length < 2) return []
  const sizeOf = ([pod]: Pod[]) =>
    pod ? dominantShare(pod.shape.demands.requests, (resource) => totalOf(resource, cluster)) : 0
  kinds.sort((a, b) => sizeOf(b) - sizeOf(a))
  return kinds.slice(0, MAX_TASKS_FIRST).map((first) => [first, ...kinds.filter((kind) => kind !== first)].flat())
}

/** Pods that must stay together follow the first, so it is tried in each domain. */
function otherStarts(line: readonly Pod[], scheduler: Scheduler, cluster: Cluster): Node[] {
  const keys = line.flatMap(({ shape }) =>
    (shape.spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).map(
      ({ topologyKey = '' }) => topologyKey,
    ),
  )
  const [first] = line
  if (!first || keys.length === 0) return []
  const rules = scheduler.pluginsFor(first.shape)
  const distinctKeys = distinct(keys)
  const domains = groupBy(
    rules.candidates.filter((node) => rules.fitsOn(node)),
    (node) => distinctKeys.map((key) => node.label(key)).join(),
  )
  const freeCpu = (nodes: Node[]) => nodes.reduce((sum, node) => sum + cluster.index.resources.free('cpu', node), 0)
  const roomiest = [...domains.values()].sort((a, b) => freeCpu(b) - freeCpu(a))
  return roomiest.slice(0, MAX_STARTS).flatMap(([node]) => node ?? [])
}

/** Looks for a way to start a gang that the greedy order misses. Gives the pods' nodes, and changes nothing. */
export function findOtherPlacement(
  gang: Gang,
  cluster: Cluster,
  schedulers: readonly Scheduler[],
): Map<Pod, Node> | undefined {
  const line = gang.inSchedulingOrder()
  const attempt = (order: readonly Pod[], scheduler: Scheduler, start?: Node) =>
    cluster.journal.trial(() => {
      const { nodeFor, bind } = quietPlacer(() => scheduler)
      const placer = { bind, nodeFor: (pod: Pod) => (start && pod === order[0] ? start : nodeFor(pod)) }
      if (!new Turns(gang, order).advance(placer)) return undefined
      return new Map(order.flatMap((pod) => (pod.node ? [[pod, pod.node]] : [])))
    })

  const orders = otherOrders(gang, line, cluster)
  for (const scheduler of schedulers) {
    for (const order of [line, ...orders]) {
      const starts = otherStarts(order, scheduler, cluster)
      for (const start of orders.length > 0 ? [undefined, ...starts] : starts) {
        const placement = attempt(order, scheduler, start)
        if (placement) return placement
      }
    }
  }
  return undefined
}

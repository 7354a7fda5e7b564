// Splits what is requested among namespaces, queues, or the values of a label of pods.

import type { Cluster } from '../../cluster/cluster.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { compareText, getOrCreate, groupBy, own } from '../../kube/collections.js'
import { amountOf } from '../../kube/quantity.js'
import { BASIC_RESOURCES, dominantShare } from '../../kube/requests.js'
import { parseName, scopesOf } from '../../simulation/admission/quota-rules.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { NodesCapacity, RequestShare } from '../results/capacity.js'
import { requestsOf } from './amounts.js'

/** The least that the quotas of a namespace allow of each resource. One with scopes limits only some pods. */
function quotasByNamespace({ objects }: Cluster): Map<string | undefined, Map<string, number>> {
  const unscoped = objects.list('ResourceQuota').filter((quota) => scopesOf(quota).length === 0)
  return new Map(
    [...groupBy(unscoped, ({ metadata }) => metadata.namespace)].map(([namespace, quotas]) => {
      const least = new Map<string, number>()
      for (const [name, quantity] of quotas.flatMap(({ spec }) => Object.entries(spec?.hard ?? {}))) {
        const { side, resource } = parseName(name.replace(/^count\//, ''))
        const amount = amountOf(resource, quantity)
        if (side === 'requests') least.set(resource, Math.min(amount, least.get(resource) ?? amount))
      }
      return [namespace, least]
    }),
  )
}

function podGrouping(sim: Simulation, by: string): (pod: Pod) => string | undefined {
  if (by === 'namespace') return ({ shape }) => shape.namespace
  if (by === 'queue') {
    const statuses = new Map<Workload, { readonly queue: string | undefined }>()
    return (pod) => {
      const { root } = sim.workloads.ownerOf(pod)
      return getOrCreate(statuses, root, () => ({ queue: sim.queues.statusOf(root)?.queue })).queue
    }
  }
  return ({ shape }) => own(shape.labels, by)
}

/** What the pods on these nodes request, by `namespace`, `queue` or the key of a label. The largest share comes first. */
export function sharesOn(sim: Simulation, nodes: readonly Node[], by: string, total: NodesCapacity): RequestShare[] {
  const { cluster } = sim
  const quotas = by === 'namespace' ? quotasByNamespace(cluster) : undefined
  const allocatable = new Map(total.resources.map((each) => [each.resource, each.allocatable]))
  const groups = groupBy(
    nodes.flatMap(({ pods }) => pods),
    podGrouping(sim, by),
  )
  return [...groups]
    .map(([name, pods]) => {
      const requests = requestsOf(cluster, pods)
      return { name, requests, share: dominantShare(requests, (resource) => allocatable.get(resource) ?? 0) }
    })
    .sort((a, b) => b.share - a.share || compareText(a.name ?? '', b.name ?? ''))
    .map(({ name, requests }) => ({
      name: name ?? null,
      resources: total.resources
        .map(({ resource, devices }) => ({
          resource,
          devices,
          requested: requests.get(resource) ?? 0,
          quota: quotas?.get(name)?.get(resource),
        }))
        .filter(({ resource, requested, quota }) => requested > 0 || quota || BASIC_RESOURCES.includes(resource)),
    }))
}

// Tells which resource and label stand for GPUs in a cluster, and counts them as pods come and go.

import type { Cluster } from '../../cluster/cluster.js'
import { isOfferedBy } from '../../cluster/devices/extended-resources.js'
import type { Node } from '../../cluster/node.js'
import { addTo, compareText } from '../../kube/collections.js'
import { isExtendedResource } from '../../kube/requests.js'
import { troublesOf } from '../node-contents.js'

const USUAL_RESOURCE = 'nvidia.com/gpu'
const USUAL_MODEL_LABEL = 'nvidia.com/gpu.product'
/** Whole cards, and not their memory, cores or slices. */
const WHOLE_GPUS = /\/gpu(-count)?$/

function commonest(names: readonly string[]): string | undefined {
  const counts = new Map<string, number>()
  for (const name of names) addTo(counts, name, 1)
  return [...counts].sort(([a, ofA], [b, ofB]) => ofB - ofA || compareText(a, b))[0]?.[0]
}

/**
 * The resource that a trace's `gpu` stands for, and that is measured: the kind of GPU that most nodes have. A trace
 * that has no such column, but names an extended resource, is about that one.
 */
export function gpuResourceOf({ nodes }: Cluster, fields: readonly string[]): string {
  const named = fields.some((field) => field === 'gpu' || field === 'gpu-share')
    ? []
    : fields.filter(isExtendedResource)
  const offered = nodes.flatMap((node) =>
    Object.keys(node.allocatable).filter((resource) => WHOLE_GPUS.test(resource) && isOfferedBy(node, resource)),
  )
  return named.find((resource) => WHOLE_GPUS.test(resource)) ?? named[0] ?? commonest(offered) ?? USUAL_RESOURCE
}

/** The label in which most nodes have one of these GPU models, if any has. */
export function modelLabelOf({ nodes }: Cluster, models: readonly string[]): string {
  const keys = nodes.flatMap(({ labels }) => Object.keys(labels).filter((key) => models.includes(labels[key] ?? '')))
  return commonest(keys) ?? USUAL_MODEL_LABEL
}

export const GPU_LEVELS = ['total', 'used', 'free', 'scattered'] as const
export type GpuCounts = Record<(typeof GPU_LEVELS)[number], number>

const NONE: Readonly<GpuCounts> = { total: 0, used: 0, free: 0, scattered: 0 }

/** The GPUs of all nodes. Only the nodes that have changed are counted again, so an undo is one more change. */
export class GpuCounter {
  readonly resource: string
  readonly #cluster: Cluster
  readonly #sums = { ...NONE }
  readonly #byNode = new Map<Node, GpuCounts>()
  readonly #changed: Set<Node>

  constructor(cluster: Cluster, resource: string) {
    this.resource = resource
    this.#cluster = cluster
    this.#changed = new Set(cluster.nodes)
    cluster.occupancyWatchers.push((_pod, node) => this.nodeChanged(node))
  }

  nodeChanged(node: Node): void {
    this.#changed.add(node)
  }

  #countOn(node: Node): GpuCounts {
    const { index, nodesByName } = this.#cluster
    const { allocatable, requested } = index.resources.of(this.resource)
    const total = nodesByName.get(node.name) === node ? (allocatable[node.index] ?? 0) : 0
    if (total === 0) return NONE
    const used = Math.min(total, requested[node.index] ?? 0)
    const free = node.alive && troublesOf(node).length === 0 ? total - used : 0
    return { total, used, free, scattered: used > 0 ? free : 0 }
  }

  count(): Readonly<GpuCounts> {
    for (const node of this.#changed) {
      const [before, after] = [this.#byNode.get(node) ?? NONE, this.#countOn(node)]
      for (const level of GPU_LEVELS) this.#sums[level] += after[level] - before[level]
      if (after === NONE) this.#byNode.delete(node)
      else this.#byNode.set(node, after)
    }
    if (this.#changed.size > 0) this.#changed.clear()
    return this.#sums
  }
}

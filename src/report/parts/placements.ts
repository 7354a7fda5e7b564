// The report's "Where pods land" section.
import { groupBy } from '../../kube/collections.js'
import { keyOf } from '../../kube/objects/meta.js'
import { plural } from '../../kube/wording.js'
import type { PodResult } from '../../questions/results.js'
import { tableOf } from '../document/bounded.js'
import { type Block, folded, paragraph, strong } from '../document/model.js'
import { someOf, titleLabel } from '../sentences/names.js'

const MAX_ROWS = 20

/** "node-1 (2), node-2 and 3 more" */
function nodesOf(pods: readonly PodResult[]): string {
  const nodes = [...groupBy(pods, ({ node }) => node)]
  return someOf(
    nodes.map(([node, { length }]) => (length > 1 ? `${node} (${length})` : `${node}`)),
    60,
  )
}

/** `gpu.example.com/node-1/gpu-0, gpu-1`: a pool is named once. */
function describeDevices(devices: readonly string[] = []): string {
  const poolOf = (device = '') => device.slice(0, device.lastIndexOf('/') + 1)
  const short = devices.map((device, position) =>
    poolOf(device) === poolOf(devices[position - 1]) ? device.slice(poolOf(device).length) : device,
  )
  return someOf(short, 120)
}

function podTable(pods: readonly PodResult[]): Block[] {
  return tableOf(pods, {
    most: MAX_ROWS,
    noun: 'pod',
    columns: { POD: keyOf, NODE: ({ node }) => node ?? '', DEVICES: ({ devices }) => describeDevices(devices) },
  })
}

/** "760 pods of 23 workloads, on 354 nodes" */
export function placementsInShort(pods: readonly PodResult[]): string | undefined {
  const placed = pods.filter(({ node }) => node !== null)
  const count = (field: 'workload' | 'node') => plural(new Set(placed.map((pod) => pod[field])).size, field)
  return placed.length > 0 ? `${plural(placed.length, 'pod')} of ${count('workload')}, on ${count('node')}` : undefined
}

function summary(pods: readonly PodResult[]): Block[] {
  const workloads = [...groupBy(pods, ({ workload }) => workload)]
  if (workloads.length > MAX_ROWS) return [paragraph(`${placementsInShort(pods)}; -o json has each.`)]
  return tableOf(workloads, {
    most: MAX_ROWS,
    noun: 'workload',
    columns: {
      WORKLOAD: ([title]) => titleLabel(title),
      PODS: ([, own]) => `${own.length}`,
      NODES: ([, own]) => nodesOf(own),
    },
  })
}

/** Lists each pod if there are few, else each workload, and else only the totals. */
export function placementSections(pods: readonly PodResult[]): Block[] {
  const placed = pods.filter(({ node }) => node !== null)
  if (placed.length <= MAX_ROWS)
    return folded(strong('Where pods land'), podTable([...groupBy(placed, ({ workload }) => workload).values()].flat()))
  return [
    ...folded(strong('Where pods land'), summary(placed)),
    ...folded(strong('Devices'), podTable(placed.filter(({ devices }) => devices?.length))),
  ]
}

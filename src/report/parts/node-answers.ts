// The report of `why` on nodes: what keeps pods off each, and what is on it.

import { distinct, sumOf } from '../../kube/collections.js'
import { describeAmount } from '../../kube/quantity.js'
import { isExtendedResource } from '../../kube/requests.js'
import { plural } from '../../kube/wording.js'
import type { NodeAnswer, NodeResource } from '../../questions/results.js'
import { describeFirst, tableOf } from '../document/bounded.js'
import { type Block, bad, paragraph, quiet, strong } from '../document/model.js'
import { someOf, titleLabel } from '../sentences/names.js'
import {
  describeDevices,
  describePendingOnNode,
  describeRequests,
  describeState,
  nodeOutcome,
  unheldOf,
  worstNodesFirst,
} from '../sentences/nodes.js'

const MAX_DEVICE_COLUMNS = 2

function percentOf({ requested, allocatable }: NodeResource): string {
  return allocatable > 0 ? `${Math.floor((100 * requested) / allocatable)}%` : ''
}

function resourceTable({ resources, exhausted }: NodeAnswer): Block[] {
  return tableOf(resources, {
    most: { narrow: 8, wide: 50 },
    noun: 'resource',
    columns: {
      RESOURCE: ({ resource }) => resource,
      REQUESTED: (each) => [
        describeAmount(each.resource, each.requested),
        quiet(percentOf(each) && ` (${percentOf(each)})`),
      ],
      ALLOCATABLE: ({ resource, allocatable, unhealthy }) => [
        describeAmount(resource, allocatable),
        bad(unhealthy ? ` (${unhealthy} more unhealthy)` : ''),
      ],
      FREE: (each) => {
        const { resource, requested, allocatable } = each
        if (!exhausted.includes(resource)) return describeAmount(resource, Math.max(0, allocatable - requested))
        const unheld = unheldOf(each)
        return [bad('none'), quiet(unheld > 0 ? ` (${describeAmount(resource, unheld)} set aside for a resize)` : '')]
      },
    },
  })
}

function pendingTable({ pending }: NodeAnswer, narrow: number): Block[] {
  const table = tableOf(pending, {
    most: { narrow, wide: 50 },
    noun: 'group',
    plain: true,
    columns: {
      PODS: ({ pods }) => plural(pods, 'pod'),
      OF: ({ workloads }) =>
        someOf(
          workloads.map((title) => titleLabel(title)),
          40,
        ),
      'BLOCKED BY': (group) => ({ lines: describePendingOnNode(group) }),
    },
  })
  return pending.length > 0 ? [paragraph('What keeps Pending pods off it:'), ...table] : []
}

function workloadTable({ workloads }: NodeAnswer, narrow: number): Block[] {
  if (workloads.length === 0) return [paragraph('No pod is on it.')]
  return [
    paragraph(
      `It has ${plural(
        sumOf(workloads, ({ pods }) => pods),
        'pod',
      )}, the largest workloads first:`,
    ),
    ...tableOf(workloads, {
      most: { narrow, wide: 250 },
      noun: 'workload',
      plain: true,
      columns: {
        PODS: ({ pods }) => plural(pods, 'pod'),
        WORKLOAD: ({ workload }) => titleLabel(workload),
        REQUESTS: ({ requests }) => describeRequests(requests),
      },
    }),
  ]
}

function nodeSection(node: NodeAnswer, rows: number): Block {
  const { name, zone, taints, devices } = node
  return {
    type: 'section',
    title: [strong(`node ${name}`), quiet(zone ? ` (${zone})` : '')],
    blocks: [
      paragraph(
        `It is ${describeState(node)}. ${taints.length > 0 ? `Taints: ${taints.join(', ')}.` : 'It has no taint.'}`,
      ),
      ...resourceTable(node),
      ...devices.map((each) => paragraph(`${each.driver} has ${describeDevices(each)}.`)),
      ...pendingTable(node, rows),
      ...workloadTable(node, rows),
    ],
  }
}

/** A column such as GPU for each of the first extended resources and DRA drivers, with how many are taken of how many. */
function deviceColumns(nodes: readonly NodeAnswer[]): Record<string, (node: NodeAnswer) => string> {
  const usesOf = ({ resources, devices }: NodeAnswer) => [
    ...resources
      .filter(({ resource, allocatable, unhealthy }) => isExtendedResource(resource) && (allocatable > 0 || unhealthy))
      .map(({ resource, requested, allocatable }) => ({ name: resource, use: `${requested}/${allocatable}` })),
    ...devices.map(({ driver, allocated, total }) => ({ name: driver, use: `${allocated}/${total}` })),
  ]
  const isGpu = (name: string) => Number(name.includes('gpu'))
  const names = distinct(nodes.flatMap(usesOf).map(({ name }) => name))
    .sort((a, b) => isGpu(b) - isGpu(a))
    .slice(0, MAX_DEVICE_COLUMNS)
  const shortName = (name: string) => name.slice(name.indexOf('/') + 1)
  const areShortNamesClear = distinct(names.map(shortName)).length === names.length
  return Object.fromEntries(
    names.map((name) => [
      (areShortNamesClear ? shortName(name) : name).toUpperCase(),
      (node: NodeAnswer) => usesOf(node).find((each) => each.name === name)?.use ?? '',
    ]),
  )
}

export function nodeBlocks(answers: readonly NodeAnswer[]): Block[] {
  const nodes = worstNodesFirst(answers)
  const isAlone = nodes.length === 1
  const share = (name: string) => (node: NodeAnswer) =>
    node.resources.filter(({ resource }) => resource === name).map(percentOf)
  return [
    ...tableOf(isAlone ? [] : nodes, {
      most: { narrow: 6, wide: 500 },
      noun: 'node',
      columns: {
        NODE: ({ name }) => name,
        CPU: share('cpu'),
        MEMORY: share('memory'),
        PODS: share('pods'),
        ...deviceColumns(nodes),
        RESULT: nodeOutcome,
      },
    }),
    ...describeFirst(nodes, { narrow: 1, wide: 20 }, 'node', (node) => nodeSection(node, isAlone ? 6 : 3)),
  ]
}

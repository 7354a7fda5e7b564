// Sentences about the nodes that `why` was asked about.
import { sumOf } from '../../kube/collections.js'
import { describeAmount } from '../../kube/quantity.js'
import { plural } from '../../kube/wording.js'
import type { NodeAnswer, NodeDevices, NodeResource, NodeTrouble, PendingOnNode } from '../../questions/results.js'
import { bad, good, type Span, unsure } from '../document/model.js'
import { byCount, someOf } from './names.js'
import { describeSince } from './waits.js'

const STATES: Record<string, string> = { Cordoned: 'cordoned', NotReady: 'NotReady', Unreachable: 'unreachable' }

function stateOf({ state, taint }: NodeTrouble): string {
  if (taint) return `tainted ${taint}`
  return STATES[state] ?? (state === 'NetworkUnavailable' ? 'without a network' : `under ${state}`)
}

/** "cordoned since 2026-03-04T03:02:00Z, for at least 2h; under DiskPressure", or "Ready". */
export function describeState({ troubles }: NodeAnswer): string {
  return troubles.map((each) => [stateOf(each), describeSince(each)].filter(Boolean).join(' ')).join('; ') || 'Ready'
}

function countOf({ pending }: NodeAnswer, wanted: PendingOnNode['verdict']): number {
  return sumOf(pending, ({ verdict, pods }) => (verdict === wanted ? pods : 0))
}

/** What no pod holds, as the kubelet counts. */
export function unheldOf({ allocatable, requested, forResizes = 0 }: NodeResource): number {
  return allocatable - requested + forResizes
}

/** What becomes of pods on a node, in a few words that follow its name. */
export function nodeOutcome(node: NodeAnswer): Span {
  const { troubles, exhausted, taints, pending } = node
  const runOut = exhausted.map((resource) => (resource === 'pods' ? 'pod slot' : resource))
  const isSetAside = node.resources.some((each) => exhausted.includes(each.resource) && unheldOf(each) > 0)
  const lack =
    runOut.length > 0
      ? `has no ${runOut.join(' or ')} left${isSetAside ? ' for new pods, since what is free is set aside for a resize' : ''}`
      : undefined
  if (troubles.length > 0) return bad(`is ${troubles.map(stateOf).join(' and ')}${lack ? `, and ${lack}` : ''}`)
  const blocked = pending.filter(({ verdict }) => verdict === 'blocked')
  if (blocked[0]) {
    const cause = `${blocked.length > 1 ? `. For ${blocked[0].pods} of them:` : ':'} ${blocked[0].causes.join(' and ')}`
    return bad(`keeps off ${plural(countOf(node, 'blocked'), 'Pending pod')} meant for it${cause}`)
  }
  if (lack) return unsure(`is Ready, but ${lack}`)
  const closing = taints.filter((taint) => !taint.endsWith(':PreferNoSchedule'))
  if (closing.length > 0) return good(`is Ready, and takes only pods that tolerate ${someOf(closing, 80)}`)
  return good('is Ready, and takes pods')
}

/** The first sentence of a report on nodes. */
export function nodesSummary(nodes: readonly NodeAnswer[]): Span {
  const [first] = worstNodesFirst(nodes)
  if (!first) return good('No node was asked about.')
  const { text, tone } = nodeOutcome(first)
  if (nodes.length === 1) return { text: `Node ${first.name} ${text}.`, tone }
  const count = nodes.filter((node) => nodeOutcome(node).tone === tone).length
  if (tone === 'good')
    return good(`Each of the ${nodes.length} nodes is Ready, and keeps off no Pending pod meant for it.`)
  const trouble =
    tone === 'bad' ? byCount(count, 'keeps pods off', 'keep pods off') : byCount(count, 'is full', 'are full')
  return { text: `Of ${nodes.length} nodes, ${count} ${trouble}. ${first.name} ${text}.`, tone }
}

export function worstNodesFirst(nodes: readonly NodeAnswer[]): NodeAnswer[] {
  const rankOf = (node: NodeAnswer) =>
    [node.troubles.length > 0, countOf(node, 'blocked') > 0, node.exhausted.length > 0, true].indexOf(true)
  return nodes.toSorted((a, b) => rankOf(a) - rankOf(b))
}

export function describeRequests(requests: Record<string, number>): string {
  const asked = Object.entries(requests).filter(([, amount]) => amount > 0)
  return asked.map(([resource, amount]) => `${describeAmount(resource, amount)} ${resource}`).join(', ') || 'nothing'
}

export function describeDevices({ total, allocated, tainted, free }: NodeDevices): string {
  return `${plural(total, 'device')}: ${allocated} allocated, ${tainted > 0 ? `${tainted} tainted, ` : ''}${free} free`
}

/** What a group of Pending pods meets on the node, a line for each cause. */
export function describePendingOnNode({ verdict, causes, details, workloads }: PendingOnNode): string[] {
  if (verdict === 'fits') return ['nothing on this node']
  // The details have the numbers of the first workload only.
  const reasons = workloads.length === 1 && verdict !== 'elsewhere' ? details : causes
  const opening = { blocked: '', unknown: 'cannot tell: ', elsewhere: 'meant for other nodes: ' }[verdict]
  return reasons.map((reason, position) => `${position > 0 ? 'and ' : opening}${reason}`)
}

import type { Node } from '../cluster/node.js'
import type { Pod } from '../cluster/pod.js'
import type { DoubtCode, FindingCode } from '../kube/codes.js'
import { distinct, groupBy, sumOf } from '../kube/collections.js'
import type { PluginBlocker } from '../scheduler/prepared-plugins.js'
import { pressureBlocker } from '../simulation/admission/kubelet.js'
import type { Simulation } from '../simulation/simulation.js'
import { groupByCause, nodesOfInterest } from './causes.js'
import { findsNode, judge } from './judgement.js'
import { contentsOf } from './node-contents.js'
import type { Scope } from './pod-names.js'
import type { NodeAnswer, PendingOnNode } from './results.js'
import { PENDING } from './verdict/findings.js'
import { type Assessment, about, type Raised } from './verdict/verdict.js'
import type { Waits } from './waits.js'

// Answers `why` for nodes: what is on each, and what keeps the cluster's Pending pods off it.

const MOST_URGENT_FIRST: readonly PendingOnNode['verdict'][] = ['blocked', 'unknown', 'fits', 'elsewhere']

type Outcome = Pick<PendingOnNode, 'verdict' | 'causes' | 'details'>

function outcomeOn(node: Node, blockers: readonly PluginBlocker[]): Outcome {
  if (blockers.length === 0) return { verdict: 'fits', causes: [], details: [] }
  const { causes = [], details = [], otherPool } = groupByCause([{ node, blockers }], true)[0] ?? {}
  if (otherPool) return { verdict: 'elsewhere', causes, details }
  return { verdict: blockers.every(({ caveat }) => caveat) ? 'unknown' : 'blocked', causes, details }
}

/** How a Pending pod fares on each of these nodes. A DaemonSet's pod is tried on its own node only. */
function outcomesOf(sim: Simulation, pod: Pod, nodes: readonly Node[]): Map<Node, Outcome> {
  const { shape } = pod
  const scheduler = sim.schedulers.backEndFor(shape).explainerFor(shape)
  if (!scheduler) {
    const causes = [sim.whyPending(pod).message]
    return new Map(nodes.map((node) => [node, { verdict: 'unknown', causes, details: causes }]))
  }
  return scheduler.withoutOwnNomination(pod, () => {
    const plugins = scheduler.pluginsFor(shape)
    const ofInterest = new Set(nodesOfInterest(plugins))
    const blockersOn = (node: Node) => {
      const blockers = plugins.blockers(node)
      const pressure = pressureBlocker(shape, node)
      return blockers.length === 0 && pressure ? [pressure] : blockers
    }
    return new Map(
      nodes.filter((node) => ofInterest.has(node)).map((node) => [node, outcomeOn(node, blockersOn(node))]),
    )
  })
}

/** Identical Pending pods of one workload. */
interface Siblings {
  readonly pods: readonly [Pod, ...Pod[]]
  readonly workload: string
  readonly outcomes: ReadonlyMap<Node, Outcome>
}

function pendingOn(node: Node, all: readonly Siblings[]): PendingOnNode[] {
  const tried = all.flatMap(({ outcomes, ...siblings }) => {
    const outcome = outcomes.get(node)
    return outcome ? { ...siblings, outcome } : []
  })
  return [...groupBy(tried, ({ outcome }) => [outcome.verdict, ...outcome.causes].join('\n')).values()]
    .map((alike) => ({
      ...(alike[0]?.outcome as Outcome),
      pods: sumOf(alike, ({ pods }) => pods.length),
      workloads: distinct(alike.map(({ workload }) => workload)),
    }))
    .sort((a, b) => MOST_URGENT_FIRST.indexOf(a.verdict) - MOST_URGENT_FIRST.indexOf(b.verdict) || b.pods - a.pods)
}

/** A pod that is meant for one of the nodes has the findings and doubts that it would have if it were named. */
function assess(sim: Simulation, { pods, outcomes }: Siblings, waits: Waits): Assessment {
  if ([...outcomes.values()].every(({ verdict }) => verdict === 'elsewhere')) return { findings: [], doubts: [] }
  const { root } = sim.workloads.ownerOf(pods[0])
  const judgement = judge(sim, pods[0])
  const { verdict, caveat } = judgement
  const dissent = findsNode(judgement) ? pods.map((pod) => waits.dissentOn(pod, judgement)).find(Boolean) : undefined
  const isStuck = verdict !== 'fits' && verdict !== 'unknown' && !dissent
  return { findings: about(root, [isStuck ? PENDING : undefined]), doubts: about<DoubtCode>(root, [caveat, dissent]) }
}

function unavailable({ name, troubles }: NodeAnswer): Raised<FindingCode>[] {
  const message = 'A node is cordoned, not ready, under pressure or tainted as out of order.'
  return troubles.length > 0 ? [{ code: 'node-unavailable', message, subject: { name } }] : []
}

/** `scope` narrows the Pending pods that are tried. */
export function answerForNodes(
  sim: Simulation,
  nodes: readonly Node[],
  waits: Waits,
  { namespace, allNamespaces }: Scope,
): Assessment & { answers: NodeAnswer[] } {
  const pending = sim.pods.newOrPending.items.filter(
    ({ shape, node }) => !node && (allNamespaces || shape.namespace === (namespace ?? shape.namespace)),
  )
  const siblings = [
    ...groupBy(pending, (pod) => (pod.nominatedNode || pod.shape.isOwnerless ? pod : pod.shape)).values(),
  ].map((alike): Siblings => {
    const pods = alike as [Pod, ...Pod[]]
    return { pods, workload: sim.workloads.ownerOf(pods[0]).root.title, outcomes: outcomesOf(sim, pods[0], nodes) }
  })
  const answers = contentsOf(sim, nodes, waits).map((contents, position) => ({
    ...contents,
    pending: pendingOn(nodes[position] as Node, siblings),
  }))
  const ofPods = siblings.map((each) => assess(sim, each, waits))
  return {
    answers,
    findings: [...answers.flatMap(unavailable), ...ofPods.flatMap(({ findings }) => findings)],
    doubts: ofPods.flatMap(({ doubts }) => doubts),
  }
}

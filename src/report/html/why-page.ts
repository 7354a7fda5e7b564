// Builds the data of the HTML report for `why`.
import { keyOf } from '../../kube/objects/meta.js'
import { describeAmount } from '../../kube/quantity.js'
import { plural } from '../../kube/wording.js'
import type { MappedAnswer } from '../../questions/answer.js'
import type { NodeAnswer, PodAnswer, WhyResult } from '../../questions/results.js'
import { describeScaleUp } from '../parts/scale-up.js'
import { describeLocation, sentence, someOf } from '../sentences/names.js'
import {
  describeDevices,
  describePendingOnNode,
  describeState,
  nodeOutcome,
  worstNodesFirst,
} from '../sentences/nodes.js'
import { explainPod, groupIdenticalPods, podOutcome, whyVerdict } from '../sentences/pods.js'
import { type Fact, queueFacts } from '../sentences/queues.js'
import { describeWait } from '../sentences/waits.js'
import { MapIndex } from './map-index.js'
import type { Mark, PageData, Score, Subject, Tone } from './page-data.js'
import { blockedGroupsOf, concernsAndNotes, fixesOf, NO_DETAILS, nodesFigure, outcomeFrom } from './subjects.js'

const MAX_SCORED = 5
const WORST_FIRST: readonly Tone[] = ['bad', 'unsure', 'good']

function scoresOf({ scores = {} }: PodAnswer): Score[] {
  return Object.entries(scores)
    .sort(([, a], [, b]) => (b.total ?? 0) - (a.total ?? 0))
    .slice(0, MAX_SCORED)
    .map(([node, { total = 0, ...parts }]) => ({
      node,
      total,
      parts: Object.entries(parts).filter(([, score]) => score > 0),
    }))
}

function marksOf({ node, best = [], feasible = [], preemption }: PodAnswer, mapIndex: MapIndex): Mark[] {
  const isBest = new Set(best)
  return [
    { kind: 'stays', label: 'runs here', nodes: mapIndex.nodes(node ? [node] : []) },
    { kind: 'chosen', label: 'best', nodes: mapIndex.nodes(best) },
    { kind: 'fits', label: 'also fits', nodes: mapIndex.nodes(feasible.filter((each) => !isBest.has(each))) },
    { kind: 'costly', label: 'would preempt', nodes: mapIndex.nodes(preemption ? [preemption.node] : []) },
  ]
}

function podSubject(pod: PodAnswer, identical: readonly PodAnswer[], nodes: number, mapIndex: MapIndex): Subject {
  const others = pod.gang ? [pod, ...identical] : identical
  const siblings: Fact = [pod.gang ? 'Pods' : 'Like it', someOf(others.map(keyOf), 120)]
  const [kind = 'Pod', name = keyOf(pod)] = pod.gang ? ['Gang', pod.gang] : (pod.workload?.split(' ') ?? [])
  const remedies = pod.resize?.remedies.join('; or ')
  return {
    group: 'Pods',
    kind,
    name,
    ...outcomeFrom(podOutcome(pod, nodes)),
    tally: identical.length > 0 && !pod.gang ? `×${identical.length + 1}` : undefined,
    location: describeLocation(pod),
    facts: [...queueFacts(pod, true), ...(others.length > 0 ? [siblings] : [])],
    findings: [
      { message: explainPod(pod), blocks: pod.resize ? [] : blockedGroupsOf(pod.causes, mapIndex) },
      ...[
        ...describeScaleUp(pod),
        describeWait([pod, ...identical], true),
        remedies && `To give it more: ${remedies}.`,
      ].flatMap((message) => (message ? { message, blocks: [] } : [])),
    ],
    ...fixesOf(pod),
    marks: marksOf(pod, mapIndex),
    scores: scoresOf(pod),
  }
}

function nodeSubject(node: NodeAnswer, mapIndex: MapIndex): Subject {
  const { name, taints, resources, devices, workloads, pending } = node
  const facts: Subject['facts'] = [
    ['State', describeState(node)],
    ['Taints', taints.join(', ') || 'none'],
    ...resources.map(({ resource, requested, allocatable }): [string, string] => [
      resource,
      `${describeAmount(resource, requested)} of ${describeAmount(resource, allocatable)} requested`,
    ]),
    ...devices.map((each): [string, string] => [each.driver, describeDevices(each)]),
    [
      'Largest',
      someOf(
        workloads.map(({ workload }) => workload),
        120,
      ) || 'no pod is on it',
    ],
  ]
  return {
    ...NO_DETAILS,
    group: 'Nodes',
    kind: 'Node',
    name,
    ...outcomeFrom(nodeOutcome(node)),
    facts,
    findings: pending.map((group) => ({
      about: someOf(group.workloads, 80),
      message: `What keeps ${plural(group.pods, 'Pending pod')} off: ${sentence(describePendingOnNode(group).join(' '))}`,
      blocks: [],
    })),
    marks: [{ kind: 'stays', label: 'this node', nodes: mapIndex.nodes([name]) }],
  }
}

export function whyPage({ result, clusterMap }: MappedAnswer<WhyResult>): PageData {
  const mapIndex = new MapIndex(clusterMap())
  const subjects = groupIdenticalPods(result.pods).map(([pod, ...identical]) =>
    podSubject(pod, identical, result.nodes, mapIndex),
  )
  const ofNodes = worstNodesFirst(result.nodeAnswers ?? []).map((node) => nodeSubject(node, mapIndex))
  const { text, tone = 'quiet' } = whyVerdict(result)
  return {
    command: 'why',
    tone,
    verdict: text,
    question: `${ofNodes.length > 0 ? 'What is on each node, and what keeps pods off it. ' : ''}Each pod is judged alone, against the cluster as it is.`,
    figures: [nodesFigure(result.nodes), { value: result.pods.length + ofNodes.length, label: 'judged' }],
    subjects: [...ofNodes, ...subjects.sort((a, b) => WORST_FIRST.indexOf(a.tone) - WORST_FIRST.indexOf(b.tone))],
    map: mapIndex.map,
    marks: [],
    ...concernsAndNotes(result),
  }
}

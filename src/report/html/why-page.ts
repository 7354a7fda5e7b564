import { keyOf } from '../../kube/objects/meta.js'
import type { MappedAnswer } from '../../questions/answer.js'
import type { PodAnswer, WhyResult } from '../../questions/results.js'
import { placeOf, someOf } from '../sentences/names.js'
import { alikePods, explainPod, podOutcome, whyVerdict } from '../sentences/pods.js'
import { Atlas } from './atlas.js'
import type { Mark, Report, Score, Subject, Tone } from './report.js'
import { blocksOf, concernsAndNotes, nodesFigure, outcomeFrom, remediesOf } from './subjects.js'

const MOST_SCORED = 5
const WORST_FIRST: readonly Tone[] = ['bad', 'unsure', 'good']

function scoresOf({ scores = {} }: PodAnswer): Score[] {
  return Object.entries(scores)
    .sort(([, a], [, b]) => (b.total ?? 0) - (a.total ?? 0))
    .slice(0, MOST_SCORED)
    .map(([node, { total = 0, ...parts }]) => ({
      node,
      total,
      parts: Object.entries(parts).filter(([, score]) => score > 0),
    }))
}

function marksOf({ node, best = [], feasible = [], preemption }: PodAnswer, atlas: Atlas): Mark[] {
  const isBest = new Set(best)
  return [
    { kind: 'stays', label: 'runs here', nodes: atlas.nodes(node ? [node] : []) },
    { kind: 'chosen', label: 'best', nodes: atlas.nodes(best) },
    { kind: 'fits', label: 'also fits', nodes: atlas.nodes(feasible.filter((each) => !isBest.has(each))) },
    { kind: 'costly', label: 'would preempt', nodes: atlas.nodes(preemption ? [preemption.node] : []) },
  ]
}

function podSubject(pod: PodAnswer, alike: readonly PodAnswer[], nodes: number, atlas: Atlas): Subject {
  const others = pod.gang ? [pod, ...alike] : alike
  return {
    group: 'Pods',
    kind: pod.gang ? 'Gang' : 'Pod',
    name: pod.gang ?? keyOf(pod),
    ...outcomeFrom(podOutcome(pod, nodes)),
    tally: alike.length > 0 && !pod.gang ? `×${alike.length + 1}` : undefined,
    location: placeOf(pod),
    facts: others.length > 0 ? [[pod.gang ? 'Pods' : 'Like it', someOf(others.map(keyOf), 120)]] : [],
    findings: [{ message: explainPod(pod), blocks: blocksOf(pod.causes, atlas) }],
    ...remediesOf(pod),
    marks: marksOf(pod, atlas),
    scores: scoresOf(pod),
  }
}

export function whyPage({ result, clusterMap }: MappedAnswer<WhyResult>): Report {
  const atlas = new Atlas(clusterMap())
  const subjects = alikePods(result.pods).map(([pod, ...alike]) => podSubject(pod, alike, result.nodes, atlas))
  const { text, tone = 'quiet' } = whyVerdict(result)
  return {
    command: 'why',
    tone,
    verdict: text,
    question: 'Each pod is judged alone, against the cluster as it is.',
    figures: [nodesFigure(result.nodes), { value: result.pods.length, label: 'judged' }],
    subjects: subjects.sort((a, b) => WORST_FIRST.indexOf(a.tone) - WORST_FIRST.indexOf(b.tone)),
    map: atlas.map,
    marks: [],
    ...concernsAndNotes(result),
  }
}

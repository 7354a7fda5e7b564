import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import { DELETION_COST_ANNOTATION } from '../../kube/well-known.js'
import { stageOf } from './stages.js'

function costOf({ shape }: Pod): number {
  return Number(own(shape.annotations, DELETION_COST_ANNOTATION)) || 0
}

/** Which pods a controller sheds: the least advanced, then the cheapest, those among most relatives, the youngest. */
export function firstToGo(count: number, pods: readonly Pod[], relatives: readonly Pod[] = []): Pod[] {
  const crowds = new Map<Node | undefined, number>()
  for (const { node, terminating } of relatives) if (!terminating) crowds.set(node, (crowds.get(node) ?? 0) + 1)
  const crowdOf = ({ node }: Pod) => crowds.get(node) ?? 0
  const compare = (a: Pod, b: Pod) =>
    stageOf(a) - stageOf(b) ||
    (a.shape === b.shape ? 0 : costOf(a) - costOf(b)) ||
    crowdOf(b) - crowdOf(a) ||
    b.createdAt - a.createdAt ||
    b.id - a.id

  const candidates = pods.filter((pod) => !pod.terminating)
  // A slow rollout asks for one pod at a time, again and again.
  if (count === 1) return [candidates.reduce((first, pod) => (compare(pod, first) < 0 ? pod : first))]
  return candidates.sort(compare).slice(0, count)
}

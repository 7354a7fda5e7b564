import { ABSENT } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import { DELETION_COST_ANNOTATION } from '../../kube/well-known.js'
import { stageOf } from './stages.js'

function costOf({ shape }: Pod): number {
  return Number(own(shape.annotations, DELETION_COST_ANNOTATION)) || 0
}

/** A small number for each node, and 0 for none. */
function placeOf({ node }: Pod): number {
  return (node?.index ?? ABSENT) - ABSENT
}

/** Which pods a controller sheds: the least advanced, then the cheapest, those among most relatives, the youngest. */
export function firstToGo(count: number, pods: readonly Pod[], relatives: readonly Pod[] = []): Pod[] {
  const crowds = new Int32Array(1 + relatives.reduce((last, pod) => Math.max(last, placeOf(pod)), 0))
  for (const pod of relatives) if (!pod.terminating) crowds[placeOf(pod)] = (crowds[placeOf(pod)] ?? 0) + 1
  const crowdOf = (pod: Pod) => crowds[placeOf(pod)] ?? 0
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

import type { Pod } from '../../../cluster/pod.js'
import type { PodEdit } from '../../../cluster/pod-shape.js'
import { addTo, compareText, own } from '../../../kube/collections.js'
import type { Labels } from '../../../kube/objects/meta.js'
import { ADMISSION_GATE } from '../labels.js'
import type { Assignment } from './assignment.js'
import { TOPOLOGY_GATE } from './request.js'

export function hasGate({ shape }: Pod, gate = TOPOLOGY_GATE): boolean {
  return shape.spec.schedulingGates?.some(({ name }) => name === gate) ?? false
}

/** Every controller that ranks its pods puts the indexes in their names, as in `train-workers-1-12-x7k2p`. */
function inOrderOfRank(pods: readonly Pod[]): Pod[] {
  const ranked = pods.map((pod) => ({ pod, rank: pod.name.replace(/\d+/g, (digits) => digits.padStart(10, '0')) }))
  return ranked.sort((a, b) => compareText(a.rank, b.rank)).map(({ pod }) => pod)
}

/** The labels of the domain for each gated pod of a pod set: the places that no other pod has, in order of rank. */
export function domainsForGatedPods({ levels, domains }: Assignment, pods: readonly Pod[]): Map<Pod, Labels> {
  const taken = new Map<string, number>()
  for (const pod of pods) {
    if (!hasGate(pod)) addTo(taken, levels.map((key) => own(pod.shape.spec.nodeSelector, key)).join(), 1)
  }
  const line = inOrderOfRank(pods.filter((pod) => hasGate(pod) && !hasGate(pod, ADMISSION_GATE))).reverse()
  const assigned = new Map<Pod, Labels>()
  for (const { values, count } of domains) {
    const labels = Object.fromEntries(levels.map((key, level) => [key, values[level] ?? '']))
    for (let free = count - (taken.get(values.join()) ?? 0); free > 0 && line.length > 0; free--) {
      assigned.set(line.pop() as Pod, labels)
    }
  }
  return assigned
}

export function ungated({ shape: { spec } }: Pod, domain: Labels): PodEdit {
  const gates = spec.schedulingGates?.filter(({ name }) => name !== TOPOLOGY_GATE)
  return {
    spec: { nodeSelector: { ...spec.nodeSelector, ...domain }, schedulingGates: gates?.length ? gates : undefined },
  }
}

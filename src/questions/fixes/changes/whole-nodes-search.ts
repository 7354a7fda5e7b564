import type { Node } from '../../../cluster/node.js'
import type { Pod } from '../../../cluster/pod.js'
import { sumOf } from '../../../kube/collections.js'
import type { Amounts } from '../../../kube/requests.js'

// Finds the pods to move by their requests alone. Whether they can move is for a trial to show.

/** Equal pods that lack room. */
export interface WantedRoom {
  /** Of one pod. */
  readonly requests: Amounts
  readonly count: number
  /** The nodes that the pods may use. All pods must go to the nodes of one list. */
  readonly domains: readonly (readonly Node[])[]
  free(resource: string, node: Node): number
}

/** Pods whose leaving makes room for `gain` more of the wanted pods on a node. */
interface Step {
  readonly pods: readonly Pod[]
  readonly gain: number
}

/** The pods to move, and the domain in which that makes the room. */
export interface Moves {
  readonly pods: readonly Pod[]
  readonly domain: readonly Node[]
}

const MOST_DOMAINS = 8
/** How many more nodes are compared than the pods could need. */
const SPARE_NODES = 64

const NO_PODS: readonly Pod[] = []

function totalOf(pods: readonly Pod[], resource: string): number {
  return sumOf(pods, ({ shape }) => shape.demands.requests.get(resource) ?? 0)
}

/** How many of the wanted pods a node holds once some pods have left it (`sign` 1) or come to it (-1). */
export function slotsOn({ requests, free }: WantedRoom, node: Node, pods = NO_PODS, sign = 1): number {
  let slots = Number.POSITIVE_INFINITY
  for (const [resource, amount] of requests) {
    if (amount > 0)
      slots = Math.min(slots, Math.floor((free(resource, node) + sign * totalOf(pods, resource)) / amount))
  }
  return Math.max(0, slots)
}

/** What a node lacks for one more pod once `gone` have left, by resource. */
function deficitOn(wanted: WantedRoom, node: Node, gone: readonly Pod[]): [resource: string, amount: number][] {
  const slots = slotsOn(wanted, node, gone) + 1
  return [...wanted.requests]
    .map(([resource, amount]): [string, number] => [
      resource,
      slots * amount - wanted.free(resource, node) - totalOf(gone, resource),
    ])
    .filter(([resource, lacking]) => lacking > 0 && wanted.requests.get(resource))
}

/** A service only restarts, while a pod that runs to completion loses its work. */
export function losesWork({ shape }: Pod): boolean {
  return (shape.spec.restartPolicy ?? 'Always') !== 'Always'
}

/**
 * The fewest of `movable` that make room for one more pod. It takes the pod that covers most of what is lacking, again
 * and again, which is exact if one resource is short. Of equals it takes the smallest, which finds a place most easily.
 */
function nextStep(wanted: WantedRoom, node: Node, movable: readonly Pod[], gone: readonly Pod[]): Step | undefined {
  const before = slotsOn(wanted, node, gone)
  const gainWith = (pods: readonly Pod[]) => slotsOn(wanted, node, [...gone, ...pods]) - before
  let left = movable.filter((pod) => !gone.includes(pod))
  if (gainWith(left) === 0) return undefined
  let pods: Pod[] = []
  while (gainWith(pods) === 0) {
    const deficit = deficitOn(wanted, node, [...gone, ...pods])
    const sharesOf = (pod: Pod) => deficit.map(([resource, lacking]) => totalOf([pod], resource) / lacking)
    const [best] = left
      .map((pod) => ({
        pod,
        covers: sumOf(sharesOf(pod), (share) => Math.min(1, share)),
        size: sumOf(sharesOf(pod), Number),
      }))
      .sort((a, b) => b.covers - a.covers || Number(losesWork(a.pod)) - Number(losesWork(b.pod)) || a.size - b.size)
    if (!best) return undefined
    pods.push(best.pod)
    left = left.filter((pod) => pod !== best.pod)
  }
  for (const pod of [...pods]) {
    const others = pods.filter((other) => other !== pod)
    if (gainWith(others) > 0) pods = others
  }
  return { pods, gain: gainWith(pods) }
}

/** The nodes that are closest to holding one more pod, of those where moving pods can achieve that. */
function candidatesIn(
  wanted: WantedRoom,
  domain: readonly Node[],
  most: number,
  movableOn: (node: Node) => readonly Pod[],
) {
  const distanceOf = (node: Node) =>
    sumOf(deficitOn(wanted, node, NO_PODS), ([resource, lacking]) => lacking / (wanted.requests.get(resource) ?? 1))
  const closestFirst = domain
    .map((node) => ({ node, distance: distanceOf(node) }))
    .sort((a, b) => a.distance - b.distance)
  const candidates: { node: Node; gone: Pod[]; step: Step | undefined }[] = []
  for (const { node } of closestFirst.slice(0, 4 * most)) {
    const step = nextStep(wanted, node, movableOn(node), NO_PODS)
    if (step && candidates.push({ node, gone: [], step }) >= most) break
  }
  return candidates
}

function podsToMoveIn(
  wanted: WantedRoom,
  domain: readonly Node[],
  missing: number,
  movableOn: (node: Node) => readonly Pod[],
): Pod[] | undefined {
  const candidates = candidatesIn(wanted, domain, missing + SPARE_NODES, movableOn)
  for (let left = missing; left > 0; ) {
    // Lost work only breaks ties.
    const priceOf = (step: Step | undefined) =>
      step
        ? sumOf(step.pods, (pod) => (losesWork(pod) ? 1.001 : 1)) / Math.min(step.gain, left)
        : Number.POSITIVE_INFINITY
    const best = candidates.reduce((a, b) => (priceOf(b.step) < priceOf(a?.step) ? b : a), candidates[0])
    if (!best?.step) return undefined
    left -= best.step.gain
    best.gone.push(...best.step.pods)
    best.step = nextStep(wanted, best.node, movableOn(best.node), best.gone)
  }
  return candidates.flatMap(({ gone }) => gone)
}

/** The fewest pods that it finds whose leaving makes the room. `undefined` too if a domain has the room already. */
export function fewestMoves(wanted: WantedRoom, movableOn: (node: Node) => readonly Pod[]): Moves | undefined {
  const closestFirst = wanted.domains
    .map((domain) => ({ domain, missing: wanted.count - sumOf(domain, (node) => slotsOn(wanted, node)) }))
    .sort((a, b) => a.missing - b.missing)
  if (closestFirst.some(({ missing }) => missing <= 0)) return undefined
  const found: Moves[] = []
  for (const { domain, missing } of closestFirst) {
    const pods = podsToMoveIn(wanted, domain, missing, movableOn)
    if (pods && (found.push({ pods, domain }) >= MOST_DOMAINS || pods.length === 1)) break
  }
  return found.sort((a, b) => a.pods.length - b.pods.length)[0]
}

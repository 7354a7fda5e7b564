import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { getOrCreate, own, sumOf } from '../../kube/collections.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import { amountOf } from '../../kube/quantity.js'
import { dominantShare } from '../../kube/requests.js'
import { matchesNodeSelector } from '../../kube/selectors.js'
import { repellingTaints } from '../../kube/tolerations.js'
import { REQUIRED } from '../../kube/well-known.js'
import type { Change } from './change.js'
import type { OwnerHistory } from './history.js'
import type { Reading } from './reading.js'

// Orders the changes by how directly each bears on a stranded workload. That decides only between changes whose undoing
// would each place its pods.

const RANKS = ['where its pods ran', 'its own', 'in its old place', 'an object', 'where it may run', 'other'] as const

function isMeantFor(spec: PodSpec, node: Node | undefined): boolean {
  const required = spec.affinity?.nodeAffinity?.[REQUIRED]
  return (
    node !== undefined &&
    Object.entries(spec.nodeSelector ?? {}).every(([key, value]) => node.label(key) === value) &&
    (!required || matchesNodeSelector(required, node)) &&
    repellingTaints(node.taints, spec.tolerations).length === 0
  )
}

/** Whether the change is one by which this workload asks for more pods. */
function isDemandOf(history: OwnerHistory, { history: changed, description: { type }, pods }: Change): boolean {
  return changed === history && pods !== undefined && (type === 'added' || type === 'scaled' || type === 'rollout')
}

function shareOfNode({ shape, node }: Pod): number {
  const wholeOf = (resource: string) => amountOf(resource, own(node?.allocatable, resource) ?? 0)
  return Math.min(1, dominantShare(shape.demands.requests, wholeOf))
}

/** The suspects for a workload whose stranded pods have this shape, in widening circles, and its own `demands`. */
export function suspectsFor(
  history: OwnerHistory,
  shape: PodShape | undefined,
  changes: readonly Change[],
  readings: readonly Reading[],
): { circles: Change[][]; demands: Change[] } {
  const spec = shape?.spec ?? {}
  const oldNodes = new Set(history.left.map(({ node }) => node?.name))
  const usable = new Map<string, boolean>()
  const mayRunOn = (name: string) =>
    getOrCreate(usable, name, () => readings.some(({ cluster }) => isMeantFor(spec, cluster.nodesByName.get(name))))

  /** A rank, and within it how many nodes' worth of room the change has taken. */
  function directness(change: Change): [(typeof RANKS)[number], number] {
    const { nodes = [], pods, entry, hinders } = change
    if (change.history === history) return ['its own', 0]
    if (entry) {
      const { namespace = history.owner.namespace } = entry.object.metadata
      return [namespace === history.owner.namespace && !change.isRoutine ? 'an object' : 'other', 0]
    }
    if (!pods && !hinders?.(spec)) return ['other', 0]
    const roomOn = (isCounted: (name: string) => boolean) =>
      pods
        ? sumOf(pods, (pod) => (pod.node && isCounted(pod.node.name) ? shareOfNode(pod) : 0))
        : nodes.filter(isCounted).length
    const inOldPlaces = roomOn((name) => oldNodes.has(name))
    if (inOldPlaces > 0) return [pods ? 'in its old place' : 'where its pods ran', inOldPlaces]
    const elsewhere = roomOn(mayRunOn)
    return [elsewhere > 0 ? 'where it may run' : 'other', elsewhere]
  }

  const ordered = changes
    .filter(({ undo }) => undo.length > 0)
    .map((change) => {
      const [rank, room] = directness(change)
      return { change, rank: RANKS.indexOf(rank), room }
    })
    .sort((a, b) => a.rank - b.rank || b.room - a.room)
    .map(({ change }) => change)
  const demands = ordered.filter((change) => isDemandOf(history, change))
  const assumed = ordered.filter(({ isAssumed }) => isAssumed)
  const moves = ordered.filter(({ description }) => description.type === 'moved')
  const apart = new Set([...demands, ...assumed, ...moves])

  // Asking for more pods is to blame only if they would not have fitted before either.
  const circles = [ordered.filter((change) => !apart.has(change))]
  for (const more of [demands, assumed, moves]) if (more.length > 0) circles.push([...more, ...(circles.at(-1) ?? [])])
  return { circles, demands }
}

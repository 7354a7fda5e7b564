import type { ClusterIndex } from '../../cluster/cluster-index.js'
import type { DomainCounts, PodCounter } from '../../cluster/pod-counter.js'
import { isSelected, NO_PODS, type PodQuery } from '../../cluster/pod-query.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { Topology } from '../../cluster/topology.js'
import type { SpreadConstraint } from '../../kube/objects/pod.js'
import { repellingTaints } from '../../kube/tolerations.js'
import { nodeAffinityColumn } from './node-affinity.js'

/** A topology spread constraint with its defaults filled in, and a query for the pods that it counts. */
export interface Constraint extends SpreadConstraint {
  readonly topologyKey: string
  readonly maxSkew: number
  readonly query: PodQuery
  /** Its place in the pod's spec; absent for a default of the scheduler's. */
  readonly position: number | undefined
}

/** A constraint with its pods counted by domain. Only eligible nodes count. */
export interface Spread {
  readonly constraint: Constraint
  readonly topology: Topology
  readonly counter: PodCounter
  readonly counts: DomainCounts
  /** How many domains have an eligible node. */
  readonly domains: number
  /** Equal for constraints whose topology key and eligible nodes are the same. */
  readonly eligibility: string
  /** Whether the pod that is being placed matches the constraint's selector. */
  readonly selectsItself: boolean
}

/** The nodes that count for a constraint, by its `nodeAffinityPolicy` and `nodeTaintsPolicy`. */
interface Eligibility {
  readonly key: string
  readonly column: Int32Array
  readonly domains: number
  readonly taintRevision: number | undefined
}

export function honoursTaints({ nodeTaintsPolicy }: SpreadConstraint): boolean {
  return nodeTaintsPolicy === 'Honor'
}

function eligibilityFor(
  constraint: Constraint,
  needed: readonly Topology[],
  { spec }: PodShape,
  index: ClusterIndex,
): Eligibility {
  const matching = constraint.nodeAffinityPolicy === 'Ignore' ? undefined : nodeAffinityColumn(spec, index)
  const tolerations = honoursTaints(constraint) ? (spec.tolerations ?? []) : undefined
  const taintRevision = tolerations && index.taintRevision
  const key = `eligible ${JSON.stringify([constraint.topologyKey, needed.map((each) => each.key), matching?.key, tolerations])}`

  const slot = index.memo<{ latest?: Eligibility }>(key, () => ({}))
  if (slot.latest && slot.latest.taintRevision === taintRevision) return slot.latest
  const topology = index.topology(constraint.topologyKey)
  const column = new Int32Array(index.nodes.length)
  const domains = new Set<number>()
  for (const node of index.nodes) {
    if (matching?.column[node.index] === 0 || !needed.every((each) => each.covers(node))) continue
    if (tolerations && repellingTaints(node.taints, tolerations).length > 0) continue
    column[node.index] = 1
    domains.add(topology.domainAt(node.index))
  }
  slot.latest = { key, column, domains: domains.size, taintRevision }
  return slot.latest
}

/** Counts each constraint's pods. With `needsEveryLabel`, a node that lacks one topology key counts for none. */
export function spreadsOf(
  constraints: Constraint[],
  needsEveryLabel: boolean,
  shape: PodShape,
  index: ClusterIndex,
): Spread[] {
  const needed = needsEveryLabel ? constraints.map(({ topologyKey }) => index.topology(topologyKey)) : []
  return constraints.map((constraint) => {
    const { query, topologyKey } = constraint
    const topology = index.topology(topologyKey)
    // Upstream counts no pod for an empty selector, and yet takes the new pod to match it.
    const counter = index.podCounts.counterFor(query.requirements.length > 0 ? query : NO_PODS, {
      countsTerminating: false,
    })
    const eligible = eligibilityFor(constraint, needed, shape, index)
    const counts = counter.byDomain(topology, eligible)
    return {
      constraint,
      topology,
      counter,
      counts,
      domains: eligible.domains,
      eligibility: eligible.key,
      selectsItself: isSelected(query, shape),
    }
  })
}

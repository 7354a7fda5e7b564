import { HOSTNAME_LABEL } from '../../../kube/well-known.js'
import type { StoredTopologyAssignment as Stored } from '../objects.js'
import type { TopologyFlavor, TopologyPodSet } from './request.js'

/** How many pods go to the domain whose labels have these values. */
export interface AssignedDomain {
  readonly values: readonly string[]
  readonly count: number
}

/** Where the pods of one pod set go, in order of rank. If the lowest level is the host name, it is the only one given. */
export interface Assignment {
  readonly levels: readonly string[]
  readonly domains: readonly AssignedDomain[]
}

export interface PlacedPodSet {
  readonly podSet: TopologyPodSet
  readonly flavor: TopologyFlavor
  /** Changes, through the journal, when a lost node is replaced. */
  readonly assignment: Assignment
}

/** The assignments of one job. */
export type Placement = readonly PlacedPodSet[]

export function endsInHosts(levels: readonly string[]): boolean {
  return levels.at(-1) === HOSTNAME_LABEL
}

/** Names a lowest domain. All flavors that have a host share its room; wider domains are each flavor's own. */
export function leafKey(flavor: TopologyFlavor, levels: readonly string[], values: readonly string[]): string {
  return endsInHosts(levels) ? (values.at(-1) ?? '') : [flavor.name, ...values].join(',')
}

function unpack({ valuesPerLevel = [], podCounts }: NonNullable<Stored['slices']>[number]): AssignedDomain[] {
  // Domains differ in some level, so the lists give their number, which a wrong `domainCount` then cannot inflate.
  const length = Math.max(1, ...valuesPerLevel.map(({ individual }) => individual?.roots?.length ?? 0))
  return Array.from({ length }, (_, position) => ({
    values: valuesPerLevel.map(
      ({ universal, individual: { prefix = '', roots = [], suffix = '' } = {} }) =>
        universal ?? `${prefix}${roots[position] ?? ''}${suffix}`,
    ),
    count: podCounts?.universal ?? podCounts?.individual?.[position] ?? 0,
  }))
}

/** Reads a Workload's `topologyAssignment`: `domains` in v1beta1, and packed into `slices` in v1beta2. */
export function readAssignment({ levels = [], domains = [], slices = [] }: Stored): Assignment {
  const listed = domains.map(({ values = [], count = 0 }) => ({ values, count }))
  return { levels, domains: [...listed, ...slices.flatMap(unpack)].filter(({ count }) => count > 0) }
}

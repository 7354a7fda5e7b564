import type { Entry } from './kinds.js'
import type { Registry } from './registry.js'

/** What came of listing a kind. `absent` means that the server has no such kind, and `unavailable` that it failed. */
export const LISTING_STATES = ['listed', 'forbidden', 'unavailable', 'absent'] as const
export type ListingState = (typeof LISTING_STATES)[number]

/**
 * Where a cluster came from. For `live` the server was asked for every kind, a `dump` has whatever somebody exported,
 * and `hand` is a handwritten cluster, which is complete.
 */
export const SOURCES = ['live', 'dump', 'hand'] as const

/** Where a cluster's objects came from, and so what their absence proves. A snapshot keeps this in its header. */
export interface Provenance {
  readonly source: (typeof SOURCES)[number]
  /** The listing state by the kind's id. Nothing is known of a kind that is not here. */
  readonly kinds: Readonly<Partial<Record<string, ListingState>>>
  /** The broken files of a dump whose contents cannot be guessed. */
  readonly unreadFiles?: readonly string[] | undefined
  /**
   * Set for an older snapshot, which did not keep what only admission reads: the security fields and ServiceAccount of
   * pods, the use of quotas, the type of Services, and whether a StorageClass lets volumes grow.
   */
  readonly lacksAdmissionFields?: boolean | undefined
  /** Set for an older snapshot, which did not keep the `PodScheduled` condition of Pending pods. */
  readonly lacksSchedulerMessages?: boolean | undefined
  readonly takenAt?: string | undefined
  readonly context?: string | undefined
  /** The cluster's name in the kubeconfig. */
  readonly clusterName?: string | undefined
  readonly serverVersion?: string | undefined
}

export const WRITTEN_BY_HAND: Provenance = { source: 'hand', kinds: {} }

/** A cluster as it was read. */
export interface ClusterReading {
  readonly entries: readonly Entry[]
  readonly provenance: Provenance
  /** The registry that it was read with, and the kinds that its snapshots declare. */
  readonly registry: Registry
}

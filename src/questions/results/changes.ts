import type { Location } from './location.js'

/** The cluster that a result is about. */
export interface ClusterSummary {
  /** For a live cluster, or a snapshot of one: the kubeconfig's context. `name` is its name for the cluster. */
  context?: string
  name?: string
  /** The release whose rules were followed. Absent if none is known, and 1.34 was assumed. */
  kubeVersion?: string
  nodes: number
  /** The pods that have not finished. */
  pods: number
  /** When the live cluster was read, now or for a snapshot. */
  takenAt?: string
  /** The newest time in any object. A dump was made then or later. */
  newestTimestamp?: string
}

/** One field that differs. Values are given only for single values that scheduling reads, and never for env or data. */
export interface FieldChange {
  /** Such as `spec.template.spec.containers[web].image`. A template's `spec` alone stands for a field that is not read. */
  path: string
  change: 'added' | 'changed' | 'removed'
  from?: string | number | boolean
  to?: string | number | boolean
}

/** What a run did to one object. */
export interface ObjectChange extends Location {
  apiVersion: string
  kind: string
  namespace?: string
  name: string
  /** `unknown`: it was applied, and the input lacks its kind, or values in which it may differ. */
  action: 'created' | 'changed' | 'deleted' | 'unknown'
  /** For a changed object: the fields that differ, of those that stowage reads. */
  fields?: FieldChange[]
  /** Set if the change replaces the object's running pods. */
  restarts?: true
}

/** What all pods request of one resource, Pending ones included. CPU is in millicores, and memory in bytes. */
export interface RequestChange {
  resource: string
  before: number
  after: number
}

/** The room in one node pool at the end of a run. Nodes that are cordoned or down do not count. */
export interface PoolRoom {
  /** The label that the pool's nodes share, as `key=value`; `null` for the other nodes, and empty if no node has one. */
  selector: string | null
  nodes: number
  /** CPU, memory, and the extended resources that any pod requests, in the units of `requests`. */
  resources: { resource: string; allocatable: number; free: number; freeBefore: number }[]
}

/** What a run has changed. */
export interface Changes {
  /** The objects that were applied, scaled or deleted, without those that controllers make. */
  objects: ObjectChange[]
  /** How many more were applied, and are the same in all that stowage reads. */
  unchanged: number
  /** The totals that differ, of CPU, memory and extended resources. */
  requests: RequestChange[]
  /** The pools that got a pod, or whose room has changed. */
  pools: PoolRoom[]
}

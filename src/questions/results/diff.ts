import type { Note } from '../../kube/notes.js'
import type { CauseGroup } from './causes.js'
import type { ClusterSummary, FieldChange, PoolRoom, RequestChange } from './changes.js'
import type { SurviveScope } from './survive.js'
import type { Verdict } from './verdict.js'

/** One difference between two readings of a cluster. Like changes to many nodes or device pools are one. */
export interface ClusterChange {
  /** Its position in the result's `changes`. */
  id: number
  /**
   * `replaced`: nodes gave way to as many of the same pool and zone. `template`: a workload's new pods differ from
   * its old ones. `rollout`: it has more pods than replicas. `moved`: its pods are on other nodes.
   */
  type:
    | 'added'
    | 'removed'
    | 'changed'
    | 'replaced'
    | 'cordoned'
    | 'uncordoned'
    | 'not-ready'
    | 'ready'
    | 'taint-added'
    | 'taint-removed'
    | 'label'
    | 'allocatable'
    | 'scaled'
    | 'template'
    | 'rollout'
    | 'moved'
  /** The kind of what has changed, such as `Node`, `Deployment` or `ResourceQuota`. */
  kind: string
  namespace?: string
  /** Absent for nodes and devices, which have `nodes`. */
  name?: string
  /** The nodes that have changed, or whose devices have. For `replaced`, the old ones. */
  nodes?: string[]
  summary: string
  fields?: FieldChange[]
}

/** One of the result's `changes`. */
export type ChangeReference = Pick<ClusterChange, 'id' | 'summary'>

/** How many of a workload's pods have no node. */
export interface Shortfall {
  pending: number
  /** The pods that are not even made: the API server refuses them, or their gang is not admitted. */
  unmade: number
}

/** A top owner that lacks pods in either reading. */
export interface ShortWorkload {
  kind: string
  /** How reports name the kind, if `kind` alone would mislead. */
  label?: string
  namespace: string
  name: string
  /** For a stranded workload, only what still excuses a lack: no more than it lacks beyond the places that it has lost. */
  before: Shortfall
  after: Shortfall
  /** Its Pending pods, as `namespace/name`: those of the later reading, or for a workload that has recovered, the earlier. */
  pods: string[]
}

/** A workload with more Pending or refused pods than before, or with some and fewer placed, and the changes that did it. */
export interface StrandedWorkload extends ShortWorkload {
  /** kube-scheduler's message or the reason for a refusal; `null` if the pods fit. */
  message: string | null
  /** The blocked nodes, grouped by cause. Absent past the limit that a note names. */
  causes?: CauseGroup[]
  /**
   * `changes`: undoing all of `changes` places the pods, and none of them can be left out. `none`: the pods do not fit
   * even with every change undone. `fits`: they fit as things are, or once terminating pods have gone. `unknown`: their
   * scheduler is not modelled. `limit`: the search was cut short, and `changes` may have more than it takes, or nothing.
   */
  explanation: 'changes' | 'none' | 'fits' | 'unknown' | 'limit'
  changes: ChangeReference[]
  /** With `changes`: whether they strand the pods with every other change undone. */
  sufficient?: boolean
  /** If they do not: other changes that had a part in it. Undoing these instead places the pods too. */
  alternative?: ChangeReference[]
}

/** A workload with pods on nodes that have gone down, which stays short for as long as those do. */
export interface UnreplacedWorkload extends Pick<ShortWorkload, 'kind' | 'label' | 'namespace' | 'name'> {
  /** Those pods, as `namespace/name`. */
  pods: string[]
  nodes: string[]
  /** Why no running pod replaces them. */
  message: string
  /** If their replacements fit no node: the blocked nodes, grouped by cause. */
  causes?: CauseGroup[]
}

/** The result of `diff`. */
export interface DiffResult extends Verdict {
  /** Set if a namespace or a selector narrowed the question. */
  scope?: Omit<SurviveScope, 'ignored'>
  before: ClusterSummary
  after: ClusterSummary
  stranded: StrandedWorkload[]
  /** The workloads that are not stranded, but whose pods on nodes that have gone down will not be replaced. */
  unreplaced: UnreplacedWorkload[]
  /** The workloads that lacked pods and no longer do, deleted ones included. */
  recovered: ShortWorkload[]
  /** The workloads that lack pods, but no more than before. */
  alreadyShort: ShortWorkload[]
  /** What has changed that bears on scheduling. The changes that stranded pods come first. */
  changes: ClusterChange[]
  /** The totals that differ, of what all pods request. */
  requests: RequestChange[]
  /** The pools whose free room has changed. */
  pools: PoolRoom[]
  notes: Note[]
}

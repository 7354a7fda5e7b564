import type { Cluster } from '../cluster/cluster.js'
import type { Pod } from '../cluster/pod.js'
import type { ObjectStore } from '../cluster/store.js'
import type { Entry, Kind, ObjectKey, ObjectOf, PodSet } from '../kube/kinds.js'
import type { FieldPath } from '../kube/source.js'
import type { Cause } from '../scheduler/causes.js'
import type { Gang } from '../scheduler/gangs/gang.js'
import type { ControlExtension, ControlledKind } from '../simulation/integration.js'
import type { Workload } from '../simulation/workloads/workload.js'
import type { Warning } from './check/findings.js'
import type { KnownObjects } from './check/known-objects.js'
import type { FixChange, FixHint } from './fixes/fix-change.js'
import type { PatchedObject } from './fixes/patched-object.js'
import type { PodToPlace } from './verdict/effects.js'

/** What is in doubt when the user may not list a kind. */
export interface ForbiddenKindRisk {
  /** Completes the sentence "Listing it is forbidden, so ...". */
  readonly risk: string
  /** Whether the verdict on this pod could depend on objects of the kind. */
  concerns(pod: PodToPlace): boolean
  /** The kinds whose change is in doubt even if it leads to no new pod. By default the kind itself. */
  readonly changesInDoubt?: readonly Kind[]
}

/** Builds a gang's object with other numbers of pods, for `fit`. */
export interface GangSizes {
  readonly smallest: number
  /** The object with `size` pods, all of which the gang needs. */
  resized(size: number): Entry
}

/** The limits of a rolling update. `path` is that of the map which has them, and the amounts are their defaults. */
export interface RollingUpdateLimits {
  readonly path: FieldPath
  readonly maxSurge: number | string
  readonly maxUnavailable: number | string
}

/** A workload's pod set whose paths lead into another object, which the workload refers to or selects. */
export interface PodSetElsewhere {
  readonly key: ObjectKey
  readonly podSet: PodSet
}

/**
 * The full definition of a kind. `ApiKind` has the part about objects, and `ControlledKind` the part about its
 * controller.
 */
export interface KindDefinition<K extends Kind = Kind> extends ControlledKind<K> {
  /** Whether the kind's pods run to completion, and serve no requests. */
  readonly isBatch?: boolean
  /** Whether the kind runs one pod on each node. */
  readonly isPerNode?: boolean

  /**
   * What is in doubt if the kind may not be listed. By default `ownerRisk` for an add-on's kind or one with pod sets, and
   * otherwise every pod.
   */
  readonly whenForbidden?: ForbiddenKindRisk

  /** For `check`: what the API server accepts, and the author probably did not mean. */
  warnings?(entry: Entry<K>, known: KnownObjects): Iterable<Warning>
  /** For `check`: why no old pod may leave before a new one runs, and what to set. `undefined` if one may. */
  whyRolloutOnlySurges?(entry: Entry<K>, known: KnownObjects): { reason: string; advice: string } | undefined
  /** For `fit`: builds the gang in other sizes. With it, `fit` looks for the largest gang that starts. */
  gangSizes?(entry: Entry<K>): GangSizes

  /** For fixes: the paths, joined by dots, that can change in a stored object. By default all can. */
  readonly mutableFields?: RegExp
  /** For fixes: the limits of the object's rolling update. `undefined` if its strategy has none. */
  rollingUpdate?(object: ObjectOf<K>): RollingUpdateLimits | undefined
  /**
   * For fixes and `fit`: the other objects that hold templates, fields or counts of the object's pods. A field is patched
   * in the object that has most of its path already, and among equals in the first, the workload's own before these.
   */
  podSetsElsewhere?(object: ObjectOf<K>, objects: ObjectStore): PodSetElsewhere[]
  /** For fixes: whether the replicas hold data, so that neither fewer nor more of them is a fix. */
  readonly holdsData?: boolean
  /** For fixes: the commands that make a patch reach a Pending pod, if its controller does not do that. */
  commandsAfterPatch?(pod: Pod): string[]
  /** For fixes: changes to the object's strategy, beyond the limits of a rolling update, that let it do with less room. */
  strategyHints?(patched: PatchedObject, workload: Workload): FixHint[]
  /** For fixes: changes to the object's own settings, where its operator has built a pod's rule or request from them. */
  settingChanges?(patched: PatchedObject, cause: Cause): FixChange[]
  /** For fixes: the changes to the object that make its gang need fewer pods. */
  smallerGang?(patched: PatchedObject, gang: Gang, cluster: Cluster): FixChange[]
}

/** Everything that one add-on, or Kubernetes itself, adds to the engine. */
export interface Integration extends ControlExtension {
  readonly kinds?: readonly KindDefinition[]
}

/** The whole definition of an object's or a workload's kind. */
export function definitionOf({ definition }: Pick<Entry, 'definition'>): KindDefinition {
  return definition
}

import type { Cluster } from '../cluster/cluster.js'
import type { Pod } from '../cluster/pod.js'
import type { Entry, Kind, ObjectOf } from '../kube/kinds.js'
import type { Caveat } from '../kube/notes.js'
import type { OwnerReference } from '../kube/objects/meta.js'
import type { PodTemplate } from '../kube/objects/pod.js'
import type { ReplicaSetObject } from '../kube/objects/workloads.js'
import type { ApiExtension } from '../kube/registry.js'
import type { AdmittedKind } from './api-server.js'
import type { ControlPlane } from './control-plane.js'
import type { NamedBackEnd } from './scheduling/back-end.js'
import type { Workload, WorkloadDeps } from './workloads/workload.js'

/** A first guess at an owner that the input lacks: it wants as many pods as it has, each like the newest. */
export type GuessedOwner = ReplicaSetObject & { readonly spec: { readonly template: PodTemplate } }

/** The part of a kind's definition that the simulation needs. */
export interface ControlledKind<K extends Kind = Kind> extends AdmittedKind<K> {
  /**
   * Makes the workload that acts for an object, or none if this object needs none. `before` is what was stored under its
   * key, if that had no workload.
   */
  controller?(deps: WorkloadDeps, entry: Entry<K>, before: Entry<K> | undefined): Workload | undefined
  /** An object like the one that must have made these pods, for an input that lacks it. */
  inferFromPods?(guess: GuessedOwner, pods: readonly Pod[], cluster: Cluster): ObjectOf<K>
  /** The same for a kind that owns other workloads, and no pods. */
  inferFromDependents?(
    owner: OwnerReference,
    dependents: readonly Entry[],
  ): Pick<Entry<K>, 'object' | 'digests'> | undefined
  /** What the real cluster may do with an applied object, and the simulation does not. */
  caveats?(object: ObjectOf<K>, before: ObjectOf<K> | undefined, cluster: Cluster): Caveat[]
}

/** The part of an integration that the simulation needs. `Integration` has the rest. */
export interface ControlExtension extends ApiExtension {
  /** Makes a scheduler for the pods that name it in `schedulerName`. */
  scheduler?(deps: ControlPlane): NamedBackEnd
}

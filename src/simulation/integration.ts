import type { Cluster } from '../cluster/cluster.js'
import type { Pod } from '../cluster/pod.js'
import type { Entry, Kind, ObjectOf } from '../kube/kinds.js'
import type { Caveat } from '../kube/notes.js'
import type { Labels, OwnerReference } from '../kube/objects/meta.js'
import type { PodTemplate } from '../kube/objects/pod.js'
import type { ReplicaSetObject } from '../kube/objects/workloads.js'
import type { ApiExtension } from '../kube/registry.js'
import type { AdmittedKind } from './api-server.js'
import type { FailedZones } from './autoscaling/failed-zones.js'
import type { InstanceTypeExtension } from './autoscaling/instance-types/parse.js'
import type { InstanceTypes } from './autoscaling/instance-types.js'
import type { NodeLauncher } from './autoscaling/launcher.js'
import type { NodeAutoscaler } from './autoscaling/node-autoscaler.js'
import type { Removals } from './autoscaling/removals.js'
import type { SignsExtension } from './autoscaling/signs.js'
import type { ControlPlane } from './control-plane.js'
import type { DisruptionBudgets } from './controllers/disruption-budgets.js'
import type { Gate } from './queues/queue-system.js'
import type { AutoscalerKind } from './scaling/bounds.js'
import type { NamedBackEnd, Schedulers } from './scheduling/back-end.js'
import type { Workload, WorkloadDeps } from './workloads/workload.js'

// The interfaces through which kinds and add-ons plug into the simulation.

/** A first guess at an owner that the input lacks. Its replicas are its pod count, and its template its newest pod. */
export type GuessedOwner = ReplicaSetObject & { readonly spec: { readonly template: PodTemplate } }

/** The part of a kind's definition that the simulation needs. */
export interface ControlledKind<K extends Kind = Kind> extends AdmittedKind<K>, AutoscalerKind<K> {
  /**
   * Creates the workload for an object, or `undefined` if the object needs none. `before` is the entry that was stored
   * under the same key, if that had no workload.
   */
  controller?(deps: WorkloadDeps, entry: Entry<K>, before: Entry<K> | undefined): Workload | undefined
  /** Infers an owner that the input lacks from its pods. */
  inferFromPods?(guess: GuessedOwner, pods: readonly Pod[], cluster: Cluster): ObjectOf<K>
  /** Infers an owner that the input lacks from the workloads that it owns, as a Deployment from its ReplicaSets. */
  inferFromDependents?(
    owner: OwnerReference,
    dependents: readonly Entry[],
  ): Pick<Entry<K>, 'object' | 'digests'> | undefined
  /** The name of the object of this kind that a pod with these labels belongs to, through its controller of that kind. */
  ownerNamedBy?(labels: Labels, controllerKind: string | undefined): string | undefined
  /** Whether the object's controller takes this pod, which has no owner, as one of its own. */
  adopts?(object: ObjectOf<K>, pod: Pod): boolean
  /** What the real cluster may do with an applied object, and the simulation does not. */
  caveats?(object: ObjectOf<K>, before: ObjectOf<K> | undefined, cluster: Cluster): Caveat[]
}

/** What an integration's scheduler is given. It must not use these parts before the simulation is built. */
export interface SchedulerDeps extends ControlPlane {
  readonly launcher: NodeLauncher
  readonly failedZones: FailedZones
}

/** What an integration's gate is given. It must not use these parts before the simulation is built. */
export interface GateDeps extends ControlPlane {
  readonly schedulers: Schedulers
}

/** What an integration's node autoscaler is given. It must not use these parts before the simulation is built. */
export interface AutoscalerDeps extends SchedulerDeps {
  readonly budgets: DisruptionBudgets
  readonly instanceTypes: InstanceTypes
  readonly removals: Removals
  readonly schedulers: Schedulers
}

/** The part of an integration that the simulation needs. `Integration` has the rest. */
export interface ControlExtension extends ApiExtension, InstanceTypeExtension, SignsExtension {
  /** Makes a gate, unless the cluster cannot have it. */
  gate?(deps: GateDeps): Gate | undefined
  /** Makes a scheduler for the pods that name it in `schedulerName`, unless the cluster cannot have it. */
  scheduler?(deps: SchedulerDeps): NamedBackEnd | undefined
  /** Makes a node autoscaler, unless the cluster cannot have it. It must heed `settings.autoscaler`. */
  autoscaler?(deps: AutoscalerDeps): NodeAutoscaler | undefined
}

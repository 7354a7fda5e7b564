import type { Cluster } from '../cluster/cluster.js'
import type { Cell } from '../cluster/journalled.js'
import type { Admission } from './admission/admission.js'
import type { ApiServer } from './api-server.js'
import type { Clock } from './clock.js'
import type { ControlLoop } from './control-loop.js'
import type { Doubts } from './doubts.js'
import type { ManagedService } from './managed-service.js'
import type { PodLifecycle } from './pod-lifecycle.js'
import type { Queues } from './queues/queue-system.js'
import type { Settings } from './settings.js'
import type { Timeline } from './timeline.js'
import type { WorkloadDeps } from './workloads/workload.js'
import type { Workloads } from './workloads/workloads.js'

/** The services that controllers are built on. Each controller picks those that it uses, as its `Deps`. */
export interface ControlPlane {
  /** The cluster's state, for reading. Writes go through `api` and `pods`. */
  readonly cluster: Cluster
  readonly settings: Settings
  /** The cloud's service that runs the control plane, if one does. */
  readonly service: ManagedService | undefined
  readonly clock: Clock
  readonly loop: ControlLoop
  readonly timeline: Timeline
  readonly doubts: Doubts
  readonly api: ApiServer
  readonly admission: Admission
  readonly pods: PodLifecycle
  readonly workloads: Workloads
  readonly queues: Queues
  readonly budgets: WorkloadDeps['budgets']
  /** Whether an applied template counts as changed when it could differ only in fields that a snapshot omits. */
  readonly assumesHiddenChanges: Cell<boolean>
}

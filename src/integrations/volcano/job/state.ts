import type { OwnerReference } from '../../../kube/objects/meta.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import type { VolcanoGang } from '../gang.js'
import type { VolcanoJobSpec } from './defaults.js'

/** A Volcano Job's workload, as the parts of its controller see it. */
export interface JobState extends Workload {
  /** With the defaults of Volcano's webhook. */
  readonly spec: VolcanoJobSpec
  readonly gang: VolcanoGang
  /** How the objects that it makes refer to it. */
  readonly owner: OwnerReference
  /** Whether it is neither over nor deleted. */
  readonly isLive: boolean
  /** Stops the job and deletes its pods. `failure` says why, if that is a problem. */
  end(reason: string, failure?: string): void
  /** Deletes the PodGroup. If the job goes on, it starts from scratch with a new one. */
  deleteGroup(): void
}

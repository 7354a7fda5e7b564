import type { OwnerReference } from '../../../kube/objects/meta.js'
import type { Workload } from '../../../simulation/workloads/workload.js'
import type { VolcanoGang } from '../gang.js'
import type { VolcanoJobSpec } from './defaults.js'

/** A Volcano Job's workload, as the parts of its controller see it. */
export interface JobState extends Workload {
  /** The spec, with the defaults of Volcano's webhook. */
  readonly spec: VolcanoJobSpec
  readonly gang: VolcanoGang
  /** The owner reference in the objects that the job creates. */
  readonly owner: OwnerReference
  /** Whether the job has neither ended nor been deleted. */
  readonly isLive: boolean
  /** Stops the job and deletes its pods. `failure` is reported as the job's problem, and is absent on success. */
  end(reason: string, failure?: string): void
  /** Deletes the PodGroup. If the job goes on, it starts from scratch with a new one. */
  deleteGroup(): void
}

import type { Entry } from '../../kube/kinds.js'
import { PodGroup } from '../../simulation/gangs/pod-group.js'
import type { WorkloadDeps } from '../../simulation/workloads/workload.js'
import { PodGroups } from './pod-groups.js'
import { queueRefusal } from './scheduler/messages.js'
import { DEFAULT_QUEUE } from './scheduler/queues.js'

/** The workload for a Volcano PodGroup that a user or another controller has created. */
export class VolcanoPodGroup extends PodGroup {
  /** Whether Volcano's webhook accepted the group. Checked in `reconcile`, since its Queue may be applied after it. */
  readonly isAccepted: boolean

  constructor(deps: WorkloadDeps, entry: Entry<'VolcanoPodGroup'>) {
    const { namespace = 'default', name } = entry.object.metadata
    super(deps, entry, deps.cluster.part(PodGroups).named(namespace, name))
    this.isAccepted = !entry.origin
  }

  override reconcile(): void {
    if (this.isAccepted || this.refusal !== undefined) return
    const { cluster, api } = this.deps
    const queue = cluster.objects.get('VolcanoPodGroup', this.name, this.namespace)?.spec?.queue
    const refusal = queueRefusal(cluster, queue || DEFAULT_QUEUE, false)
    this.set('isAccepted', !refusal)
    if (!refusal) return
    this.set('refusal', `spec.queue: ${refusal}`)
    api.delete(this.key, { orphansDependents: true })
  }

  /** A refused group is reported as refused, and not as deleted. */
  override retire(): void {
    if (this.isAccepted || this.refusal === undefined) super.retire()
  }
}

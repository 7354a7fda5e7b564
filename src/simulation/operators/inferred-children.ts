import { isInferred } from '../../kube/inferred.js'
import type { Kind } from '../../kube/kinds.js'
import type { Workload } from '../workloads/workload.js'

/** Has an owner adopt the workload that bears its child's name, if that was inferred from pods which name no owner of it. */
export function adoptInferred(owner: Workload, kind: Kind, name: string): void {
  const child = owner.deps.workloads.findLive({ kind, namespace: owner.namespace, name })
  if (child && !child.parent && isInferred(child.metadata)) owner.adopt(child)
}

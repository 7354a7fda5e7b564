import type { Labels, OwnerReference } from '../../kube/objects/meta.js'
import type { Workload } from '../workloads/workload.js'

/** Makes the Service that an operator gives its pods. kube-scheduler's default spread counts the pods that it selects. */
export function createService(
  { deps, namespace }: Workload,
  owner: OwnerReference,
  name: string,
  selector: Labels,
): void {
  if (deps.cluster.objects.get('Service', name, namespace)) return
  const metadata = { name, namespace, ownerReferences: [owner] }
  deps.api.create({ apiVersion: 'v1', kind: 'Service', metadata, spec: { selector } })
}

import type { Cluster } from '../../cluster/cluster.js'
import { OriginalCluster } from '../../cluster/original-cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { ResourceQuotaObject } from '../../kube/objects/policy.js'
import { satisfies } from '../../kube/selectors.js'
import type { ManagedService } from '../managed-service.js'
import { scopesOf } from './quota-rules.js'
import { ADMITTED, type Ruling } from './ruling.js'

/** One scope that matches the class is enough, even if the quota's other scopes leave the pod out. */
function isScopedTo(className: string, quota: ResourceQuotaObject): boolean {
  return scopesOf(quota).some(
    ({ scopeName, ...requirement }) =>
      scopeName === 'PriorityClass' && satisfies({ key: '', ...requirement }, className),
  )
}

/** The ResourceQuota plugin's `limitedResources`: a pod of a limited class needs a quota that is scoped to that class. */
export function limitedClassRuling(
  { namespace, spec: { priorityClassName: name = '' } }: PodShape,
  service: ManagedService | undefined,
  cluster: Cluster,
): Ruling {
  // The service keeps a quota for its own pods in kube-system, whether or not the input shows it.
  if (!service?.limitedPriorityClasses?.includes(name) || namespace === 'kube-system') return ADMITTED
  const { objects, coverage } = cluster
  if (objects.list('ResourceQuota', namespace).some((quota) => isScopedTo(name, quota))) return ADMITTED

  const rule = `${service.name} admits a pod of PriorityClass ${name} only in a namespace with a ResourceQuota scoped to that class`
  const refused = { refusal: `insufficient quota: ${rule}, and ${namespace} has none` }
  const original = cluster.part(OriginalCluster)
  if (coverage.provenance.kinds.ResourceQuota === 'listed' || original.lacksNamespace(namespace)) return refused
  if (original.shapesIn(namespace).some(({ spec }) => spec.priorityClassName === name)) return ADMITTED
  if (coverage.isComplete('ResourceQuota')) return refused
  // A forbidden kind has a doubt of its own.
  if (coverage.isForbidden('ResourceQuota')) return ADMITTED
  const message = `${rule}, and the dump has no quota at all. ${coverage.howToAdd('ResourceQuota')}`
  return { caveat: { code: 'no-quotas', message } }
}

import type { KubeObject } from '../../kube/kinds.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import type { ChildWorkload, OperatedPodSet } from './pod-set.js'

/** The Deployment, StatefulSet or Job that runs a pod set. */
export function childWorkloadOf(
  { name, count, claims }: OperatedPodSet,
  { kind, spec }: ChildWorkload,
  template: PodTemplate,
): KubeObject & { spec: object } {
  const metadata = { name }
  if (kind === 'Job') return { apiVersion: 'batch/v1', kind, metadata, spec: { parallelism: count, template, ...spec } }
  const selector = { matchLabels: template.metadata?.labels ?? {} }
  const volumeClaimTemplates = kind === 'StatefulSet' && claims?.length ? claims : undefined
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata,
    spec: { replicas: count, selector, template, volumeClaimTemplates, ...spec },
  }
}

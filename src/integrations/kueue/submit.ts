import type { ObjectStore } from '../../cluster/store.js'
import type { JobObject } from '../../kube/objects/workloads.js'
import { withValueAt } from '../../kube/shape-check.js'
import { PRIORITY_CLASS_LABEL, QUEUE_LABEL } from './labels.js'
import type { LocalQueueObject } from './objects.js'

/** The LocalQueue of this name, or else one that leads to the ClusterQueue of this name. */
function localQueueFor(
  objects: ObjectStore,
  name: string,
  namespace: string | undefined,
): LocalQueueObject | undefined {
  const exact = objects.get('LocalQueue', name, namespace ?? 'default')
  const candidates = exact ? [] : objects.list('LocalQueue', namespace)
  return (
    exact ??
    candidates.find(({ metadata }) => metadata.name === name) ??
    candidates.find(({ spec }) => spec?.clusterQueue === name)
  )
}

/** A Job with the labels that put it in a queue. A Job without a namespace gets that of the queue. */
export function queuedJob(objects: ObjectStore, job: JobObject, queue: string): JobObject | undefined {
  const { name, namespace } = localQueueFor(objects, queue, job.metadata.namespace)?.metadata ?? {}
  if (name === undefined) return undefined
  const priorityClass = objects.get('WorkloadPriorityClass', job.spec.template.spec?.priorityClassName ?? '')?.metadata
    .name
  const labels = {
    ...job.metadata.labels,
    [QUEUE_LABEL]: name,
    ...(priorityClass && { [PRIORITY_CLASS_LABEL]: priorityClass }),
  }
  const queued = { ...job, metadata: { ...job.metadata, namespace, labels } }
  return priorityClass ? withValueAt(queued, ['spec', 'template', 'spec', 'priorityClassName'], undefined) : queued
}

import type { Cluster } from '../../cluster/cluster.js'
import { own } from '../../kube/collections.js'
import type { Kind } from '../../kube/kinds.js'
import { closest } from '../../kube/suggest.js'
import { defaultPriorityClass } from '../../simulation/admission/priority.js'
import { whyInvalid } from './invalid-jobs.js'
import type { QueuedJob } from './jobs/queued-job.js'
import { GATED_BY_ANNOTATION, PRIORITY_CLASS_LABEL, QUEUE_LABEL } from './labels.js'
import { DEFAULT_NAME } from './scope.js'
import { clusterQueueSpecOf } from './versions.js'

// What decides whether a job stands in the line of a ClusterQueue at all, and with which priority.

/** Why a job is in no line. */
export interface Obstacle {
  readonly message: string
  /** The kind of the object that it lacks, which the input may have left out. */
  readonly lacks?: Kind
}

export function clusterQueueOf({ reservation, localQueue, namespace, cluster }: QueuedJob): string | undefined {
  return reservation?.admission.queue ?? cluster.objects.get('LocalQueue', localQueue, namespace)?.spec?.clusterQueue
}

/** The class that gives a job its priority: its own, else the one named `default`, else its pods'. It may be missing. */
function priorityClassOf({ metadata, podSets, cluster: { objects } }: QueuedJob) {
  const byDefault = objects.entry('WorkloadPriorityClass', DEFAULT_NAME) && DEFAULT_NAME
  const ofJob = own(metadata.labels, PRIORITY_CLASS_LABEL) || byDefault
  if (ofJob) return { kind: 'WorkloadPriorityClass', name: ofJob } as const
  const ofPods = podSets.find(({ spec }) => spec.priorityClassName)?.spec.priorityClassName
  return ofPods ? ({ kind: 'PriorityClass', name: ofPods } as const) : undefined
}

export function priorityOf(job: QueuedJob): number {
  const { objects } = job.cluster
  const named = priorityClassOf(job)
  const found = named ? objects.get(named.kind, named.name) : defaultPriorityClass(objects)
  return job.storedPriority ?? found?.value ?? 0
}

function ofPriorityClass(job: QueuedJob): Obstacle | undefined {
  const { objects, coverage } = job.cluster
  const named = job.storedPriority === undefined ? priorityClassOf(job) : undefined
  if (!named || objects.entry(named.kind, named.name)) return undefined
  const { kind, name } = named
  // A class of pods that may only be missing from the input counts as priority 0, and the pods get a doubt.
  if (kind === 'PriorityClass' && !coverage.isComplete(kind)) return undefined
  return { message: `its priority class is missing: there is no ${kind} ${name}`, lacks: kind }
}

function ofLocalQueue({ localQueue: name, namespace, cluster: { objects } }: QueuedJob): Obstacle | undefined {
  if (!name) return { message: `it names no queue: Kueue holds every job here until it has the label ${QUEUE_LABEL}` }
  const { spec } = objects.get('LocalQueue', name, namespace) ?? { spec: null }
  if (spec === null) {
    const meant = closest(
      name,
      objects.list('LocalQueue', namespace).map(({ metadata }) => metadata.name),
    )
    const message = `its queue is missing: namespace ${namespace} has no LocalQueue ${name}${meant ? ` (did you mean ${meant}?)` : ''}`
    return { message, lacks: 'LocalQueue' }
  }
  const { stopPolicy = 'None', clusterQueue } = spec ?? {}
  if (!clusterQueue) return { message: `its queue leads nowhere: LocalQueue ${name} names no ClusterQueue` }
  return stopPolicy === 'None'
    ? undefined
    : { message: `its queue is stopped: LocalQueue ${name} has stopPolicy ${stopPolicy}` }
}

export function obstacleTo(job: QueuedJob): Obstacle | undefined {
  const { deactivation, backsOff, whyIncomplete, metadata, podSets } = job
  const flaw = whyInvalid(job)
  if (flaw) return { message: `Kueue refuses it: ${flaw}` }
  if (deactivation) return { message: `its Workload is not active: ${deactivation}` }
  if (backsOff) return { message: 'it backs off: Kueue has evicted it, and will put it in line again later' }
  if (whyIncomplete) return { message: whyIncomplete }
  const gatedBy = own(metadata.annotations, GATED_BY_ANNOTATION)
  if (gatedBy) return { message: `it waits for another controller: ${GATED_BY_ANNOTATION} names ${gatedBy}` }
  const violation = podSets.find(({ violation }) => violation)?.violation
  return (
    ofPriorityClass(job) ??
    ofLocalQueue(job) ??
    (violation ? { message: `it can never be admitted: ${violation}` } : undefined)
  )
}

/** Why Kueue takes an admission back without anybody else needing the quota. */
export function whyDrained(job: QueuedJob): string | undefined {
  const {
    deactivation,
    localQueue,
    namespace,
    cluster: { objects },
  } = job
  const queues = [
    objects.get('LocalQueue', localQueue, namespace),
    objects.get('ClusterQueue', clusterQueueOf(job) ?? ''),
  ]
  const draining = queues.find((queue) => queue?.spec?.stopPolicy === 'HoldAndDrain')
  return deactivation ?? (draining && `${draining.kind} ${draining.metadata.name} has stopPolicy HoldAndDrain`)
}

/** The admission checks of a ClusterQueue that apply to a job with these flavors. */
export function checksFor({ objects }: Cluster, queue: string, flavors: readonly string[]): string[] {
  const object = objects.get('ClusterQueue', queue)
  const { admissionChecks = [] } = (object && clusterQueueSpecOf(object).admissionChecksStrategy) ?? {}
  return admissionChecks
    .filter(({ onFlavors = [] }) => onFlavors.length === 0 || onFlavors.some((flavor) => flavors.includes(flavor)))
    .map(({ name }) => name)
}

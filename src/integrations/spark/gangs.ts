import { own } from '../../kube/collections.js'
import type { KubeObject } from '../../kube/kinds.js'
import type { PodTemplate } from '../../kube/objects/pod.js'
import { amountOf, isQuantity } from '../../kube/quantity.js'
import type { Amounts } from '../../kube/requests.js'
import {
  GROUP_ANNOTATION,
  inPodGroup,
  minResourcesOf,
  podGroupObject,
  VOLCANO_SCHEDULER,
} from '../volcano/operators.js'
import { executorBounds } from './executors.js'
import type { Role, SparkApplicationObject, SparkSpec } from './objects.js'

/** The name of the PodGroup that the operator makes. It makes none for a driver that names its own. */
function groupNameOf({ metadata, spec }: SparkApplicationObject): string | undefined {
  const isMade = spec?.batchScheduler === VOLCANO_SCHEDULER && !own(spec.driver?.annotations, GROUP_ANNOTATION)
  return isMade ? `spark-${metadata.name}-pg` : undefined
}

/** A template as the application's `batchScheduler` changes it. */
export function scheduled(template: PodTemplate, application: SparkApplicationObject): PodTemplate {
  const [group, schedulerName] = [groupNameOf(application), application.spec?.batchScheduler]
  if (group) return inPodGroup(template, { group })
  return schedulerName ? { ...template, spec: { ...template.spec, schedulerName } } : template
}

/**
 * What the operator reserves for one pod. It reads Spark's sizes as Kubernetes quantities, so `4g` counts as nothing
 * and `512m` as less than a byte.
 */
function reservedFor(spec: SparkSpec, role: Role): Amounts {
  const { cores = 1, coreRequest, memory, memoryOverhead } = spec[role] ?? {}
  const cpu = role === 'executor' && isQuantity(coreRequest) ? coreRequest : cores
  const amounts = new Map([['cpu', amountOf('cpu', cpu)]])
  const overhead = isQuantity(memoryOverhead) ? amountOf('memory', memoryOverhead) : 0
  return isQuantity(memory) ? amounts.set('memory', amountOf('memory', memory) + overhead) : amounts
}

/** The gang is the driver alone, since the executors come from it. Its resources are those of them all. */
export function podGroupsOf(application: SparkApplicationObject): KubeObject[] {
  const name = groupNameOf(application)
  if (!name) return []
  const { metadata, spec = {} } = application
  const { queue, priorityClassName, resources = {} } = spec.batchSchedulerOptions ?? {}
  const ofPods = minResourcesOf([
    [reservedFor(spec, 'driver'), 1],
    [reservedFor(spec, 'executor'), executorBounds(spec).initial],
  ])
  const minResources = Object.keys(resources).length > 0 ? resources : ofPods
  return [podGroupObject(name, metadata.namespace, { minMember: 1, minResources, queue, priorityClassName })]
}

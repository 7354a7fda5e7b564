import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { addTo, own, withoutNulls } from '../../kube/collections.js'
import { defaultPodSpec } from '../../kube/defaults.js'
import type { Entry } from '../../kube/kinds.js'
import type { PodSpec, PodTemplate } from '../../kube/objects/pod.js'
import { podSetOfMember } from '../../kube/pod-set-members.js'
import { podSetsOf, templateOf } from '../../kube/pod-templates.js'
import { toMillis } from '../../kube/quantity.js'
import { type Amounts, podRequests } from '../../kube/requests.js'
import { applyLimitRangeDefaults, limitRangeViolation } from '../../simulation/admission/limit-range.js'
import { applyRuntimeClass } from '../../simulation/admission/runtime-class.js'
import type { Configuration } from './config.js'
import { POD_SET_LABEL } from './labels.js'
import type { WorkloadObject } from './objects.js'
import type { TopologyPodSet } from './topology/request.js'

// What a job asks of its queue, as Kueue counts it.

/** The name of a job's only pod set. */
export const MAIN = 'main'

export interface QueuedPodSet extends TopologyPodSet {
  readonly minCount?: number | undefined
  /** Why Kueue never admits it. */
  readonly violation?: string | undefined
  includes?(pod: PodShape): boolean
}

/** Unlike the API server, Kueue takes a LimitRange's default request before a container's own limit. */
function podSetOf(
  name: string,
  count: number,
  template: PodTemplate,
  namespace: string,
  cluster: Cluster,
): QueuedPodSet {
  const spec = withoutNulls(template.spec ?? {}) as PodSpec
  const ranges = cluster.objects.list('LimitRange', namespace)
  applyLimitRangeDefaults(spec, ranges)
  defaultPodSpec(spec)
  // Of a RuntimeClass, only the overhead counts.
  const withClass = { ...spec }
  applyRuntimeClass(withClass, cluster)
  const { annotations } = template.metadata ?? {}
  return {
    name,
    count,
    spec,
    annotations,
    requests: podRequests(withClass),
    violation: limitRangeViolation(spec, ranges),
  }
}

/** Kueue names a set after its role, with which its title ends, as in `worker group gpu` or `the executors`. */
function nameIn(title: string | undefined): string {
  return (
    title
      ?.replace(/^.* /, '')
      .replace(/^executors$/, 'executor')
      .toLowerCase() ?? MAIN
  )
}

/** An object's pod sets. With several `groups`, those of one of them. */
export function podSetsIn(entry: Entry, cluster: Cluster, groups = 1): QueuedPodSet[] {
  const { object } = entry
  const all = podSetsOf(entry)
  return all.map((podSet) => {
    const template = templateOf(object, podSet)
    const name = own(template.metadata?.labels, POD_SET_LABEL) ?? nameIn(podSet.title)
    return {
      ...podSetOf(name, (podSet.count ?? 1) / groups, template, object.metadata.namespace ?? 'default', cluster),
      includes: (pod) => podSetOfMember(object, all, pod) === podSet,
    }
  })
}

/** The pod sets that a stored Workload records, without the pods that have finished. */
export function storedPodSets({ metadata, spec, status }: WorkloadObject, cluster: Cluster): QueuedPodSet[] {
  return (spec?.podSets ?? []).map(({ name = MAIN, count = 1, minCount, template = {} }) => {
    const finished = status?.reclaimablePods?.find((each) => each.name === name)?.count ?? 0
    const left = Math.max(0, count - finished)
    return { ...podSetOf(name, left, template, metadata.namespace ?? 'default', cluster), minCount }
  })
}

export function podSetOfShape(name: string, count: number, { spec, annotations, demands }: PodShape): QueuedPodSet {
  return { name, count, spec, annotations, requests: demands.requests }
}

/** The set that a pod belongs to. */
export function setOfPod(podSets: readonly QueuedPodSet[], pod: PodShape): QueuedPodSet | undefined {
  if (podSets.length === 1) return podSets[0]
  const label = own(pod.labels, POD_SET_LABEL)
  return podSets.find(({ includes }) => includes?.(pod)) ?? podSets.find(({ name }) => name === label) ?? podSets[0]
}

const unitOf = (resource: string) => (resource === 'cpu' ? 1000 : 1)

/**
 * What one pod takes of a quota: its requests without the excluded resources, and after the transformations. A request
 * of 0 stays, since it gets a flavor like any other.
 */
export function quotaRequests(requests: Amounts, config: Configuration | undefined): Amounts {
  const { excludeResourcePrefixes = [], transformations = [] } = config?.resources ?? {}
  const isCounted = (resource: string) => !excludeResourcePrefixes.some((prefix) => resource.startsWith(prefix))
  const counted = new Map([...requests].filter(([resource]) => isCounted(resource)))
  const unitsOf = (resource: string) => (counted.get(resource) ?? unitOf(resource)) / unitOf(resource)
  const matching = transformations.filter(({ input }) => counted.has(input))
  if (matching.length === 0) return counted
  const generated = new Map<string, number>()
  for (const { input, multiplyBy = '', outputs = {} } of matching) {
    for (const [resource, factor] of Object.entries(outputs))
      addTo(generated, resource, (unitsOf(input) * unitsOf(multiplyBy) * toMillis(factor) * unitOf(resource)) / 1000)
  }
  for (const { input, strategy } of matching) if (strategy === 'Replace') counted.delete(input)
  for (const [resource, amount] of generated) addTo(counted, resource, Math.ceil(amount))
  return counted
}

import type { ObjectStore } from '../../../cluster/store.js'
import { compareText, sumOf } from '../../../kube/collections.js'
import type { PodSpec, ResourceList } from '../../../kube/objects/pod.js'
import { formatAmount } from '../../../kube/quantity.js'
import { isExtendedResource, isHugePages, podLimits, podRequests } from '../../../kube/requests.js'
import type { VolcanoGangSpec } from '../gang.js'
import { POD_COUNT, ResourceSum } from '../scheduler/amounts.js'
import type { VolcanoJobSpec, VolcanoTask } from './defaults.js'
import { partitionRulesOf, subGroupPoliciesOf } from './partitions.js'

// Derives the spec of a Volcano Job's PodGroup from the Job.

/** The `minAvailable` pods that a Job is admitted for, as a count for each template, highest priority first. */
function essentialPods({ tasks, minAvailable }: VolcanoJobSpec, objects: ObjectStore): [PodSpec, number][] {
  const priorityOf = ({ template }: VolcanoTask) =>
    objects.get('PriorityClass', template?.spec?.priorityClassName ?? '')?.value ?? 0
  const byPriority = tasks.toSorted((a, b) => priorityOf(b) - priorityOf(a))
  const rounds: ((task: VolcanoTask) => number)[] =
    minAvailable < sumOf(tasks, (task) => task.minAvailable)
      ? [(task) => task.replicas]
      : [(task) => task.minAvailable, (task) => task.replicas - task.minAvailable]
  let left = minAvailable
  return rounds.flatMap((offerOf) =>
    byPriority.map((task): [PodSpec, number] => {
      const count = Math.min(left, offerOf(task))
      left -= count
      return [task.template?.spec ?? {}, count]
    }),
  )
}

/**
 * The total resources of the job's `minAvailable` pods. It reads the templates as written, so a resource that has only
 * a limit is missing from the requests, though the pods request it.
 */
function minimumOf(spec: VolcanoJobSpec, objects: ObjectStore, amountsOf = podRequests): ResourceSum {
  const sum = new ResourceSum()
  for (const [podSpec, count] of essentialPods(spec, objects)) if (count > 0) sum.add(amountsOf(podSpec), count)
  return sum
}

export function gangSpecOf(spec: VolcanoJobSpec, objects: ObjectStore): VolcanoGangSpec {
  return {
    minMember: spec.minAvailable,
    minTaskMember: new Map(spec.tasks.map((task) => [task.name, task.minAvailable])),
    minResources: minimumOf(spec, objects),
    queue: spec.queue,
    priorityClassName: spec.priorityClassName,
    networkTopology: spec.networkTopology,
    subGroups: partitionRulesOf(spec),
  }
}

/** The PodGroup's `minResources`, which Volcano's controller writes under the names that a ResourceQuota uses. */
function asQuota(spec: VolcanoJobSpec, objects: ObjectStore): ResourceList {
  const entries = [POD_COUNT, 'count/pods'].map((name): [string, string] => [name, String(spec.minAvailable)])
  for (const [name, amount] of minimumOf(spec, objects))
    entries.push([name, formatAmount(name, amount)], [`requests.${name}`, formatAmount(name, amount)])
  for (const [name, amount] of minimumOf(spec, objects, podLimits))
    if (!isExtendedResource(name) && !isHugePages(name)) entries.push([`limits.${name}`, formatAmount(name, amount)])
  return Object.fromEntries(entries.sort(([a], [b]) => compareText(a, b)))
}

/** The `spec` of the PodGroup object that Volcano's controller would write. */
export function podGroupSpecOf(spec: VolcanoJobSpec, objects: ObjectStore): object {
  const { minMember, minTaskMember = [], queue, priorityClassName } = gangSpecOf(spec, objects)
  const { networkTopology } = spec
  const minimums = { minMember, minResources: asQuota(spec, objects), minTaskMember: Object.fromEntries(minTaskMember) }
  const policies = subGroupPoliciesOf(spec)
  return {
    ...minimums,
    queue,
    priorityClassName,
    networkTopology,
    ...(policies.length > 0 && { subGroupPolicy: policies }),
  }
}

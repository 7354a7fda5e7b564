import type { Cluster } from '../../cluster/cluster.js'
import type { Pod } from '../../cluster/pod.js'
import { groupBy, own } from '../../kube/collections.js'
import { identityOf } from '../../kube/kinds.js'
import { type Condition, hasCondition } from '../../kube/objects/meta.js'
import { amountOf } from '../../kube/quantity.js'
import { selects } from '../../kube/selectors.js'
import { epochSeconds } from '../../kube/time.js'
import type { Configuration } from './config.js'
import { clusterQueueOf } from './eligibility.js'
import type { QueuedJob } from './jobs/queued-job.js'
import type { WorkloadObject } from './objects.js'
import { MAIN, type QueuedPodSet, quotaRequests, setOfPod } from './pod-sets.js'
import type { Admission } from './quota/workload.js'
import { type Assignment, endsInHosts, type PlacedPodSet, readAssignment } from './topology/assignment.js'
import type { TopologyFlavor } from './topology/request.js'

// Reads what the input says of a job's admission: from its Workload or, without one, from its pods.

type FlavorNamed = (name: string) => TopologyFlavor | undefined

export function conditionOf(workload: WorkloadObject | undefined, type: string): Condition | undefined {
  return workload?.status?.conditions?.find((each) => each.type === type)
}

/** The Workloads that have not finished. */
export function liveWorkloads({ objects }: Cluster): WorkloadObject[] {
  return objects.list('KueueWorkload').filter(({ status }) => !hasCondition(status?.conditions, 'Finished'))
}

/** The live Workloads by the identity of each of their owners. */
export function workloadsByOwner(cluster: Cluster): Map<string, WorkloadObject> {
  return new Map(
    liveWorkloads(cluster).flatMap((workload) => {
      const { ownerReferences = [], namespace } = workload.metadata
      return ownerReferences.map(
        (owner) => [identityOf(cluster.registry.keyOfOwner(owner, namespace)), workload] as const,
      )
    }),
  )
}

function placed(
  podSet: QueuedPodSet,
  flavors: Iterable<string>,
  named: FlavorNamed,
  assign: (levels: readonly string[]) => Assignment | undefined,
): PlacedPodSet[] {
  const flavor = [...flavors].map(named).find((each) => each?.topology)
  const assignment = flavor?.topology && assign(flavor.topology.levels)
  return flavor && assignment ? [{ podSet, flavor, assignment }] : []
}

/** The quota that a job's Workload holds, if it holds any. */
export function storedAdmission({ stored, podSets, cluster }: QueuedJob, named: FlavorNamed): Admission | undefined {
  const { admission, conditions, reclaimablePods } = stored?.status ?? {}
  const reserved = conditionOf(stored, 'QuotaReserved')
  // A Workload that was written by hand may have no conditions.
  if (!admission?.clusterQueue || (conditions && reserved?.status !== 'True')) return undefined
  const sets = (admission.podSetAssignments ?? []).map((given, position) => {
    const { name = MAIN, flavors = {}, resourceUsage, topologyAssignment } = given
    const podSet = podSets.find((each) => each.name === name) ?? podSets[position]
    const asked = stored?.spec?.podSets?.find((each) => (each.name ?? MAIN) === name)?.count ?? podSet?.count ?? 1
    const admitted = given.count ?? asked
    const count = Math.max(
      0,
      Math.min(admitted, asked - (reclaimablePods?.find((each) => each.name === name)?.count ?? 0)),
    )
    const usage = Object.entries(resourceUsage ?? {}).map(
      ([resource, total]) => [resource, admitted && Math.floor(amountOf(resource, total) / admitted) * count] as const,
    )
    const assign = () => topologyAssignment && readAssignment(topologyAssignment)
    return {
      assigned: { name: podSet?.name ?? name, count, flavors: new Map(Object.entries(flavors)), usage: new Map(usage) },
      placement: podSet ? placed(podSet, Object.values(flavors), named, assign) : [],
    }
  })
  return {
    queue: admission.clusterQueue,
    admittedAt: epochSeconds(reserved?.lastTransitionTime) ?? cluster.now,
    podSets: sets.map(({ assigned }) => assigned),
    placement: sets.flatMap(({ placement }) => placement),
  }
}

/** The admission checks that a Workload with quota has not passed. */
export function storedChecks(workload: WorkloadObject | undefined): string[] {
  const { admissionChecks = [], conditions } = workload?.status ?? {}
  const open = hasCondition(conditions, 'Admitted') ? [] : admissionChecks.filter(({ state }) => state !== 'Ready')
  return open.map(({ name = '' }) => name)
}

function assignmentOf(pods: readonly Pod[], allLevels: readonly string[]): Assignment {
  const levels = endsInHosts(allLevels) ? allLevels.slice(-1) : allLevels
  const valuesOf = ({ node }: Pod) => levels.map((level) => own(node?.labels, level) ?? '')
  const byDomain = groupBy(pods, (pod) => valuesOf(pod).join())
  return {
    levels,
    domains: [...byDomain.values()].map((alike) => ({ values: valuesOf(alike[0] as Pod), count: alike.length })),
  }
}

/** The quota that a running job must have been given: of each resource, the first flavor that its pods' nodes are of. */
export function inferredAdmission(
  job: QueuedJob,
  named: FlavorNamed,
  config: Configuration | undefined,
): Admission | undefined {
  const queue = job.cluster.objects.get('ClusterQueue', clusterQueueOf(job) ?? '')
  if (!queue) return undefined
  const running = groupBy(
    [...job.pods].filter(({ node, terminating }) => node && !terminating),
    ({ shape }) => setOfPod(job.podSets, shape),
  )
  const sets = job.podSets.map((podSet) => {
    const { name, count, requests, spec } = podSet
    const pods = running.get(podSet) ?? []
    const labels = pods[0]?.node?.labels ?? spec.nodeSelector
    const [flavors, usage] = [new Map<string, string>(), new Map<string, number>()]
    for (const [resource, amount] of new Map([...quotaRequests(requests, config), ['pods', 1]])) {
      const options =
        queue.spec?.resourceGroups?.find(({ coveredResources }) => coveredResources?.includes(resource))?.flavors ?? []
      const flavor =
        options.find((each) => selects({ matchLabels: named(each.name)?.nodeLabels }, labels)) ?? options[0]
      if (!flavor) continue
      flavors.set(resource, flavor.name)
      usage.set(resource, amount * count)
    }
    const assign = (levels: readonly string[]) => (pods.length > 0 ? assignmentOf(pods, levels) : undefined)
    return { assigned: { name, count, flavors, usage }, placement: placed(podSet, flavors.values(), named, assign) }
  })
  return {
    queue: queue.metadata.name,
    admittedAt: job.root?.jobRun?.storedStart ?? job.queuedAt,
    podSets: sets.map(({ assigned }) => assigned),
    placement: sets.flatMap(({ placement }) => placement),
  }
}

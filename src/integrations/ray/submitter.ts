import { own } from '../../kube/collections.js'
import type { PodSet } from '../../kube/kinds.js'
import type { Container, PodSpec, PodTemplate } from '../../kube/objects/pod.js'
import { withValueAt } from '../../kube/shape-check.js'
import type { OperatedPodSet } from '../../simulation/operators/pod-set.js'
import { CLUSTER_LABEL, groupsOf, HEAD_GROUP, NODE_TYPE_LABEL } from './groups.js'
import type { ClusterSpec, RayJobObject } from './objects.js'

// What hands a RayJob to its cluster: a Job, a container in the head pod, or no pod at all.

const DEFAULT_BACKOFF_LIMIT = 2

/** The name of the existing cluster that the job runs on, if it has none of its own. */
export function selectedCluster({ spec }: RayJobObject): string | undefined {
  return own(spec?.clusterSelector, CLUSTER_LABEL)
}

function modeOf({ spec }: RayJobObject): string {
  return spec?.submissionMode || 'K8sJobMode'
}

function defaultSubmitter({ spec }: RayJobObject): Container {
  return {
    name: 'ray-job-submitter',
    image: spec?.rayClusterSpec?.headGroupSpec?.template?.spec?.containers?.[0]?.image ?? 'rayproject/ray',
    resources: { requests: { cpu: '500m', memory: '200Mi' }, limits: { cpu: '1', memory: '1Gi' } },
  }
}

/** What the submitter adds to the resources of the job's gang. */
export function submitterSpecOf(job: RayJobObject): PodSpec | undefined {
  if (modeOf(job) !== 'K8sJobMode' && modeOf(job) !== 'SidecarMode') return undefined
  return job.spec?.submitterPodTemplate?.spec ?? { containers: [defaultSubmitter(job)] }
}

export function submitterOf(job: RayJobObject): OperatedPodSet | undefined {
  if (modeOf(job) !== 'K8sJobMode') return undefined
  const { submitterPodTemplate, submitterConfig } = job.spec ?? {}
  return {
    name: job.metadata.name,
    title: 'the submitter',
    count: 1,
    ...(submitterPodTemplate
      ? { path: ['spec', 'submitterPodTemplate'] }
      : { defaults: { spec: { containers: [defaultSubmitter(job)], restartPolicy: 'Never' } } }),
    includes: ({ labels }) => own(labels, NODE_TYPE_LABEL) === undefined,
    through: { kind: 'Job', spec: { backoffLimit: submitterConfig?.backoffLimit ?? DEFAULT_BACKOFF_LIMIT } },
  }
}

/** The template of the job's head, with the submitter if that runs there. */
function withSidecar(head: PodTemplate, job: RayJobObject): PodTemplate {
  if (modeOf(job) !== 'SidecarMode') return head
  const containers = [...(head.spec?.containers ?? []), defaultSubmitter(job)]
  return { ...head, spec: { ...head.spec, containers, restartPolicy: 'Never' } }
}

/** The spec of the cluster that the job makes, if it makes one. */
export function clusterSpecOf(job: RayJobObject): ClusterSpec | undefined {
  const spec = selectedCluster(job) === undefined ? job.spec?.rayClusterSpec : undefined
  const head = spec?.headGroupSpec?.template
  return head ? withValueAt(spec, ['headGroupSpec', 'template'], withSidecar(head, job)) : spec
}

/** The pod sets of a job, with paths into the job itself. */
export function podSetsOfJob(job: RayJobObject): PodSet[] {
  const groups = groupsOf(job.metadata.name, job.spec?.rayClusterSpec ?? {}, ['spec', 'rayClusterSpec'])
  const podSets = groups.map((podSet): PodSet => {
    // A job that selects a cluster may still have the templates of one, whose env values have to be hidden.
    if (selectedCluster(job) !== undefined) return { ...podSet, count: 0 }
    if (podSet.group !== HEAD_GROUP) return podSet
    return { ...podSet, complete: (head) => withSidecar(podSet.complete?.(head) ?? head, job) }
  })
  const submitter = submitterOf(job)
  return submitter ? [...podSets, submitter] : podSets
}

import { open, struct } from '../../kube/validation/layout.js'
import { withSpecAndStatus } from '../../kube/validation/layouts/objects.js'
import { podTemplate } from '../../kube/validation/layouts/pod.js'
import type { Integration, KindDefinition } from '../../questions/integration.js'
import { RayCluster } from './cluster.js'
import { groupsOf } from './groups.js'
import { clusterLike } from './inference.js'
import { RayJob } from './job.js'
import { rayCluster, rayJob, rayService } from './objects.js'
import { RayService } from './service.js'
import { podSetsOfJob } from './submitter.js'
import { checkClusterSpec, clusterLayout, jobFault, rayCaveats } from './validation.js'

const OF_RAY = {
  group: 'ray.io',
  namespaced: true,
  addedPodLabels: /^(ray\.io\/|app\.kubernetes\.io\/(name|created-by)$)/,
} as const

const RAY_CLUSTER: KindDefinition<'RayCluster'> = {
  ...OF_RAY,
  id: 'RayCluster',
  kind: 'RayCluster',
  plural: 'rayclusters',
  schema: rayCluster,
  podSets: ({ metadata, spec = {} }) => groupsOf(metadata.name, spec, ['spec']),
  layout: () => withSpecAndStatus(clusterLayout),
  validate: ({ spec }, root) => checkClusterSpec(spec, root.at('spec')),
  caveats: (cluster) => rayCaveats(cluster, cluster.spec),
  controller: (deps, entry) => new RayCluster(deps, entry),
  inferFromPods: clusterLike,
}

const RAY_JOB: KindDefinition<'RayJob'> = {
  ...OF_RAY,
  id: 'RayJob',
  kind: 'RayJob',
  plural: 'rayjobs',
  schema: rayJob,
  podSets: podSetsOfJob,
  isBatch: true,
  layout: () =>
    withSpecAndStatus(open(struct({}, { rayClusterSpec: clusterLayout, submitterPodTemplate: podTemplate }))),
  validate: ({ spec }, root) => checkClusterSpec(spec?.rayClusterSpec, root.at('spec', 'rayClusterSpec')),
  caveats: (job) => rayCaveats(job, job.spec?.rayClusterSpec, jobFault(job)),
  controller: (deps, entry) => new RayJob(deps, entry),
  // The API server refuses no change, but KubeRay carries none over: a fix has to make the job anew.
  mutableFields: /^spec\.suspend/,
  immutableTemplates: () => [],
}

const RAY_SERVICE: KindDefinition<'RayService'> = {
  ...OF_RAY,
  id: 'RayService',
  kind: 'RayService',
  plural: 'rayservices',
  schema: rayService,
  podSets: ({ metadata, spec }) => groupsOf(metadata.name, spec?.rayClusterConfig ?? {}, ['spec', 'rayClusterConfig']),
  layout: () => withSpecAndStatus(open(struct({}, { rayClusterConfig: clusterLayout }))),
  validate: ({ spec }, root) => checkClusterSpec(spec?.rayClusterConfig, root.at('spec', 'rayClusterConfig')),
  caveats: (service) => rayCaveats(service, service.spec?.rayClusterConfig),
  controller: (deps, entry) => new RayService(deps, entry),
}

/** KubeRay: its clusters, and the jobs and services that make them. */
export const RAY: Integration = { kinds: [RAY_CLUSTER, RAY_JOB, RAY_SERVICE] }

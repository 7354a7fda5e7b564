import type { Cluster } from '../../cluster/cluster.js'
import { own } from '../../kube/collections.js'
import type { PodSet } from '../../kube/kinds.js'
import type { Metadata } from '../../kube/objects/meta.js'
import { controllerOf, keyOf } from '../../kube/objects/meta.js'
import { timestampOf } from '../../kube/time.js'
import { withSpecAndStatus } from '../../kube/validation/layouts/objects.js'
import { shortName } from '../../kube/validation/syntax.js'
import { lowerGangMinimum } from '../../questions/fixes/changes/gangs.js'
import type { ForbiddenKindRisk, KindDefinition } from '../../questions/integration.js'
import { taskOf, VOLCANO_SCHEDULER } from './gang.js'
import { VolcanoJob } from './job/controller.js'
import { taskNameOf, withModelledFlags } from './job/defaults.js'
import { looserJob, smallerJob } from './job/fixes.js'
import { jobSizes } from './job/sizes.js'
import { volcanoJobLike } from './job/stored.js'
import { checkJobUpdate, immutableTasks } from './job/updates.js'
import { limitOnlyWarnings } from './job/warnings.js'
import { hyperNodeSpec, queueSpec, volcanoJobSpec, volcanoPodGroupSpec } from './layouts.js'
import { GROUP_ANNOTATION, isImplicit } from './membership.js'
import type { VolcanoJobObject } from './objects.js'
import { hyperNode, queue, volcanoJob, volcanoPodGroup } from './objects.js'
import { VolcanoPodGroup } from './pod-group-workload.js'
import { queueRefusal } from './scheduler/messages.js'
import { DEFAULT_QUEUE } from './scheduler/queues.js'
import { looserPodGroup } from './topology/fixes.js'
import { checkHyperNode } from './topology/validation.js'
import { checkQueue, checkVolcanoJob, checkVolcanoPodGroup } from './validation.js'

// The definitions of Volcano's kinds: Job, PodGroup, Queue and HyperNode.

const whenForbidden: ForbiddenKindRisk = {
  risk: 'whether gangs start is uncertain',
  concerns: ({ shape }) =>
    shape.schedulerName === VOLCANO_SCHEDULER || own(shape.annotations, GROUP_ANNOTATION) !== undefined,
}

function podSetsOfTasks({ spec }: VolcanoJobObject): PodSet[] {
  return (spec?.tasks ?? []).map((task, position) => {
    const name = taskNameOf(task, position)
    const path = ['spec', 'tasks', position, 'template']
    return { path, count: task.replicas ?? 0, title: `task ${name}`, includes: (pod) => taskOf(pod) === name }
  })
}

const jobLayout = withSpecAndStatus(volcanoJobSpec)

export const VOLCANO_JOB: KindDefinition<'VolcanoJob'> = {
  id: 'VolcanoJob',
  group: 'batch.volcano.sh',
  version: 'v1alpha1',
  kind: 'Job',
  plural: 'jobs',
  shortNames: ['vcjob', 'vj'],
  label: 'volcano job',
  namespaced: true,
  schema: volcanoJob,
  slim({ spec }) {
    if (spec?.plugins) spec.plugins = withModelledFlags(spec.plugins)
  },
  podSets: podSetsOfTasks,
  addedPodLabels: /^volcano\.sh\//,
  isBatch: true,
  keptWithoutBase: ['queue', 'schedulerName', 'maxRetry', 'plugins'].map((field) => ['spec', field]),
  layout: () => jobLayout,
  nameSyntax: shortName(63, 'since its pods carry it as a label'),
  validate: checkVolcanoJob,
  validateUpdate: checkJobUpdate,
  immutableTemplates: immutableTasks,
  validateCreate({ spec }, cluster) {
    const message = queueRefusal(cluster, spec?.queue || DEFAULT_QUEUE, true)
    return message ? [{ path: ['spec', 'queue'], message }] : []
  },
  controller: (deps, entry) => new VolcanoJob(deps, entry),
  inferFromPods: ({ metadata }, pods, cluster) => volcanoJobLike(cluster, metadata, pods),
  whenForbidden,
  warnings: limitOnlyWarnings,
  gangSizes: jobSizes,
  mutableFields: /^spec\.(tasks\.\d+\.)?(replicas|minAvailable)/,
  smallerGang: (patched, _, cluster) => [...looserJob(patched, cluster), ...smallerJob(patched)],
}

/**
 * Whether Volcano or a modelled operator created this PodGroup. Such a group is not a workload: its wait is reported
 * for the owner of its pods.
 */
function isMadeByController(metadata: Metadata, { registry, objects, podsByKey }: Cluster): boolean {
  const owner = controllerOf(metadata)
  if (!owner || isImplicit(metadata.name)) return isImplicit(metadata.name)
  const key = registry.keyOfOwner(owner, metadata.namespace)
  if (key.kind === 'Pod') return podsByKey.get(keyOf(key))?.shape.controller !== undefined
  const { controller }: KindDefinition = registry.find(owner)
  return key.kind === 'VolcanoJob' || (controller !== undefined && objects.find(key) !== undefined)
}

export const VOLCANO_POD_GROUP: KindDefinition<'VolcanoPodGroup'> = {
  id: 'VolcanoPodGroup',
  group: 'scheduling.volcano.sh',
  version: 'v1beta1',
  kind: 'PodGroup',
  plural: 'podgroups',
  shortNames: ['pg'],
  namespaced: true,
  schema: volcanoPodGroup,
  isBatch: true,
  layout: () => withSpecAndStatus(volcanoPodGroupSpec),
  validate: checkVolcanoPodGroup,
  controller: (deps, entry) =>
    isMadeByController(entry.object.metadata, deps.cluster) ? undefined : new VolcanoPodGroup(deps, entry),
  whenForbidden,
  // A controller would take back a change to a group of its own.
  smallerGang: (patched, gang, cluster) =>
    controllerOf(patched.original.entry.object.metadata)
      ? []
      : [...looserPodGroup(patched, cluster), ...lowerGangMinimum(patched, gang, ['spec', 'minMember'])],
}

export const QUEUE: KindDefinition<'Queue'> = {
  id: 'Queue',
  group: 'scheduling.volcano.sh',
  version: 'v1beta1',
  kind: 'Queue',
  plural: 'queues',
  namespaced: false,
  schema: queue,
  layout: () => withSpecAndStatus(queueSpec),
  validate: checkQueue,
  // Of two queues that are otherwise equal, the older goes first.
  mutate: (applied, stored, { now }) => ({
    ...applied,
    metadata: { ...applied.metadata, creationTimestamp: stored ? stored.metadata.creationTimestamp : timestampOf(now) },
  }),
  whenForbidden,
}

export const HYPER_NODE: KindDefinition<'HyperNode'> = {
  id: 'HyperNode',
  group: 'topology.volcano.sh',
  version: 'v1alpha1',
  kind: 'HyperNode',
  plural: 'hypernodes',
  shortNames: ['hn'],
  namespaced: false,
  schema: hyperNode,
  layout: () => withSpecAndStatus(hyperNodeSpec),
  validate: checkHyperNode,
  // A gang with a hard topology has a doubt of its own.
  whenForbidden: { risk: 'where gangs may lie is uncertain', concerns: () => false },
}

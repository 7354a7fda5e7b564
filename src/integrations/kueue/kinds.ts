import { keptAnnotations } from '../../kube/annotations.js'
import { checkKept } from '../../kube/validation/updates.js'
import type { ForbiddenKindRisk, KindDefinition } from '../../questions/integration.js'
import { isKueues, KUEUE_GROUP } from './labels.js'
import * as schemas from './objects.js'
import { blankUnknown } from './unknown-fields.js'
import { checkClusterQueue, checkCohort, checkFlavor, checkLocalQueue, checkTopology } from './validation.js'

// The definitions of Kueue's kinds.

const whenForbidden: ForbiddenKindRisk = {
  risk: 'what Kueue admits is uncertain',
  concerns: ({ shape, workload }) => Object.keys({ ...shape.labels, ...workload.metadata.labels }).some(isKueues),
}

const COMMON = { group: KUEUE_GROUP, version: 'v1beta2', namespaced: false, whenForbidden }

const CLUSTER_QUEUE: KindDefinition<'ClusterQueue'> = {
  ...COMMON,
  id: 'ClusterQueue',
  kind: 'ClusterQueue',
  plural: 'clusterqueues',
  shortNames: ['cq'],
  schema: schemas.clusterQueue,
  slim: (object) => blankUnknown(schemas.clusterQueue, object),
  validate: checkClusterQueue,
}

const LOCAL_QUEUE: KindDefinition<'LocalQueue'> = {
  ...COMMON,
  id: 'LocalQueue',
  kind: 'LocalQueue',
  plural: 'localqueues',
  shortNames: ['lq'],
  namespaced: true,
  schema: schemas.localQueue,
  slim: (object) => blankUnknown(schemas.localQueue, object),
  validate: checkLocalQueue,
  validateUpdate: (stored, { spec }, root) =>
    checkKept(stored.spec?.clusterQueue, spec?.clusterQueue, root.at('spec', 'clusterQueue')),
  // One that is named `default` takes every new pod of its namespace.
  whenForbidden: { ...whenForbidden, concerns: ({ isNew }) => isNew },
}

const COHORT: KindDefinition<'Cohort'> = {
  ...COMMON,
  id: 'Cohort',
  kind: 'Cohort',
  plural: 'cohorts',
  schema: schemas.cohort,
  slim: (object) => blankUnknown(schemas.cohort, object),
  validate: checkCohort,
}

const RESOURCE_FLAVOR: KindDefinition<'ResourceFlavor'> = {
  ...COMMON,
  id: 'ResourceFlavor',
  kind: 'ResourceFlavor',
  plural: 'resourceflavors',
  shortNames: ['rf'],
  schema: schemas.resourceFlavor,
  slim: (object) => blankUnknown(schemas.resourceFlavor, object),
  validate: checkFlavor,
}

const TOPOLOGY: KindDefinition<'Topology'> = {
  ...COMMON,
  id: 'Topology',
  kind: 'Topology',
  plural: 'topologies',
  schema: schemas.topology,
  validate: checkTopology,
}

const WORKLOAD_PRIORITY_CLASS: KindDefinition<'WorkloadPriorityClass'> = {
  ...COMMON,
  id: 'WorkloadPriorityClass',
  kind: 'WorkloadPriorityClass',
  plural: 'workloadpriorityclasses',
  schema: schemas.workloadPriorityClass,
}

const ADMISSION_CHECK: KindDefinition<'AdmissionCheck'> = {
  ...COMMON,
  id: 'AdmissionCheck',
  kind: 'AdmissionCheck',
  plural: 'admissionchecks',
  schema: schemas.admissionCheck,
}

const WORKLOAD: KindDefinition<'KueueWorkload'> = {
  ...COMMON,
  id: 'KueueWorkload',
  kind: 'Workload',
  plural: 'workloads',
  shortNames: ['kwl'],
  label: 'kueue workload',
  namespaced: true,
  schema: schemas.workload,
  timestamps: ({ status }) => status?.conditions?.map(({ lastTransitionTime }) => lastTransitionTime) ?? [],
  slim({ spec }, read) {
    for (const { template: { metadata } = {} } of spec?.podSets ?? [])
      if (metadata?.annotations) metadata.annotations = keptAnnotations(metadata.annotations, read)
  },
}

export const KUEUE_KINDS: readonly KindDefinition[] = [
  CLUSTER_QUEUE,
  LOCAL_QUEUE,
  COHORT,
  RESOURCE_FLAVOR,
  TOPOLOGY,
  WORKLOAD_PRIORITY_CLASS,
  ADMISSION_CHECK,
  WORKLOAD,
]

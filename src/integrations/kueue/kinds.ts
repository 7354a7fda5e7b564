import { keptAnnotations } from '../../kube/annotations.js'
import type { KindDefinition } from '../../questions/integration.js'
import { KUEUE_GROUP } from './labels.js'
import * as schemas from './objects.js'

// The definitions of Kueue's kinds.

const COMMON = { group: KUEUE_GROUP, version: 'v1beta2', namespaced: false }

const CLUSTER_QUEUE: KindDefinition<'ClusterQueue'> = {
  ...COMMON,
  id: 'ClusterQueue',
  kind: 'ClusterQueue',
  plural: 'clusterqueues',
  shortNames: ['cq'],
  schema: schemas.clusterQueue,
}

const LOCAL_QUEUE: KindDefinition<'LocalQueue'> = {
  ...COMMON,
  id: 'LocalQueue',
  kind: 'LocalQueue',
  plural: 'localqueues',
  shortNames: ['lq'],
  namespaced: true,
  schema: schemas.localQueue,
}

const COHORT: KindDefinition<'Cohort'> = {
  ...COMMON,
  id: 'Cohort',
  kind: 'Cohort',
  plural: 'cohorts',
  schema: schemas.cohort,
}

const RESOURCE_FLAVOR: KindDefinition<'ResourceFlavor'> = {
  ...COMMON,
  id: 'ResourceFlavor',
  kind: 'ResourceFlavor',
  plural: 'resourceflavors',
  shortNames: ['rf'],
  schema: schemas.resourceFlavor,
}

const TOPOLOGY: KindDefinition<'Topology'> = {
  ...COMMON,
  id: 'Topology',
  kind: 'Topology',
  plural: 'topologies',
  schema: schemas.topology,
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

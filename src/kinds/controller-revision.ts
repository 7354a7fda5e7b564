import { controllerRevision } from '../kube/objects/workloads.js'
import type { KindDefinition } from '../questions/integration.js'
import { RevisedWorkload } from '../simulation/workloads/revised-workload.js'

/** A ControllerRevision records a present or earlier template of a StatefulSet or DaemonSet. */
export const CONTROLLER_REVISION: KindDefinition<'ControllerRevision'> = {
  id: 'ControllerRevision',
  group: 'apps',
  kind: 'ControllerRevision',
  plural: 'controllerrevisions',
  namespaced: true,
  schema: controllerRevision,
  recordedTemplate: ['data', 'spec', 'template'],
  whenForbidden: {
    risk: 'the running pods of StatefulSets and DaemonSets count as up to date',
    concerns: ({ workload }) => workload instanceof RevisedWorkload,
    changesInDoubt: ['ControllerRevision', 'StatefulSet', 'DaemonSet'],
  },
}

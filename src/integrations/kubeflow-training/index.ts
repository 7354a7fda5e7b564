import { mapOf, open, struct } from '../../kube/validation/layout.js'
import { withSpecAndStatus } from '../../kube/validation/layouts/objects.js'
import { podTemplate } from '../../kube/validation/layouts/pod.js'
import type { Integration, KindDefinition } from '../../questions/integration.js'
import { TrainingJob } from './controller.js'
import { FRAMEWORKS } from './frameworks.js'
import { type TrainingKind, trainingJob } from './objects.js'
import { podSetsOfJob } from './pod-sets.js'
import { checkTrainingJob, trainingCaveats } from './validation.js'

const replicaSpecs = mapOf(struct({ string: 'restartPolicy', int32: 'replicas' }, { template: podTemplate }))

function definitionOf(kind: TrainingKind): KindDefinition<TrainingKind> {
  const { field, isScalable } = FRAMEWORKS[kind]
  return {
    id: kind,
    group: 'kubeflow.org',
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: true,
    schema: trainingJob,
    podSets: podSetsOfJob,
    addedPodLabels: /^training\.kubeflow\.org\//,
    ...(isScalable && { scalePath: ['spec', field, 'Worker', 'replicas'] }),
    isBatch: true,
    suspendPath: ['spec', 'runPolicy', 'suspend'],
    layout: () => withSpecAndStatus(open(struct({}, { [field]: replicaSpecs }))),
    validate: checkTrainingJob,
    caveats: (job, _before, cluster) => trainingCaveats(job, cluster),
    controller: (deps, entry) => new TrainingJob(deps, entry),
  }
}

/** The jobs of Kubeflow's training operator, and of its MPI operator. */
export const KUBEFLOW_TRAINING: Integration = {
  kinds: (Object.keys(FRAMEWORKS) as TrainingKind[]).map(definitionOf),
}

import { compareText } from '../../kube/collections.js'
import type { ReplicaSpec, TrainingJobObject, TrainingKind } from './objects.js'

/** What sets one kind of training job apart. */
export interface Framework {
  readonly field: `${'pytorch' | 'tf' | 'mpi' | 'xgb' | 'paddle' | 'jax'}ReplicaSpecs`
  /** The name that the webhook requires of one container. */
  readonly container?: string
  /** The replica types that the webhook accepts. By default any. */
  readonly types?: readonly string[]
  /** The replica type of which the webhook accepts only one replica. */
  readonly single?: string
  readonly restartPolicy: 'OnFailure' | 'Never'
  /** Whether the kind has the scale subresource, for its workers. */
  readonly isScalable?: boolean
}

const types = ['Master', 'Worker']

export const FRAMEWORKS: Readonly<Record<TrainingKind, Framework>> = {
  PyTorchJob: {
    field: 'pytorchReplicaSpecs',
    container: 'pytorch',
    types,
    single: 'Master',
    restartPolicy: 'OnFailure',
    isScalable: true,
  },
  TFJob: { field: 'tfReplicaSpecs', container: 'tensorflow', restartPolicy: 'Never' },
  MPIJob: { field: 'mpiReplicaSpecs', restartPolicy: 'Never' },
  XGBoostJob: { field: 'xgbReplicaSpecs', container: 'xgboost', types, single: 'Master', restartPolicy: 'Never' },
  PaddleJob: { field: 'paddleReplicaSpecs', container: 'paddle', types, restartPolicy: 'OnFailure', isScalable: true },
  JAXJob: { field: 'jaxReplicaSpecs', container: 'jax', types: ['Worker'], restartPolicy: 'Never', isScalable: true },
}

export function frameworkOf({ kind }: TrainingJobObject): Framework {
  return FRAMEWORKS[kind as TrainingKind]
}

/** Two operators serve MPIJobs: the MPI operator has this version, and the training operator `v1`. */
export function isOfMpiOperator({ apiVersion }: TrainingJobObject): boolean {
  return apiVersion === 'kubeflow.org/v2beta1'
}

/** A replica spec with its defaults. */
export interface Role extends ReplicaSpec {
  /** The replica type as it is written. */
  readonly key: string
  /** The replica type as the names and labels of pods have it. */
  readonly type: string
  readonly replicas: number
  readonly restartPolicy: string
}

/** A job's replica specs, with the workers last. */
export function rolesOf(job: TrainingJobObject): Role[] {
  const framework = frameworkOf(job)
  const roles = Object.entries(job.spec?.[framework.field] ?? {}).map(([key, spec]): Role => {
    const type = key.toLowerCase()
    const replicas = spec.replicas ?? (job.kind === 'MPIJob' && type === 'worker' ? 0 : 1)
    const byDefault = isOfMpiOperator(job) && type === 'launcher' ? 'OnFailure' : framework.restartPolicy
    return {
      template: spec.template,
      key,
      type,
      replicas: Math.max(0, replicas),
      restartPolicy: spec.restartPolicy || byDefault,
    }
  })
  return roles.sort((a, b) => Number(a.type === 'worker') - Number(b.type === 'worker') || compareText(a.type, b.type))
}

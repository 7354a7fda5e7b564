import { own } from '../../kube/collections.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { Container, PodTemplate } from '../../kube/objects/pod.js'
import type { OperatedPodSet, PodIdentity } from '../../simulation/operators/pod-set.js'
import { frameworkOf, isOfMpiOperator, type Role, rolesOf } from './frameworks.js'
import type { TrainingJobObject } from './objects.js'

// The pod sets of a training job: one for each replica type.

const TYPE_LABEL = 'training.kubeflow.org/replica-type'
const ROLE_LABEL = 'training.kubeflow.org/job-role'
const INDEX_LABEL = 'training.kubeflow.org/replica-index'

const MASTER_TYPES = ['master', 'chief', 'launcher']
const DELIVERY = { cpu: '100m', memory: '512Mi', 'ephemeral-storage': '5Gi' }

/** A pod set with the replica spec that it comes from. */
export interface RolePodSet extends OperatedPodSet {
  readonly role: Role
}

/** The replica type of a pod. The MPI operator has it in the label that the training operator marks a master with. */
function replicaTypeOf(labels: Labels): string | undefined {
  return own(labels, TYPE_LABEL) ?? own(labels, ROLE_LABEL)
}

function isLauncher(job: TrainingJobObject, { type }: Role): boolean {
  return job.kind === 'MPIJob' && type === 'launcher'
}

function hasMaster(job: TrainingJobObject): boolean {
  return rolesOf(job).some(({ type }) => MASTER_TYPES.includes(type))
}

function labelsOf(job: TrainingJobObject, { type }: Role): Labels {
  const operator = isOfMpiOperator(job) ? 'mpi-operator' : `${job.kind.toLowerCase()}-controller`
  const shared = {
    'training.kubeflow.org/operator-name': operator,
    'training.kubeflow.org/job-name': job.metadata.name,
  }
  if (isOfMpiOperator(job)) return { ...shared, [ROLE_LABEL]: type }
  return { ...shared, [TYPE_LABEL]: type, ...(MASTER_TYPES.includes(type) && { [ROLE_LABEL]: 'master' }) }
}

/** The init container with which a pod waits for the others, or gets what it needs to reach them. */
function initContainerOf(job: TrainingJobObject, role: Role): Container | undefined {
  if (isLauncher(job, role) && !isOfMpiOperator(job)) {
    const resources = { requests: DELIVERY, limits: DELIVERY }
    return { name: 'kubectl-delivery', image: 'kubeflow/kubectl-delivery', resources }
  }
  if (job.kind !== 'PyTorchJob' || role.type !== 'worker' || !hasMaster(job)) return undefined
  const resources = { requests: { cpu: '50m', memory: '10Mi' }, limits: { cpu: '100m', memory: '20Mi' } }
  return { name: 'init-pytorch', image: 'alpine', resources }
}

function completed({ metadata, spec }: PodTemplate, job: TrainingJobObject, role: Role): PodTemplate {
  const [added, written = []] = [initContainerOf(job, role), spec?.initContainers]
  const isAbsent = added && !written.some(({ name }) => name === added.name)
  const restartPolicy = role.restartPolicy === 'ExitCode' ? 'Never' : role.restartPolicy
  return {
    metadata: { ...metadata, labels: { ...metadata?.labels, ...labelsOf(job, role) } },
    spec: { ...spec, restartPolicy, ...(isAbsent && { initContainers: [...written, added] }) },
  }
}

function memberOf(job: TrainingJobObject, role: Role, name: string): (index: number) => PodIdentity {
  if (isLauncher(job, role)) return () => ({ name })
  const offset = Number(job.spec?.runLauncherAsWorker === true)
  const isLedByWorker = /^(PyTorch|TF)Job$/.test(job.kind) && role.type === 'worker' && !hasMaster(job)
  return (index) => ({
    name: `${name}-${index}`,
    labels: { [INDEX_LABEL]: String(index + offset), ...(isLedByWorker && index === 0 && { [ROLE_LABEL]: 'master' }) },
  })
}

export function podSetsOfJob(job: TrainingJobObject): RolePodSet[] {
  return rolesOf(job).map((role) => {
    const name = `${job.metadata.name}-${role.type}`
    const at = ['spec', frameworkOf(job).field, role.key]
    const isSingle = isLauncher(job, role) || role.key === frameworkOf(job).single
    const launcherJob = { backoffLimit: job.spec?.runPolicy?.backoffLimit, podReplacementPolicy: 'Failed' }
    return {
      name,
      role,
      title: role.key,
      path: [...at, 'template'],
      countPath: isSingle ? undefined : [...at, 'replicas'],
      count: isLauncher(job, role) ? 1 : role.replicas,
      includes: ({ labels }) => replicaTypeOf(labels) === role.type,
      complete: (template) => completed(template, job, role),
      member: memberOf(job, role, name),
      update: 'on-delete',
      through: isLauncher(job, role) && isOfMpiOperator(job) ? { kind: 'Job', spec: launcherJob } : undefined,
    }
  })
}

import { sumOf } from '../../kube/collections.js'
import { isOfMpiOperator, type Role, rolesOf } from './frameworks.js'
import type { TrainingJobObject } from './objects.js'

// What it does to a job to lose a running pod. The kubelet marks such a pod as Failed before it goes.

/** The rule by which the operator fails the job. `undefined` if it makes the pod again. */
export function whyLossFails(job: TrainingJobObject, { type, key, restartPolicy }: Role): string | undefined {
  const { runPolicy, enableDynamicWorker } = job.spec ?? {}
  if (isOfMpiOperator(job)) return undefined
  if (runPolicy?.backoffLimit === 0) return 'its backoffLimit is 0'
  if (job.kind === 'MPIJob') return type === 'launcher' ? 'a launcher is not made again' : undefined
  if (restartPolicy !== 'Never' || (enableDynamicWorker && type === 'worker')) return undefined
  return `the restartPolicy of ${key} is Never`
}

/** Why the job may fail all the same, if the processes in its other pods end when they lose a peer. */
export function whyLossMayFail(job: TrainingJobObject, lost: Role): string | undefined {
  const { runPolicy: { backoffLimit } = {}, elasticPolicy, enableDynamicWorker } = job.spec ?? {}
  const others = rolesOf(job).map((role) => ({ ...role, replicas: role.replicas - Number(role.key === lost.key) }))
  const peers = others.filter(({ type, replicas }) => replicas > 0 && (job.kind !== 'MPIJob' || type === 'launcher'))
  if (elasticPolicy || enableDynamicWorker || peers.length === 0) return undefined
  if (isOfMpiOperator(job)) return backoffLimit === 0 ? 'its backoffLimit is 0' : undefined
  const unrestarted = peers.find(({ restartPolicy }) => restartPolicy === 'Never' || restartPolicy === 'ExitCode')
  if (unrestarted) return `the restartPolicy of ${unrestarted.key} is ${unrestarted.restartPolicy}`
  const isReached = backoffLimit !== undefined && sumOf(peers, ({ replicas }) => replicas) >= backoffLimit
  return isReached ? `their restarts reach backoffLimit ${backoffLimit}` : undefined
}

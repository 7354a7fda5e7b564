import { isInferred } from '../kube/inferred.js'
import type { PodTemplate } from '../kube/objects/pod.js'
import { restarted } from '../kube/restarts.js'
import { valueAt, withValueAt } from '../kube/shape-check.js'
import { InputError } from '../kube/source.js'
import type { ControlPlane } from './control-plane.js'
import { workloadNamed } from './named-workload.js'
import type { Step } from './scenario.js'
import { Deployment } from './workloads/deployment.js'
import { ReplicaSetOwner } from './workloads/replica-set-owner.js'
import { RevisedWorkload } from './workloads/revised-workload.js'

type Deps = Pick<ControlPlane, 'cluster' | 'api' | 'workloads' | 'doubts'>

const TEMPLATE_PATH = ['spec', 'template']

/** What `kubectl rollout restart` does: it changes an annotation of the pod template, which starts a rollout. */
export function performRestart(deps: Deps, { target, source }: Extract<Step, { type: 'restart' }>): void {
  const { cluster, api, workloads, doubts } = deps
  const workload = workloadNamed(deps, target, 'restart', source)
  if (!workload) return
  const { key, title } = workload
  workloads.involve(workload)
  workloads.requeue(workload)
  if (workload instanceof ReplicaSetOwner && workload.restartPods) {
    workload.restartPods()
    return
  }
  if (!(workload instanceof Deployment || workload instanceof RevisedWorkload))
    throw new InputError(`cannot restart ${title}: only a Deployment, StatefulSet or DaemonSet rolls out`, source)
  if (workload instanceof Deployment && workload.isPaused)
    throw new InputError(`cannot restart ${title}: it is paused`, source)

  if (isInferred(workload.object.metadata) && cluster.coverage.provenance.source !== 'hand') {
    const message = `The dump lacks the ${workload.kind}, so its restart is taken to follow the default strategy. ${cluster.coverage.howToAdd(key.kind)}`
    doubts.raise({ code: 'inferred-owner', message }, workload)
  }
  api.update(key.kind, key, (object) =>
    withValueAt(object, TEMPLATE_PATH, restarted(valueAt(object, TEMPLATE_PATH) as PodTemplate)),
  )
}

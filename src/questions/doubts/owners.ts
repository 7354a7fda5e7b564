import type { DoubtCode } from '../../kube/codes.js'
import { own } from '../../kube/collections.js'
import { kindSpeltLike } from '../../kube/decode.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import { valueAt } from '../../kube/shape-check.js'
import { VolcanoJob } from '../../simulation/gangs/volcano-job.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { Raised } from '../verdict/verdict.js'

/** For a workload that has lost a pod, which only its real controller may or may not replace. */
export function replacementCaveat(workload: Workload): Caveat | undefined {
  const { sim, kind, metadata } = workload
  const { coverage } = sim.cluster
  if (sim.workloads.unmodelled.has(workload)) {
    const message = `The controller of ${kind} is not modelled, and is taken to replace a lost pod with one like it. See its own documentation.`
    return { code: 'unknown-controller', message }
  }
  const stored = workload instanceof VolcanoJob ? 'VolcanoJob' : 'Job'
  if (kind !== 'Job' || !isInferred(metadata) || coverage.provenance.source === 'hand') return undefined
  return {
    code: 'inferred-owner',
    message: `The dump lacks the Job, which may fail when it loses a pod. ${coverage.howToAdd(stored)}`,
  }
}

/** The fields that hold the least number of replicas, by kind of pod autoscaler. */
const MINIMUM_FIELDS: Record<string, string> = {
  HorizontalPodAutoscaler: 'minReplicas',
  ScaledObject: 'minReplicaCount',
}

/** The plan is for the present number of replicas, which an applied autoscaler overrules only to reach its minimum. */
export function podAutoscalerDoubts(sim: Simulation, { object }: Entry): Raised<DoubtCode>[] {
  const field = own(MINIMUM_FIELDS, object.kind)
  if (!field) return []
  const title = `${object.kind} ${keyOf(object.metadata)}`
  const [kind = 'Deployment', name] = ['kind', 'name'].map((key) => valueAt(object, ['spec', 'scaleTargetRef', key]))
  const target = sim.workloads.find(kindSpeltLike(String(kind)) ?? 'Other', String(name), object.metadata.namespace)
  const minimum = Number(valueAt(object, ['spec', field]) ?? 1)
  if (target && target.desired > 0 && minimum > target.desired) {
    const message = `${title} raises the replicas to ${minimum}, which is not modelled. Plan it with replicas: ${minimum}.`
    return [{ code: 'pod-autoscaler', message, subject: target }]
  }
  sim.cluster.notes.add('pod-autoscaler', `${title} may later change the number of replicas, which is not modelled.`)
  return []
}

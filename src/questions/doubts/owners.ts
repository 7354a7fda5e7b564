import type { DoubtCode } from '../../kube/codes.js'
import { own } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import { valueAt } from '../../kube/shape-check.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { definitionOf } from '../integration.js'
import type { Raised } from '../verdict/verdict.js'

/**
 * The caveat for a workload that has lost a pod, if it is unknown whether its real controller would replace the pod.
 */
export function replacementCaveat(sim: Simulation, workload: Workload): Caveat | undefined {
  const { key, kind, metadata } = workload
  const { coverage } = sim.cluster
  if (sim.workloads.find(key, 'unmodelled') === workload) {
    const message = `The controller of ${kind} is not modelled, and is taken to replace a lost pod with one like it. See its own documentation.`
    return { code: 'unknown-controller', message }
  }

  if (!definitionOf(workload).isBatch || !isInferred(metadata) || coverage.provenance.source === 'hand')
    return undefined
  return {
    code: 'inferred-owner',
    message: `The dump lacks the ${kind}, which may fail when it loses a pod. ${coverage.howToAdd(key.kind)}`,
  }
}

/** The fields that hold the least number of replicas, by kind of pod autoscaler. */
const MINIMUM_FIELDS: Record<string, string> = {
  HorizontalPodAutoscaler: 'minReplicas',
  ScaledObject: 'minReplicaCount',
}

/** The doubt for an applied pod autoscaler whose minimum is above the replica count that the plan uses. */
export function podAutoscalerDoubts(sim: Simulation, { object }: Entry): Raised<DoubtCode>[] {
  const field = own(MINIMUM_FIELDS, object.kind)
  if (!field) return []
  const title = `${object.kind} ${keyOf(object.metadata)}`
  const targetField = (key: string) => valueAt(object, ['spec', 'scaleTargetRef', key])?.toString()
  const { id } = sim.cluster.registry.find({
    apiVersion: targetField('apiVersion'),
    kind: targetField('kind') ?? 'Deployment',
  })
  const target = sim.workloads.find({ kind: id, name: targetField('name') ?? '', namespace: object.metadata.namespace })
  const minimum = Number(valueAt(object, ['spec', field]) ?? 1)
  if (target && target.desired > 0 && minimum > target.desired) {
    const message = `${title} raises the replicas to ${minimum}, which is not modelled. Plan it with replicas: ${minimum}.`
    return [{ code: 'pod-autoscaler', message, subject: target }]
  }
  sim.cluster.notes.add('pod-autoscaler', `${title} may later change the number of replicas, which is not modelled.`)
  return []
}

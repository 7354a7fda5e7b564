import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { Caveat } from '../../kube/notes.js'
import type { PodToPlace } from '../verdict/effects.js'

// The caveats about admission steps that are not modelled, or whose objects the input lacks.

function priorityClass(
  { spec: { priorityClassName: name } }: PodShape,
  { objects, coverage }: Cluster,
): Caveat | undefined {
  if (!name || objects.get('PriorityClass', name)) return undefined
  const message = `PriorityClass ${name} is in neither input, and its pods are refused unless the cluster has it.`
  return { code: 'no-priority-classes', message: `${message} ${coverage.howToAdd('PriorityClass')}` }
}

function runtimeClass(
  { spec: { runtimeClassName: name } }: PodShape,
  { objects, coverage, shapes }: Cluster,
): Caveat | undefined {
  if (!name || objects.get('RuntimeClass', name)) return undefined
  const isInUse = [...shapes.all].some(
    ({ spec, pods }) => spec.runtimeClassName === name && [...pods].some(({ stored }) => stored),
  )
  const unknown = isInUse
    ? 'its node selector and tolerations are unknown'
    : 'its pods are refused unless the cluster has it'
  const message = `RuntimeClass ${name} is in neither input, so ${unknown}. ${coverage.howToAdd('RuntimeClass')}`
  return { code: isInUse ? 'inferred-runtime-class' : 'no-runtime-classes', message }
}

/** The caveats about admitting a new pod. One that replaces a stored pod has classes that were already admitted. */
export function admissionCaveats({
  sim: { cluster, admission },
  shape,
  isNew,
  workload,
}: PodToPlace): (Caveat | undefined)[] {
  if (!isNew) return []
  const isApplied = workload.origin !== undefined
  return [
    ...admission.webhookCaveats(shape, isApplied),
    ...(isApplied ? [priorityClass, runtimeClass].map((rule) => rule(shape, cluster)) : []),
  ]
}

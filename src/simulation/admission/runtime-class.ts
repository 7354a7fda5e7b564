import type { Cluster } from '../../cluster/cluster.js'
import { own } from '../../kube/collections.js'
import type { PodSpec, ResourceList } from '../../kube/objects/pod.js'
import type { RuntimeClassObject } from '../../kube/objects/policy.js'
import { toNanos } from '../../kube/quantity.js'
import { mergeTolerations } from './tolerations.js'

// The RuntimeClass admission plugin.

function areEqual(a: ResourceList, b: ResourceList): boolean {
  return Object.keys({ ...a, ...b }).every(
    (resource) => toNanos(own(a, resource) ?? -1) === toNanos(own(b, resource) ?? -1),
  )
}

/** Infers a RuntimeClass that the dump lacks. A pod that uses it shows that it exists, and what its overhead is. */
function inferredClass(name: string, { shapes, coverage }: Cluster): Partial<RuntimeClassObject> | undefined {
  for (const { spec, pods } of shapes.all) {
    if (spec.runtimeClassName !== name || pods.size === 0) continue
    return { overhead: { podFixed: spec.overhead } }
  }
  return coverage.isComplete('RuntimeClass') ? undefined : {}
}

function classNamed(name: string, cluster: Cluster): Partial<RuntimeClassObject> | undefined {
  const { objects, coverage } = cluster
  const found = objects.get('RuntimeClass', name)
  return found || coverage.provenance.kinds.RuntimeClass === 'listed' ? found : inferredClass(name, cluster)
}

/** Adds the class's overhead, node selector and tolerations, or says why the pod is refused. */
export function applyRuntimeClass(spec: PodSpec, cluster: Cluster): string | undefined {
  const name = spec.runtimeClassName
  const found = name ? classNamed(name, cluster) : undefined
  if (name && !found) return `RuntimeClass ${name} was not found`

  const overhead = found?.overhead?.podFixed
  if (Object.keys(spec.overhead ?? {}).length > 0 && !areEqual(spec.overhead ?? {}, overhead ?? {})) {
    return "overhead is set, and is not that of the pod's RuntimeClass"
  }
  if (overhead) spec.overhead = overhead

  const { nodeSelector, tolerations = [] } = found?.scheduling ?? {}
  for (const [key, value] of Object.entries(nodeSelector ?? {})) {
    const written = own(spec.nodeSelector, key) ?? value
    if (written === value) continue
    return `nodeSelector ${key}=${written} conflicts with ${key}=${value} of RuntimeClass ${name}`
  }
  if (nodeSelector) spec.nodeSelector = { ...nodeSelector, ...spec.nodeSelector }
  if (tolerations.length > 0) spec.tolerations = mergeTolerations(spec.tolerations, tolerations)
  return undefined
}

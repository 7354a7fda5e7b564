import type { Cluster } from '../../cluster/cluster.js'
import type { ObjectStore } from '../../cluster/store.js'
import type { PodSpec } from '../../kube/objects/pod.js'
import type { PriorityClassObject } from '../../kube/objects/policy.js'
import { DEFAULT_PREEMPTION_POLICY } from '../../kube/well-known.js'

// The Priority admission plugin.

/** The PriorityClass with `globalDefault`. If a race has left several, the one with the lowest value. */
export function defaultPriorityClass(objects: ObjectStore): PriorityClassObject | undefined {
  const defaults = objects.list('PriorityClass').filter((each) => each.globalDefault)
  return defaults.sort((a, b) => (a.value ?? 0) - (b.value ?? 0))[0]
}

/** Fills in the priority and the preemption policy, or says why the pod is refused. */
export function resolvePriority(spec: PodSpec, { objects, coverage }: Cluster): string | undefined {
  const name = spec.priorityClassName
  const found = name ? objects.get('PriorityClass', name) : defaultPriorityClass(objects)
  // A class that may only be missing from the input counts as priority 0, and its pods get a doubt.
  if (name && !found)
    return coverage.isComplete('PriorityClass') ? `no PriorityClass with name ${name} was found` : undefined

  const [priority, policy] = [found?.value ?? 0, found?.preemptionPolicy ?? DEFAULT_PREEMPTION_POLICY]
  if ((spec.priority ?? priority) !== priority) {
    return `priority ${spec.priority} is not the ${priority} that its PriorityClass gives`
  }
  if ((spec.preemptionPolicy ?? policy) !== policy) {
    return `preemptionPolicy ${spec.preemptionPolicy} is not the ${policy} that its PriorityClass gives`
  }
  spec.priority = priority
  spec.preemptionPolicy = policy
  if (found) spec.priorityClassName = found.metadata.name
  return undefined
}

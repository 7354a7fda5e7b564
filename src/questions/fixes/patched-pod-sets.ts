import type { PodShape } from '../../cluster/pod-shape.js'
import { groupBy } from '../../kube/collections.js'
import { objectKeyOf, type PodSet } from '../../kube/kinds.js'
import { podSetsOf } from '../../kube/pod-templates.js'
import { definitionOf } from '../integration.js'
import type { PatchedObject } from './patched-object.js'
import type { TrialContext } from './trial-context.js'

/** A pod set, with the object that its paths lead into. */
export interface PatchedPodSet {
  readonly patched: PatchedObject
  readonly podSet: PodSet
  /** Ends a summary with the pod set's name, if its object has several. */
  readonly suffix: string
}

/** The pod sets of a workload's object, and then those that it has in other objects. */
export function patchedPodSetsOf({ sim, patchedObjectOf }: TrialContext, own: PatchedObject): PatchedPodSet[] {
  const { objects } = sim.cluster
  const { entry } = own.original
  // The stored object also has what the applied one leaves as it is.
  const { object } = objects.find(objectKeyOf(entry)) ?? entry
  const elsewhere = (definitionOf(entry).podSetsElsewhere?.(object, objects) ?? []).flatMap(({ key, podSet }) => {
    const patched = patchedObjectOf(key)
    return patched ? [{ patched, podSet }] : []
  })
  const all = [...podSetsOf(entry).map((podSet) => ({ patched: own, podSet })), ...elsewhere]
  return [...groupBy(all, ({ patched }) => patched.original).values()].flatMap((ofObject) =>
    ofObject.map((each) => ({
      ...each,
      suffix: ofObject.length > 1 && each.podSet.title ? ` in ${each.podSet.title}` : '',
    })),
  )
}

/** The pod set that a pod belongs to, in each object that has one. */
export function podSetsWith(shape: PodShape, all: readonly PatchedPodSet[]): PatchedPodSet[] {
  return [...groupBy(all, ({ patched }) => patched.original).values()].flatMap(
    (ofObject) => ofObject.find(({ podSet }) => podSet.includes?.(shape) ?? true) ?? [],
  )
}

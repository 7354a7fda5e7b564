import type { PodShape } from '../../cluster/pod-shape.js'
import { groupBy } from '../../kube/collections.js'
import { identityOf, objectKeyOf, type PodSet } from '../../kube/kinds.js'
import { podSetOfMember } from '../../kube/pod-set-members.js'
import { allPodSetsOf } from '../workload-objects.js'
import type { PatchedObject } from './patched-object.js'
import type { TrialContext } from './trial-context.js'

/** A pod set, with the object that its paths lead into. */
export interface PatchedPodSet {
  readonly patched: PatchedObject
  readonly podSet: PodSet
  /** Ends a summary with the pod set's name, if its object has others that are written elsewhere. */
  readonly suffix: string
}

const placesOf = ({ path, fields, countPath }: PodSet) => JSON.stringify([path, fields, countPath])

/** The pod sets of a workload's object, and then those that it has in other objects. */
export function patchedPodSetsOf({ sim, patchedObjectOf }: TrialContext, own: PatchedObject): PatchedPodSet[] {
  const { objects } = sim.cluster
  const { entry } = own.original
  const all = allPodSetsOf(entry, objects).flatMap(({ key, podSet }) => {
    const patched = identityOf(key) === identityOf(objectKeyOf(entry)) ? own : patchedObjectOf(key)
    return patched ? [{ patched, podSet }] : []
  })
  return [...groupBy(all, ({ patched }) => patched.original).values()].flatMap((ofObject) =>
    ofObject.map((each) => ({
      ...each,
      suffix:
        each.podSet.title && ofObject.some(({ podSet }) => placesOf(podSet) !== placesOf(each.podSet))
          ? ` in ${each.podSet.title}`
          : '',
    })),
  )
}

/** The pod set that a pod belongs to, in each object that has one. */
export function podSetsWith(shape: PodShape, all: readonly PatchedPodSet[]): PatchedPodSet[] {
  return [...groupBy(all, ({ patched }) => patched.original)].flatMap(([{ entry }, ofObject]) => {
    const found = podSetOfMember(
      entry.object,
      ofObject.map(({ podSet }) => podSet),
      shape,
    )
    return ofObject.filter(({ podSet }) => podSet === found)
  })
}

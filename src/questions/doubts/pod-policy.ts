import type { Caveat } from '../../kube/notes.js'
import { policyCaveats } from '../../simulation/admission/pod-policy.js'
import type { PodToPlace } from '../verdict/effects.js'

/** The caveats about Pod Security and ServiceAccounts. Every new pod meets those, even a copy of one that runs. */
export function podPolicyCaveats({ sim, shape, isNew }: PodToPlace): Caveat[] {
  return isNew ? policyCaveats(shape, sim.cluster) : []
}

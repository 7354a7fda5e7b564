import type { Caveat } from '../../kube/notes.js'
import type { PodToPlace } from '../verdict/effects.js'

/** The caveats about Pod Security, ServiceAccounts and quotas. Every new pod meets those, even a copy of one that runs. */
export function podPolicyCaveats({ sim, shape, isNew }: PodToPlace): Caveat[] {
  return isNew ? sim.admission.policyCaveats(shape) : []
}

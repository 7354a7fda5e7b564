import type { Cluster } from '../../cluster/cluster.js'
import { hasUnreadPlacementRules } from '../../kube/custom-resources.js'
import type { Entry } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { forbiddenForObject } from '../doubts/forbidden-kinds.js'
import { hiddenRefusal } from '../doubts/hidden-refusal.js'
import type { KnownObjects } from './known-objects.js'

export const NO_NODES: Caveat = {
  code: 'no-nodes',
  message: 'The cluster has no nodes, so labels, taints and topology keys were not looked up. Add nodes to the dump.',
}

function customResource(entry: Entry): Caveat | undefined {
  if (!hasUnreadPlacementRules(entry)) return undefined
  const { object } = entry
  const message = `${object.kind} ${object.metadata.name} is a custom resource, so the placement rules in it were not checked. Check a Pod that has them.`
  return { code: 'custom-resource', message }
}

/** The caveats about what `check` could not check in an object. */
export function caveatsOn(
  entry: Entry,
  known: KnownObjects,
  input: Pick<Cluster, 'coverage' | 'registry'>,
): (Caveat | undefined)[] {
  return [customResource(entry), hiddenRefusal(known.stored(entry), entry), ...forbiddenForObject(input, entry.kind)]
}

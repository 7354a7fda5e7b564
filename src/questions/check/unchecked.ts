import type { Cluster } from '../../cluster/cluster.js'
import { hasUnreadPlacementRules, undeclaredCaveat } from '../../kube/custom-resources.js'
import { isDeclared } from '../../kube/declared-kind.js'
import type { Entry } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { forbiddenForObject } from '../doubts/forbidden-kinds.js'
import { hiddenRefusal } from '../doubts/hidden-refusal.js'
import type { KnownObjects } from './known-objects.js'

export const NO_NODES: Caveat = {
  code: 'no-nodes',
  message: 'The cluster has no nodes, so labels, taints and topology keys were not looked up. Add nodes to the dump.',
}

function customResource(entry: Entry): Caveat[] {
  const { definition, object } = entry
  if (isDeclared(definition)) return definition.gaps(object)
  if (!hasUnreadPlacementRules(entry)) return []
  const unknown = `${object.kind} ${object.metadata.name} is a custom resource, so the placement rules in it were not checked.`
  return [undeclaredCaveat(entry, unknown, 'check a Pod that has them')]
}

/** The caveats about what `check` could not check in an object. */
export function caveatsOn(
  entry: Entry,
  known: KnownObjects,
  input: Pick<Cluster, 'coverage' | 'registry'>,
): (Caveat | undefined)[] {
  return [...customResource(entry), hiddenRefusal(known.stored(entry), entry), ...forbiddenForObject(input, entry.kind)]
}

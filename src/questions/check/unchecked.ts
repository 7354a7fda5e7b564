import type { Coverage } from '../../cluster/coverage.js'
import { hasUnreadPlacementRules } from '../../kube/custom-resources.js'
import type { Resource } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'

import { forbiddenForObject } from '../doubts/forbidden-kinds.js'
import { hiddenRefusal } from '../doubts/hidden-refusal.js'
import type { Surroundings } from './surroundings.js'

export const NO_NODES: Caveat = {
  code: 'no-nodes',
  message: 'The cluster has no nodes, so labels, taints and topology keys were not looked up. Add nodes to the dump.',
}

function customResource(resource: Resource): Caveat | undefined {
  if (!hasUnreadPlacementRules(resource)) return undefined
  const { object } = resource
  const message = `${object.kind} ${object.metadata.name} is a custom resource, so the placement rules in it were not checked. Check a Pod that has them.`
  return { code: 'custom-resource', message }
}

/** What `check` cannot vouch for in an object. */
export function caveatsOn(resource: Resource, surroundings: Surroundings, coverage: Coverage): (Caveat | undefined)[] {
  return [
    customResource(resource),
    hiddenRefusal(surroundings.stored(resource), resource),
    ...forbiddenForObject(coverage, resource.kind),
  ]
}

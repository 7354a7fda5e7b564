import type { Coverage } from '../../cluster/coverage.js'
import type { Resource } from '../../kube/kinds.js'
import { groupOf } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { fixedTemplates } from '../../kube/validation/updates.js'
import { forbiddenForObject } from '../doubts/forbidden-kinds.js'
import { hiddenChangeDoubt } from '../verdict/possibilities.js'
import type { Surroundings } from './surroundings.js'

export const NO_NODES: Caveat = {
  code: 'no-nodes',
  message: 'The cluster has no nodes, so labels, taints and topology keys were not looked up. Add nodes to the dump.',
}

function customResource({ kind, object }: Resource): Caveat | undefined {
  const group = groupOf(object.apiVersion)
  const isCustom = kind === 'Other' && group.includes('.') && !group.endsWith('.k8s.io')
  if (!isCustom || !/"(containers|tolerations|nodeSelector|affinity)":/.test(JSON.stringify(object))) return undefined
  const message = `${object.kind} ${object.metadata.name} is a custom resource, so the placement rules in it were not checked. Check a Pod that has them.`
  return { code: 'custom-resource', message }
}

/** What `check` cannot vouch for in an object. */
export function caveatsOn(resource: Resource, surroundings: Surroundings, coverage: Coverage): (Caveat | undefined)[] {
  const stored = surroundings.stored(resource)
  const unknown = stored && fixedTemplates(stored, resource).find(({ comparison }) => comparison === 'unknown')
  return [
    customResource(resource),
    unknown && hiddenChangeDoubt({ message: 'The API server refuses the object.' }),
    ...forbiddenForObject(coverage, resource.kind),
  ]
}

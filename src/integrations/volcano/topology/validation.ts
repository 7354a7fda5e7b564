import type { ObjectOf } from '../../../kube/kinds.js'
import type { Field } from '../../../kube/validation/field.js'
import type { NetworkTopology } from '../objects.js'
import { tryPattern } from './members.js'

export function checkNetworkTopology(topology: NetworkTopology = {}, field: Field): void {
  field.at('mode').oneOf(topology.mode, ['hard', 'soft'])
  field.at('highestTierAllowed').between(topology.highestTierAllowed, 0)
  if (topology.highestTierAllowed !== undefined && topology.highestTierName) {
    field.at('highestTierName').refuse('cannot be set together with highestTierAllowed')
  }
}

export function checkHyperNode({ spec: { tier, members = [] } = {} }: ObjectOf<'HyperNode'>, root: Field): void {
  root.at('spec', 'tier').between(tier, 0)
  if (members.length === 0) root.at('spec', 'members').refuse('needs at least one member')
  root.at('spec', 'members').each(members, ({ type, selector: { exactMatch, regexMatch, labelMatch } = {} }, at) => {
    at.at('type').oneOf(type, ['Node', 'HyperNode'])
    if ([exactMatch, regexMatch, labelMatch].filter(Boolean).length !== 1) {
      at.at('selector').refuse('needs exactly one of exactMatch, regexMatch and labelMatch')
    }
    if (regexMatch && !(regexMatch.pattern && tryPattern(regexMatch.pattern))) {
      at.at('selector', 'regexMatch', 'pattern').refuse('must be a regular expression')
    }
  })
}

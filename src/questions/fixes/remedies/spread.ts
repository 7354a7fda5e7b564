import type { Node } from '../../../cluster/node.js'
import type { SpreadConstraint } from '../../../kube/objects/pod.js'
import type { FieldPath } from '../../../kube/source.js'
import type { Cause } from '../../../scheduler/causes.js'
import { remove, set } from '../edits.js'
import { COST, dial, type Remedy } from '../remedy.js'
import type { Site } from '../site.js'
import { labelMeant } from './node-rules.js'
import { countOwnRevisionOnly, domainWord } from './pod-rules.js'

type SpreadCause = Extract<Cause, { type: 'spread' | 'spread-label' }>

/** A pod may have only one soft constraint for each key, so this one goes if there is another. */
function soften({ draft, spec }: Site, path: FieldPath, topologyKey: string): Remedy {
  const all = draft.at<SpreadConstraint[]>(...spec, 'topologySpreadConstraints') ?? []
  const hasSoft = all.some((each) => each.topologyKey === topologyKey && each.whenUnsatisfiable === 'ScheduleAnyway')
  const domain = domainWord(topologyKey)
  const description = {
    topic: `spread ${topologyKey}`,
    summary: hasSoft
      ? `keep only the ScheduleAnyway spread by ${domain}`
      : `make the spread by ${domain} ScheduleAnyway`,
    givesUp: `replicas may then crowd into one ${domain}`,
    cost: COST.preference,
  }
  if (hasSoft) return draft.remedy(description, remove(path))
  return draft.remedy(
    description,
    set([...path, 'whenUnsatisfiable'], 'ScheduleAnyway'),
    remove([...path, 'minDomains']),
  )
}

function countingRemedies(site: Site, path: FieldPath, cause: Extract<Cause, { type: 'spread' }>): Remedy[] {
  const { draft, wanted, sim } = site
  const { topologyKey, skew, domains } = cause
  const {
    maxSkew = 1,
    minDomains = 1,
    nodeTaintsPolicy,
    nodeAffinityPolicy,
  } = draft.at<SpreadConstraint>(...path) ?? {}
  const domain = domainWord(topologyKey)
  const setField = (field: string, value: string | number, givesUp: string, cost: number) => {
    const summary = `set ${field}: ${value} on the spread by ${domain}`
    return draft.remedy({ topic: `${field} ${topologyKey}`, summary, givesUp, cost }, set([...path, field], value))
  }
  const uncounted = (nodes: string) => `a ${domain} with only ${nodes} then no longer counts for the spread`
  const raiseSkew = (to: number) =>
    setField('maxSkew', to, `one ${domain} may then have ${to} more replicas than another`, COST.widening)

  const remedies = [dial(wanted > 1 ? maxSkew + 1 : skew, skew + wanted - 1, raiseSkew)]
  if (nodeTaintsPolicy !== 'Honor' && sim.cluster.nodes.some(({ taints }) => taints.length > 0))
    remedies.push(setField('nodeTaintsPolicy', 'Honor', uncounted('tainted nodes'), COST.countingRule))
  if (nodeAffinityPolicy === 'Ignore')
    remedies.push(setField('nodeAffinityPolicy', 'Honor', uncounted('unwanted nodes'), COST.countingRule))
  if (domains < minDomains)
    remedies.push(setField('minDomains', domains, `nothing then asks for ${minDomains} domains`, COST.countingRule + 1))
  return [...remedies, ...countOwnRevisionOnly(site, path, `spread by ${domain}`)]
}

function correctKey(site: Site, node: Node, path: FieldPath, topologyKey: string): Remedy[] {
  const [meant] = labelMeant(site, node, topologyKey) ?? []
  if (meant === undefined) return []
  const summary = `spread by ${meant}, since no node has ${topologyKey}`
  return [
    site.draft.remedy(
      { topic: `spread ${topologyKey}`, summary, cost: COST.typo },
      set([...path, 'topologyKey'], meant),
    ),
  ]
}

export function spreadRemedies(site: Site, node: Node, cause: SpreadCause): Remedy[] {
  const { position, topologyKey } = cause
  const path =
    position === undefined ? undefined : site.draft.itemsOf(...site.spec, 'topologySpreadConstraints')[position]
  if (!path) return []
  const milder =
    cause.type === 'spread' ? countingRemedies(site, path, cause) : correctKey(site, node, path, topologyKey)
  return [...milder, soften(site, path, topologyKey)]
}

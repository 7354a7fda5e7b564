import type { Node } from '../../../cluster/node.js'
import type { SpreadConstraint } from '../../../kube/objects/pod.js'
import type { FieldPath } from '../../../kube/source.js'
import type { Cause } from '../../../scheduler/causes.js'
import { remove, set } from '../edits.js'
import { adjustableChange, COST, type FixChange } from '../fix-change.js'
import type { PatchTarget } from '../trial-context.js'
import { labelMeant } from './node-rules.js'
import { countOwnRevisionOnly, domainWord } from './pod-rules.js'

type SpreadCause = Extract<Cause, { type: 'spread' | 'spread-label' }>

/**
 * Makes the constraint `ScheduleAnyway`. A pod may have only one such constraint for each key, so this one is removed
 * if there is another.
 */
function scheduleAnyway({ template }: PatchTarget, path: FieldPath, topologyKey: string): FixChange {
  const all = template.at<SpreadConstraint[]>('spec', 'topologySpreadConstraints') ?? []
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
  if (hasSoft) return template.propose(description, remove(path))
  return template.propose(
    description,
    set([...path, 'whenUnsatisfiable'], 'ScheduleAnyway'),
    remove([...path, 'minDomains']),
  )
}

/** Changes that keep the constraint required, but allow more skew or count other nodes and pods. */
function countingChanges(target: PatchTarget, path: FieldPath, cause: Extract<Cause, { type: 'spread' }>): FixChange[] {
  const { template, wanted, sim } = target
  const { topologyKey, skew, domains } = cause
  const {
    maxSkew = 1,
    minDomains = 1,
    nodeTaintsPolicy,
    nodeAffinityPolicy,
  } = template.at<SpreadConstraint>(...path) ?? {}
  const domain = domainWord(topologyKey)
  const setField = (field: string, value: string | number, givesUp: string, cost: number) => {
    const summary = `set ${field}: ${value} on the spread by ${domain}`
    return template.propose({ topic: `${field} ${topologyKey}`, summary, givesUp, cost }, set([...path, field], value))
  }
  const uncounted = (nodes: string) => `a ${domain} with only ${nodes} then no longer counts for the spread`
  const raiseSkew = (to: number) =>
    setField('maxSkew', to, `one ${domain} may then have ${to} more replicas than another`, COST.skew)

  const changes = [adjustableChange(wanted > 1 ? maxSkew + 1 : skew, skew + wanted - 1, raiseSkew)]
  if (nodeTaintsPolicy !== 'Honor' && sim.cluster.nodes.some(({ taints }) => taints.length > 0))
    changes.push(setField('nodeTaintsPolicy', 'Honor', uncounted('tainted nodes'), COST.countingRule))
  if (nodeAffinityPolicy === 'Ignore')
    changes.push(setField('nodeAffinityPolicy', 'Honor', uncounted('unwanted nodes'), COST.countingRule))
  if (domains < minDomains)
    changes.push(setField('minDomains', domains, `nothing then asks for ${minDomains} domains`, COST.countingRule + 1))
  return [...changes, ...countOwnRevisionOnly(target, path, `spread by ${domain}`)]
}

function correctKey(target: PatchTarget, node: Node, path: FieldPath, topologyKey: string): FixChange[] {
  const [meant] = labelMeant(target, node, topologyKey) ?? []
  if (meant === undefined) return []
  const summary = `spread by ${meant}, since no node has ${topologyKey}`
  return [
    target.template.propose(
      { topic: `spread ${topologyKey}`, summary, cost: COST.typo },
      set([...path, 'topologyKey'], meant),
    ),
  ]
}

export function spreadChanges(target: PatchTarget, node: Node, cause: SpreadCause): FixChange[] {
  const { position, topologyKey } = cause
  const path =
    position === undefined ? undefined : target.template.itemAt(position, 'spec', 'topologySpreadConstraints')
  if (!path) return []
  const keepingRequired =
    cause.type === 'spread' ? countingChanges(target, path, cause) : correctKey(target, node, path, topologyKey)
  return [...keepingRequired, scheduleAnyway(target, path, topologyKey)]
}

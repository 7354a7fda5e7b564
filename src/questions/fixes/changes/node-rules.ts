import type { Node } from '../../../cluster/node.js'
import type { Requirement } from '../../../kube/objects/meta.js'
import type { NodeSelectorTerm } from '../../../kube/objects/pod.js'
import { formatRequirement } from '../../../kube/selectors.js'
import type { FieldPath } from '../../../kube/source.js'
import { closest } from '../../../kube/suggest.js'
import { PREFERRED, REQUIRED } from '../../../kube/well-known.js'
import { isAboutHealth } from '../../health.js'
import { append, remove, set } from '../edits.js'
import { COST, type FixChange, type Tradeoff } from '../fix-change.js'
import type { PatchTarget } from '../trial-context.js'

/** The highest weight that a preferred affinity term can have. */
export const MAX_WEIGHT = 100
const ANYWHERE = 'pods may then run on other nodes than those asked for'
const AS_PREFERENCE = { givesUp: ANYWHERE, cost: COST.preference }
export const OTHER_PLATFORM = 'images may not start on another operating system or processor'
const PLATFORM_LABEL = /^(beta\.)?kubernetes\.io\/(os|arch)$/

/** The trade-off of allowing other values for a node label, by the keys and values involved. Ill health, or another OS or architecture, is never offered. */
function tradeoffOfAllowing(names: readonly string[], usual: Tradeoff): Tradeoff {
  if (names.some(isAboutHealth)) return { givesUp: 'that label keeps pods off unhealthy nodes', cost: COST.never }
  if (!names.some((name) => PLATFORM_LABEL.test(name))) return usual
  return { givesUp: OTHER_PLATFORM, cost: COST.never }
}

/**
 * The trade-off of correcting a likely typo. A value may be no typo: `A100` is close to `H100`, and a pool that is
 * scaled to zero has no node to show its labels.
 */
function tradeoffOfCorrection(key: string, value: string | undefined, [, meant]: [string, string]): Tradeoff {
  if (value === undefined || value === meant) return { cost: COST.typo }
  const givesUp = `if ${value} was no slip and its nodes are yet to come, pods then run on the wrong ones`
  return tradeoffOfAllowing([key, meant], { givesUp, cost: COST.typo })
}

function namesIn({ key, values = [] }: Requirement): string[] {
  return [key, ...values]
}

function prefer(preference: NodeSelectorTerm) {
  return append(['spec', 'affinity', 'nodeAffinity', PREFERRED], { weight: MAX_WEIGHT, preference })
}

/** The label of this node that was probably meant, if no node has the one that was written. */
export function labelMeant(
  { sim }: PatchTarget,
  node: Node,
  key: string,
  value?: string,
): [string, string] | undefined {
  const isWritten = (other: Node) => other.label(key) !== undefined && (value ?? other.label(key)) === other.label(key)
  const realKey = node.label(key) === undefined ? closest(key, Object.keys(node.labels)) : key
  const realValue = realKey && node.label(realKey)
  if (realKey === undefined || realValue === undefined) return undefined
  // A label that is a flag has two spellings, `true` and the empty value, which count as alike.
  const isAlike =
    value === undefined || value === realValue || closest(value, [realValue]) || `${value}${realValue}` === 'true'
  return isAlike && !sim.cluster.nodes.some(isWritten) ? [realKey, realValue] : undefined
}

export function nodeSelectorChanges(target: PatchTarget, node: Node, key: string, value: string): FixChange[] {
  const { template } = target
  const path = ['spec', 'nodeSelector', key]
  // A RuntimeClass may have added the selector, and the object then has nothing to patch.
  if (template.at(...path) === undefined) return []
  const topic = `nodeSelector ${key}`
  const relaxed = template.propose(
    {
      topic,
      summary: `prefer ${key}=${value} instead of requiring it`,
      ...tradeoffOfAllowing([key, value], AS_PREFERENCE),
    },
    remove(path),
    prefer({ matchExpressions: [{ key, operator: 'In', values: [value] }] }),
  )
  const meant = labelMeant(target, node, key, value)
  if (!meant) return [relaxed]
  const summary = `select ${meant.join('=')}, since no node has ${key}=${value}`
  const corrected = set(['spec', 'nodeSelector', meant[0]], meant[1])
  return [
    template.propose({ topic, summary, ...tradeoffOfCorrection(key, value, meant) }, remove(path), corrected),
    relaxed,
  ]
}

/** Makes the required node affinity preferred. Empty terms match no node, so they are dropped. */
export function preferNodeAffinity(target: PatchTarget): FixChange[] {
  const { template } = target
  const path = ['spec', 'affinity', 'nodeAffinity', REQUIRED]
  if (!template.at(...path)) return []
  const terms = template
    .itemsOf(...path, 'nodeSelectorTerms')
    .map((term) => template.at<NodeSelectorTerm>(...term) ?? {})
  const meaningful = terms.filter((term) => term.matchExpressions?.length || term.matchFields?.length)
  const names = meaningful.flatMap(({ matchExpressions = [] }) => matchExpressions.flatMap(namesIn))
  const tradeoff = tradeoffOfAllowing(names, { givesUp: ANYWHERE, cost: COST.preference + 1 })
  const description =
    meaningful.length > 0
      ? { summary: 'make the required node affinity preferred', ...tradeoff }
      : { summary: 'remove the node affinity, whose empty terms match no node', cost: COST.typo }
  const preferences = meaningful.map(prefer)
  return [template.propose({ topic: 'node affinity', ...description }, remove(path), ...preferences)]
}

function correctRequirement(target: PatchTarget, node: Node, path: FieldPath, requirement: Requirement): FixChange[] {
  const { key, operator, values = [] } = requirement
  const needs = formatRequirement(requirement)
  const topic = 'node affinity'
  const written = operator === 'In' ? values : operator === 'Exists' ? [undefined] : []
  for (const [position, value] of written.entries()) {
    const meant = labelMeant(target, node, key, value)
    if (!meant) continue
    const summary = `ask for ${value === undefined ? meant[0] : meant.join('=')}, since no node has ${needs}`
    const newValue = value === undefined ? [] : [set([...path, 'values', position], meant[1])]
    const description = { topic, summary, ...tradeoffOfCorrection(key, value, meant) }
    return [target.template.propose(description, set([...path, 'key'], meant[0]), ...newValue)]
  }
  const actual = node.label(key)
  if (operator !== 'In' || actual === undefined) return []
  const tradeoff = tradeoffOfAllowing([...namesIn(requirement), actual], {
    givesUp: `pods may then run where ${key} is ${actual}`,
    cost: COST.widening,
  })
  const description = { topic, summary: `allow ${key}=${actual} as well`, ...tradeoff }
  return [target.template.propose(description, append([...path, 'values'], actual))]
}

/** Changes to one requirement that the node does not meet, in the node affinity term at `position`. */
export function requirementChanges(target: PatchTarget, node: Node, position: number, unmet: Requirement): FixChange[] {
  const { template } = target
  const term = template.itemAt(position, 'spec', 'affinity', 'nodeAffinity', REQUIRED, 'nodeSelectorTerms')
  if (!term) return []
  const needs = formatRequirement(unmet)
  const labelRules = template.itemsOf(...term, 'matchExpressions')
  const path = labelRules.find((each) => formatRequirement(template.at(...each) as Requirement) === needs)
  if (!path) return []
  const corrections = correctRequirement(target, node, path, unmet)
  if (labelRules.length === 1) return corrections
  const description = {
    summary: `prefer ${needs} instead of requiring it`,
    ...tradeoffOfAllowing(namesIn(unmet), AS_PREFERENCE),
  }
  const preference = prefer({ matchExpressions: [unmet] })
  return [...corrections, template.propose({ topic: 'node affinity', ...description }, remove(path), preference)]
}

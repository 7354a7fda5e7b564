import type { Node } from '../../../cluster/node.js'
import type { Requirement } from '../../../kube/objects/meta.js'
import type { NodeSelectorTerm } from '../../../kube/objects/pod.js'
import { formatRequirement } from '../../../kube/selectors.js'
import type { FieldPath } from '../../../kube/source.js'
import { closest } from '../../../kube/suggest.js'
import { append, remove, set } from '../edits.js'
import { COST, type Remedy } from '../remedy.js'
import { FULL_WEIGHT, PREFERRED, REQUIRED, type Site } from '../site.js'

const ANYWHERE = 'pods may then run on other nodes than those asked for'
const AS_PREFERENCE = { givesUp: ANYWHERE, cost: COST.preference }
const PLATFORM_LABEL = /^(beta\.)?kubernetes\.io\/(os|arch)$/

type Price = Pick<Remedy, 'givesUp' | 'cost'>

/** Of letting pods onto nodes with other values for these labels. */
function priceOfOpening(keys: readonly string[], usual: Price): Price {
  if (!keys.some((key) => PLATFORM_LABEL.test(key))) return usual
  const givesUp = 'pods may then land on an operating system or processor on which their images cannot start'
  return { givesUp, cost: COST.unsafe + usual.cost }
}

/** `A100` is as like `H100` as any slip is, and a pool that is scaled to zero has no node either. */
function priceOfCorrection(key: string, value: string | undefined, [, meant]: [string, string]): Price {
  if (value === undefined || value === meant) return { cost: COST.typo }
  const givesUp = `if ${value} was no slip and its nodes are yet to come, pods then run on the wrong ones`
  return priceOfOpening([key], { givesUp, cost: COST.typo })
}

function prefer({ spec }: Site, preference: NodeSelectorTerm) {
  return append([...spec, 'affinity', 'nodeAffinity', PREFERRED], { weight: FULL_WEIGHT, preference })
}

/** The label of this node that was probably meant, if no node has the one that was written. */
export function labelMeant({ sim }: Site, node: Node, key: string, value?: string): [string, string] | undefined {
  const isWritten = (other: Node) => other.label(key) !== undefined && (value ?? other.label(key)) === other.label(key)
  const realKey = node.label(key) === undefined ? closest(key, Object.keys(node.labels)) : key
  const realValue = realKey && node.label(realKey)
  if (realKey === undefined || realValue === undefined) return undefined
  // Such a label is a flag, of which `true` and the empty value are the two spellings.
  const isAlike =
    value === undefined || value === realValue || closest(value, [realValue]) || `${value}${realValue}` === 'true'
  return isAlike && !sim.cluster.nodes.some(isWritten) ? [realKey, realValue] : undefined
}

export function nodeSelectorRemedies(site: Site, node: Node, key: string, value: string): Remedy[] {
  const { draft, spec } = site
  const path = [...spec, 'nodeSelector', key]
  // A RuntimeClass may have added it.
  if (draft.at(...path) === undefined) return []
  const topic = `nodeSelector ${key}`
  const relaxed = draft.remedy(
    { topic, summary: `prefer ${key}=${value} instead of requiring it`, ...priceOfOpening([key], AS_PREFERENCE) },
    remove(path),
    prefer(site, { matchExpressions: [{ key, operator: 'In', values: [value] }] }),
  )
  const meant = labelMeant(site, node, key, value)
  if (!meant) return [relaxed]
  const summary = `select ${meant.join('=')}, since no node has ${key}=${value}`
  const corrected = set([...spec, 'nodeSelector', meant[0]], meant[1])
  return [draft.remedy({ topic, summary, ...priceOfCorrection(key, value, meant) }, remove(path), corrected), relaxed]
}

/** A term with no requirement matches no node, and is no preference either. */
export function preferNodeAffinity(site: Site): Remedy[] {
  const { draft, spec } = site
  const path = [...spec, 'affinity', 'nodeAffinity', REQUIRED]
  if (!draft.at(...path)) return []
  const terms = draft.itemsOf(...path, 'nodeSelectorTerms').map((term) => draft.at<NodeSelectorTerm>(...term) ?? {})
  const meaningful = terms.filter((term) => term.matchExpressions?.length || term.matchFields?.length)
  const keys = meaningful.flatMap(({ matchExpressions = [] }) => matchExpressions.map(({ key }) => key))
  const price = priceOfOpening(keys, { givesUp: ANYWHERE, cost: COST.preference + 1 })
  const description =
    meaningful.length > 0
      ? { summary: 'make the required node affinity preferred', ...price }
      : { summary: 'remove the node affinity, whose empty terms match no node', cost: COST.typo }
  const preferences = meaningful.map((term) => prefer(site, term))
  return [draft.remedy({ topic: 'node affinity', ...description }, remove(path), ...preferences)]
}

function correctRequirement(site: Site, node: Node, path: FieldPath, requirement: Requirement): Remedy[] {
  const { key, operator, values = [] } = requirement
  const needs = formatRequirement(requirement)
  const topic = 'node affinity'
  const written = operator === 'In' ? values : operator === 'Exists' ? [undefined] : []
  for (const [position, value] of written.entries()) {
    const meant = labelMeant(site, node, key, value)
    if (!meant) continue
    const summary = `ask for ${value === undefined ? meant[0] : meant.join('=')}, since no node has ${needs}`
    const newValue = value === undefined ? [] : [set([...path, 'values', position], meant[1])]
    const description = { topic, summary, ...priceOfCorrection(key, value, meant) }
    return [site.draft.remedy(description, set([...path, 'key'], meant[0]), ...newValue)]
  }
  const actual = node.label(key)
  if (operator !== 'In' || actual === undefined) return []
  const price = priceOfOpening([key], { givesUp: `pods may then run where ${key} is ${actual}`, cost: COST.widening })
  const description = { topic, summary: `allow ${key}=${actual} as well`, ...price }
  return [site.draft.remedy(description, append([...path, 'values'], actual))]
}

/** For one requirement that the node does not meet, of the term at `position`. */
export function requirementRemedies(site: Site, node: Node, position: number, unmet: Requirement): Remedy[] {
  const { draft, spec } = site
  const term = draft.itemsOf(...spec, 'affinity', 'nodeAffinity', REQUIRED, 'nodeSelectorTerms')[position]
  if (!term) return []
  const needs = formatRequirement(unmet)
  const labelRules = draft.itemsOf(...term, 'matchExpressions')
  const path = labelRules.find((each) => formatRequirement(draft.at(...each) as Requirement) === needs)
  if (!path) return []
  const corrections = correctRequirement(site, node, path, unmet)
  if (labelRules.length === 1) return corrections
  const description = {
    summary: `prefer ${needs} instead of requiring it`,
    ...priceOfOpening([unmet.key], AS_PREFERENCE),
  }
  const preference = prefer(site, { matchExpressions: [unmet] })
  return [...corrections, draft.remedy({ topic: 'node affinity', ...description }, remove(path), preference)]
}

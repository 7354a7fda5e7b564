import type { AffinityTerm } from '../../../cluster/affinity-terms.js'
import { isSelected } from '../../../cluster/pod-query.js'
import type { PodShape } from '../../../cluster/pod-shape.js'
import { own } from '../../../kube/collections.js'
import type { PodAffinityTerm } from '../../../kube/objects/pod.js'
import { formatRequirements, requirementsOf, satisfies } from '../../../kube/selectors.js'
import type { FieldPath } from '../../../kube/source.js'
import { closest } from '../../../kube/suggest.js'
import { HOSTNAME_LABEL, PREFERRED, REQUIRED, TEMPLATE_HASH_LABEL, ZONE_LABEL } from '../../../kube/well-known.js'
import { append, remove, set } from '../edits.js'
import { COST, type FixChange } from '../fix-change.js'
import type { PatchTarget } from '../trial-context.js'
import { MAX_WEIGHT } from './node-rules.js'

export function domainWord(topologyKey: string): string {
  return topologyKey === HOSTNAME_LABEL ? 'node' : topologyKey === ZONE_LABEL ? 'zone' : topologyKey
}

/** The label that tells the revisions of the pod's template apart. Kinds like a Deployment put a prefix before its. */
export function hashLabelOf({ labels }: PodShape): string | undefined {
  return Object.keys(labels).find((key) => key.endsWith(TEMPLATE_HASH_LABEL))
}

/**
 * Adds `matchLabelKeys` to an anti-affinity term or a spread constraint, so that it ignores the pods of other
 * revisions.
 */
export function countOwnRevisionOnly({ template, shape }: PatchTarget, path: FieldPath, rule: string): FixChange[] {
  const { labelSelector, matchLabelKeys = [] } = template.at<PodAffinityTerm>(...path) ?? {}
  const hashLabel = hashLabelOf(shape)
  if (!hashLabel || !labelSelector || matchLabelKeys.includes(hashLabel)) return []
  const description = {
    topic: `matchLabelKeys ${path.join('.')}`,
    summary: `add matchLabelKeys: [${hashLabel}] to the ${rule}`,
    givesUp: `the ${rule} then holds only among the pods of one revision`,
    cost: COST.countingRule,
  }
  return [template.propose(description, append([...path, 'matchLabelKeys'], hashLabel))]
}

/** Corrects a likely typo in a term's selector: a value that no pod has, where some pod has a very similar one. */
function correctSelector({ sim, template, shape }: PatchTarget, path: FieldPath): FixChange[] {
  const labels = template.at<Record<string, string>>(...path, 'labelSelector', 'matchLabels') ?? {}
  return Object.entries(labels).flatMap(([key, value]) => {
    const query = { namespaces: [shape.namespace], requirements: [{ key, operator: 'Exists' }] }
    const placed = sim.cluster.shapes.selectedBy(query).filter(({ pods }) => [...pods].some(({ node }) => node))
    const values = new Set(placed.map((other) => own(other.labels, key) ?? ''))
    const meant = values.has(value) ? undefined : closest(value, values)
    if (meant === undefined) return []
    const summary = `seek pods with ${key}=${meant}, since none has ${key}=${value}`
    const corrected = set([...path, 'labelSelector', 'matchLabels', key], meant)
    return template.propose({ topic: path.join('.'), summary, cost: COST.typo }, corrected)
  })
}

/** Changes to the required term at `position` of the pod's own affinity or anti-affinity. */
export function affinityTermChanges(target: PatchTarget, position: number, term: AffinityTerm): FixChange[] {
  const { template, shape } = target
  const parent = ['spec', 'affinity', term.repels ? 'podAntiAffinity' : 'podAffinity']
  const path = template.itemAt(position, ...parent, REQUIRED)
  const podAffinityTerm = path && template.at<PodAffinityTerm>(...path)
  if (!podAffinityTerm) return []

  const domain = domainWord(term.topologyKey)
  const pods = formatRequirements(requirementsOf(podAffinityTerm.labelSelector ?? {})) || 'other pods'
  const sharing = isSelected(term.query, shape)
    ? `replicas may then share a ${domain}`
    : `pods may then share a ${domain} with ${pods}`
  const preferred = template.propose(
    {
      topic: path.join('.'),
      summary: `make the ${term.repels ? 'anti-' : ''}affinity to ${pods} by ${domain} preferred`,
      givesUp: term.repels ? sharing : `pods may then run in another ${domain} than ${pods}`,
      cost: COST.preference,
    },
    remove(path),
    append([...parent, PREFERRED], { weight: MAX_WEIGHT, podAffinityTerm }),
  )
  return [
    ...(term.repels ? countOwnRevisionOnly(target, path, 'anti-affinity') : correctSelector(target, path)),
    preferred,
  ]
}

/**
 * Removes a label by which another pod's anti-affinity selects this pod. The other pod's term cannot change while it
 * runs.
 */
export function removeLabel({ template }: PatchTarget, { query }: AffinityTerm): FixChange[] {
  const needed = query.requirements.filter((requirement) => !satisfies(requirement, undefined))
  return needed.flatMap(({ key }) => {
    const path = ['metadata', 'labels', key]
    const value = template.at<string>(...path)
    if (value === undefined) return []
    const summary = `remove the label ${key}=${value}, which another pod keeps away from`
    const givesUp = `Services, budgets and rules that select by ${key} then miss the pods`
    return template.propose({ topic: `label ${key}`, summary, givesUp, cost: COST.drastic }, remove(path))
  })
}

import type { AffinityTerm } from '../../../cluster/affinity-terms.js'
import { isSelected } from '../../../cluster/pod-query.js'
import { own } from '../../../kube/collections.js'
import type { PodAffinityTerm } from '../../../kube/objects/pod.js'
import { formatRequirements, requirementsOf, satisfies } from '../../../kube/selectors.js'
import type { FieldPath } from '../../../kube/source.js'
import { closest } from '../../../kube/suggest.js'
import { HOSTNAME_LABEL, TEMPLATE_HASH_LABEL, ZONE_LABEL } from '../../../kube/well-known.js'
import { append, remove, set } from '../edits.js'
import { COST, type Remedy } from '../remedy.js'
import { FULL_WEIGHT, PREFERRED, REQUIRED, type Site } from '../site.js'

export function domainWord(topologyKey: string): string {
  return topologyKey === HOSTNAME_LABEL ? 'node' : topologyKey === ZONE_LABEL ? 'zone' : topologyKey
}

/** For an anti-affinity term or a spread constraint, which then passes over the pods of other revisions. */
export function countOwnRevisionOnly({ draft, shape }: Site, path: FieldPath, rule: string): Remedy[] {
  const { labelSelector, matchLabelKeys = [] } = draft.at<PodAffinityTerm>(...path) ?? {}
  const hasRevisions = own(shape.labels, TEMPLATE_HASH_LABEL) !== undefined
  if (!hasRevisions || !labelSelector || matchLabelKeys.includes(TEMPLATE_HASH_LABEL)) return []
  const description = {
    topic: `matchLabelKeys ${path.join('.')}`,
    summary: `add matchLabelKeys: [${TEMPLATE_HASH_LABEL}] to the ${rule}`,
    givesUp: `the ${rule} then holds only among the pods of one revision`,
    cost: COST.countingRule,
  }
  return [draft.remedy(description, append([...path, 'matchLabelKeys'], TEMPLATE_HASH_LABEL))]
}

/** A selector's value that no pod has, where some pod has a very similar one. */
function correctSelector({ sim, draft, shape }: Site, path: FieldPath): Remedy[] {
  const labels = draft.at<Record<string, string>>(...path, 'labelSelector', 'matchLabels') ?? {}
  return Object.entries(labels).flatMap(([key, value]) => {
    const query = { namespaces: [shape.namespace], requirements: [{ key, operator: 'Exists' }] }
    const placed = sim.cluster.shapes.selectedBy(query).filter(({ pods }) => [...pods].some(({ node }) => node))
    const values = new Set(placed.map((other) => own(other.labels, key) ?? ''))
    const meant = values.has(value) ? undefined : closest(value, values)
    if (meant === undefined) return []
    const summary = `seek pods with ${key}=${meant}, since none has ${key}=${value}`
    const corrected = set([...path, 'labelSelector', 'matchLabels', key], meant)
    return draft.remedy({ topic: path.join('.'), summary, cost: COST.typo }, corrected)
  })
}

/** For the required term at `position` of the pod's own affinity or anti-affinity. */
export function termRemedies(site: Site, position: number, term: AffinityTerm): Remedy[] {
  const { draft, spec, shape } = site
  const parent = [...spec, 'affinity', term.repels ? 'podAntiAffinity' : 'podAffinity']
  const path = draft.itemsOf(...parent, REQUIRED)[position]
  const podAffinityTerm = path && draft.at<PodAffinityTerm>(...path)
  if (!podAffinityTerm) return []

  const domain = domainWord(term.topologyKey)
  const pods = formatRequirements(requirementsOf(podAffinityTerm.labelSelector ?? {})) || 'other pods'
  const sharing = isSelected(term.query, shape)
    ? `replicas may then share a ${domain}`
    : `pods may then share a ${domain} with ${pods}`
  const preferred = draft.remedy(
    {
      topic: path.join('.'),
      summary: `make the ${term.repels ? 'anti-' : ''}affinity to ${pods} by ${domain} preferred`,
      givesUp: term.repels ? sharing : `pods may then run in another ${domain} than ${pods}`,
      cost: COST.preference,
    },
    remove(path),
    append([...parent, PREFERRED], { weight: FULL_WEIGHT, podAffinityTerm }),
  )
  return [...(term.repels ? countOwnRevisionOnly(site, path, 'anti-affinity') : correctSelector(site, path)), preferred]
}

/** Another pod's term goes only when that pod does. All that ours can do is to be selected by it no longer. */
export function shedLabel({ draft, spec }: Site, { query }: AffinityTerm): Remedy[] {
  const needed = query.requirements.filter((requirement) => !satisfies(requirement, undefined))
  return needed.flatMap(({ key }) => {
    const path = [...spec.slice(0, -1), 'metadata', 'labels', key]
    const value = draft.at<string>(...path)
    if (value === undefined) return []
    const summary = `remove the label ${key}=${value}, which another pod keeps away from`
    const givesUp = `Services, budgets and rules that select by ${key} then miss the pods`
    return draft.remedy({ topic: `label ${key}`, summary, givesUp, cost: COST.drastic }, remove(path))
  })
}

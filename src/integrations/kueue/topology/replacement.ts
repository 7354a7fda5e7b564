import { addTo } from '../../../kube/collections.js'
import type { Assignment, PlacedPodSet } from './assignment.js'
import { chooseDomains } from './choose-domains.js'
import { ancestorAt, type Domain, isSchedulable } from './domain-tree.js'
import { requestOf, type TopologyRequest } from './request.js'
import { assignmentOf, type TopologyRoom } from './room.js'

/** The domain that the `missing` pods must join: the one whose slice they complete, or else the required one. */
function domainToRejoin(
  request: TopologyRequest,
  labels: readonly string[],
  kept: ReadonlyMap<Domain, number>,
  missing: number,
): Domain | undefined {
  const broken = request.slices.findLast(({ size }) => missing % size !== 0)
  const label = broken?.topology ?? (request.mode === 'required' ? request.level : undefined)
  if (label === undefined) return undefined
  const counts = new Map<Domain, number>()
  for (const [leaf, count] of kept) addTo(counts, ancestorAt(labels.indexOf(label), leaf), count)
  return [...counts].find(([, count]) => !broken || (count + missing) % broken.size === 0)?.[0]
}

/** The pod set's assignment with other hosts in place of a lost one, or why there is none. It preempts nobody. */
export function replaceHost(room: TopologyRoom, placed: PlacedPodSet, host: string): Assignment | string {
  const { podSet, flavor, assignment } = placed
  const tree = room.treeOf(flavor)
  const counts = new Map<Domain, number>()
  let missing = 0
  for (const { values, count } of assignment.domains) {
    const leaf = tree.leafAt(values)
    if (values.at(-1) === host) missing += count
    else if (leaf?.nodes.some(isSchedulable)) counts.set(leaf, count)
    else return `its node ${values.at(-1)} is cordoned, not Ready or gone too`
  }
  const asked = requestOf(podSet.annotations)
  const within = domainToRejoin(asked, tree.labels, counts, missing)
  const request = { ...asked, slices: asked.slices.filter(({ size }) => missing % size === 0) }
  const shares = chooseDomains(room.roomFor(flavor, { ...podSet, slices: request.slices }), request, missing, within)
  if (!shares) {
    const where = within ? `${tree.labels[within.level]} ${within.values.at(-1)}` : `flavor ${flavor.name}`
    return `${where} has no room to replace it`
  }
  for (const { domain, count } of shares) addTo(counts, domain, count)
  const merged = [...counts].map(([domain, count]) => ({ domain, count }))
  return assignmentOf(
    tree,
    merged.sort((a, b) => a.domain.id - b.domain.id),
  )
}

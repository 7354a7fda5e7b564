import { RE2JS } from '@bufbuild/re2'
import type { Cluster } from '../../../cluster/cluster.js'
import type { Node } from '../../../cluster/node.js'
import { requirementsOf, satisfiesAll } from '../../../kube/selectors.js'
import type { MemberSelector } from '../objects.js'

/** Compiles a pattern in Go's syntax. `undefined` if it is not valid. */
export function tryPattern(pattern: string): RE2JS | undefined {
  try {
    return new RE2JS(pattern)
  } catch {
    return undefined
  }
}

/** The nodes that a HyperNode's member selects. A pattern matches any part of a name, and an empty selector no node. */
export function nodesSelectedBy(
  { exactMatch, regexMatch, labelMatch }: MemberSelector,
  cluster: Cluster,
): readonly Node[] {
  if (exactMatch) return [cluster.nodesByName.get(exactMatch.name ?? '') ?? []].flat()
  if (regexMatch) {
    const pattern = tryPattern(regexMatch.pattern ?? '')
    return cluster.nodes.filter(({ name }) => pattern?.test(name))
  }
  const requirements = requirementsOf(labelMatch ?? {})
  if (requirements.length === 0) return []
  const indexed = requirements.find(({ operator }) => operator === 'In')
  const candidates = indexed?.values?.flatMap((value) => cluster.index.nodesByLabel(indexed.key).get(value) ?? [])
  return (candidates ?? cluster.nodes).filter(({ labels }) => satisfiesAll(requirements, labels))
}

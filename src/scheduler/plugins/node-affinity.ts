import type { ClusterIndex } from '../../cluster/cluster-index.js'
import type { Node } from '../../cluster/node.js'
import { distinct, own, sumOf } from '../../kube/collections.js'
import type { Requirement } from '../../kube/objects/meta.js'
import type { NodeAffinity, NodeSelector, NodeSelectorTerm, PodSpec } from '../../kube/objects/pod.js'
import { formatRequirements, matchesNodeSelector, matchesNodeTerm, satisfies } from '../../kube/selectors.js'
import { HOSTNAME_LABEL } from '../../kube/well-known.js'
import {
  type Blocker,
  type Filter,
  type Plugin,
  type PreFilterBlocker,
  type RelativeScorer,
  sameOnEveryNode,
  scaledToLargest,
} from '../plugin.js'

/** The plugin's arguments in a scheduler configuration. `addedAffinity` applies to every pod of the profile. */
export interface NodeAffinityArgs {
  readonly addedAffinity?: NodeAffinity | undefined
}

const MISMATCH = {
  reason: "node(s) didn't match Pod's node affinity/selector",
  status: 'UnschedulableAndUnresolvable',
} as const

const CONFLICT: PreFilterBlocker = {
  reason: 'pod affinity terms conflict',
  status: 'UnschedulableAndUnresolvable',
  stage: 'PreFilter',
  describe: () => sameOnEveryNode('node affinity asks for two node names at once'),
}

function requiredAffinityOf(spec: PodSpec): NodeSelector | undefined {
  return spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution
}

function unmetSelectors({ nodeSelector = {} }: PodSpec, node: Node): [string, string][] {
  return Object.entries(nodeSelector).filter(([key, value]) => node.label(key) !== value)
}

/** Whether the node meets both `nodeSelector` and the required node affinity. */
export function matchesNodeAffinity(spec: PodSpec, node: Node): boolean {
  const required = requiredAffinityOf(spec)
  return unmetSelectors(spec, node).length === 0 && (!required || matchesNodeSelector(required, node))
}

/** `matchesNodeAffinity` for every node, with a key that is equal for equal rules. `undefined` if there is no rule. */
export function nodeAffinityColumn(
  spec: PodSpec,
  index: ClusterIndex,
): { key: string; column: Int32Array } | undefined {
  if (!spec.nodeSelector && !requiredAffinityOf(spec)) return undefined
  const key = `matching ${JSON.stringify([spec.nodeSelector, requiredAffinityOf(spec)])}`
  return { key, column: index.column(key, (node) => Number(matchesNodeAffinity(spec, node))) }
}

/** The nodes that the required terms list by name, if every term lists some. A DaemonSet's pod has such a term. */
export function namedNodes(spec: PodSpec): Set<string> | undefined {
  const named = (requiredAffinityOf(spec)?.nodeSelectorTerms ?? []).map(({ matchFields = [] }) => {
    const lists = matchFields.filter(({ key, operator }) => key === 'metadata.name' && operator === 'In')
    return lists[0]?.values?.filter((name) => lists.every(({ values }) => values?.includes(name)))
  })
  return named.length > 0 && named.every((names) => names !== undefined) ? new Set(named.flat()) : undefined
}

function describeLabels(node: Node, keys: readonly string[]): string {
  const describe = (key: string) => (node.label(key) === undefined ? `no label ${key}` : `${key}=${node.label(key)}`)
  return distinct(keys)
    .map((key) => (key === 'metadata.name' ? 'another name' : describe(key)))
    .join(', ')
}

function unmetRequirements({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm, node: Node): Requirement[] {
  return [
    ...matchExpressions.filter((requirement) => !satisfies(requirement, node.label(requirement.key))),
    ...matchFields.filter((requirement) => !satisfies(requirement, node.name)),
  ]
}

/** The blocker for the term with the fewest unmet requirements. Terms are alternatives, so one is enough. */
function affinityBlocker({ nodeSelectorTerms = [] }: NodeSelector, node: Node): Blocker {
  const misses = nodeSelectorTerms.map((term, position) => ({ position, unmet: unmetRequirements(term, node) }))
  const [closest] = misses.filter(({ unmet }) => unmet.length > 0).sort((a, b) => a.unmet.length - b.unmet.length)
  if (!closest) {
    return { ...MISMATCH, describe: () => sameOnEveryNode('node affinity has only empty terms, which match no node') }
  }
  return {
    ...MISMATCH,
    cause: { type: 'node-affinity', ...closest },
    describe() {
      const summary = `node affinity needs ${formatRequirements(closest.unmet)}`
      const keys = closest.unmet.map(({ key }) => key)
      return { summary, detail: `${summary}; the node has ${describeLabels(node, keys)}` }
    },
  }
}

function blockersOn(spec: PodSpec, node: Node): Blocker[] {
  const blockers = unmetSelectors(spec, node).map(
    ([key, value]): Blocker => ({
      ...MISMATCH,
      cause: { type: 'node-selector', key, value },
      describe() {
        const summary = `nodeSelector needs ${key}=${value}`
        return { summary, detail: `${summary}; the node has ${describeLabels(node, [key])}` }
      },
    }),
  )
  const required = requiredAffinityOf(spec)
  return required && !matchesNodeSelector(required, node) ? [...blockers, affinityBlocker(required, node)] : blockers
}

function enforcedFilter(selector: NodeSelector, index: ClusterIndex): Filter {
  const key = `enforced ${JSON.stringify(selector)}`
  const column = index.column(key, (node) => Number(matchesNodeSelector(selector, node)))
  const blocker: Blocker = {
    reason: "node(s) didn't match scheduler-enforced node affinity",
    status: 'UnschedulableAndUnresolvable',
    describe: () => sameOnEveryNode("outside the addedAffinity of the scheduler's profile"),
  }
  return { kind: 'group', dependsOn: [column], passes: (node) => column[node.index] === 1, blockers: () => [blocker] }
}

/** The filter of a pod that selects a host name. It has one possible node as a rule, so its column is seldom built. */
function hostFilter(host: string, spec: PodSpec, index: ClusterIndex): Filter {
  return {
    kind: 'group',
    get dependsOn() {
      return [nodeAffinityColumn(spec, index)?.column as Int32Array]
    },
    get passesOnlyOn() {
      return index.nodesByLabel(HOSTNAME_LABEL).get(host) ?? []
    },
    passes: (node) => matchesNodeAffinity(spec, node),
    blockers: (node) => blockersOn(spec, node),
  }
}

function preferenceScorer(affinities: (NodeAffinity | undefined)[], index: ClusterIndex): RelativeScorer | undefined {
  const terms = affinities.flatMap((affinity) => affinity?.preferredDuringSchedulingIgnoredDuringExecution ?? [])
  if (terms.length === 0) return undefined
  const column = index.column(`preferred ${JSON.stringify(terms)}`, (node) =>
    sumOf(terms, ({ preference = {}, weight = 0 }) => (matchesNodeTerm(preference, node) ? Math.max(0, weight) : 0)),
  )
  return {
    kind: 'relative',
    dependsOn: [column],
    scores: (groups) => scaledToLargest(groups.map(({ node }) => column[node.index] ?? 0)),
  }
}

/** Filters by `nodeSelector` and required node affinity, and scores by preferred node affinity. */
export function nodeAffinity({ addedAffinity }: NodeAffinityArgs = {}): Plugin {
  const enforced = addedAffinity?.requiredDuringSchedulingIgnoredDuringExecution
  return {
    name: 'NodeAffinity',
    prepare({ spec }, { index }) {
      const filters = enforced ? [enforcedFilter(enforced, index)] : []
      const blockers = (node: Node) => blockersOn(spec, node)
      const nodeNames = namedNodes(spec)
      const host = own(spec.nodeSelector, HOSTNAME_LABEL)
      // A column over all nodes would cost each pod of a DaemonSet more than its one node does.
      const matching = nodeNames || host !== undefined ? undefined : nodeAffinityColumn(spec, index)?.column
      if (nodeNames) filters.push({ kind: 'node', passes: (node) => matchesNodeAffinity(spec, node), blockers })
      else if (host !== undefined) filters.push(hostFilter(host, spec, index))
      if (matching)
        filters.push({ kind: 'group', dependsOn: [matching], passes: (node) => matching[node.index] === 1, blockers })
      const preFilterBlocker = nodeNames?.size === 0 ? CONFLICT : undefined
      return {
        preFilterBlocker,
        nodeNames,
        filters,
        scorer: preferenceScorer([addedAffinity, spec.affinity?.nodeAffinity], index),
      }
    },
  }
}

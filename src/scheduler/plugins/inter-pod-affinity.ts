import type { AffinityTerm } from '../../cluster/affinity-terms.js'
import type { ClusterIndex } from '../../cluster/cluster-index.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import type { DomainCounts, PodCounter } from '../../cluster/pod-counter.js'
import type { CountedTerm } from '../../cluster/pod-counts.js'
import { isSelected, type PodQuery, podsInAll } from '../../cluster/pod-query.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { formatRequirements } from '../../kube/selectors.js'
import { type Filter, MAX_SCORE, type Plugin, type RelativeScorer } from '../plugin.js'
import { ownAffinityTerms } from './own-affinity-terms.js'

/** The plugin's arguments in a scheduler configuration. */
export interface InterPodAffinityArgs {
  /** The weight that a running pod's required affinity for the new pod has in the score. */
  readonly hardPodAffinityWeight?: number | undefined
  readonly ignorePreferredTermsOfExistingPods?: boolean | undefined
}

/** The pods that matter to one affinity term, counted in each domain of the term's topology. */
interface TermCounts {
  readonly term: AffinityTerm
  readonly counts: DomainCounts
  includes(pod: Pod): boolean
}

function termCountsOf(counter: PodCounter, term: AffinityTerm, index: ClusterIndex): TermCounts {
  return {
    term,
    counts: counter.byDomain(index.topology(term.topologyKey)),
    includes: (pod) => index.podCounts.countersOf(pod.shape).includes(counter),
  }
}

function selectedPods(query: PodQuery, term: AffinityTerm, index: ClusterIndex): TermCounts {
  return termCountsOf(index.podCounts.counterFor(query, { countsTerminating: true }), term, index)
}

function describePods({ requirements }: PodQuery): string {
  const has = (key: string, operator: string) =>
    requirements.some((each) => each.key === key && each.operator === operator)
  // Groups keep a domain to themselves with this pair, in which the value is usually a hash.
  const group = requirements.find(({ key, values }) => values?.length === 1 && has(key, 'NotIn') && has(key, 'Exists'))
  const rest = formatRequirements(requirements.filter(({ key }) => key !== group?.key))
  const traits = [group && `another ${group.key}`, rest].filter(Boolean)
  return traits.length > 0 ? `pods with ${traits.join(' and ')}` : 'pods'
}

/** Names a pod that is in the way. It scans the domain, so it is only for descriptions. */
function describeNeighbour({ term, counts, includes }: TermCounts, node: Node, index: ClusterIndex): string {
  const { topology } = counts
  const domain = topology.domainAt(node.index)
  const hosts = topology.isPerNode ? [node] : index.nodes.filter((other) => topology.domainAt(other.index) === domain)
  const neighbour = hosts.find((host) => host.pods.some(includes))?.pods.find(includes)
  const place = topology.isPerNode ? 'on this node' : `in ${term.topologyKey}=${node.label(term.topologyKey)}`
  return `${neighbour?.key ?? 'a nominated pod'} is ${place}`
}

/** The filter for one required anti-affinity term: our pod's own, at `position` in its spec, or else another pod's. */
function antiAffinityFilter(termCounts: TermCounts, index: ClusterIndex, position?: number): Filter {
  const { term, counts } = termCounts
  const isOwn = position !== undefined
  const summary = isOwn
    ? `anti-affinity to ${describePods(term.query)}, by ${term.topologyKey}`
    : `another pod's anti-affinity to ${describePods(term.query)}, by ${term.topologyKey}`
  return {
    kind: 'pods',
    dependsOn: counts.columns,
    countsPod: termCounts.includes,
    passes: (node) => counts.inDomainOf(node) === 0,
    blockers: (node) => [
      {
        reason: isOwn
          ? "node(s) didn't match pod anti-affinity rules"
          : "node(s) didn't satisfy existing pods anti-affinity rules",
        status: 'Unschedulable',
        cause: isOwn ? { type: 'pod-anti-affinity', position, term } : { type: 'others-anti-affinity', term },
        describe: () => ({ summary, detail: `${summary}: ${describeNeighbour(termCounts, node, index)}` }),
      },
    ],
  }
}

/** A filter for each required affinity term. A pod counts only if it matches all of the terms, not just one. */
function affinityFilters(terms: AffinityTerm[], shape: PodShape, index: ClusterIndex): Filter[] {
  const query = podsInAll(terms.map((term) => term.query))
  const allCounts = terms.map((term) => selectedPods(query, term, index))
  // The first of a group of pods that want to be near each other has to go somewhere.
  const selectsItself = isSelected(query, shape)
  const isFirst = () => selectsItself && allCounts.every(({ counts }) => counts.isEmpty)
  return allCounts.map(({ term, counts, includes }, position) => ({
    kind: 'pods',
    dependsOn: counts.columns,
    countsPod: includes,
    passes: (node) => counts.topology.covers(node) && (counts.inDomainOf(node) > 0 || isFirst()),
    blockers: (node) => [
      {
        reason: "node(s) didn't match pod affinity rules",
        status: 'UnschedulableAndUnresolvable',
        cause: { type: 'pod-affinity', position, term },
        describe() {
          const summary = `affinity to ${describePods(query)}, by ${term.topologyKey}`
          const value = node.label(term.topologyKey)
          const lack = value === undefined ? 'the node lacks that label' : `there is none in ${value}`
          return { summary, detail: `${summary}: ${lack}` }
        },
      },
    ],
  }))
}

function preferenceScorer(weighted: { counts: DomainCounts; weight: number }[]): RelativeScorer | undefined {
  if (weighted.length === 0) return undefined
  return {
    kind: 'relative',
    dependsOn: weighted.flatMap(({ counts }) => counts.columns),
    scores(groups) {
      const raw = groups.map(({ node }) =>
        weighted.reduce((sum, { counts, weight }) => sum + weight * counts.inDomainOf(node), 0),
      )
      const least = raw.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY)
      const range = raw.reduce((a, b) => Math.max(a, b), least) - least
      return raw.map((score) => (range > 0 ? Math.trunc(MAX_SCORE * ((score - least) / range)) : 0))
    },
  }
}

/** Returns a check for whether a term that selects this shape has appeared since `known` was looked up. */
function watchForNewTerms(known: CountedTerm[], shape: PodShape, { podCounts }: ClusterIndex): () => boolean {
  let checkedAt = podCounts.termCount
  return () => {
    if (checkedAt === podCounts.termCount) return false
    if (podCounts.termsSelecting(shape).length > known.length) return true
    checkedAt = podCounts.termCount
    return false
  }
}

/** Filters and scores by pod affinity and anti-affinity: the pod's own, and that of the pods already placed. */
export function interPodAffinity(args: InterPodAffinityArgs = {}): Plugin {
  const { hardPodAffinityWeight = 1, ignorePreferredTermsOfExistingPods = false } = args
  const signedWeightOf = ({ repels, weight }: AffinityTerm) =>
    repels ? -(weight ?? 0) : (weight ?? hardPodAffinityWeight)
  const isRequired = ({ weight }: AffinityTerm) => weight === undefined
  const isRequiredAntiAffinity = (term: AffinityTerm) => isRequired(term) && term.repels
  const isRequiredAffinity = (term: AffinityTerm) => isRequired(term) && !term.repels

  return {
    name: 'InterPodAffinity',
    prepare(shape, cluster) {
      const { index } = cluster
      const own = ownAffinityTerms(shape, cluster)
      const selecting = index.podCounts.termsSelecting(shape)
      const others = selecting.map(({ term, podsWithTerm }) => termCountsOf(podsWithTerm, term, index))
      const preferred = own.filter((term) => !isRequired(term)).map((term) => selectedPods(term.query, term, index))
      const scored = ignorePreferredTermsOfExistingPods && preferred.length === 0 ? [] : [...preferred, ...others]
      const weighted = scored.map(({ term, counts }) => ({ counts, weight: signedWeightOf(term) }))
      const avoided = own.filter(isRequiredAntiAffinity).map((term) => selectedPods(term.query, term, index))
      return {
        filters: [
          ...affinityFilters(own.filter(isRequiredAffinity), shape, index),
          ...avoided.map((termCounts, position) => antiAffinityFilter(termCounts, index, position)),
          ...others
            .filter(({ term }) => isRequiredAntiAffinity(term))
            .map((termCounts) => antiAffinityFilter(termCounts, index)),
        ],
        scorer: preferenceScorer(weighted.filter(({ weight }) => weight !== 0)),
        isStale: watchForNewTerms(selecting, shape, index),
      }
    },
  }
}

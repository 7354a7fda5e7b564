import type { AffinityTerm } from '../../cluster/affinity-terms.js'
import type { Cluster } from '../../cluster/cluster.js'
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

export interface InterPodAffinityArgs {
  /** The weight that a running pod's required affinity for the new pod has in the score. */
  readonly hardPodAffinityWeight?: number | undefined
  readonly ignorePreferredTermsOfExistingPods?: boolean | undefined
}

/** Some pods, counted in the domains of a term's topology. */
interface Presence {
  readonly term: AffinityTerm
  readonly counts: DomainCounts
  includes(pod: Pod): boolean
}

function presenceOf(tally: PodCounter, term: AffinityTerm, index: ClusterIndex): Presence {
  return {
    term,
    counts: tally.byDomain(index.topology(term.topologyKey)),
    includes: (pod) => index.podCounts.countersOf(pod.shape).includes(tally),
  }
}

function selectedPods(query: PodQuery, term: AffinityTerm, index: ClusterIndex): Presence {
  return presenceOf(index.podCounts.tally(query, { countsTerminating: true }), term, index)
}

function describePods({ requirements }: PodQuery): string {
  return requirements.length > 0 ? `pods with ${formatRequirements(requirements)}` : 'pods'
}

/** Names a pod that is in the way. Only for explanations: it walks the domain. */
function describeNeighbour({ term, counts, includes }: Presence, node: Node, index: ClusterIndex): string {
  const { topology } = counts
  const domain = topology.domainAt(node.index)
  const hosts = topology.isPerNode ? [node] : index.nodes.filter((other) => topology.domainAt(other.index) === domain)
  const neighbour = hosts.find((host) => host.pods.some(includes))?.pods.find(includes)
  const place = topology.isPerNode ? 'on this node' : `in ${term.topologyKey}=${node.label(term.topologyKey)}`
  return `${neighbour?.key ?? 'a nominated pod'} is ${place}`
}

function apartFilter(presence: Presence, index: ClusterIndex, position?: number): Filter {
  const { term, counts } = presence
  const isOwn = position !== undefined
  const summary = isOwn
    ? `anti-affinity to ${describePods(term.query)}, by ${term.topologyKey}`
    : `another pod's anti-affinity to ${describePods(term.query)}, by ${term.topologyKey}`
  return {
    kind: 'pods',
    dependsOn: counts.columns,
    countsPod: presence.includes,
    passes: (node) => counts.inDomainOf(node) === 0,
    blockers: (node) => [
      {
        reason: isOwn
          ? "node(s) didn't match pod anti-affinity rules"
          : "node(s) didn't satisfy existing pods anti-affinity rules",
        status: 'Unschedulable',
        cause: isOwn ? { type: 'pod-anti-affinity', position, term } : { type: 'others-anti-affinity', term },
        describe: () => ({ summary, detail: `${summary}: ${describeNeighbour(presence, node, index)}` }),
      },
    ],
  }
}

/** A pod counts for required affinity only if it matches all of the terms, not just one. */
function togetherFilters(terms: AffinityTerm[], shape: PodShape, index: ClusterIndex): Filter[] {
  const query = podsInAll(terms.map((term) => term.query))
  const presences = terms.map((term) => selectedPods(query, term, index))
  // The first of a group of pods that want to be near each other has to go somewhere.
  const selectsItself = isSelected(query, shape)
  const isFirst = () => selectsItself && presences.every(({ counts }) => counts.isEmpty)
  return presences.map(({ term, counts, includes }, position) => ({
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

function attractionScorer(pulls: { counts: DomainCounts; weight: number }[]): RelativeScorer | undefined {
  if (pulls.length === 0) return undefined
  return {
    kind: 'relative',
    dependsOn: pulls.flatMap(({ counts }) => counts.columns),
    scores(contenders) {
      const raw = contenders.map(({ node }) =>
        pulls.reduce((sum, { counts, weight }) => sum + weight * counts.inDomainOf(node), 0),
      )
      const least = raw.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY)
      const range = raw.reduce((a, b) => Math.max(a, b), least) - least
      return raw.map((score) => (range > 0 ? Math.trunc(MAX_SCORE * ((score - least) / range)) : 0))
    },
  }
}

/** Says whether a term about this shape has appeared since `known` was looked up. */
function watchForNewTerms(known: CountedTerm[], shape: PodShape, { podCounts: census }: ClusterIndex): () => boolean {
  let checkedAt = census.termCount
  return () => {
    if (checkedAt === census.termCount) return false
    if (census.termsSelecting(shape).length > known.length) return true
    checkedAt = census.termCount
    return false
  }
}

export function interPodAffinity(args: InterPodAffinityArgs = {}): Plugin {
  const { hardPodAffinityWeight = 1, ignorePreferredTermsOfExistingPods = false } = args
  const pullOf = ({ repels, weight }: AffinityTerm) => (repels ? -(weight ?? 0) : (weight ?? hardPodAffinityWeight))
  const isRequired = ({ weight }: AffinityTerm) => weight === undefined
  const keepsApart = (term: AffinityTerm) => isRequired(term) && term.repels
  const keepsTogether = (term: AffinityTerm) => isRequired(term) && !term.repels

  return {
    name: 'InterPodAffinity',
    prepare(shape, { index, objects }: Cluster) {
      const own = ownAffinityTerms(shape, objects)
      const carried = index.podCounts.termsSelecting(shape)
      const others = carried.map(({ term, podsWithTerm }) => presenceOf(podsWithTerm, term, index))
      const preferred = own.filter((term) => !isRequired(term)).map((term) => selectedPods(term.query, term, index))
      const scored = ignorePreferredTermsOfExistingPods && preferred.length === 0 ? [] : [...preferred, ...others]
      const pulls = scored.map(({ term, counts }) => ({ counts, weight: pullOf(term) }))
      const avoided = own.filter(keepsApart).map((term) => selectedPods(term.query, term, index))
      return {
        filters: [
          ...togetherFilters(own.filter(keepsTogether), shape, index),
          ...avoided.map((presence, position) => apartFilter(presence, index, position)),
          ...others.filter(({ term }) => keepsApart(term)).map((presence) => apartFilter(presence, index)),
        ],
        scorer: attractionScorer(pulls.filter(({ weight }) => weight !== 0)),
        isStale: watchForNewTerms(carried, shape, index),
      }
    },
  }
}

import type { Entry } from '../../kube/kinds.js'
import { definitionOf } from '../integration.js'
import {
  unmatchedNodeLabels,
  unmatchedPodLabels,
  unmatchedTolerations,
  unmatchedTopologyKeys,
} from './cluster-mismatches.js'
import type { Warning } from './findings.js'
import { type PodSource, podSourcesOf } from './pod-sources.js'
import {
  antiAffinityMissesOwnPods,
  antiAffinityStallsRollout,
  namespaceSelectorSelectsAll,
  spreadMissesOwnPods,
} from './selector-traps.js'
import type { Surroundings } from './surroundings.js'
import { shadowedTolerations, wildcardTolerations } from './toleration-traps.js'
import { podsRefused } from './workload-traps.js'

type PodRule = (source: PodSource, surroundings: Surroundings) => Iterable<Warning>

const POD_RULES: PodRule[] = [
  podsRefused,
  wildcardTolerations,
  shadowedTolerations,
  spreadMissesOwnPods,
  antiAffinityMissesOwnPods,
  antiAffinityStallsRollout,
  namespaceSelectorSelectsAll,
]

const CLUSTER_RULES: PodRule[] = [unmatchedTolerations, unmatchedNodeLabels, unmatchedTopologyKeys, unmatchedPodLabels]

export function* warningsAbout(entry: Entry, surroundings: Surroundings): Generator<Warning> {
  yield* definitionOf(entry).warnings?.(entry, surroundings) ?? []
  const rules = surroundings.knowsNodes ? [...POD_RULES, ...CLUSTER_RULES] : POD_RULES
  for (const source of podSourcesOf(entry)) for (const rule of rules) yield* rule(source, surroundings)
}

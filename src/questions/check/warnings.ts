import type { Entry } from '../../kube/kinds.js'
import { definitionOf } from '../integration.js'
import {
  unmatchedNodeLabels,
  unmatchedPodLabels,
  unmatchedTolerations,
  unmatchedTopologyKeys,
} from './cluster-mismatches.js'
import type { Warning } from './findings.js'
import type { KnownObjects } from './known-objects.js'
import { type PodSource, podSourcesOf } from './pod-sources.js'
import {
  antiAffinityMissesOwnPods,
  antiAffinityStallsRollout,
  namespaceSelectorSelectsAll,
  spreadMissesOwnPods,
} from './selector-warnings.js'
import { shadowedTolerations, wildcardTolerations } from './toleration-warnings.js'
import { podsRefused } from './workload-warnings.js'

/** A rule that gives the warnings about one pod or pod template. */
type PodRule = (source: PodSource, known: KnownObjects) => Iterable<Warning>

const POD_RULES: PodRule[] = [
  podsRefused,
  wildcardTolerations,
  shadowedTolerations,
  spreadMissesOwnPods,
  antiAffinityMissesOwnPods,
  antiAffinityStallsRollout,
  namespaceSelectorSelectsAll,
]

/** The rules that need the cluster's nodes. */
const CLUSTER_RULES: PodRule[] = [unmatchedTolerations, unmatchedNodeLabels, unmatchedTopologyKeys, unmatchedPodLabels]

/** Every warning about an object: those of its kind, and those about its pod templates. */
export function* warningsAbout(entry: Entry, known: KnownObjects): Generator<Warning> {
  yield* definitionOf(entry).warnings?.(entry, known) ?? []
  const rules = known.knowsNodes ? [...POD_RULES, ...CLUSTER_RULES] : POD_RULES
  for (const source of podSourcesOf(entry)) for (const rule of rules) yield* rule(source, known)
}

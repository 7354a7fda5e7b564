import type { Entry } from '../../kube/kinds.js'
import { writtenPodSetsOf } from '../../kube/pod-templates.js'
import { definitionOf } from '../integration.js'
import {
  unmatchedNodeLabels,
  unmatchedPodLabels,
  unmatchedTolerations,
  unmatchedTopologyKeys,
} from './cluster-mismatches.js'
import type { Warning } from './findings.js'
import type { KnownObjects } from './known-objects.js'
import { type PodSource, pathInOwner, podSourcesOf } from './pod-sources.js'
import {
  antiAffinityMissesOwnPods,
  antiAffinityStallsRollout,
  namespaceSelectorSelectsAll,
  spreadMissesOwnPods,
} from './selector-warnings.js'
import { shadowedTolerations, wildcardTolerations } from './toleration-warnings.js'
import { podsRefused } from './workload-warnings.js'

/** A rule that gives the warnings about one pod or pod template. Their paths are those in the pod. */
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
  const ofSource = (source: PodSource) =>
    rules
      .flatMap((rule) => [...rule(source, known)])
      .flatMap((warning) => {
        const path = pathInOwner(source, warning.path)
        return path ? [{ ...warning, path }] : []
      })
  // Several pod sets may have a field from the same place.
  const all = podSourcesOf(entry, writtenPodSetsOf(entry)).flatMap(ofSource)
  yield* new Map(all.map((each) => [JSON.stringify([each.code, each.path, each.message]), each])).values()
}

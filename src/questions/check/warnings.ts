import type { Entry } from '../../kube/kinds.js'
import {
  unmatchedNodeLabels,
  unmatchedPodLabels,
  unmatchedTolerations,
  unmatchedTopologyKeys,
} from './cluster-mismatches.js'
import { deviceTolerationTraps, taintRuleTraps } from './device-traps.js'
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
import { budgetAllowsNoEviction, podsRefused, volcanoLimitOnly } from './workload-traps.js'

type Rule<Subject> = (subject: Subject, surroundings: Surroundings) => Iterable<Warning>

const OBJECT_RULES: Rule<Entry>[] = [deviceTolerationTraps, taintRuleTraps, budgetAllowsNoEviction]

const POD_RULES: Rule<PodSource>[] = [
  podsRefused,
  wildcardTolerations,
  shadowedTolerations,
  spreadMissesOwnPods,
  antiAffinityMissesOwnPods,
  antiAffinityStallsRollout,
  namespaceSelectorSelectsAll,
  volcanoLimitOnly,
]

const CLUSTER_RULES: Rule<PodSource>[] = [
  unmatchedTolerations,
  unmatchedNodeLabels,
  unmatchedTopologyKeys,
  unmatchedPodLabels,
]

export function* warningsAbout(entry: Entry, surroundings: Surroundings): Generator<Warning> {
  for (const rule of OBJECT_RULES) yield* rule(entry, surroundings)
  const rules = surroundings.knowsNodes ? [...POD_RULES, ...CLUSTER_RULES] : POD_RULES
  for (const source of podSourcesOf(entry)) for (const rule of rules) yield* rule(source, surroundings)
}

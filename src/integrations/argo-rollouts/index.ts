import type { PodSet } from '../../kube/kinds.js'
import type { Integration, KindDefinition } from '../../questions/integration.js'
import { inferFromSets } from '../../simulation/workloads/replica-set-owner.js'
import { DEFAULT_ROLLOUT_LIMIT, whyOnlySurges } from '../../simulation/workloads/rolling-update.js'
import { strategyHints } from './fixes.js'
import {
  basicCanaryOf,
  DEADLINE_ANNOTATION,
  HASH_LABEL,
  REVISION_ANNOTATION,
  revisionOf,
  rollout,
  slimRollout,
} from './objects.js'
import { Rollout } from './rollout.js'
import { missingServiceCaveats, validateRollout } from './validation.js'
import { templateHolderOf } from './workload-ref.js'

const REPLICAS = ['spec', 'replicas']
const TEMPLATE: PodSet = { path: ['spec', 'template'] }

const ROLLOUT: KindDefinition<'Rollout'> = {
  id: 'Rollout',
  group: 'argoproj.io',
  version: 'v1alpha1',
  kind: 'Rollout',
  plural: 'rollouts',
  shortNames: ['ro'],
  namespaced: true,
  schema: rollout,
  slim: slimRollout,
  // Beside `workloadRef`, Argo may store an empty template.
  podSets: ({ spec }) =>
    spec.workloadRef && !spec.template?.spec?.containers?.length
      ? []
      : [{ ...TEMPLATE, count: spec.replicas ?? 1, countPath: REPLICAS }],
  templateHolder: templateHolderOf,
  podSetsElsewhere(object) {
    const key = templateHolderOf(object)
    return key ? [{ key, podSet: TEMPLATE }] : []
  },
  templateHashLabel: HASH_LABEL,
  scalePath: REPLICAS,
  validate: validateRollout,
  caveats: (object, _before, cluster) => missingServiceCaveats(object, cluster),
  controller: (deps, entry) => new Rollout(deps, entry),
  inferFromDependents: (owner, dependents) => inferFromSets(ROLLOUT, owner, dependents, revisionOf),
  whyRolloutOnlySurges(entry, known) {
    const { spec } = entry.object
    const basic = basicCanaryOf(spec)
    if (basic) return whyOnlySurges(basic, known.replicasOf(entry))
    const reason = `${spec.strategy?.blueGreen ? 'blue-green' : 'trafficRouting'} starts new pods before old ones go`
    return { reason, advice: `add matchLabelKeys: [${HASH_LABEL}]` }
  },
  rollingUpdate: ({ spec }) =>
    basicCanaryOf(spec) && {
      path: ['spec', 'strategy', 'canary'],
      maxSurge: DEFAULT_ROLLOUT_LIMIT,
      maxUnavailable: DEFAULT_ROLLOUT_LIMIT,
    },
  strategyHints,
}

export const ARGO_ROLLOUTS: Integration = { kinds: [ROLLOUT], annotations: [REVISION_ANNOTATION, DEADLINE_ANNOTATION] }

import { deployment } from '../kube/objects/workloads.js'
import { REPLICATED } from '../kube/pod-templates.js'
import { struct } from '../kube/validation/layout.js'
import { controlled, surgingStrategy, withSpecAndStatus } from '../kube/validation/layouts/objects.js'
import { checkSelectorKept } from '../kube/validation/updates.js'
import { checkDeployment } from '../kube/validation/workloads.js'
import { TEMPLATE_HASH_LABEL } from '../kube/well-known.js'
import type { KindDefinition } from '../questions/integration.js'
import { orphanedSetCaveats } from '../simulation/unmodelled.js'
import { Deployment, revisionOf } from '../simulation/workloads/deployment.js'
import { inferFromSets } from '../simulation/workloads/replica-set-owner.js'
import { DEFAULT_ROLLOUT_LIMIT, whyOnlySurges } from '../simulation/workloads/rolling-update.js'

const deploymentSpec = struct(
  { int32: 'replicas minReadySeconds progressDeadlineSeconds revisionHistoryLimit', boolean: 'paused' },
  { ...controlled, strategy: surgingStrategy },
)

const layout = withSpecAndStatus(deploymentSpec)

export const DEPLOYMENT: KindDefinition<'Deployment'> = {
  id: 'Deployment',
  group: 'apps',
  kind: 'Deployment',
  plural: 'deployments',
  shortNames: ['deploy'],
  namespaced: true,
  schema: deployment,
  ...REPLICATED,
  layout: () => layout,
  validate: checkDeployment,
  validateUpdate: checkSelectorKept,
  controller: (deps, entry) => new Deployment(deps, entry),
  templateHashLabel: TEMPLATE_HASH_LABEL,
  inferFromDependents: (owner, dependents) => inferFromSets(DEPLOYMENT, owner, dependents, revisionOf),
  caveats: (object, before, cluster) => (before ? [] : orphanedSetCaveats(object, cluster)),
  whyRolloutOnlySurges(entry, known) {
    const { type, rollingUpdate = {} } = entry.object.spec.strategy ?? {}
    return type === 'Recreate' ? undefined : whyOnlySurges(rollingUpdate, known.replicasOf(entry))
  },
  rollingUpdate: ({ spec }) =>
    spec.strategy?.type === 'Recreate'
      ? undefined
      : {
          path: ['spec', 'strategy', 'rollingUpdate'],
          maxSurge: DEFAULT_ROLLOUT_LIMIT,
          maxUnavailable: DEFAULT_ROLLOUT_LIMIT,
        },
}

import { sumOf } from '../kube/collections.js'
import { INFERRED } from '../kube/inferred.js'
import type { Entry } from '../kube/kinds.js'
import type { OwnerReference } from '../kube/objects/meta.js'
import { deployment } from '../kube/objects/workloads.js'
import { REPLICATED } from '../kube/pod-templates.js'
import { scaleIntOrPercent } from '../kube/quantity.js'
import { struct } from '../kube/validation/layout.js'
import { controlled, surgingStrategy, withSpecAndStatus } from '../kube/validation/layouts/objects.js'
import { isZero } from '../kube/validation/strategies.js'
import { checkSelectorKept } from '../kube/validation/updates.js'
import { checkDeployment } from '../kube/validation/workloads.js'
import { TEMPLATE_HASH_LABEL } from '../kube/well-known.js'
import type { KnownObjects } from '../questions/check/known-objects.js'
import type { KindDefinition } from '../questions/integration.js'
import { orphanedSetCaveats } from '../simulation/unmodelled.js'
import { Deployment, revisionOf } from '../simulation/workloads/deployment.js'
import { DEFAULT_ROLLOUT_LIMIT } from '../simulation/workloads/rolling-update.js'

const deploymentSpec = struct(
  { int32: 'replicas minReadySeconds progressDeadlineSeconds revisionHistoryLimit', boolean: 'paused' },
  { ...controlled, strategy: surgingStrategy },
)

const layout = withSpecAndStatus(deploymentSpec)

/** Infers a Deployment from its ReplicaSets: the sum of their replicas, and the template of the newest. */
function inferFromSets({ name }: OwnerReference, dependents: readonly Entry[]) {
  const sets = dependents.filter((entry) => entry.kind === 'ReplicaSet')
  const newest = sets.toSorted((a, b) => revisionOf(a.object.metadata) - revisionOf(b.object.metadata)).at(-1)
  if (!newest) return undefined
  const { selector, template = {} } = newest.object.spec
  const { [TEMPLATE_HASH_LABEL]: _hash, ...matchLabels } = selector?.matchLabels ?? {}
  const replicas = sumOf(sets, ({ object }) => object.spec.replicas ?? 1)
  const metadata = { name, namespace: newest.object.metadata.namespace, annotations: INFERRED }
  const spec = { replicas, selector: { ...selector, matchLabels }, template }
  return { object: { apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec }, digests: newest.digests }
}

/** Why a rollout can remove no old pod before a new one is available, if that is so. */
function whyOnlySurges(entry: Entry<'Deployment'>, known: KnownObjects): string | undefined {
  const { type, rollingUpdate: { maxSurge = DEFAULT_ROLLOUT_LIMIT, maxUnavailable = DEFAULT_ROLLOUT_LIMIT } = {} } =
    entry.object.spec.strategy ?? {}
  const replicas = known.replicasOf(entry)
  // If maxSurge and maxUnavailable both round to 0, the controller lets one pod be unavailable.
  if (type === 'Recreate' || replicas === 0 || isZero(maxSurge)) return undefined
  if (isZero(maxUnavailable)) return 'maxUnavailable is 0'
  if (replicas === undefined || scaleIntOrPercent(maxUnavailable, replicas, 'down') !== 0) return undefined
  return `maxUnavailable (${maxUnavailable} of ${replicas}) rounds down to 0`
}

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
  inferFromDependents: inferFromSets,
  caveats: (object, before, cluster) => (before ? [] : orphanedSetCaveats(object, cluster)),
  whyRolloutOnlySurges(entry, known) {
    const reason = whyOnlySurges(entry, known)
    return reason ? { reason, advice: 'set maxUnavailable: 1' } : undefined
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

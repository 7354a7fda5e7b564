import type { Pod } from '../cluster/pod.js'
import { own } from '../kube/collections.js'
import { replicaSet, replicationController } from '../kube/objects/workloads.js'
import { REPLICATED } from '../kube/pod-templates.js'
import { struct } from '../kube/validation/layout.js'
import { controlled, withSpecAndStatus } from '../kube/validation/layouts/objects.js'
import { labels } from '../kube/validation/layouts/pod.js'
import { checkSelectorKept } from '../kube/validation/updates.js'
import { checkReplicaSet, checkReplicationController } from '../kube/validation/workloads.js'
import { TEMPLATE_HASH_LABEL } from '../kube/well-known.js'
import { ownerRisk } from '../questions/doubts/forbidden-kinds.js'
import type { KindDefinition } from '../questions/integration.js'
import { selectsPod } from '../simulation/controllers/adoption.js'
import type { GuessedOwner } from '../simulation/integration.js'
import { ReplicaSet } from '../simulation/workloads/replica-set.js'

const counts = { int32: 'replicas minReadySeconds' }
const replicaSetLayout = withSpecAndStatus(struct(counts, controlled))
const replicationControllerLayout = withSpecAndStatus(struct(counts, { ...controlled, selector: labels }))

/** Gives an inferred ReplicaSet that is named `<name>-<pod-template-hash>` the Deployment `<name>` as its owner. */
function withDeployment(guess: GuessedOwner, pods: readonly Pod[]): GuessedOwner {
  const { metadata } = guess
  const suffix = `-${own(pods.at(-1)?.shape.labels, TEMPLATE_HASH_LABEL)}`
  if (!metadata.name.endsWith(suffix)) return guess
  const owner = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    name: metadata.name.slice(0, -suffix.length),
    controller: true,
  }
  return { ...guess, metadata: { ...metadata, ownerReferences: [owner] } }
}

export const REPLICA_SET: KindDefinition<'ReplicaSet'> = {
  id: 'ReplicaSet',
  group: 'apps',
  kind: 'ReplicaSet',
  plural: 'replicasets',
  shortNames: ['rs'],
  namespaced: true,
  schema: replicaSet,
  ...REPLICATED,
  layout: () => replicaSetLayout,
  validate: checkReplicaSet,
  validateUpdate: checkSelectorKept,
  controller: (deps, entry) => new ReplicaSet(deps, entry),
  inferFromPods: withDeployment,
  adopts: ({ spec }, pod) => selectsPod(spec.selector, pod),
  whenForbidden: { ...ownerRisk('ReplicaSet'), changesInDoubt: ['ReplicaSet', 'Deployment'] },
}

export const REPLICATION_CONTROLLER: KindDefinition<'ReplicationController'> = {
  id: 'ReplicationController',
  group: '',
  kind: 'ReplicationController',
  plural: 'replicationcontrollers',
  shortNames: ['rc'],
  namespaced: true,
  schema: replicationController,
  ...REPLICATED,
  layout: () => replicationControllerLayout,
  validate: checkReplicationController,
  controller: (deps, entry) => new ReplicaSet(deps, entry),
  inferFromPods: (guess) => ({ ...guess, spec: { ...guess.spec, selector: guess.spec.selector?.matchLabels } }),
  adopts: ({ spec }, pod) => selectsPod({ matchLabels: spec.selector ?? spec.template.metadata?.labels }, pod),
}

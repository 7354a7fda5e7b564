import type { Cluster } from '../cluster/cluster.js'
import type { Pod } from '../cluster/pod.js'
import { own } from '../kube/collections.js'
import { apiVersionOf } from '../kube/kinds.js'
import { replicaSet, replicationController } from '../kube/objects/workloads.js'
import { REPLICATED } from '../kube/pod-templates.js'
import { struct } from '../kube/validation/layout.js'
import { controlled, withSpecAndStatus } from '../kube/validation/layouts/objects.js'
import { labels } from '../kube/validation/layouts/pod.js'
import { checkSelectorKept } from '../kube/validation/updates.js'
import { checkReplicaSet, checkReplicationController } from '../kube/validation/workloads.js'
import { ownerRisk } from '../questions/doubts/forbidden-kinds.js'
import type { KindDefinition } from '../questions/integration.js'
import { selectsPod } from '../simulation/controllers/adoption.js'
import type { GuessedOwner } from '../simulation/integration.js'
import { ReplicaSet } from '../simulation/workloads/replica-set.js'

const counts = { int32: 'replicas minReadySeconds' }
const replicaSetLayout = withSpecAndStatus(struct(counts, controlled))
const replicationControllerLayout = withSpecAndStatus(struct(counts, { ...controlled, selector: labels }))

/** Gives an inferred ReplicaSet that is named `<name>-<hash>` the owner `<name>`, of the kind that the hash's label tells. */
function withOwner(guess: GuessedOwner, pods: readonly Pod[], { registry }: Cluster): GuessedOwner {
  const { metadata } = guess
  for (const definition of registry.kinds) {
    const hash = definition.templateHashLabel && own(pods.at(-1)?.shape.labels, definition.templateHashLabel)
    if (!hash || !metadata.name.endsWith(`-${hash}`)) continue
    const name = metadata.name.slice(0, -hash.length - 1)
    const owner = { apiVersion: apiVersionOf(definition), kind: definition.kind, name, controller: true }
    return { ...guess, metadata: { ...metadata, ownerReferences: [owner] } }
  }
  return guess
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
  inferFromPods: withOwner,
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

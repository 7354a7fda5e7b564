import { withNameLabel } from '../kube/namespaces.js'
import type { KeyedObject } from '../kube/objects/policy.js'
import { bare, keyed, service } from '../kube/objects/policy.js'
import type { Field } from '../kube/validation/field.js'
import { dnsLabel } from '../kube/validation/syntax.js'
import { RECREATE } from '../kube/validation/updates.js'
import type { ForbiddenKindRisk, KindDefinition } from '../questions/integration.js'
import { configNeedsOf } from '../simulation/controllers/missing-config.js'

// The definitions of Namespace, Service, Secret and ConfigMap.

export const NAMESPACE: KindDefinition<'Namespace'> = {
  id: 'Namespace',
  group: '',
  kind: 'Namespace',
  plural: 'namespaces',
  shortNames: ['ns'],
  namespaced: false,
  schema: bare,
  nameSyntax: dnsLabel,
  mutate: withNameLabel,
  whenForbidden: {
    risk: 'whether a namespace exists, and what its labels select or enforce, is unknown',
    concerns: () => true,
    changesInDoubt: [],
  },
}

export const SERVICE: KindDefinition<'Service'> = {
  id: 'Service',
  group: '',
  kind: 'Service',
  plural: 'services',
  shortNames: ['svc'],
  namespaced: true,
  schema: service,
  nameSyntax: dnsLabel,
  whenForbidden: {
    risk: 'pods behind a Service may be spread otherwise, and leave others no room',
    concerns: ({ sim }) => sim.cluster.chance.log.contested.size > 0 || sim.settings.schedulerConfig !== undefined,
    changesInDoubt: [],
  },
}

function missingConfigRisk(kind: 'Secret' | 'ConfigMap'): ForbiddenKindRisk {
  return {
    risk: `a missing ${kind} goes unnoticed`,
    concerns: ({ shape }) => configNeedsOf(shape.spec).some((need) => need.kind === kind),
    changesInDoubt: [],
  }
}

/** Only the keys can be compared, since the values are never kept. */
function checkImmutableKeys(stored: KeyedObject, applied: KeyedObject, root: Field): void {
  const keysOf = ({ data = {} }: KeyedObject) => Object.keys(data).sort().join()
  if (stored.immutable && keysOf(stored) !== keysOf(applied))
    root.at('data').refuse(`cannot change, since the object is immutable; ${RECREATE}`)
}

export const SECRET: KindDefinition<'Secret'> = {
  id: 'Secret',
  group: '',
  kind: 'Secret',
  plural: 'secrets',
  namespaced: true,
  schema: keyed,
  hidesValues: true,
  validateUpdate: checkImmutableKeys,
  listing: { metadataOnly: true },
  whenForbidden: missingConfigRisk('Secret'),
}

export const CONFIG_MAP: KindDefinition<'ConfigMap'> = {
  id: 'ConfigMap',
  group: '',
  kind: 'ConfigMap',
  plural: 'configmaps',
  shortNames: ['cm'],
  namespaced: true,
  schema: keyed,
  hidesValues: true,
  validateUpdate: checkImmutableKeys,
  // Pages are small, since each ConfigMap may hold a megabyte.
  listing: { pageSize: 100 },
  whenForbidden: missingConfigRisk('ConfigMap'),
}

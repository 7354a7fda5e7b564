import { bare } from '../kube/objects/policy.js'
import type { KindDefinition } from '../questions/integration.js'

export const SERVICE_ACCOUNT: KindDefinition<'ServiceAccount'> = {
  id: 'ServiceAccount',
  group: '',
  kind: 'ServiceAccount',
  plural: 'serviceaccounts',
  shortNames: ['sa'],
  namespaced: true,
  schema: bare,
}

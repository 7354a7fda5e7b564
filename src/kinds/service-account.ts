import { bare } from '../kube/objects/policy.js'
import type { KindDefinition } from '../questions/integration.js'
import { absentAccountOf } from '../simulation/admission/service-account.js'

export const SERVICE_ACCOUNT: KindDefinition<'ServiceAccount'> = {
  id: 'ServiceAccount',
  group: '',
  kind: 'ServiceAccount',
  plural: 'serviceaccounts',
  shortNames: ['sa'],
  namespaced: true,
  schema: bare,
  whenForbidden: {
    risk: 'a missing ServiceAccount goes unnoticed',
    concerns: ({ isNew, shape, sim }) => isNew && absentAccountOf(shape, sim.cluster) !== undefined,
    changesInDoubt: [],
  },
}

import { podGroup, workload } from '../kube/objects/gangs.js'
import { lowerGangMinimum } from '../questions/fixes/changes/gangs.js'
import type { ForbiddenKindRisk, KindDefinition } from '../questions/integration.js'
import { nativeGang, nativeGroupNamedBy } from '../simulation/gangs/native-gangs.js'
import { PodGroup } from '../simulation/gangs/pod-group.js'

// The kinds of Kubernetes' native gang scheduling, from 1.35 on.

const group = 'scheduling.k8s.io'

const whenForbidden: ForbiddenKindRisk = {
  risk: 'whether gangs start is uncertain',
  concerns: ({ shape }) => nativeGroupNamedBy(shape) !== undefined,
}

export const WORKLOAD: KindDefinition<'Workload'> = {
  id: 'Workload',
  group,
  version: 'v1alpha1',
  kind: 'Workload',
  plural: 'workloads',
  namespaced: true,
  schema: workload,
  whenForbidden,
  smallerGang(patched, gang) {
    const path = patched.itemsOf('spec', 'podGroups').find((each) => patched.at(...each, 'name') === gang.group.part)
    return path ? lowerGangMinimum(patched, gang, [...path, 'policy', 'gang', 'minCount']) : []
  },
}

export const POD_GROUP: KindDefinition<'PodGroup'> = {
  id: 'PodGroup',
  group,
  version: 'v1alpha2',
  kind: 'PodGroup',
  plural: 'podgroups',
  shortNames: ['pg'],
  namespaced: true,
  schema: podGroup,
  isBatch: true,
  controller(deps, entry) {
    const { name, namespace = 'default' } = entry.object.metadata
    return new PodGroup(deps, entry, nativeGang(deps.cluster, { kind: entry.kind, namespace, name }))
  },
  whenForbidden,
  smallerGang: (patched, gang) => lowerGangMinimum(patched, gang, ['spec', 'schedulingPolicy', 'gang', 'minCount']),
}

import { pod } from '../kube/objects/pod.js'
import { slimPod } from '../kube/slim.js'
import { extended, struct } from '../kube/validation/layout.js'
import { objectHeader } from '../kube/validation/layouts/objects.js'
import { podTemplate } from '../kube/validation/layouts/pod.js'
import { checkPod } from '../kube/validation/pod.js'
import type { KindDefinition } from '../questions/integration.js'
import { checkPodUpdate, immutablePodFields } from '../simulation/admission/pod-updates.js'
import { BarePod } from '../simulation/workloads/bare-pod.js'

const layout = extended(podTemplate, extended(objectHeader, struct({ object: 'status' })))

/** Only a pod without a controller is stored as an entry, and has a workload of its own. */
export const POD: KindDefinition<'Pod'> = {
  id: 'Pod',
  group: '',
  kind: 'Pod',
  plural: 'pods',
  shortNames: ['po'],
  namespaced: true,
  schema: pod,
  slim: slimPod,
  listing: { required: true },
  podSets: () => [{ path: [], count: 1 }],
  layout: () => layout,
  keptWithoutBase: [['spec']],
  validate: checkPod,
  validateUpdate: checkPodUpdate,
  immutableTemplates: immutablePodFields,
  controller: (deps, entry, before) => new BarePod(deps, entry, before),
  mutableFields: /^metadata|^spec\.(tolerations|schedulingGates)/,
}

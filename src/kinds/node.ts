import type { NodeObject } from '../kube/objects/node.js'
import { node } from '../kube/objects/node.js'
import { struct } from '../kube/validation/layout.js'
import { withSpecAndStatus } from '../kube/validation/layouts/objects.js'
import { strings, taints } from '../kube/validation/layouts/pod.js'
import { checkNodeTaints } from '../kube/validation/taints.js'
import type { KindDefinition } from '../questions/integration.js'

const layout = withSpecAndStatus(
  struct(
    { string: 'podCIDR providerID externalID', boolean: 'unschedulable', object: 'configSource' },
    { podCIDRs: strings, taints },
  ),
)

/** Keeps a stored node's taints, cordon and labels where the applied node omits them, as `kubectl apply` does. */
function keepOthersFields(applied: NodeObject, stored: NodeObject | undefined): NodeObject {
  return {
    ...applied,
    metadata: { ...applied.metadata, labels: { ...stored?.metadata.labels, ...applied.metadata.labels } },
    spec: { ...stored?.spec, ...applied.spec },
  }
}

export const NODE: KindDefinition<'Node'> = {
  id: 'Node',
  group: '',
  kind: 'Node',
  plural: 'nodes',
  namespaced: false,
  schema: node,
  timestamps: ({ spec, status }) => [
    ...(spec?.taints ?? []).map(({ timeAdded }) => timeAdded),
    ...(status?.conditions ?? []).map(({ lastTransitionTime }) => lastTransitionTime),
  ],
  listing: { required: true },
  layout: () => layout,
  validate: ({ spec }, root) => checkNodeTaints(spec?.taints, root.at('spec', 'taints')),
  mutate: keepOthersFields,
}

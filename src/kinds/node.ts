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

export const NODE: KindDefinition<'Node'> = {
  id: 'Node',
  group: '',
  kind: 'Node',
  plural: 'nodes',
  shortNames: ['no'],
  namespaced: false,
  schema: node,
  timestamps: ({ spec, status }) => [
    ...(spec?.taints ?? []).map(({ timeAdded }) => timeAdded),
    ...(status?.conditions ?? []).map(({ lastTransitionTime }) => lastTransitionTime),
  ],
  listing: { required: true },
  layout: () => layout,
  validate: ({ spec }, root) => checkNodeTaints(spec?.taints, root.at('spec', 'taints')),
  keptWithoutBase: [['spec']],
}

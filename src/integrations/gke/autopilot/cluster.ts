import type { Cluster } from '../../../cluster/cluster.js'
import type { PodShape, ShapeFields } from '../../../cluster/pod-shape.js'
import type { Caveat } from '../../../kube/notes.js'

// What tells an Autopilot cluster from a Standard one.

const NODE_PREFIX = 'gk3-'
const STANDARD_NODE_PREFIX = 'gke-'
const OWN_WEBHOOKS = ['workload-defaulter', 'sasecret-redacter'].map(
  (name) => `${name}.config.common-webhooks.networking.gke.io`,
)
const MANAGED_NAMESPACE = /^(kube-system|gke-managed-.+|(gke-)?gmp-system)$/

export function evidenceOfAutopilot({ nodesByName, objects }: Cluster): string | undefined {
  const names = [...nodesByName.keys()]
  // A Standard cluster can run some workloads in Autopilot mode, beside node pools of its own.
  if (names.some((name) => name.startsWith(STANDARD_NODE_PREFIX))) return undefined
  const node = names.find((name) => name.startsWith(NODE_PREFIX))
  if (node) return `the name of node ${node} starts with ${NODE_PREFIX}`
  const webhook = OWN_WEBHOOKS.find((name) => objects.get('MutatingWebhookConfiguration', name))
  return webhook && `it has the webhook ${webhook}`
}

/** Whether the pod is in a namespace of GKE's own, to which Autopilot's rules for workloads do not apply. */
export function isManagedByGke({ namespace }: Pick<ShapeFields, 'namespace'>): boolean {
  return MANAGED_NAMESPACE.test(namespace)
}

const ADDS_NODES: Caveat = {
  code: 'autoscaler',
  message:
    'Autopilot starts nodes for pods that fit none, and which it would choose is not modelled. ' +
    'Pass --allow autoscaler to count on that, or describe the nodes with --node-pools.',
}

/** Autopilot starts no node for a daemon. */
export function newNodeCaveat({ isDaemon }: PodShape): Caveat | undefined {
  return isDaemon ? undefined : ADDS_NODES
}

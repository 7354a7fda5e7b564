import type { ShapeFields } from '../../../cluster/pod-shape.js'
import { allContainers, type PodSpec } from '../../../kube/objects/pod.js'
import { isManagedByGke } from './cluster.js'
import { nodeRequirementsOf, separatingKeysOf } from './compute-classes.js'

// What Autopilot refuses, whatever the pod's size.

const CAPABILITIES = new Set(
  'AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID SYS_CHROOT SYS_PTRACE'.split(
    ' ',
  ),
)

/** The node labels that any pod may select. GKE's own grow with each release, so all but the node pool's count. */
const SELECTABLE = [
  /^kubernetes\.io\/(os|arch)$/,
  /^(topology|failure-domain\.beta)\.kubernetes\.io\/(region|zone)$/,
  /^cloud\.google\.com\/(?!gke-nodepool$)/,
  /\.gke\.io\//,
]

function forbiddenLabelOf(spec: PodSpec): string | undefined {
  const separating = separatingKeysOf(spec)
  return nodeRequirementsOf(spec)
    .map(({ key }) => key)
    .find((key) => !separating.includes(key) && !SELECTABLE.some((pattern) => pattern.test(key)))
}

/** The first thing that the pod asks for and Autopilot does not allow. */
export function restrictedUseOf({ spec, namespace }: ShapeFields): string | undefined {
  const contexts = allContainers(spec).flatMap(({ securityContext }) => securityContext ?? [])
  const capability = contexts
    .flatMap(({ capabilities }) => capabilities?.add ?? [])
    .find((name) => !CAPABILITIES.has(name))
  const label = forbiddenLabelOf(spec)
  const uses = {
    'a host namespace': spec.hostNetwork || spec.hostPID || spec.hostIPC,
    'a hostPath volume': spec.volumes?.some(({ hostPath }) => hostPath),
    'a privileged container': contexts.some(({ privileged }) => privileged),
    "a place in GKE's own namespaces": isManagedByGke({ namespace }),
    [`the capability ${capability}`]: capability,
    [`nodes by the label ${label}`]: label,
  }
  return Object.entries(uses).find(([, isUsed]) => isUsed)?.[0]
}

import type { Cluster } from '../../cluster/cluster.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import type { ApiExtension } from '../../kube/registry.js'
import { type Blocker, type Filter, sameOnEveryNode } from '../plugin.js'

/** A pod's request for shares of devices, of which the sums on a node do not tell whether it fits. */
export interface UnknownShares {
  /** Why not, and how to settle it. */
  readonly message: string
  /** The resources that the add-on provides although no node lists them. */
  readonly unlisted?: readonly string[]
}

/** The part of an integration that shares out devices. */
export interface DeviceSharing extends ApiExtension {
  unknownShares?(shape: PodShape, cluster: Cluster): UnknownShares | undefined
}

export function unknownSharesOf(shape: PodShape, cluster: Cluster): UnknownShares | undefined {
  const integrations: readonly DeviceSharing[] = cluster.registry.integrations
  return integrations.map((each) => each.unknownShares?.(shape, cluster)).find(Boolean)
}

const UNKNOWN = 'cannot tell whether a shared GPU has room'

export function unknownShareBlocker(message: string): Blocker {
  const caveat = { code: 'shared-gpus', message } as const
  return { reason: UNKNOWN, status: 'UnschedulableAndUnresolvable', caveat, describe: () => sameOnEveryNode(UNKNOWN) }
}

/** Leaves every node out. The answer is "cannot tell" unless other filters rule them all out too. */
export function unknownShareFilter({ message }: UnknownShares): Filter {
  return { kind: 'group', dependsOn: [], passes: () => false, blockers: () => [unknownShareBlocker(message)] }
}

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
  /** Whether the pod asks for a share, so that its annotations may say which devices it accepts. */
  asksForShare?(shape: PodShape): boolean
  /** A sentence on why the nodes' sums of a resource promise too much, if they do. */
  whySumsMislead?(cluster: Cluster): string | undefined
}

function sharersIn({ registry }: Cluster): readonly DeviceSharing[] {
  return registry.integrations
}

export function asksForShare(shape: PodShape, cluster: Cluster): boolean {
  return sharersIn(cluster).some((each) => each.asksForShare?.(shape))
}

/** For an answer that adds up the nodes' resources. */
export function noteSharedDevices(cluster: Cluster): void {
  for (const each of sharersIn(cluster)) {
    const message = each.whySumsMislead?.(cluster)
    if (message) cluster.notes.add('shared-gpus', message)
  }
}

export function unknownSharesOf(shape: PodShape, cluster: Cluster): UnknownShares | undefined {
  return sharersIn(cluster)
    .map((each) => each.unknownShares?.(shape, cluster))
    .find(Boolean)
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

import type { Pod } from '../../cluster/pod.js'
import type { PodSpec, PodTemplate } from '../../kube/objects/pod.js'
import { NOT_READY_TAINT, UNREACHABLE_TAINT } from '../../kube/well-known.js'
import { namedNodes } from '../../scheduler/plugins/node-affinity.js'
import { withTolerations } from '../admission/tolerations.js'

// How the DaemonSet controller builds its pods, and which of several on one node it keeps.

const TOLERATED_CONDITIONS = ['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable']

export function withDaemonTolerations(template: PodTemplate): PodTemplate {
  const conditions = [...TOLERATED_CONDITIONS, ...(template.spec?.hostNetwork ? ['network-unavailable'] : [])]
  const tolerations = withTolerations(template.spec?.tolerations, [
    ...[NOT_READY_TAINT, UNREACHABLE_TAINT].map((key) => ({ key, effect: 'NoExecute' })),
    ...conditions.map((condition) => ({ key: `node.kubernetes.io/${condition}`, effect: 'NoSchedule' })),
  ])
  return { ...template, spec: { ...template.spec, tolerations } }
}

/** Pins a pod to a node as the controller does: it replaces the required node affinity with that node's name. */
export function pinnedTo(nodeName: string, { affinity }: PodSpec): Partial<PodSpec> {
  const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [nodeName] }] }]
  const nodeAffinity = {
    ...affinity?.nodeAffinity,
    requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms },
  }
  return { affinity: { ...affinity, nodeAffinity } }
}

/** The name of the node that a daemon's pod is on, or is meant for. */
export function targetOf(pod: Pod): string {
  return pod.node?.name ?? [...(namedNodes(pod.shape.spec) ?? [])][0] ?? ''
}

/** The pods that are not terminating, in the order in which the controller keeps them: bound first, then oldest. */
export function inOrderOfKeeping(pods: readonly Pod[]): Pod[] {
  return pods
    .filter((pod) => !pod.terminating)
    .sort((a, b) => Number(!a.node) - Number(!b.node) || a.createdAt - b.createdAt)
}

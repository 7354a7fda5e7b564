import type { Taint } from './objects/pod.js'

/** Whether the taint stands for a passing state of its node, such as a cordon or a failure, and not for its purpose. */
export function isConditionTaint({ key = '' }: Taint): boolean {
  return key.startsWith('node.kubernetes.io/')
}

import { keyOf } from '../kube/objects/meta.js'
import type { PodAnswer } from './results.js'

/** A key that is equal for pods that share one explanation: identical replicas, or all of a gang or job that waits. */
export function answerKeyOf(pod: PodAnswer): string {
  if (pod.gang) return `gang ${pod.gang} ${pod.message}`
  return pod.workload ?? pod.sameAs ?? keyOf(pod)
}

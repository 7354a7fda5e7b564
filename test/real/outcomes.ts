// How a rollout, a drain or a failure ended, in terms that both the real cluster and our result can give.
import { type ScenarioStep, simulate } from '../../src/index.js'
import type { KubeObject } from './api.js'

export interface Outcome {
  /** By `namespace/name`. Bare and terminating pods do not count, and `updated` counts only after an apply. */
  workloads: Record<string, { placed: number; pending: number; updated?: number }>
  /** How many pods are left on each drained node, beside those of DaemonSets. */
  blocked?: Record<string, number>
  /** The pods that were told to leave a failed node. */
  evicted?: string[]
}

export interface Rehearsal {
  kubeVersion?: string
  cluster: KubeObject[]
  steps: ScenarioStep[]
  outcome: Outcome
}

export function ourOutcome(cluster: KubeObject[], steps: ScenarioStep[], kubeVersion?: string): Outcome {
  const { workloads, drains, events } = simulate({ kubeVersion, cluster, steps, fixes: false })
  const has = (action: string) => steps.some((step) => action in step)
  const counts = workloads
    .filter(({ kind, placed, pending }) => kind !== 'Pod' && placed + pending > 0)
    .map(({ namespace, name, placed, pending, updated }) => [
      `${namespace}/${name}`,
      { placed, pending, ...(has('apply') && { updated }) },
    ])
  const evicted = events.flatMap(({ type, pod }) => (type === 'Evicted' && pod ? [pod] : []))
  return {
    workloads: Object.fromEntries(counts),
    ...(has('drain') && { blocked: Object.fromEntries(drains.map(({ node, stuck }) => [node, stuck.length])) }),
    ...(has('fail') && { evicted: evicted.sort() }),
  }
}

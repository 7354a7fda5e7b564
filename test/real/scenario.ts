import type { KubeObject } from './api.js'

/** A pod to ask about, with the claims that come with it. */
export interface Probe {
  pod: KubeObject
  claims: KubeObject[]
}

export interface Scenario {
  /** What the cluster holds beside the fixtures. */
  objects: KubeObject[]
  probes: Probe[]
  schedulerConfig?: object
  /** Each pod stays where it is bound, so that the next one sees it. Otherwise each is judged alone. */
  sequence?: boolean
}

export interface Answer {
  /** Why the API server would not take the pod. */
  refused?: string
  feasible: string[]
  /** By node and plugin, without the zeros. */
  scores: Record<string, Record<string, number>>
  /** The filters' sentence. */
  message?: string
  /** The scheduler gave up on the pod without a verdict on each node. */
  error?: string
  preemption?: { node: string; victims: string[] }
  /** In a sequence: the chosen node and devices, and the pod and its claims as they were stored afterwards. */
  bound?: { node: string; devices: string[]; objects: KubeObject[] }
}

/** A scenario as the real control plane stored and answered it. */
export interface Recording {
  kubeVersion?: string
  cluster: KubeObject[]
  schedulerConfig?: object
  probes: (Probe & { answer: Answer })[]
}

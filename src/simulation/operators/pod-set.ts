import type { Pod } from '../../cluster/pod.js'
import type { PodSet } from '../../kube/kinds.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { ClaimTemplate, PodSpec } from '../../kube/objects/pod.js'

// What an `Operator` has to know of a pod set in order to run it.

/**
 * How a lost pod returns. `anywhere`: at once, under a new name. `same-name`: once the old one has gone, with its name
 * and claims. `same-node`: likewise, but only on its node, and it is not missed while that node is out of use.
 */
export const LOST_PODS = ['anywhere', 'same-name', 'same-node', 'never'] as const
export type LostPods = (typeof LOST_PODS)[number]

/** A claim that the operator makes for one pod. */
export interface OwnClaim {
  /** The name of the pod's volume. */
  readonly volume: string
  readonly claimName: string
  readonly template: ClaimTemplate
}

/** What one pod has that the others of its set do not. */
export interface PodIdentity {
  readonly name: string
  readonly labels?: Labels | undefined
  /** Fields that replace the template's. They must not change what the pod requests. */
  readonly spec?: Omit<PodSpec, 'containers' | 'initContainers' | 'resources' | 'overhead'> | undefined
}

/** How running pods get a changed template. Percentages are of the set's count. */
export interface UpdateLimits {
  /** By default 1. A percentage is rounded down. */
  readonly maxUnavailable?: number | string | undefined
  /** By default 0. A percentage is rounded up. */
  readonly maxSurge?: number | string | undefined
  /** How many pods keep the old template. A percentage is rounded up. */
  readonly partition?: number | string | undefined
}

/** A workload of Kubernetes' own through which an operator runs a pod set. It has the set's name. */
export interface ChildWorkload {
  readonly kind: 'Deployment' | 'StatefulSet' | 'Job'
  /** Further fields of its spec, such as `podManagementPolicy` or `strategy`. */
  readonly spec?: object | undefined
}

export interface OperatedPodSet extends PodSet {
  /** Unique within the object. It is the name of the child, or else begins the names of the pods. */
  readonly name: string
  readonly count: number
  /** Each pod gets a claim `<template>-<pod>` of its own from each of these, unless `claimsOf` is given. */
  readonly claims?: readonly ClaimTemplate[] | undefined
  /** If set, the child makes the pods, and the fields below do not count. */
  readonly through?: ChildWorkload | undefined

  /** By default `same-name` for a set with `member` or claims, and otherwise `anywhere`. */
  readonly lostPods?: LostPods | undefined
  /** The pod with this index. A new pod gets the lowest index whose name is free. By default it is `<name>-<index>`. */
  member?(index: number): PodIdentity
  /** The claims of the pod with this name. A pod of the input that has some of them gets them all when it is made again. */
  claimsOf?(podName: string): OwnClaim[]
  /** Whether a pod is updated or scaled away only after all others, as a primary is. */
  goesLast?(pod: Pod): boolean
  /** Whether a replica gets its first pod only once the set's other pods are Ready. */
  readonly isOrdered?: boolean | undefined
  /** Whether a pod that returns `anywhere` does so only once the old one has gone. */
  readonly waitsUntilGone?: boolean | undefined
  /** By default 0. */
  readonly firstIndex?: number | undefined
  /** With `on-delete`, running pods keep their template. By default they are replaced one at a time. */
  readonly update?: UpdateLimits | 'on-delete' | undefined
  /** The names of the sets whose pods must all be Ready before this one makes its first. */
  readonly after?: readonly string[] | undefined
}

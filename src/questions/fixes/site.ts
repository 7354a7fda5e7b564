import type { PodShape } from '../../cluster/pod-shape.js'
import type { FieldPath } from '../../kube/source.js'
import type { Simulation } from '../../simulation/simulation.js'
import type { Draft } from './draft.js'
import type { Effort } from './effort.js'
import type { Named } from './originals.js'

/** The cluster in the middle of a trial, and the user's objects as that trial has them. */
export interface Worksite {
  readonly sim: Simulation
  readonly effort: Effort
  /** `undefined` for an object that neither input has. */
  draftOf(named: Named): Draft | undefined
}

/** A pod that is Pending there. */
export interface Stuck extends Worksite {
  readonly shape: PodShape
  /** How many such pods are wanted. With just one, the blockers tell each amount exactly. */
  readonly wanted: number
}

/** The same, with the place where its spec is written. */
export interface Site extends Stuck {
  readonly draft: Draft
  readonly spec: FieldPath
}

export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution'
export const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution'
export const FULL_WEIGHT = 100

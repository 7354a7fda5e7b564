import { groupBy } from '../../kube/collections.js'
import {
  type ApiKind,
  type Entry,
  groupOf,
  identityOf,
  type Kind,
  type ObjectKey,
  type ObjectOf,
  objectKeyOf,
} from '../../kube/kinds.js'
import type { ScalingBehavior } from '../../kube/objects/autoscaling.js'
import { controllerOf, keyOf } from '../../kube/objects/meta.js'
import { valueAt } from '../../kube/shape-check.js'
import type { HpaLevel } from '../settings.js'

// The sizes that horizontal autoscalers allow a workload. Metrics are unknown, so the bounds are all that is modelled.

/** What an autoscaler does to the replicas of its target, which is in the same namespace. */
export interface ReplicaBounds {
  readonly target: { readonly apiVersion: string; readonly kind: string; readonly name: string }
  readonly min: number
  readonly max: number
  /** A size below `min` at which the target rests while it has no work. */
  readonly idle?: number | undefined
  /** Whether a target with no replicas is left alone, whatever the load. */
  readonly isOffAtZero?: boolean
  /** A direction that is `Disabled` does not follow the load. The bounds hold all the same. */
  readonly behavior?: ScalingBehavior | undefined
  /** Whether the autoscaler leaves its target as it is. */
  readonly isPaused?: boolean
  /** An autoscaler whose spec this one writes, so that it does not count by itself. */
  readonly manages?: ObjectKey
}

/** The part of a kind's definition that makes it a horizontal autoscaler. */
export interface AutoscalerKind<K extends Kind = Kind> extends ApiKind<K> {
  replicaBounds?(object: ObjectOf<K>): ReplicaBounds
}

/** An autoscaler's object with its bounds. */
export interface PodAutoscaler extends ReplicaBounds {
  readonly entry: Entry
}

export function isAutoscalerKind(definition: AutoscalerKind): boolean {
  return definition.replicaBounds !== undefined
}

export function autoscalerOf(entry: Entry | undefined): PodAutoscaler | undefined {
  if (!entry) return undefined
  const { replicaBounds }: AutoscalerKind = entry.definition
  return replicaBounds && { ...replicaBounds(entry.object), entry }
}

/** A workload's identity, as autoscalers name it. */
export function asTarget({ definition: { group, kind }, object }: Entry): string {
  return `${group}/${kind} ${keyOf(object.metadata)}`
}

/** The identity of an autoscaler's target, as `asTarget` gives it. */
export function targetOf({ target: { apiVersion, kind, name }, entry }: PodAutoscaler): string {
  return `${groupOf(apiVersion)}/${kind} ${keyOf({ namespace: entry.object.metadata.namespace, name })}`
}

/** The autoscalers among these objects that act, by target. */
export function autoscalersByTarget(entries: readonly Entry[]): ReadonlyMap<string, PodAutoscaler[]> {
  const all = entries.flatMap((entry) => autoscalerOf(entry) ?? [])
  const managed = new Set(all.flatMap(({ manages }) => (manages ? identityOf(manages) : [])))
  const titles = new Set(all.map(({ entry: { object } }) => `${object.kind} ${keyOf(object.metadata)}`))
  const isManaged = ({ entry }: PodAutoscaler) => {
    const { metadata } = entry.object
    const owner = controllerOf(metadata)
    const isOwned = owner && titles.has(`${owner.kind} ${keyOf({ namespace: metadata.namespace, name: owner.name })}`)
    return isOwned || managed.has(identityOf(objectKeyOf(entry)))
  }
  return groupBy(
    all.filter((each) => !each.isPaused && !isManaged(each)),
    targetOf,
  )
}

/** The value of an object's `scale` subresource, if it is written down. */
export function writtenReplicas(entry: Entry | undefined): number | undefined {
  const scalePath = entry?.definition.scalePath
  const replicas = scalePath && valueAt(entry.object, scalePath)
  return typeof replicas === 'number' ? replicas : undefined
}

/** The range that all of a target's autoscalers allow. If they have none in common, `min` is above `max`. */
export function commonRange(all: readonly ReplicaBounds[]): Pick<ReplicaBounds, 'min' | 'max'> {
  return { min: Math.max(...all.map(({ min }) => min)), max: Math.min(...all.map(({ max }) => max)) }
}

/** The size to which these autoscalers bring a target that has `replicas`. Where they disagree, the larger one. */
export function sizeUnder(all: readonly ReplicaBounds[], replicas: number, level: HpaLevel): number {
  const acting = all.filter(({ isOffAtZero }) => replicas > 0 || !isOffAtZero)
  if (acting.length === 0) return replicas
  const follows = (direction: keyof ScalingBehavior) =>
    acting.every(({ behavior }) => behavior?.[direction]?.selectPolicy !== 'Disabled')
  const { min, max } = commonRange(acting)
  if (level === 'max' && follows('scaleUp')) return Math.max(min, max)
  if (level === 'min' && follows('scaleDown')) return Math.max(...acting.map((each) => each.idle ?? each.min))
  return acting.every(({ idle }) => idle === replicas) ? replicas : Math.max(min, Math.min(max, replicas))
}

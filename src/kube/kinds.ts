import type * as z from 'zod/mini'
import type { ManagedFields } from './apply/managed-fields.js'
import type * as autoscaling from './objects/autoscaling.js'
import type * as devices from './objects/devices.js'
import type { Infer } from './objects/fields.js'
import type * as gangs from './objects/gangs.js'
import { keyOf, type Labels, type Named } from './objects/meta.js'
import type { NodeObject } from './objects/node.js'
import type { PodObject, PodTemplate } from './objects/pod.js'
import type * as policy from './objects/policy.js'
import type * as storage from './objects/storage.js'
import type * as webhooks from './objects/webhooks.js'
import type * as workloads from './objects/workloads.js'
import type { FieldPath, Source } from './source.js'
import type { Comparison, TemplateDigests } from './template-digests.js'
import type { Field, Refusal, Syntax } from './validation/field.js'
import type { Layout } from './validation/layout.js'

/** The fields that every object has. */
export type KubeObject = Infer<typeof policy.bare>

/** The type of each defined kind's objects, by the kind's id. An integration adds its own with `declare module`. */
export interface ObjectTypes {
  Namespace: KubeObject
  Node: NodeObject
  Pod: PodObject
  Service: Infer<typeof policy.service>
  ServiceAccount: KubeObject
  Secret: Infer<typeof policy.keyed>
  ConfigMap: Infer<typeof policy.keyed>
  LimitRange: policy.LimitRangeObject
  ResourceQuota: policy.ResourceQuotaObject
  PodDisruptionBudget: policy.BudgetObject
  PriorityClass: policy.PriorityClassObject
  RuntimeClass: policy.RuntimeClassObject
  MutatingWebhookConfiguration: Infer<typeof webhooks.mutatingWebhookConfiguration>
  ValidatingWebhookConfiguration: Infer<typeof webhooks.validatingWebhookConfiguration>
  HorizontalPodAutoscaler: Infer<typeof autoscaling.horizontalPodAutoscaler>
  Deployment: workloads.DeploymentObject
  ReplicaSet: workloads.ReplicaSetObject
  ReplicationController: workloads.ReplicationControllerObject
  StatefulSet: workloads.StatefulSetObject
  DaemonSet: workloads.DaemonSetObject
  ControllerRevision: Infer<typeof workloads.controllerRevision>
  Job: workloads.JobObject
  CronJob: workloads.CronJobObject
  PersistentVolume: storage.VolumeObject
  PersistentVolumeClaim: storage.VolumeClaimObject
  StorageClass: storage.StorageClassObject
  CSIDriver: Infer<typeof storage.csiDriver>
  CSINode: Infer<typeof storage.csiNode>
  CSIStorageCapacity: storage.StorageCapacityObject
  VolumeAttachment: storage.AttachmentObject
  DeviceClass: devices.DeviceClassObject
  ResourceSlice: devices.ResourceSliceObject
  ResourceClaim: devices.ResourceClaimObject
  ResourceClaimTemplate: Infer<typeof devices.resourceClaimTemplate>
  DeviceTaintRule: devices.DeviceTaintRuleObject
  Workload: Infer<typeof gangs.workload>
  PodGroup: Infer<typeof gangs.podGroup>
}

/** The id of a kind that has a definition. */
export type KnownKind = keyof ObjectTypes

/**
 * The id of an API group and a kind in it. A defined kind has a short id, such as `StatefulSet` for that of `apps`.
 * Any other has `group/Kind`, such as `apps.kruise.io/StatefulSet`.
 */
export type Kind = KnownKind | `${string}/${string}`

/** The type of a kind's objects. */
export type ObjectOf<K extends Kind> = K extends KnownKind ? ObjectTypes[K] : KubeObject

/** What identifies an object: its group and kind, its namespace and its name. */
export interface ObjectKey extends Named {
  readonly kind: Kind
}

/**
 * An object with its kind's definition and its origin. Readers produce entries and the store keeps them. They never
 * change.
 */
export type Entry<K extends Kind = Kind> = {
  [Each in K]: {
    readonly kind: Each
    readonly definition: ApiKind
    /**
     * The object as scheduling reads it. If it was written in this run it is whole, except for env and Secret values.
     */
    readonly object: ObjectOf<Each>
    /**
     * Gives a copy of a workload with all its fields, for merging. That has env values, so it is a function, which no
     * output can print. A snapshot has none.
     */
    readonly document?: (() => KubeObject) | undefined
    /** Who has set which fields. */
    readonly managedFields?: ManagedFields | undefined
    /** Set on an object that the user applies. */
    readonly origin?: Origin | undefined
    /** One for each pod template, in the order of `templatePaths`. Absent if a snapshot has left them out. */
    readonly digests?: readonly TemplateDigests[] | undefined
  }
}[K]

/** When an object of a release is made: before the others, with them, or after them. */
export type Phase = 'pre' | 'sync' | 'post'

/** An applied object exactly as the user wrote it, and where. */
export interface Origin {
  readonly written: Record<string, unknown>
  readonly source: Source
  /** The same object in the previous render, which is then the base of the merge. */
  readonly previous?: Entry | undefined
  /** Set if the object's release has not made it before. */
  readonly isNew?: boolean
  /** For a hook: the phases of this install or upgrade in which it is made. */
  readonly phases?: readonly Phase[] | undefined
  /** Set if `written` is a stored object with a fix in it, and so lacks all that stored objects lose. */
  readonly isStripped?: boolean
}

/** Where an object keeps one field of a pod template, apart from any whole template. */
export interface FieldSource {
  /** The name of the container that has the field, if it is a container's. */
  readonly container?: string | undefined
  /** The field's path in the template, such as `spec.tolerations`, or in the container, such as `resources`. */
  readonly field: FieldPath
  /** The field's path in the object. */
  readonly path: FieldPath
}

/**
 * A group of equal pods that an object asks for. `templateOf` gives their template: `defaults`, then the template at
 * `path`, then `fields`, each laid over the one before, and last `complete`.
 */
export interface PodSet {
  /** The path of the set's pod template, if the object has a place for one. A Pod is its own, at the empty path. */
  readonly path?: FieldPath | undefined
  readonly fields?: readonly FieldSource[] | undefined
  /** What the kind's controller fills in where the user wrote nothing. */
  readonly defaults?: PodTemplate | undefined
  /** Adds what the kind's controller adds whatever the user wrote. It returns a copy. */
  complete?(template: PodTemplate): PodTemplate
  /** The number of pods. Absent if the object gives none, as with a DaemonSet. */
  readonly count?: number | undefined
  /** The field that sets the number of pods, or of their groups. */
  readonly countPath?: FieldPath | undefined
  /** For a kind with several sets: how messages name this one, such as `task worker`. */
  readonly title?: string | undefined
  /** For a kind with several sets: whether a pod with this metadata belongs to this set. */
  includes?(pod: { readonly labels: Labels; readonly annotations: Labels | undefined }): boolean
}

/** A pod template that the API server does not let change, and how the applied one compares with the stored one. */
export interface ImmutableTemplate extends Refusal {
  readonly comparison: Comparison
}

/**
 * The part of a kind's definition that says how its objects are named, read and validated. `ControlledKind` and
 * `KindDefinition` add what the simulation and the questions need.
 */
export interface ApiKind<K extends Kind = Kind> {
  /** The kind's id. Snapshots record it, so it never changes. */
  readonly id: K
  readonly group: string
  /** The version of the objects that the program makes. The schema reads all versions. By default `v1`. */
  readonly version?: string
  /** The kind's name, as in an object's `kind` field. */
  readonly kind: string
  readonly plural: string
  readonly shortNames?: readonly string[]
  /** How reports name the kind, if `kind` alone would mislead. */
  readonly label?: string | undefined
  readonly namespaced: boolean
  /** Set on the placeholder for a kind that nothing defines. Only the metadata of its objects is read. */
  readonly isUnknown?: boolean
  /** The fields that scheduling reads. A stored object loses all others. */
  readonly schema: z.ZodMiniType<ObjectOf<K>>
  /** Set for Secrets and ConfigMaps: the values under `data` are dropped before anything looks at them. */
  readonly hidesValues?: boolean
  /** Removes more from a stored object than its schema does, in place. `annotations` are those that anything reads. */
  slim?(object: ObjectOf<K>, annotations: ReadonlySet<string>): void
  /** The times in an object besides its creation. The clock starts at the newest time in the input. */
  timestamps?(object: ObjectOf<K>): (string | undefined)[]
  /** How a live cluster's objects are listed. No question can be answered without a `required` kind. */
  readonly listing?: { readonly required?: boolean; readonly metadataOnly?: boolean; readonly pageSize?: number }

  /** Set if an object of the kind can launch nodes, so that a cluster which has one needs no node yet. */
  readonly providesNodes?: boolean
  /** The zones that the object names for the nodes that it launches. */
  nodeZones?(object: ObjectOf<K>): string[]
  /** The node that the object has had launched, if any: its labels and resources show an instance type. */
  launchedNode?(object: ObjectOf<K>): NodeObject | undefined

  podSets?(object: ObjectOf<K>): PodSet[]
  /** The pod sets that the object only describes, for other objects to run. They are read and checked like its own. */
  sharedPodSets?(object: ObjectOf<K>): PodSet[]
  /** The object whose pod template this one uses, if it has none of its own. */
  templateHolder?(object: ObjectOf<K>): ObjectKey | undefined
  /** For a kind that makes a ReplicaSet for each template: the label that tells their pods apart. */
  readonly templateHashLabel?: string
  /** Where an object keeps a pod template from which it makes no pods. */
  readonly recordedTemplate?: FieldPath
  /** Matches the labels that the kind's controller adds to pods, beyond those that Kubernetes' own controllers add. */
  readonly addedPodLabels?: RegExp
  /** The field behind the kind's `scale` subresource. */
  readonly scalePath?: FieldPath
  /** The field that suspends a job of the kind, if that is not `spec.suspend`. */
  readonly suspendPath?: FieldPath | undefined

  /** The fields that an apply without a base leaves if it omits them, besides the metadata and the replicas. */
  readonly keptWithoutBase?: readonly FieldPath[]

  /** Every field that the API has, to find misspelt ones. Without it, only the metadata is checked. */
  layout?(apiVersion: string): Layout
  /** The rule for the names of objects. By default a DNS subdomain. */
  readonly nameSyntax?: Syntax
  validate?(object: ObjectOf<K>, root: Field): void
  /** Refuses changes to immutable fields other than pod templates. `applied` is the object after the merge. */
  validateUpdate?(stored: ObjectOf<K>, applied: ObjectOf<K>, root: Field): void
  immutableTemplates?(stored: Entry<K>, applied: Entry<K>): ImmutableTemplate[]
}

export function objectKeyOf({ kind, object: { metadata } }: Entry): ObjectKey {
  return { kind, namespace: metadata.namespace, name: metadata.name }
}

/** A key as one string, for maps. */
export function identityOf(key: ObjectKey): string {
  return `${key.kind} ${keyOf(key)}`
}

/** `Kind namespace/name`, for messages. Objects of different API groups can have the same title. */
export function titleOf({ object }: Entry): string {
  return `${object.kind} ${keyOf(object.metadata)}`
}

/** The name that kubectl and RBAC errors use: `pods`, `deployments.apps`. */
export function resourceName({ plural, group }: ApiKind): string {
  return group ? `${plural}.${group}` : plural
}

export function apiVersionOf({ group, version = 'v1' }: ApiKind): string {
  return group ? `${group}/${version}` : version
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')))
}

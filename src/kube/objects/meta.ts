import { fields, fieldsWith, flag, type Infer, integer, list, text, textMap, texts, timestamp } from './fields.js'

export type Labels = Readonly<Record<string, string>>

export const requirement = fieldsWith({ key: text, operator: text }, { values: texts })
export type Requirement = Infer<typeof requirement>

export const labelSelector = fields({ matchLabels: textMap, matchExpressions: list(requirement) })
export type LabelSelector = Infer<typeof labelSelector>

const ownerReference = fieldsWith({ kind: text, name: text }, { apiVersion: text, uid: text, controller: flag })
export type OwnerReference = Infer<typeof ownerReference>

export const templateMetadata = fields({ name: text, labels: textMap, annotations: textMap })

const metadata = fieldsWith(
  { name: text },
  {
    namespace: text,
    uid: text,
    generation: integer,
    creationTimestamp: timestamp,
    deletionTimestamp: timestamp,
    labels: textMap,
    annotations: textMap,
    ownerReferences: list(ownerReference),
    finalizers: texts,
  },
)
export type Metadata = Infer<typeof metadata>

/** The fields that every object starts with. */
export const header = { apiVersion: text, kind: text, metadata }

export const condition = fields({ type: text, status: text, reason: text, lastTransitionTime: timestamp })

export type Condition = Infer<typeof condition>

/** Whether a condition of one of these types is true. */
export function hasCondition(conditions: readonly Condition[] | undefined, ...types: string[]): boolean {
  return conditions?.some(({ type = '', status }) => status === 'True' && types.includes(type)) ?? false
}

/** Anything with a name and, if it is namespaced, a namespace. */
export interface Named {
  readonly namespace?: string | undefined
  readonly name: string
}

/** `namespace/name`, or the bare name of an object that has no namespace. */
export function keyOf({ namespace, name }: Named): string {
  return namespace ? `${namespace}/${name}` : name
}

export function controllerOf({ ownerReferences }: Metadata): OwnerReference | undefined {
  return ownerReferences?.find((owner) => owner.controller)
}

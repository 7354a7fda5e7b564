import * as z from 'zod/mini'
import { isRecord } from '../collections.js'
import type { KubeObject } from '../kinds.js'
import { valueAt } from '../shape-check.js'
import { fieldsWith } from './fields.js'
import { header } from './meta.js'

// What is kept of a stored object whose kind nothing defines: its metadata, and two clues to how its pods behave.

export const undeclared = fieldsWith(header, { spec: z.unknown() })

export const CUSTOM_RESOURCE_DEFINITION = 'apiextensions.k8s.io/CustomResourceDefinition'

/** The node that an object says it is for. */
export function nodeNameOf(object: KubeObject): string | undefined {
  const names = ['nodeName', 'nodeID'].map((field) => valueAt(object, ['spec', field]))
  return names.find((name) => typeof name === 'string')
}

/** The kind that a CustomResourceDefinition defines, as `group/Kind`. */
export function kindDefinedBy(definition: KubeObject): string {
  return `${valueAt(definition, ['spec', 'group'])}/${valueAt(definition, ['spec', 'names', 'kind'])}`
}

/** Whether a CustomResourceDefinition gives its kind the `scale` subresource. */
export function definesScale(definition: KubeObject): boolean {
  const versions = valueAt(definition, ['spec', 'versions'])
  return Array.isArray(versions) && versions.some((version) => isRecord(valueAt(version, ['subresources', 'scale'])))
}

/** Whether an object has no more than what is kept of one whose kind nothing defines. */
export function isSlimmedAsUndeclared(object: Record<string, unknown>): boolean {
  const namesNode = isRecord(object.spec) && Object.keys(object.spec).join() === 'nodeName'
  return Object.keys(object).every((field) => field in header || (field === 'spec' && namesNode))
}

export function slimUndeclared(object: KubeObject & { spec?: unknown }): void {
  const nodeName = nodeNameOf(object)
  const [group, kind] = kindDefinedBy(object).split('/')
  const versions = definesScale(object) ? [{ subresources: { scale: {} } }] : []
  if (object.kind === 'CustomResourceDefinition') object.spec = { group, names: { kind }, versions }
  else if (nodeName) object.spec = { nodeName }
  else delete object.spec
}

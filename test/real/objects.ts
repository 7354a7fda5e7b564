// Puts plain objects into a real API server, and reads them back as `kubectl get` would.
import { type Api, collectionPath, type Kind, type KubeObject, objectPath } from './api.js'

export const kindOf = (apiVersion: string, kind: string): Kind => ({ apiVersion, kind })

export const POD = kindOf('v1', 'Pod')
export const NODE = kindOf('v1', 'Node')
export const RESOURCE_CLAIM = kindOf('resource.k8s.io/v1', 'ResourceClaim')

export const nameOf = ({ metadata }: KubeObject): string => `${metadata.namespace}/${metadata.name}`

export function withoutBookkeeping(object: KubeObject): KubeObject {
  const { managedFields, resourceVersion, ...metadata } = object.metadata
  return { ...object, metadata }
}

export async function dump(api: Api, kinds: Kind[]): Promise<KubeObject[]> {
  const lists = await Promise.all(kinds.map((kind) => api.list(kind)))
  return lists.flat().map(withoutBookkeeping)
}

export function distinctKinds(objects: KubeObject[]): Kind[] {
  return [...new Map(objects.map(({ apiVersion, kind }) => [kind, kindOf(apiVersion, kind)])).values()]
}

/**
 * Creates the objects kind by kind, in the order in which the kinds first come. The server gives out new uids, so
 * references to those of earlier kinds are rewritten. A pod with a `deletionTimestamp` is left terminating.
 */
export async function load(api: Api, objects: KubeObject[]): Promise<void> {
  const uids = new Map<unknown, unknown>()
  const create = async ({ metadata: { uid, deletionTimestamp, ...metadata }, ...rest }: KubeObject) => {
    const json = JSON.stringify({ ...rest, metadata }, (key, value) => (key === 'uid' && uids.get(value)) || value)
    const created = await api.create(JSON.parse(json))
    if (uid) uids.set(uid, created.metadata.uid)
    if (deletionTimestamp) await api.request('DELETE', objectPath(created))
  }
  for (const { kind } of distinctKinds(objects)) {
    const waiting = objects.filter((object) => object.kind === kind)
    while (waiting.length > 0) {
      // No request may still be under way when a refusal is reported.
      const results = await Promise.allSettled(waiting.splice(0, 16).map(create))
      for (const result of results) if (result.status === 'rejected') throw result.reason
    }
  }
}

/** Deletes every object of these kinds at once, whatever its finalizers. */
export async function removeAll(api: Api, kinds: Kind[]): Promise<void> {
  for (const kind of kinds) {
    const objects = await api.list(kind)
    for (const object of objects.filter(({ metadata }) => metadata.finalizers)) {
      await api.request('PATCH', objectPath(object), { metadata: { finalizers: null } })
    }
    for (const namespace of new Set(objects.map(({ metadata }) => metadata.namespace))) {
      await api.request(
        'DELETE',
        `${collectionPath(kind, namespace)}?gracePeriodSeconds=0&propagationPolicy=Background`,
      )
    }
  }
}

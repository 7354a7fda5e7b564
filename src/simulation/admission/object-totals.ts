import type { Cluster } from '../../cluster/cluster.js'
import { claimReferencesOf } from '../../cluster/devices/claims.js'
import type { Pod } from '../../cluster/pod.js'
import type { PodShape } from '../../cluster/pod-shape.js'
import { type Cache, getOrCreate } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import { type ApiKind, apiVersionOf, type Kind, type KubeObject, type ObjectOf } from '../../kube/kinds.js'
import { controllerOf, keyOf } from '../../kube/objects/meta.js'
import type { ResourceQuotaObject } from '../../kube/objects/policy.js'
import type { Amounts } from '../../kube/requests.js'
import { addUsage, usageUnder } from './object-usage.js'

/** The ResourceClaims that a pod of this shape gets from templates. The store never holds them. */
export function claimsFromTemplates(shape: PodShape, { objects, registry }: Cluster): ObjectOf<'ResourceClaim'>[] {
  const { namespace } = shape
  const type = { apiVersion: apiVersionOf(registry.get('ResourceClaim')), kind: 'ResourceClaim' }
  return claimReferencesOf(shape).flatMap(({ entry, kind, name }) => {
    const spec = kind === 'ResourceClaimTemplate' ? objects.get(kind, name, namespace)?.spec?.spec : undefined
    return spec ? { ...type, metadata: { name: entry, namespace }, spec } : []
  })
}

/** A pod that was Pending in the input, and had no claims yet, has got them once it starts. */
function hasItsClaims({ stored, node, waitingReason }: Pod): boolean {
  return !stored || (node !== undefined && waitingReason === undefined)
}

/** The objects of one kind in one namespace, and their sum under each quota that was asked about. */
interface Tally {
  readonly objects: Set<KubeObject>
  readonly totals: Map<ResourceQuotaObject, Map<string, number>>
}

/** What the objects that the run knows of use of each quota. It watches the store, to which an undo is a change too. */
export class ObjectTotals {
  readonly #cluster: Cluster
  readonly #tallies: Cache<Kind, Map<string | undefined, Tally>> = new Map()

  constructor(cluster: Cluster) {
    this.#cluster = cluster
  }

  /** What the objects of one kind use of a quota, without the claims of the pod `except`. */
  under(quota: ResourceQuotaObject, definition: ApiKind, except?: Pod): Amounts {
    const { objects, coverage } = this.#cluster
    const { namespace } = quota.metadata
    const sum = (all: Iterable<KubeObject>) =>
      [...all].reduce(
        (total, object) => addUsage(total, usageUnder(quota, definition, object)),
        new Map<string, number>(),
      )
    if (definition.id === 'ResourceClaim') return sum(this.#resourceClaimsIn(namespace ?? '', except))
    if (definition.isUnknown) {
      // A dump's objects of an unknown kind are part of `status.used`, since a snapshot would leave them out.
      const isWhole = coverage.provenance.source === 'hand' && !quota.status?.used
      return sum(
        objects.entries(definition.id, namespace).flatMap(({ origin, object }) => (origin || isWhole ? object : [])),
      )
    }
    const tally = getOrCreate(this.#tallies, definition.id, () => this.#watch(definition)).get(namespace)
    return tally ? getOrCreate(tally.totals, quota, () => sum(tally.objects)) : new Map()
  }

  #watch(definition: ApiKind): Map<string | undefined, Tally> {
    const { objects } = this.#cluster
    const byNamespace = new Map<string | undefined, Tally>()
    const count = (object: KubeObject | undefined, change: 1 | -1) => {
      if (!object || isInferred(object.metadata)) return
      const tally = getOrCreate(
        byNamespace,
        object.metadata.namespace,
        (): Tally => ({ objects: new Set(), totals: new Map() }),
      )
      if (change > 0) tally.objects.add(object)
      else tally.objects.delete(object)
      for (const [quota, total] of tally.totals) addUsage(total, usageUnder(quota, definition, object), change)
    }
    for (const object of objects.list(definition.id)) count(object, 1)
    objects.watch(definition.id, (before, after) => {
      count(before, -1)
      count(after, 1)
    })
    return byNamespace
  }

  /** The stored claims, less those that went with their pods, and the claims that pods have got from templates. */
  #resourceClaimsIn(namespace: string, except: Pod | undefined): KubeObject[] {
    const { objects, shapes, podsByKey } = this.#cluster
    const stored = objects.list('ResourceClaim', namespace).filter(({ metadata }) => {
      const owner = controllerOf(metadata)
      return owner?.kind !== 'Pod' || podsByKey.get(keyOf({ namespace, name: owner.name }))?.stored
    })
    const made = [...shapes.selectedBy({ namespaces: [namespace], requirements: [] })].flatMap((shape) => {
      const claims = claimsFromTemplates(shape, this.#cluster)
      return claims.length > 0
        ? [...shape.pods].flatMap((pod) => (pod !== except && hasItsClaims(pod) ? claims : []))
        : []
    })
    return [...stored, ...made]
  }
}

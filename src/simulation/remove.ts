import { KINDS, type Kind, type KnownKind } from '../kube/kinds.js'
import { keyOf, type Metadata } from '../kube/objects/meta.js'
import type { Simulation } from './simulation.js'

export interface Reference {
  readonly kind: Kind
  /** As the API names it, which for `Other` is all that there is to go by. */
  readonly wireKind: string
  readonly name: string
  readonly namespace: string | undefined
}

function isOwnedBy({ ownerReferences = [], namespace }: Metadata, owner: Reference): boolean {
  if (owner.kind === 'Namespace') return namespace === owner.name
  return (
    (owner.namespace ?? namespace) === namespace &&
    ownerReferences.some(({ kind, name }) => kind === owner.wireKind && name === owner.name)
  )
}

function dependentsOf({ cluster }: Simulation, owner: Reference): Reference[] {
  const referenceTo = (kind: Kind, wireKind: string, { name, namespace }: Metadata) => ({
    kind,
    wireKind,
    name,
    namespace,
  })
  return (Object.keys(KINDS) as KnownKind[]).flatMap((kind) =>
    cluster.objects
      .list(kind, owner.kind === 'Namespace' ? owner.name : owner.namespace)
      .filter(({ metadata }) => isOwnedBy(metadata, owner))
      .map((object) => referenceTo(kind, object.kind, object.metadata)),
  )
}

/** Deletes an object and, as the garbage collector would, all that it owns. Says whether there was anything to delete. */
export function remove(sim: Simulation, reference: Reference): boolean {
  const { cluster, controllers, workloads } = sim
  const { kind, wireKind, name, namespace } = reference
  const node = kind === 'Node' ? cluster.nodesByName.get(name) : undefined
  const pod = kind === 'Pod' ? cluster.podsByKey.get(keyOf(reference)) : undefined
  const stored = cluster.objects.resource(kind, name, namespace)
  const doomed = workloads.all().filter((each) => {
    const isItself = each.kind === wireKind && each.name === name && each.namespace === namespace
    return !each.deleted && (isItself || isOwnedBy(each.metadata, reference))
  })

  if (node) sim.nodeLifecycle.delete(node)
  // Each object leaves the store before its dependents are looked for, so that a cycle of owners ends.
  cluster.objects.delete(kind, name, namespace)
  for (const workload of doomed) workloads.retire(workload)
  if (pod) sim.pods.terminate(pod, { type: 'Deleted', reason: 'deleted' })
  if (stored) for (const controller of controllers) controller.objectChanged?.(stored, undefined)

  const dependents = dependentsOf(sim, reference)
  for (const dependent of dependents) remove(sim, dependent)
  return Boolean(node ?? pod ?? stored) || doomed.length + dependents.length > 0
}

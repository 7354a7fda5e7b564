import { getOrCreate } from '../kube/collections.js'
import { type Kind, KNOWN_KINDS } from '../kube/kinds.js'
import { keyOf, type Metadata } from '../kube/objects/meta.js'
import type { Simulation } from './simulation.js'
import type { Workload } from './workloads/workload.js'

export interface Reference {
  readonly kind: Kind
  /** As the API names it, which for `Other` is all that there is to go by. */
  readonly wireKind: string
  readonly name: string
  readonly namespace: string | undefined
}

/** Whatever can be deleted along with something else: a stored object, a workload, or both. */
interface Dependent {
  readonly reference: Reference
  readonly metadata: Metadata
  workload?: Workload
}

function titleOf({ wireKind, name, namespace }: Omit<Reference, 'kind'>): string {
  return `${wireKind} ${keyOf({ namespace, name })}`
}

/** By title. Only what is in the namespace, if one is given. */
function dependentsIn({ cluster, workloads }: Simulation, namespace: string | undefined): Map<string, Dependent> {
  const dependents = new Map<string, Dependent>()
  const entryFor = (kind: Kind, wireKind: string, metadata: Metadata) => {
    const reference = { kind, wireKind, name: metadata.name, namespace: metadata.namespace }
    return getOrCreate(dependents, titleOf(reference), (): Dependent => ({ reference, metadata }))
  }
  for (const kind of KNOWN_KINDS) {
    for (const object of cluster.objects.list(kind, namespace)) entryFor(kind, object.kind, object.metadata)
  }
  for (const workload of workloads.all()) {
    if (workload.deleted || workload.namespace !== (namespace ?? workload.namespace)) continue
    entryFor('Other', workload.kind, workload.metadata).workload = workload
  }
  return dependents
}

/** The object and all that goes with it, owners first. What has several owners stays until the last has gone. */
function withDependents(first: Reference, all: Map<string, Dependent>): Dependent[] {
  const doomed = new Set([titleOf(first)])
  const isOrphaned = ({ ownerReferences = [], namespace }: Metadata) => {
    const owners = ownerReferences.map(({ kind: wireKind, name }) =>
      [namespace, undefined].map((scope) => titleOf({ wireKind, name, namespace: scope })),
    )
    const isDoomed = (titles: string[]) => titles.some((title) => doomed.has(title))
    const isAbsent = (titles: string[]) => !titles.some((title) => all.has(title))
    return owners.some(isDoomed) && owners.every((titles) => isDoomed(titles) || isAbsent(titles))
  }
  // Each round adds one generation, and a cycle of owners ends like any chain.
  for (let before = 0; before < doomed.size; ) {
    before = doomed.size
    for (const [title, { metadata }] of all) if (first.kind === 'Namespace' || isOrphaned(metadata)) doomed.add(title)
  }
  return [...doomed].map((title) => all.get(title) ?? { reference: first, metadata: first })
}

function removeOne(sim: Simulation, { reference, workload }: Dependent): void {
  const { cluster } = sim
  const { kind, name, namespace } = reference
  const node = kind === 'Node' ? cluster.nodesByName.get(name) : undefined
  const pod = kind === 'Pod' ? cluster.podsByKey.get(keyOf(reference)) : undefined
  const stored = cluster.objects.entry(kind, name, namespace)

  if (node) sim.nodeLifecycle.delete(node)
  cluster.objects.delete(kind, name, namespace)
  if (workload) sim.workloads.retire(workload)
  if (pod) sim.pods.terminate(pod, { type: 'Deleted', reason: 'deleted' })
  if (stored) sim.objectChanged(stored, undefined)
}

/** Whether the cluster has the object, or something that it owns. */
export function exists(sim: Simulation, reference: Reference): boolean {
  const { cluster } = sim
  const { kind, name, namespace } = reference
  if (kind === 'Node') return cluster.nodesByName.has(name)
  if (kind === 'Pod' ? cluster.podsByKey.has(keyOf(reference)) : cluster.objects.get(kind, name, namespace)) return true
  const all = dependentsIn(sim, namespace)
  return kind !== 'Namespace' && withDependents(reference, all).some((each) => all.has(titleOf(each.reference)))
}

/** Deletes an object and, as the garbage collector would, all that it owns. */
export function remove(sim: Simulation, reference: Reference): void {
  const all = dependentsIn(sim, reference.kind === 'Namespace' ? reference.name : reference.namespace)
  for (const dependent of withDependents(reference, all)) removeOne(sim, dependent)
}

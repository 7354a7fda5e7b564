import type { Cluster } from '../../cluster/cluster.js'
import type { Kind } from '../../kube/kinds.js'
import { resourceName } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import type { Metadata } from '../../kube/objects/meta.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { ForbiddenKindRisk, KindDefinition } from '../integration.js'
import type { PodToPlace } from '../verdict/effects.js'

// The doubts about kinds that the user was not allowed to list. Each kind's definition says which pods depend on it.

/** The parts of a cluster that say which kinds were forbidden. `check` has them without a whole cluster. */
type Input = Pick<Cluster, 'coverage' | 'registry'>

/** Whether an object of this kind owns the object with this metadata, at any depth that the input shows. */
function isOwnedBy(kind: Kind, metadata: Metadata, { objects, registry }: Cluster): boolean {
  const chain = new Set([metadata])
  for (const { ownerReferences = [], namespace } of chain) {
    for (const key of ownerReferences.map((owner) => registry.keyOfOwner(owner, namespace))) {
      if (key.kind === kind) return true
      const owner = objects.find(key) ?? objects.entry(key.kind, key.name)
      if (owner) chain.add(owner.object.metadata)
    }
  }
  return false
}

/** The risk for a kind that makes pods. */
export function ownerRisk(kind: Kind): ForbiddenKindRisk {
  return {
    risk: 'owners are inferred from their pods, so replica counts and rollouts may be wrong',
    concerns: ({ sim, shape: { controller }, workload }) =>
      workload.key.kind === kind ||
      (controller !== undefined && sim.cluster.registry.find(controller).id === kind) ||
      isOwnedBy(kind, workload.metadata, sim.cluster),
  }
}

function riskOf(kind: Kind, { registry }: Input): ForbiddenKindRisk {
  const definition: KindDefinition = registry.get(kind)
  if (definition.whenForbidden) return definition.whenForbidden
  if (definition.podSets || !registry.isBuiltIn(definition)) return ownerRisk(kind)
  return { risk: 'what its objects do to pods is unknown', concerns: () => true }
}

export function forbidden(input: Input, kind: Kind, risk = riskOf(kind, input).risk): Caveat {
  const { coverage, registry } = input
  const state = coverage.isUnavailable(kind) ? 'fails' : 'is forbidden'
  const message = `Listing ${resourceName(registry.get(kind))} ${state}, so ${risk}. ${coverage.howToAdd(kind)}`
  return { code: 'forbidden-kind', message }
}

function forbiddenWhere(input: Input, matters: (risk: ForbiddenKindRisk, kind: Kind) => boolean): Caveat[] {
  return input.coverage.forbiddenKinds
    .filter((kind) => matters(riskOf(kind, input), kind))
    .map((kind) => forbidden(input, kind))
}

/** The caveats for the forbidden kinds that this pod depends on. */
export function forbiddenFor(pod: PodToPlace): Caveat[] {
  return forbiddenWhere(pod.sim.cluster, ({ concerns }) => concerns(pod))
}

/** The caveats for a workload that has lost a pod, from the forbidden add-ons' kinds that own it. */
export function forbiddenOwnersOf(cluster: Cluster, { key, metadata }: Workload): Caveat[] {
  const isAddOn = (kind: Kind) => !cluster.registry.isBuiltIn(cluster.registry.get(kind))
  return forbiddenWhere(
    cluster,
    (_, kind) => isAddOn(kind) && (key.kind === kind || isOwnedBy(kind, metadata, cluster)),
  )
}

/** The caveats for applying or deleting an object of the kind `changed`, whether or not that leads to a new pod. */
export function forbiddenForObject(input: Input, changed: Kind): Caveat[] {
  return forbiddenWhere(input, ({ changesInDoubt }, kind) => (changesInDoubt ?? [kind]).includes(changed))
}

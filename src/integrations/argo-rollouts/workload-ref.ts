import type { Cluster } from '../../cluster/cluster.js'
import { Cell } from '../../cluster/journalled.js'
import { isInferred } from '../../kube/inferred.js'
import { type Entry, groupOf, type ObjectKey, type Origin } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import type { LabelSelector } from '../../kube/objects/meta.js'
import { Template } from '../../kube/template.js'
import { scale } from '../../simulation/scaling/scale.js'
import { Stage } from '../../simulation/workloads/stages.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import type { RolloutObject } from './objects.js'

// A Rollout with `workloadRef` takes its template from another object, and may take over that object's pods.

/** The key of the object that has a Rollout's template, if that is another. */
export function templateHolderOf({
  metadata: { namespace },
  spec: { workloadRef },
}: RolloutObject): ObjectKey | undefined {
  if (!workloadRef) return undefined
  const { apiVersion = 'apps/v1', kind = '', name = '' } = workloadRef
  const group = groupOf(apiVersion)
  const isDefined = group === 'apps' && (kind === 'Deployment' || kind === 'ReplicaSet')
  return { kind: isDefined ? kind : `${group}/${kind}`, namespace, name }
}

function holderOf(object: RolloutObject, { objects }: Cluster): Entry | undefined {
  const key = templateHolderOf(object)
  return key && objects.find(key)
}

/** A Rollout's template, wherever it is. `undefined` if the input lacks the object that has it. */
export function templateIn(entry: Entry<'Rollout'>, cluster: Cluster): Template | undefined {
  if (isInferred(entry.object.metadata)) return undefined
  const holder = entry.object.spec.workloadRef ? holderOf(entry.object, cluster) : entry
  return holder && Template.allOf(holder)[0]
}

export function selectorOf(object: RolloutObject, cluster: Cluster): LabelSelector | undefined {
  const holder = holderOf(object, cluster)
  const isWorkload = holder?.kind === 'Deployment' || holder?.kind === 'ReplicaSet'
  return object.spec.selector ?? (isWorkload ? holder.object.spec.selector : undefined)
}

/** The caveat for a template that was not found, unless the input proves that its holder does not exist. */
export function unreadHolderCaveat(key: ObjectKey, { coverage, registry }: Cluster): Caveat | undefined {
  const { kind, isUnknown } = registry.get(key.kind)
  if (!isUnknown && coverage.isComplete(key.kind)) return undefined
  const problem = isUnknown
    ? 'which is not read. Plan it with the template in the Rollout.'
    : `which the input lacks. ${coverage.howToAdd(key.kind)}`
  return { code: 'custom-resource', message: `Its template is in ${kind} ${key.name}, ${problem}` }
}

/** The size that a Deployment was last given, and the apply that it then came from. */
interface Written {
  readonly replicas: number
  readonly origin: Origin | undefined
}

/** Scales down the Deployment that a Rollout takes over from. Argo does that only during the Rollout's first revision. */
export class Migration {
  readonly #rollout: Workload
  /** Each size is written once, so that an autoscaler of the Deployment is not fought for ever. */
  readonly #written: Cell<Written | undefined>

  constructor(rollout: Workload) {
    this.#rollout = rollout
    this.#written = new Cell<Written | undefined>(rollout.journal, undefined)
  }

  #sizeFor(scaleDown: string | undefined): number | undefined {
    const { available, desired } = this.#rollout
    const ready = this.#rollout.countFrom(Stage.ready)
    if (scaleDown !== 'onsuccess' && scaleDown !== 'progressively') return undefined
    if (available >= desired) return 0
    return scaleDown === 'progressively' && ready > 0 ? Math.max(0, desired - ready) : undefined
  }

  follow(object: RolloutObject): void {
    const { deps } = this.#rollout
    const key = templateHolderOf(object)
    const deployment = key?.kind === 'Deployment' && deps.workloads.findLive(key)
    const replicas = this.#sizeFor(object.spec.workloadRef?.scaleDown)
    if (!deployment || replicas === undefined) return
    const [written, { origin }] = [this.#written.value, deployment]
    if (written?.replicas === replicas && written.origin === origin) return
    this.#written.set({ replicas, origin })
    scale(deps, deployment, replicas)
  }
}

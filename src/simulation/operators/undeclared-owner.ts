import type { Pod } from '../../cluster/pod.js'
import { distinct, groupBy } from '../../kube/collections.js'
import { isDeclared } from '../../kube/declared-kind.js'
import type { Entry } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import { keyOf } from '../../kube/objects/meta.js'
import type { BudgetObject } from '../../kube/objects/policy.js'
import { CUSTOM_RESOURCE_DEFINITION, definesScale, kindDefinedBy, nodeNameOf } from '../../kube/objects/undeclared.js'
import { valueAt } from '../../kube/shape-check.js'
import type { WorkloadDeps } from '../workloads/workload.js'
import { Owner } from './owner.js'
import { LOST_PODS, type LostPods } from './pod-set.js'
import { Replicas } from './replicas.js'

/**
 * A dump does not show who set a pod's `nodeName`. A pod that belongs to its node says so in a label, or its owner does.
 * One with a claim holds data, and is missed whatever it says.
 */
function belongsToNode({ node, shape }: Pod, owner: Entry | undefined): boolean {
  if (!node || shape.spec.volumes?.some(({ persistentVolumeClaim }) => persistentVolumeClaim)) return false
  const { labels = {}, name } = owner?.object.metadata ?? {}
  const names = [name, owner && nodeNameOf(owner.object), ...Object.values(shape.labels), ...Object.values(labels)]
  return names.includes(node.name)
}

/** Has an owner keep pods of which nothing else is known. Unless `declared`, each returns as itself, with its own claims and node. */
export function keepAsTheyAre(owner: Owner, entry: Entry, pods: readonly Pod[], declared?: LostPods): void {
  const { objects } = owner.deps.cluster
  // An undeclared kind may have no namespace.
  const stored = objects.find(owner.key) ?? objects.entry(owner.key.kind, owner.name)
  const staying = pods.filter(({ terminating }) => !terminating)
  const byReturn = groupBy(staying, (pod) => declared ?? (belongsToNode(pod, stored) ? 'same-node' : 'same-name'))
  for (const [lostPods, members] of byReturn) {
    const podSet = { name: owner.name, count: members.length, lostPods, update: 'on-delete' } as const
    const replicas = new Replicas(owner.deps, entry, podSet, {})
    owner.adopt(replicas)
    replicas.load(members)
  }
}

const ASSUMED: Record<LostPods, string> = {
  anywhere: 'A lost pod is taken to be replaced by a copy.',
  'same-name': 'A lost pod is taken to come back as it was, with its own claims.',
  'same-node': 'A lost pod is taken to come back only on its node.',
  never: 'A lost pod is taken to stay lost.',
}

/** The workload for the owner of some pods whose controller is not modelled. */
export class UndeclaredOwner extends Owner {
  readonly #entry: Entry

  constructor(deps: WorkloadDeps, entry: Entry) {
    super(deps, entry)
    this.#entry = entry
  }

  /** How lost pods return, if the kind is declared and its sets agree on that. */
  get #declared(): LostPods | undefined {
    const podSets = isDeclared(this.definition) ? this.definition.declaration.podSets : []
    const written = distinct(podSets.map((podSet) => valueAt(podSet, ['lostPods'])))
    return written.length === 1 ? LOST_PODS.find((each) => each === written[0]) : undefined
  }

  /** What is assumed of the owner, and how to settle it. */
  get caveat(): Caveat {
    const assumed = ASSUMED[this.#declared ?? 'same-name']
    const message = this.definition.podSets
      ? `The input lacks the ${this.kind} that owns some pods. ${assumed} ${this.deps.cluster.coverage.howToAdd(this.key.kind)}`
      : `The controller of ${this.kind} is not modelled. ${assumed} Declare the kind with --kinds.`
    return { code: 'unknown-controller', message }
  }

  override afterLoad(): void {
    keepAsTheyAre(this, this.#entry, [...this.pods], this.#declared)
  }

  /** Only the kind's CustomResourceDefinition, or else the budget's stored status, shows that there is no scale. */
  override scaleFor(budget: BudgetObject): number | undefined {
    const { objects, notes } = this.deps.cluster
    const id = `${this.definition.group}/${this.kind}`
    const definition = objects.list(CUSTOM_RESOURCE_DEFINITION).find((each) => kindDefinedBy(each) === id)
    if (definition) return definesScale(definition) ? this.desired : undefined
    if (!this.definition.isUnknown) return this.definition.scalePath && this.desired
    if (budget.status?.conditions?.some(({ reason }) => reason === 'SyncFailed')) return undefined
    if (!budget.status?.conditions?.length) {
      const message = `Budget ${keyOf(budget.metadata)} needs the scale of a ${this.kind}, which is taken to have one. Without one it allows no eviction. Add the CustomResourceDefinition to the input.`
      notes.add('unknown-controller', message)
    }
    return this.desired
  }

  override retire(): void {
    super.retire()
    for (const child of this.liveChildren) child.retire()
  }

  update(): void {}
}

import type { Pod } from '../../cluster/pod.js'
import { groupBy } from '../../kube/collections.js'
import type { Entry } from '../../kube/kinds.js'
import type { Caveat } from '../../kube/notes.js'
import type { BudgetObject } from '../../kube/objects/policy.js'
import { CUSTOM_RESOURCE_DEFINITION, definesScale, kindDefinedBy, nodeNameOf } from '../../kube/objects/undeclared.js'
import type { WorkloadDeps } from '../workloads/workload.js'
import { Owner } from './owner.js'
import type { LostPods } from './pod-set.js'
import { Replicas } from './replicas.js'

/** A dump does not show who set a pod's `nodeName`. A pod that belongs to its node says so in a label, or its owner does. */
function belongsToNode({ node, shape }: Pod, owner: Entry | undefined): boolean {
  const { labels = {}, name } = owner?.object.metadata ?? {}
  const names = [name, owner && nodeNameOf(owner.object), ...Object.values(shape.labels), ...Object.values(labels)]
  return node !== undefined && names.includes(node.name)
}

/** Has an owner keep pods of which nothing else is known. Each returns as itself, with its own claims and node. */
export function keepAsTheyAre(owner: Owner, entry: Entry, pods: readonly Pod[]): void {
  const { objects } = owner.deps.cluster
  // An undeclared kind may have no namespace.
  const stored = objects.find(owner.key) ?? objects.entry(owner.key.kind, owner.name)
  const staying = pods.filter(({ terminating }) => !terminating)
  const byReturn = groupBy(staying, (pod): LostPods => (belongsToNode(pod, stored) ? 'same-node' : 'same-name'))
  for (const [lostPods, members] of byReturn) {
    const podSet = { name: owner.name, count: members.length, lostPods, update: 'on-delete' } as const
    const replicas = new Replicas(owner.deps, entry, podSet, {})
    owner.adopt(replicas)
    replicas.load(members)
  }
}

/** The workload for the owner of some pods whose controller is not modelled. */
export class UndeclaredOwner extends Owner {
  readonly #entry: Entry

  constructor(deps: WorkloadDeps, entry: Entry) {
    super(deps, entry)
    this.#entry = entry
  }

  /** What is assumed of the owner, and how to settle it. */
  get caveat(): Caveat {
    const assumed = 'A lost pod is taken to come back as it was, with its own claims.'
    const message = this.definition.podSets
      ? `The input lacks the ${this.kind} that owns some pods. ${assumed} ${this.deps.cluster.coverage.howToAdd(this.key.kind)}`
      : `The controller of ${this.kind} is not modelled. ${assumed} Declare the kind with --kinds.`
    return { code: 'unknown-controller', message }
  }

  override afterLoad(): void {
    keepAsTheyAre(this, this.#entry, [...this.pods])
  }

  /** Only the kind's CustomResourceDefinition, or else the budget's stored status, shows that there is no scale. */
  override scaleFor(budget: BudgetObject): number | undefined {
    const { objects } = this.deps.cluster
    const id = `${this.definition.group}/${this.kind}`
    const definition = objects.list(CUSTOM_RESOURCE_DEFINITION).find((each) => kindDefinedBy(each) === id)
    const hasFailed = budget.status?.conditions?.some(({ reason }) => reason === 'SyncFailed')
    const hasScale = definition
      ? definesScale(definition)
      : this.definition.isUnknown
        ? !hasFailed
        : this.definition.scalePath
    return hasScale ? this.desired : undefined
  }

  override retire(): void {
    super.retire()
    for (const child of this.liveChildren) child.retire()
  }

  update(): void {}
}

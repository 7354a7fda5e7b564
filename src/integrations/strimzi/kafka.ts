import { sumOf } from '../../kube/collections.js'
import type { Entry, Kind } from '../../kube/kinds.js'
import type { BudgetObject } from '../../kube/objects/policy.js'
import type { Warning } from '../../questions/check/findings.js'
import type { Wanted } from '../../simulation/operators/operator.js'
import type { Workload } from '../../simulation/workloads/workload.js'
import { componentsOf, deploymentPodSets } from './deployments.js'
import { podSetsWithoutPool, poolsOf } from './node-pool.js'
import { nodeSetsOfKafka, podSetNameOf } from './nodes.js'
import { type ComponentTemplate, hasOwnNodes, replicasOf } from './objects.js'
import { PodSetOwner, type WantedNodes } from './pod-set-owner.js'
import { selectorOf } from './templates.js'

const maxUnavailableIn = (template: ComponentTemplate | undefined) => template?.podDisruptionBudget?.maxUnavailable ?? 1

/** A Kafka: its Deployments and budgets, and its nodes if it has no pools. */
export class Kafka extends PodSetOwner<'Kafka'> {
  override get watches(): readonly Kind[] {
    return ['KafkaNodePool']
  }

  override get parts(): readonly Workload[] {
    return this.children.length > 1 ? this.liveChildren : []
  }

  protected findKafka(): Entry<'Kafka'> {
    return this.entry as Entry<'Kafka'>
  }

  get #pools() {
    return poolsOf(this.name, this.namespace, this.deps.cluster)
  }

  /** A pool's StrimziPodSet is the pool's, whichever of the two it names as its owner. */
  override adopt(child: Workload): void {
    const isOfPool = child.key.kind === 'StrimziPodSet' && this.#pools.some((pool) => podSetNameOf(pool) === child.name)
    if (!isOfPool) super.adopt(child)
  }

  protected wantedNodes(): WantedNodes[] {
    const { object } = this
    return nodeSetsOfKafka(object, this.isOldOperator ?? true)
      .filter(({ name }) => name === `${this.name}-zookeeper` || this.#pools.length === 0)
      .filter(({ name }) => !this.#hasStatefulSet(name))
      .map((nodeSet) => ({ nodeSet, object, ids: Array.from({ length: nodeSet.count }, (_, id) => id) }))
  }

  /** Operators before 0.35 could run nodes as a StatefulSet, which is left as it is. */
  #hasStatefulSet(name: string): boolean {
    return this.deps.cluster.objects.get('StatefulSet', name, this.namespace) !== undefined
  }

  /** The Kafka nodes of all pools. A pool that the input lacks is known by its StrimziPodSet. */
  get #nodeCount(): number {
    const pools = this.#pools
    if (pools.length === 0 && hasOwnNodes(this.object)) return replicasOf(this.object.spec?.kafka)
    const others = podSetsWithoutPool(this.name, this.namespace, this.deps.cluster)
    return sumOf(pools, ({ spec }) => replicasOf(spec)) + sumOf(others, ({ spec }) => spec?.pods?.length ?? 0)
  }

  #budgets(): BudgetObject[] {
    const { kafka, zookeeper } = this.object.spec ?? {}
    const budget = (component: string, limit: BudgetObject['spec']): BudgetObject => ({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: { name: `${this.name}-${component}` },
      spec: { ...limit, selector: { matchLabels: selectorOf(this.name, component) } },
    })
    // A StrimziPodSet has no scale, so a budget over its pods has to give a number.
    const allBut = (nodes: number, template: ComponentTemplate | undefined) => ({
      minAvailable: Math.max(0, nodes - maxUnavailableIn(template)),
    })
    return [
      budget('kafka', allBut(this.#nodeCount, kafka?.template)),
      ...(zookeeper ? [budget('zookeeper', allBut(replicasOf(zookeeper), zookeeper.template))] : []),
      ...componentsOf(this.object)
        .filter(({ template }) => !this.isOldOperator || template?.podDisruptionBudget)
        .map(({ name, template }) => budget(name, { maxUnavailable: maxUnavailableIn(template) })),
    ]
  }

  protected override wanted(): Wanted {
    return { podSets: deploymentPodSets(this.object), objects: [...this.podSets(), ...this.#budgets()] }
  }

  override reconcile(): void {
    super.reconcile()
    // Each Deployment has one pod, and Kafka serves without them all. So they are no replicas of one another.
    const hasNodes = this.children.some(({ key }) => key.kind !== 'Deployment')
    if (!hasNodes && this.available === 0 && this.permittedOutages.at(-1) !== this.deps.clock.elapsed)
      this.permitOutage()
  }

  override sync(): void {
    const isDue = !this.isSynced && this.origin !== undefined && !this.deleted
    super.sync()
    if (!isDue || hasOwnNodes(this.object) || this.#pools.length > 0) return
    const message = `${this.title} runs its nodes in KafkaNodePools, and the input has none for it. Add them to the files or the dump.`
    this.deps.doubts.raise({ code: 'custom-resource', message }, this)
  }
}

export function* budgetsBlockDrains({ object: { spec } }: Entry<'Kafka'>): Generator<Warning> {
  for (const field of ['kafka', 'zookeeper'] as const) {
    if (maxUnavailableIn(spec?.[field]?.template) > 0) continue
    yield {
      code: 'budget-allows-no-eviction',
      path: ['spec', field, 'template', 'podDisruptionBudget', 'maxUnavailable'],
      message: 'maxUnavailable is 0, so every drain blocks unless the Strimzi Drain Cleaner moves the pods; use 1',
    }
  }
}

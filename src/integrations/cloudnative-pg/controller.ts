import { JournalledSet } from '../../cluster/journalled.js'
import type { Node } from '../../cluster/node.js'
import type { Pod } from '../../cluster/pod.js'
import { own } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import type { BudgetObject } from '../../kube/objects/policy.js'
import { isPartOf } from '../../kube/template.js'
import type { Termination } from '../../simulation/events.js'
import { Operator, type Wanted } from '../../simulation/operators/operator.js'
import { Replicas } from '../../simulation/operators/replicas.js'
import { whyStuckOnDeadNodes } from '../../simulation/workloads/dead-nodes.js'
import { budgetsOf, NO_REPLICA_TO_SWITCH_TO, selectsPrimary } from './budgets.js'
import { claimsOf, instanceAt } from './instances.js'
import { ANNOTATIONS, instancesOf, isHibernated, LABELS, maintenanceOf } from './objects.js'
import { instancePodSet } from './pod-set.js'
import { isBeingDrained, isServing, roleOf, successorAmong, switchoverTarget } from './primary.js'

/** The controller of a CloudNativePG Cluster. Its budgets select by role, so it moves the roles as the real one does. */
export class PostgresOperator extends Operator<'PostgresCluster'> {
  /** The name of the primary instance, once there has been a pod. */
  readonly primary: string | undefined = undefined
  /** Kept because every change to any node asks for it. */
  readonly primaryNode: Node | undefined = undefined
  /** Since when the primary has not served. */
  readonly failingSince: number | undefined = undefined
  /** Whether an update is restarting the primary, which then keeps its role however long that takes. */
  readonly restartsPrimary: boolean = false
  /** The instances that have given up their claims, and have not run since. */
  readonly #rebuilt = new JournalledSet<string>(this.journal)

  protected override wanted(): Wanted {
    const { object, deps } = this
    const podSet = {
      ...instancePodSet(object),
      name: this.name,
      isOrdered: true,
      member: (position: number) => instanceAt(position, object, deps.cluster),
      claimsOf: (instance: string) => (isInferred(object.metadata) ? [] : claimsOf(object, instance)),
      goesLast: ({ name }: Pod) => name === this.primary,
    }
    return { podSets: [podSet], objects: isInferred(object.metadata) ? [] : budgetsOf(object) }
  }

  get #instances(): Replicas | undefined {
    const runner = this.runnerOf(this.name)
    return runner instanceof Replicas ? runner : undefined
  }

  get #isDisabled(): boolean {
    return own(this.object.metadata.annotations, ANNOTATIONS.reconciliation) === 'disabled'
  }

  override afterLoad(): void {
    const labelled = this.pods.find((pod) => roleOf(pod) === 'primary')
    this.set('primary', labelled?.name ?? (this.object.status?.currentPrimary || this.pods[0]?.name))
    super.afterLoad()
  }

  override budgetRuling(budget: BudgetObject): { blocks: string | undefined } | undefined {
    if (!selectsPrimary(budget)) return undefined
    return { blocks: instancesOf(this.object) > 1 ? undefined : NO_REPLICA_TO_SWITCH_TO }
  }

  override get whyStuck(): string | undefined {
    return whyStuckOnDeadNodes(this.allPods) ?? super.whyStuck
  }

  override nodeChanged(node: Node): void {
    if (node === this.primaryNode || isBeingDrained(this.primaryNode)) this.deps.workloads.requeue(this)
  }

  override podTerminating(pod: Pod, { reason }: Termination): void {
    if (reason === 'scaled down' && !isHibernated(this.object)) this.#deleteClaims(pod)
    if (reason !== 'rollout' || pod.name !== this.primary) return
    const { primaryUpdateMethod, primaryUpdateStrategy } = this.object.spec ?? {}
    const isSupervised = primaryUpdateStrategy === 'supervised'
    if (isSupervised) {
      const message = `${this.title} updates its primary only after a switchover by hand, which is taken to be done at once.`
      this.deps.cluster.notes.add('custom-resource', message)
    }
    const successor = (isSupervised || primaryUpdateMethod === 'switchover') && successorAmong(this.allPods)
    if (successor) this.#promote(successor)
    else this.set('restartsPrimary', true)
  }

  #deleteClaims({ name }: Pod): void {
    for (const { claimName } of claimsOf(this.object, name)) {
      const key = { kind: 'PersistentVolumeClaim', namespace: this.namespace, name: claimName } as const
      if (this.deps.cluster.objects.find(key)) this.deps.api.delete(key)
    }
  }

  #setRole(pod: Pod): void {
    const role = pod.name === this.primary ? 'primary' : 'replica'
    if (roleOf(pod) === role) return
    this.deps.pods.update(pod, { labels: { ...pod.shape.labels, [LABELS.role]: role, [LABELS.oldRole]: role } })
  }

  /** The operator gives each instance the labels that its budgets and its anti-affinity select by. */
  #label(pod: Pod): void {
    const labels = { [LABELS.cluster]: this.name, [LABELS.podRole]: 'instance' }
    if (!isPartOf(labels, pod.shape.labels)) this.deps.pods.update(pod, { labels: { ...pod.shape.labels, ...labels } })
    // A new pod may be a copy of one that had the other role.
    if (!pod.stored || (pod.ready && roleOf(pod) === undefined)) this.#setRole(pod)
  }

  #promote(successor: Pod): void {
    this.set('primary', successor.name)
    this.set('failingSince', undefined)
    for (const pod of this.allPods) this.#setRole(pod)
  }

  #failOver(successor: Pod): void {
    const { clock, workloads } = this.deps
    const delay = this.object.spec?.failoverDelay ?? 0
    if (this.failingSince === undefined && delay > 0) {
      this.set('failingSince', clock.elapsed)
      clock.after(delay, () => workloads.requeue(this))
    }
    if (clock.elapsed >= (this.failingSince ?? clock.elapsed) + delay) this.#promote(successor)
  }

  #choosePrimary(pods: readonly Pod[]): void {
    if (this.primary === undefined && pods[0]) this.set('primary', pods[0].name)
    const primary = pods.find(({ name }) => name === this.primary)
    const replicas = pods.filter((pod) => pod !== primary)
    if (!primary || !isServing(primary)) {
      const successor = !this.restartsPrimary && successorAmong(replicas)
      if (successor) this.#failOver(successor)
      return
    }
    if (this.restartsPrimary) this.set('restartsPrimary', false)
    if (this.failingSince !== undefined) this.set('failingSince', undefined)
    const target = isBeingDrained(primary.node) && switchoverTarget(primary, replicas, instancesOf(this.object))
    if (target) this.#promote(target)
  }

  /** In a maintenance window without `reusePVC`, an instance that fits no node starts over with new claims. */
  #rebuildIfUnschedulable(pod: Pod): void {
    if (pod.node) this.#rebuilt.delete(pod.name)
    if (pod.node || pod.terminating || this.#rebuilt.has(pod.name)) return
    // The scheduler has not seen the pod yet.
    this.deps.clock.after(1, () => {
      const hasData = this.allPods.some(isServing)
      if (pod.node || pod.terminating || !hasData || this.#rebuilt.has(pod.name)) return
      this.#rebuilt.add(pod.name)
      this.deletePod(pod, 'unschedulable in a maintenance window')
      this.#deleteClaims(pod)
    })
  }

  /** The operator makes no pod while one is Pending or Terminating. It does replace a Pending one that is outdated. */
  #whyWaiting(pods: readonly Pod[], outdated: readonly Pod[]): string | undefined {
    if (this.#isDisabled) return `The annotation ${ANNOTATIONS.reconciliation} has stopped the operator.`
    const inactive = pods.filter((pod) => pod.terminating || !pod.node)
    if (!inactive[0] || inactive.some((pod) => outdated.includes(pod))) return undefined
    return `No instance is made or updated until ${inactive[0].name} runs.`
  }

  override reconcile(): void {
    super.reconcile()
    const instances = this.#instances
    if (this.deleted || !instances) return
    const pods = [...instances.pods]
    instances.holdFor(this.#whyWaiting(pods, instances.outdatedPods))
    if (this.#isDisabled || isHibernated(this.object)) return
    this.#choosePrimary(pods)
    this.set('primaryNode', pods.find(({ name }) => name === this.primary)?.node)
    for (const pod of pods) if (!pod.terminating) this.#label(pod)
    if (maintenanceOf(this.object) === 'replaces-claims') for (const pod of pods) this.#rebuildIfUnschedulable(pod)
  }
}

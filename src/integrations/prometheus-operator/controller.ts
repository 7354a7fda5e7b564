import type { Entry } from '../../kube/kinds.js'
import { claimSpec } from '../../kube/objects/pod.js'
import { areEqual } from '../../kube/overlay.js'
import { tryShape } from '../../kube/shape-check.js'
import { Operator, type Wanted } from '../../simulation/operators/operator.js'
import type { OperatedPodSet } from '../../simulation/operators/pod-set.js'
import type { WorkloadDeps } from '../../simulation/workloads/workload.js'
import type { Component } from './components.js'
import { RELOADER_SIZE } from './containers.js'
import type { MonitoringKind, MonitoringObject } from './objects.js'
import { podSetsOf, shardsOf } from './pod-sets.js'

/** What the API server does not let change in a StatefulSet. */
function immutablePartOf({ claims = [] }: OperatedPodSet, { spec }: MonitoringObject): unknown {
  return [
    spec?.podManagementPolicy ?? 'Parallel',
    claims.map((each) => [each.metadata, tryShape(claimSpec, each.spec)]),
  ]
}

/** Runs a StatefulSet for each shard. */
export class MonitoringOperator extends Operator<MonitoringKind> {
  readonly #component: Component
  /** The object as the operator last acted on it. `undefined` if it has been paused all along. */
  readonly actedOn: MonitoringObject | undefined = undefined

  constructor(deps: WorkloadDeps, entry: Entry<MonitoringKind>, component: Component) {
    super(deps, entry)
    this.#component = component
  }

  get #isPaused(): boolean {
    return this.object.spec?.paused === true
  }

  protected override wanted(): Wanted {
    return { podSets: this.#isPaused ? [] : podSetsOf(this.#component, this.object) }
  }

  override get desired(): number {
    return this.#isPaused && this.children.length === 0 ? 0 : super.desired
  }

  override get scale(): number | undefined {
    return this.#component.hasShards ? shardsOf(this.#component, this.object) : super.scale
  }

  override afterLoad(): void {
    super.afterLoad()
    if (!this.#isPaused) this.set('actedOn', this.object)
  }

  /** The operator deletes a StatefulSet that it cannot update, with all its pods at once, and makes it anew. */
  #deleteImmutable(before: MonitoringObject): void {
    const [[old], podSets] = [podSetsOf(this.#component, before), podSetsOf(this.#component, this.object)]
    const [fresh] = podSets
    if (!old || !fresh || areEqual(immutablePartOf(old, before), immutablePartOf(fresh, this.object))) return
    const message = `${this.title} changes its storage or podManagementPolicy, so the operator deletes its StatefulSets with all their pods, and makes them anew. Existing claims stay as they are.`
    this.deps.cluster.notes.add('custom-resource', message)
    for (const { name } of podSets) {
      const key = { kind: 'StatefulSet', namespace: this.namespace, name } as const
      if (this.deps.cluster.objects.find(key)) this.deps.api.delete(key)
    }
    this.set('isChanged', true)
  }

  override sync(): void {
    if (this.isSynced || this.deleted) return
    const { notes } = this.deps.cluster
    if (this.#isPaused) {
      if (this.origin) notes.add('paused', `${this.title} is paused, so the operator makes and changes nothing for it.`)
      return
    }
    if (this.actedOn && this.actedOn !== this.object) this.#deleteImmutable(this.actedOn)
    if (this.isNew) {
      const message = `The Prometheus operator's config-reloader is taken to have its default size, ${RELOADER_SIZE.cpu} CPU and ${RELOADER_SIZE.memory}.`
      notes.add('custom-resource', message)
    }
    this.set('actedOn', this.object)
    super.sync()
  }
}

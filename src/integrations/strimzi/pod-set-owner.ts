import { JournalledMap } from '../../cluster/journalled.js'
import type { Entry, Kind } from '../../kube/kinds.js'
import { areEqual } from '../../kube/overlay.js'
import { templateOf } from '../../kube/pod-templates.js'
import { restarted } from '../../kube/restarts.js'
import { Operator } from '../../simulation/operators/operator.js'
import { PodRevisions } from '../../simulation/operators/pod-revisions.js'
import type { OwnClaim } from '../../simulation/operators/pod-set.js'
import { compareHiddenFields } from '../../simulation/operators/template-changes.js'
import type { SamplePod, Workload } from '../../simulation/workloads/workload.js'
import type { NodeSet } from './nodes.js'
import { hasOldOperator, isPaused, type KafkaObject, LABELS, type PodSetObject } from './objects.js'
import { asListed, type Blueprint, claimsOf, listedPod, type StoredPods } from './pods.js'

/** A set of nodes that the operator wants, with the object in which its fields stand. */
export interface WantedNodes {
  readonly nodeSet: NodeSet
  readonly object: unknown
  readonly ids: readonly number[]
}

/** What a Kafka and a KafkaNodePool have in common: they keep a StrimziPodSet for each set of nodes. */
export abstract class PodSetOwner<K extends Kind> extends Operator<K> {
  /** The Kafka as it was last seen. Deleting it leaves the pods of its pools as they are. */
  readonly kafkaEntry: Entry<'Kafka'> | undefined = undefined
  /** Settled by the first Kafka that is seen, since an apply does not change the operator. */
  readonly isOldOperator: boolean | undefined = undefined
  /** The objects that the nodes were last made from. */
  readonly sources: readonly (Entry | undefined)[] = []
  /** How often those have changed in fields that stored objects do not keep, such as the brokers' configuration. */
  readonly restarts: number = 0
  /** Whether `sync` has run. */
  readonly hasStarted: boolean = false
  readonly #stored = new JournalledMap<string, StoredPods>(this.journal)
  readonly #blueprints = new JournalledMap<string, Blueprint>(this.journal)

  protected abstract findKafka(): Entry<'Kafka'> | undefined

  protected abstract wantedNodes(): WantedNodes[]

  protected get kafka(): KafkaObject | undefined {
    return this.kafkaEntry?.object
  }

  #readKafka(): void {
    const entry = this.findKafka()
    if (!entry) return
    this.set('kafkaEntry', entry)
    if (this.isOldOperator === undefined) this.set('isOldOperator', hasOldOperator(entry.object))
  }

  /** A set that was written by hand may leave out its list, which its pods then stand for. */
  protected storedPodSet(name: string): PodSetObject | undefined {
    const podSet = this.deps.cluster.objects.get('StrimziPodSet', name, this.namespace)
    if (!podSet || podSet.spec?.pods?.length) return podSet
    const running = this.#workloadOf(name)?.allPods.filter(({ stored, terminating }) => stored && !terminating)
    return { ...podSet, spec: { pods: asListed(running ?? []) } }
  }

  #workloadOf(podSetName: string): Workload | undefined {
    return this.deps.workloads.findLive({ kind: 'StrimziPodSet', namespace: this.namespace, name: podSetName })
  }

  #blueprintOf({ nodeSet, object }: WantedNodes): Blueprint {
    // The operator ignores a change to the type of storage.
    const before = this.#blueprints.get(nodeSet.name)?.storage
    const isAllowed = !before || before.type === nodeSet.storage?.type || nodeSet.storage?.type === 'jbod'
    return { template: templateOf(object, nodeSet), storage: isAllowed ? nodeSet.storage : before }
  }

  override afterLoad(): void {
    this.#readKafka()
    this.set('sources', [this.entry, this.kafkaEntry])
    for (const nodes of this.wantedNodes()) {
      const blueprint = this.#blueprintOf(nodes)
      this.#blueprints.set(nodes.nodeSet.name, blueprint)
      // An applied object says nothing of what the stored pods were made from.
      this.#takeOver(nodes, this.origin ? undefined : blueprint)
    }
    super.afterLoad()
  }

  /** Takes over a StrimziPodSet of the input. */
  #takeOver({ nodeSet: { name } }: WantedNodes, blueprint: Blueprint | undefined): void {
    this.#stored.set(name, { pods: this.storedPodSet(name)?.spec?.pods ?? [], blueprint })
    const workload = this.#workloadOf(name)
    if (workload) this.adopt(workload)
  }

  /** The StrimziPodSets for `wanted`. While the input is loaded, they are those that it has. */
  protected podSets(): PodSetObject[] {
    return this.wantedNodes().map(({ nodeSet: { name }, ids }) => {
      const [blueprint, stored] = [this.#blueprints.get(name) as Blueprint, this.#stored.get(name)]
      const pods = this.hasStarted
        ? ids.map((id) => restarted(listedPod(`${name}-${id}`, blueprint, stored), this.restarts))
        : [...(stored?.pods ?? [])]
      const labels = { [LABELS.cluster]: blueprint.template.metadata?.labels?.[LABELS.cluster] ?? '' }
      return { apiVersion: 'core.strimzi.io/v1', kind: 'StrimziPodSet', metadata: { name, labels }, spec: { pods } }
    })
  }

  #hasHiddenChange(): boolean {
    return [this.entry, this.kafkaEntry].some((after, at) => {
      const before = this.sources[at]
      return before && after && this.isChange(compareHiddenFields(before, {}, after, {}))
    })
  }

  override sync(): void {
    if (this.isSynced || this.deleted) return
    this.#readKafka()
    if (this.kafka && isPaused(this.kafka)) {
      const message = `The reconciliation of Kafka ${this.namespace}/${this.kafka.metadata.name} is paused, so the operator makes and changes nothing for it.`
      if (this.origin) this.deps.cluster.notes.add('paused', message)
      return
    }
    let looksChanged = false
    for (const nodes of this.wantedNodes()) {
      const { name } = nodes.nodeSet
      if (!this.#stored.has(name)) this.#takeOver(nodes, undefined)
      const [before, blueprint] = [this.#blueprints.get(name), this.#blueprintOf(nodes)]
      looksChanged ||= !areEqual(before?.template, blueprint.template)
      this.#blueprints.set(name, blueprint)
    }
    if (!looksChanged && this.#blueprints.size > 0 && this.#hasHiddenChange()) this.set('restarts', this.restarts + 1)
    this.set('sources', [this.entry, this.kafkaEntry])
    this.set('hasStarted', true)
    super.sync()
  }

  override get desired(): number {
    return this.kafka && isPaused(this.kafka) && this.children.length === 0 ? 0 : super.desired
  }

  /** The claims that the operator makes for a pod of one of its StrimziPodSets. */
  claimsOf(podSetName: string, podName: string): OwnClaim[] {
    return claimsOf(this.#blueprints.get(podSetName)?.storage, podName)
  }

  /** Further nodes of the last set, which is the brokers'. */
  override *moreReplicas(): Generator<SamplePod> {
    this.sync()
    const { nodeSet, ids = [] } = this.wantedNodes().at(-1) ?? {}
    const blueprint = nodeSet && this.#blueprints.get(nodeSet.name)
    if (!blueprint) return
    const controller = { apiVersion: 'core.strimzi.io/v1', kind: 'StrimziPodSet', name: nodeSet.name, controller: true }
    for (let id = 0; ; id++) {
      const name = `${nodeSet.name}-${id}`
      if (this.deps.cluster.podsByKey.has(`${this.namespace}/${name}`) || (!this.isNew && ids.includes(id))) continue
      const pod = listedPod(name, blueprint, this.#stored.get(nodeSet.name))
      const revisions = new PodRevisions(this.deps, this.namespace, controller, pod)
      yield { name, admitted: revisions.admit(undefined, {}, claimsOf(blueprint.storage, name)) }
    }
  }
}

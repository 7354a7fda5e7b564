import type { Cluster } from '../../cluster/cluster.js'
import { distinct } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry, Kind } from '../../kube/kinds.js'
import type { OwnerReference } from '../../kube/objects/meta.js'
import type { Wanted } from '../../simulation/operators/operator.js'
import { assignNodeIds } from './node-ids.js'
import { nodeSetOfPool, podSetNameOf, withInherited } from './nodes.js'
import { clusterNameOf, LABELS, type NodePoolObject, type PodSetObject } from './objects.js'
import { PodSetOwner, type WantedNodes } from './pod-set-owner.js'
import { nodeIdsIn } from './pods.js'

export function poolsOf(kafkaName: string | undefined, namespace: string, { objects }: Cluster): NodePoolObject[] {
  return objects.list('KafkaNodePool', namespace).filter(({ metadata }) => clusterNameOf(metadata) === kafkaName)
}

/** The StrimziPodSets of a Kafka's pools that the input lacks. */
export function podSetsWithoutPool(kafkaName: string | undefined, namespace: string, cluster: Cluster): PodSetObject[] {
  const pools = poolsOf(kafkaName, namespace, cluster)
  const known = [`${kafkaName}-zookeeper`, ...pools.map(podSetNameOf)]
  const isAbsentPool = ({ kind, name }: OwnerReference) =>
    kind === 'KafkaNodePool' && !pools.some(({ metadata }) => metadata.name === name)
  return cluster.objects
    .list('StrimziPodSet', namespace)
    .filter(({ metadata }) => clusterNameOf(metadata) === kafkaName && !known.includes(metadata.name))
    .filter(({ metadata }) => metadata.ownerReferences?.every(isAbsentPool) ?? true)
}

export function kafkaOf({ metadata }: NodePoolObject, objects: Cluster['objects']): Entry<'Kafka'> | undefined {
  return objects.entry('Kafka', clusterNameOf(metadata) ?? '', metadata.namespace)
}

/** A KafkaNodePool. It owns its StrimziPodSet, and only names its Kafka in a label, so it is reported by itself. */
export class NodePool extends PodSetOwner<'KafkaNodePool'> {
  /** The replicas of a stored pool that has more nodes than those: the operator keeps brokers that hold partitions. */
  readonly refusedReplicas: number | undefined = undefined

  override get watches(): readonly Kind[] {
    return ['Kafka', 'KafkaNodePool']
  }

  protected findKafka(): Entry<'Kafka'> | undefined {
    return kafkaOf(this.object, this.deps.cluster.objects)
  }

  #idsNow(pool: NodePoolObject): number[] {
    const podSet = this.storedPodSet(podSetNameOf(pool))
    const isWhole = podSet && !isInferred(podSet.metadata)
    return distinct([...nodeIdsIn(podSet), ...(isWhole ? [] : (pool.status?.nodeIds ?? []))])
  }

  override afterLoad(): void {
    const replicas = this.object.spec?.replicas ?? 0
    if (!this.origin && this.#idsNow(this.object).length > replicas) this.set('refusedReplicas', replicas)
    super.afterLoad()
  }

  #ids(): readonly number[] {
    const { object } = this
    const now = this.#idsNow(object)
    if ((object.spec?.replicas ?? 0) === this.refusedReplicas) return now
    const scope = [clusterNameOf(object.metadata), this.namespace, this.deps.cluster] as const
    const taken = podSetsWithoutPool(...scope).flatMap(nodeIdsIn)
    const ids = assignNodeIds(poolsOf(...scope), (pool) => this.#idsNow(pool), taken).get(this.name) ?? []
    if (ids.length < now.length) {
      const message = `${this.title} is taken to lose its nodes at once. Strimzi keeps a broker for as long as it holds partitions.`
      this.deps.cluster.notes.add('custom-resource', message)
    }
    return ids
  }

  protected wantedNodes(): WantedNodes[] {
    const { kafka, isOldOperator } = this
    const surroundings = { kafka, isOldOperator }
    const object = withInherited(this.object, surroundings)
    return [{ nodeSet: nodeSetOfPool(object, surroundings), object, ids: this.#ids() }]
  }

  protected override wanted(): Wanted {
    return { objects: this.podSets() }
  }

  /** Why the operator may not run the pool at all. */
  get #whyIgnored(): string | undefined {
    const name = clusterNameOf(this.object.metadata)
    if (name === undefined) return `lacks the label ${LABELS.cluster}, without which it gets no pods`
    if (!this.kafka) return `gets pods only from Kafka ${name}, and takes settings from it. The input lacks it: add it`
    return undefined
  }

  override sync(): void {
    const isDue = !this.isSynced && this.origin !== undefined
    super.sync()
    const reason = isDue && (this.isNew || this.isChanged) && this.#whyIgnored
    if (reason) this.deps.doubts.raise({ code: 'custom-resource', message: `${this.title} ${reason}.` }, this)
  }
}

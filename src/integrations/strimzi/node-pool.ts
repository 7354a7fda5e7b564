import type { Cluster } from '../../cluster/cluster.js'
import { distinct } from '../../kube/collections.js'
import { isInferred } from '../../kube/inferred.js'
import type { Entry, Kind } from '../../kube/kinds.js'
import type { Wanted } from '../../simulation/operators/operator.js'
import { assignNodeIds } from './node-ids.js'
import { nodeSetOfPool, podSetNameOf, withInherited } from './nodes.js'
import { clusterNameOf, LABELS, type NodePoolObject } from './objects.js'
import { PodSetOwner, type WantedNodes } from './pod-set-owner.js'
import { nodeIdsIn } from './pods.js'

export function poolsOf(kafkaName: string | undefined, namespace: string, { objects }: Cluster): NodePoolObject[] {
  return objects.list('KafkaNodePool', namespace).filter(({ metadata }) => clusterNameOf(metadata) === kafkaName)
}

export function kafkaOf({ metadata }: NodePoolObject, objects: Cluster['objects']): Entry<'Kafka'> | undefined {
  return objects.entry('Kafka', clusterNameOf(metadata) ?? '', metadata.namespace)
}

/** A KafkaNodePool. It owns its StrimziPodSet, and only names its Kafka in a label, so it is reported by itself. */
export class NodePool extends PodSetOwner<'KafkaNodePool'> {
  override get watches(): readonly Kind[] {
    return ['Kafka']
  }

  protected findKafka(): Entry<'Kafka'> | undefined {
    return kafkaOf(this.object, this.deps.cluster.objects)
  }

  #idsNow(pool: NodePoolObject): number[] {
    const podSet = this.storedPodSet(podSetNameOf(pool))
    const isWhole = podSet && !isInferred(podSet.metadata)
    return distinct([...nodeIdsIn(podSet), ...(isWhole ? [] : (pool.status?.nodeIds ?? []))])
  }

  #ids(): readonly number[] {
    const { object } = this
    const now = this.#idsNow(object)
    // A stored pool has more nodes than it asks for if the operator refuses to remove brokers that hold partitions.
    if (!this.origin && this.sources[0] === this.entry && now.length > (object.spec?.replicas ?? 0)) return now
    const pools = poolsOf(clusterNameOf(object.metadata), this.namespace, this.deps.cluster)
    const ids = assignNodeIds(pools, (pool) => this.#idsNow(pool)).get(this.name) ?? []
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
    const reason = isDue && this.isChanged && this.#whyIgnored
    if (reason) this.deps.doubts.raise({ code: 'custom-resource', message: `${this.title} ${reason}.` }, this)
  }
}

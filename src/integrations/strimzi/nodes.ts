import { own } from '../../kube/collections.js'
import type { PodSet } from '../../kube/kinds.js'
import type { Labels } from '../../kube/objects/meta.js'
import type { Affinity, PodTemplate } from '../../kube/objects/pod.js'
import type { FieldPath } from '../../kube/source.js'
import { PREFERRED } from '../../kube/well-known.js'
import { withNodeRequirement } from '../../simulation/operators/node-requirements.js'
import {
  ANNOTATIONS,
  clusterNameOf,
  hasOwnNodes,
  type KafkaObject,
  LABELS,
  type NodePoolObject,
  replicasOf,
  type Storage,
} from './objects.js'
import { containerFields, KAFKA_IMAGE, labelsOf, OPERATOR_IMAGE, podFields, withTemporaryVolume } from './templates.js'

/** Kafka or ZooKeeper nodes that are alike, and that one StrimziPodSet runs. */
export interface NodeSet extends PodSet {
  /** The name of the StrimziPodSet. Its pods add their node ids to it. */
  readonly name: string
  readonly count: number
  readonly storage: Storage | undefined
}

/** What a set of Kafka nodes takes from elsewhere. Without the Kafka, only its own settings are known. */
export interface Surroundings {
  readonly kafka?: KafkaObject | undefined
  readonly isOldOperator?: boolean
}

function acrossRacks(affinity: Affinity, topologyKey: string, cluster: string): Affinity {
  const labelSelector = { matchLabels: { [LABELS.cluster]: cluster, [LABELS.name]: `${cluster}-kafka` } }
  const term = { weight: 100, podAffinityTerm: { labelSelector, topologyKey } }
  const written = affinity.podAntiAffinity
  return { ...affinity, podAntiAffinity: { ...written, [PREFERRED]: [...(written?.[PREFERRED] ?? []), term] } }
}

function kafkaNodes(
  path: FieldPath,
  labels: Labels,
  written: NodePoolObject['spec'],
  { kafka, isOldOperator }: Surroundings,
): PodSet {
  const { image = KAFKA_IMAGE, version, rack, listeners } = kafka?.spec?.kafka ?? {}
  const key = isOldOperator || labels[LABELS.brokerRole] === 'true' ? rack?.topologyKey : undefined
  const readsItsNode = key !== undefined || listeners?.some(({ type }) => type === 'nodeport')
  const complete = ({ metadata, spec = {} }: PodTemplate): PodTemplate => {
    const placed = key ? withNodeRequirement(spec.affinity, { key, operator: 'Exists' }) : spec.affinity
    const affinity = key && placed && isOldOperator ? acrossRacks(placed, key, labels[LABELS.cluster] ?? '') : placed
    const { resources } = spec.containers?.[0] ?? {}
    const { securityContext } = written?.template?.initContainer ?? {}
    const init = { name: 'kafka-init', image: OPERATOR_IMAGE, resources, securityContext }
    const initContainers = readsItsNode ? [init] : undefined
    return withTemporaryVolume({ metadata, spec: { ...spec, affinity, initContainers } })
  }
  return {
    countPath: [...path, 'replicas'],
    defaults: {
      metadata: { labels, annotations: version ? { [ANNOTATIONS.kafkaVersion]: version } : undefined },
      spec: { containers: [{ name: 'kafka', image }] },
    },
    fields: [...podFields(path), ...containerFields('kafka', path, 'kafkaContainer')],
    complete,
  }
}

export function podSetNameOf({ metadata }: NodePoolObject): string {
  return `${clusterNameOf(metadata) ?? ''}-${metadata.name}`
}

/** A pool with the resources and the parts of the template that it takes from its Kafka. */
export function withInherited(pool: NodePoolObject, { kafka, isOldOperator }: Surroundings): NodePoolObject {
  const { resources, template } = kafka?.spec?.kafka ?? {}
  const written = pool.spec?.template
  const inherited = isOldOperator ? (written ?? template) : { ...template, ...written }
  return { ...pool, spec: { ...pool.spec, resources: pool.spec?.resources ?? resources, template: inherited } }
}

export function nodeSetOfPool(
  pool: NodePoolObject,
  surroundings: Surroundings = {},
  path: FieldPath = ['spec'],
): NodeSet {
  const { metadata, spec = {} } = pool
  const labels = {
    ...labelsOf(clusterNameOf(metadata) ?? '', 'kafka', metadata.labels),
    [LABELS.pool]: metadata.name,
    [LABELS.brokerRole]: String(spec.roles?.includes('broker') ?? true),
    [LABELS.controllerRole]: String(spec.roles?.includes('controller') ?? false),
  }
  return {
    ...kafkaNodes(path, labels, spec, surroundings),
    name: podSetNameOf(pool),
    count: replicasOf(spec),
    storage: spec.storage,
  }
}

/** What a Kafka says of the nodes of all its pools. */
export function nodesOfPools(kafka: KafkaObject): PodSet {
  const { name, labels } = kafka.metadata
  return kafkaNodes(['spec', 'kafka'], labelsOf(name, 'kafka', labels), kafka.spec?.kafka, {})
}

/** The nodes that a Kafka has without pools: ZooKeeper's, and the brokers of `spec.kafka.replicas`. */
export function nodeSetsOfKafka(kafka: KafkaObject, isOldOperator: boolean): NodeSet[] {
  const { name: cluster, labels: ofKafka } = kafka.metadata
  const { kafka: brokers, zookeeper } = kafka.spec ?? {}
  const identity = (component: 'kafka' | 'zookeeper') => ({
    name: `${cluster}-${component}`,
    title: `spec.${component}`,
    count: replicasOf(kafka.spec?.[component]),
    storage: kafka.spec?.[component]?.storage,
    includes: ({ labels }: { labels: Labels }) => own(labels, LABELS.name) === `${cluster}-${component}`,
  })
  const sets: NodeSet[] = []
  if (zookeeper) {
    const path = ['spec', 'zookeeper']
    sets.push({
      ...identity('zookeeper'),
      countPath: [...path, 'replicas'],
      defaults: {
        metadata: { labels: labelsOf(cluster, 'zookeeper', ofKafka) },
        spec: { containers: [{ name: 'zookeeper', image: zookeeper.image ?? KAFKA_IMAGE }] },
      },
      fields: [...podFields(path), ...containerFields('zookeeper', path, 'zookeeperContainer')],
      complete: withTemporaryVolume,
    })
  }
  if (hasOwnNodes(kafka)) {
    const labels = { ...labelsOf(cluster, 'kafka', ofKafka), [LABELS.pool]: 'kafka', [LABELS.brokerRole]: 'true' }
    sets.push({ ...kafkaNodes(['spec', 'kafka'], labels, brokers, { kafka, isOldOperator }), ...identity('kafka') })
  }
  return sets
}

import { own } from '../../kube/collections.js'
import type { OperatedPodSet } from '../../simulation/operators/pod-set.js'
import { type ComponentTemplate, type KafkaObject, LABELS } from './objects.js'
import {
  containerFields,
  KAFKA_IMAGE,
  labelsOf,
  OPERATOR_IMAGE,
  podFields,
  selectorOf,
  withTemporaryVolume,
} from './templates.js'

interface Program {
  readonly container: string
  readonly image: string
  readonly templateKey: string
  /** The field of the component that asks for this container. Absent if it always has it. */
  readonly field?: string
}

/** A part of a Kafka cluster that runs as a Deployment of one pod. */
export interface Component {
  readonly name: string
  readonly field: 'entityOperator' | 'cruiseControl' | 'kafkaExporter'
  readonly template: ComponentTemplate | undefined
  readonly programs: readonly Program[]
}

export function componentsOf({ spec = {} }: KafkaObject): Component[] {
  const { entityOperator, cruiseControl, kafkaExporter } = spec
  const operators = (['topic', 'user'] as const).flatMap((entity) => {
    const field = `${entity}Operator` as const
    const written = entityOperator?.[field]
    const image = written?.image ?? OPERATOR_IMAGE
    return written ? { container: `${entity}-operator`, image, templateKey: `${field}Container`, field } : []
  })
  const only = (written: typeof cruiseControl, container: string, templateKey: string) =>
    written ? [{ container, image: written.image ?? KAFKA_IMAGE, templateKey }] : []
  const all: Omit<Component, 'template'>[] = [
    { name: 'entity-operator', field: 'entityOperator', programs: operators },
    {
      name: 'cruise-control',
      field: 'cruiseControl',
      programs: only(cruiseControl, 'cruise-control', 'cruiseControlContainer'),
    },
    { name: 'kafka-exporter', field: 'kafkaExporter', programs: only(kafkaExporter, 'kafka-exporter', 'container') },
  ]
  return all.flatMap((each) => (each.programs.length > 0 ? { ...each, template: spec[each.field]?.template } : []))
}

export function deploymentPodSets(kafka: KafkaObject): OperatedPodSet[] {
  const { name: cluster, labels: ofKafka } = kafka.metadata
  return componentsOf(kafka).map(({ name: component, field, template, programs }) => {
    const name = `${cluster}-${component}`
    const path = ['spec', field]
    const recreates = field === 'entityOperator' || template?.deployment?.deploymentStrategy === 'Recreate'
    const strategy = recreates
      ? { type: 'Recreate' }
      : { type: 'RollingUpdate', rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }
    // The exporter's container has the name of its Deployment.
    const nameOf = ({ container }: Program) => (field === 'kafkaExporter' ? name : container)
    return {
      name,
      title: component,
      count: 1,
      includes: ({ labels }) => own(labels, LABELS.name) === name,
      defaults: {
        metadata: { labels: labelsOf(cluster, component, ofKafka) },
        spec: { containers: programs.map((program) => ({ name: nameOf(program), image: program.image })) },
      },
      fields: [
        ...podFields(path),
        ...programs.flatMap((each) =>
          containerFields(nameOf(each), path, each.templateKey, each.field ? [...path, each.field] : path),
        ),
      ],
      complete: withTemporaryVolume,
      through: { kind: 'Deployment', spec: { selector: { matchLabels: selectorOf(cluster, component) }, strategy } },
    }
  })
}

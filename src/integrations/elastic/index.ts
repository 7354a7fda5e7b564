import { declareKind } from '../../questions/declarations/compile.js'
import type { Integration, KindDefinition } from '../../questions/integration.js'
import { budgetsOf } from './budget.js'
import { ElasticsearchOperator } from './controller.js'
import { refineNodeSet } from './node-sets.js'
import { CLUSTER_LABEL, CONTAINER, type Elasticsearch, furtherFields, SET_LABEL } from './objects.js'

const declared = declareKind<Elasticsearch>(
  {
    apiVersion: 'elasticsearch.k8s.elastic.co/v1',
    kind: 'Elasticsearch',
    plural: 'elasticsearches',
    shortNames: ['es'],
    podSets: [
      {
        list: 'spec.nodeSets',
        nameFrom: 'item.name',
        template: 'item.podTemplate',
        container: CONTAINER,
        fields: { image: 'spec.image' },
        defaults: {
          spec: {
            terminationGracePeriodSeconds: 180,
            affinity: {
              podAntiAffinity: {
                preferredDuringSchedulingIgnoredDuringExecution: [
                  {
                    weight: 100,
                    podAffinityTerm: {
                      topologyKey: 'kubernetes.io/hostname',
                      labelSelector: { matchLabels: { [CLUSTER_LABEL]: '$(name)' } },
                    },
                  },
                ],
              },
            },
            containers: [{ name: CONTAINER }],
          },
        },
        count: { path: 'item.count', default: 0 },
        labels: {
          'common.k8s.elastic.co/type': 'elasticsearch',
          [CLUSTER_LABEL]: '$(name)',
          [SET_LABEL]: '$(name)-es-$(set)',
        },
        claimTemplates: 'item.volumeClaimTemplates',
        through: { kind: 'StatefulSet', name: '$(name)-es-$(set)' },
        ordered: false,
        update: 'on-delete',
      },
    ],
  },
  { reads: furtherFields, podSet: refineNodeSet, objects: budgetsOf },
)

const ELASTICSEARCH: KindDefinition = {
  ...declared,
  addedPodLabels: /\.k8s\.elastic\.co\//,
  // The budget depends on the health in the stored status.
  mutate: (object, stored) => ({ ...object, status: (stored as Elasticsearch | undefined)?.status }),
  controller: (deps, entry) => new ElasticsearchOperator(deps, entry, declared),
}

export const ELASTIC: Integration = { kinds: [ELASTICSEARCH] }

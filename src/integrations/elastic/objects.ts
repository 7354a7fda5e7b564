import * as z from 'zod/mini'
import type { KubeObject } from '../../kube/kinds.js'
import { fields, type Infer, integer, text, texts } from '../../kube/objects/fields.js'
import { templateMetadata } from '../../kube/objects/meta.js'
import { type PodTemplate, type ResourceRequirements, resourceRequirements } from '../../kube/objects/pod.js'
import { type BudgetObject, podDisruptionBudget } from '../../kube/objects/policy.js'

export const CLUSTER_LABEL = 'elasticsearch.k8s.elastic.co/cluster-name'
export const SET_LABEL = 'elasticsearch.k8s.elastic.co/statefulset-name'
export const CONTAINER = 'elasticsearch'

/** Of Elasticsearch's own settings, which may hold secrets, only those that give a node its roles. They may have any type. */
function roleSettings() {
  const names = ['roles', 'master', 'data', 'ingest', 'ml']
  const settings = (prefix: string) => Object.fromEntries(names.map((name) => [prefix + name, z.unknown()]))
  return fields({ ...settings('node.'), node: fields(settings('')) })
}

export interface NodeSet {
  count?: number
  config?: Infer<ReturnType<typeof roleSettings>>
  podTemplate?: PodTemplate
  resources?: ResourceRequirements
  zoneAwareness?: { topologyKey?: string; zones?: string[] }
}

export interface Elasticsearch extends KubeObject {
  spec?: {
    version?: string
    nodeSets?: NodeSet[]
    podDisruptionBudget?: { metadata?: object; spec?: BudgetObject['spec'] }
    updateStrategy?: { changeBudget?: { maxUnavailable?: number } }
  }
  status?: { health?: string } | undefined
}

/** The fields that are read besides those of the declaration. */
export function furtherFields() {
  return {
    'spec.version': text,
    'spec.podDisruptionBudget': fields({
      metadata: z.pick(templateMetadata, { name: true, labels: true }),
      spec: podDisruptionBudget.shape.spec,
    }),
    'spec.updateStrategy.changeBudget.maxUnavailable': integer,
    'status.health': text,
    'item.config': roleSettings(),
    'item.resources': resourceRequirements,
    'item.zoneAwareness': fields({ topologyKey: text, zones: texts }),
  }
}

// What ECK adds to the pods of a node set, beyond what the declaration can say.
import type { ClaimTemplate, Container, PodSpec, PodTemplate, ResourceRequirements } from '../../kube/objects/pod.js'
import { overlay } from '../../kube/overlay.js'
import { valueAt } from '../../kube/shape-check.js'
import type { FieldPath } from '../../kube/source.js'
import { ZONE_LABEL } from '../../kube/well-known.js'
import { withNodeRequirement } from '../../simulation/operators/node-requirements.js'
import type { OperatedPodSet } from '../../simulation/operators/pod-set.js'
import { CLUSTER_LABEL, CONTAINER, type Elasticsearch, type NodeSet, SET_LABEL } from './objects.js'
import { roleLabels } from './roles.js'

const DEFAULT_RESOURCES = { requests: { memory: '2Gi' }, limits: { memory: '2Gi' } }
const PREPARE_AMOUNTS = { cpu: '100m', memory: '50Mi' }
const PREPARE_FILESYSTEM = {
  name: 'elastic-internal-init-filesystem',
  resources: { requests: PREPARE_AMOUNTS, limits: PREPARE_AMOUNTS },
}
const DATA_VOLUME = 'elasticsearch-data'
const DEFAULT_CLAIM: ClaimTemplate = {
  metadata: { name: DATA_VOLUME },
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
}

const isSet = (resources: ResourceRequirements | undefined) => Boolean(resources?.requests ?? resources?.limits)

/** The template with the image and the resources of the main container, which init containers inherit. */
function withContainers(template: PodTemplate, { resources: overrides }: NodeSet, version = 'latest'): PodTemplate {
  const { containers = [], initContainers = [] } = template.spec ?? {}
  const written = containers.find(({ name }) => name === CONTAINER)
  const merged = overlay(written?.resources, overrides) as ResourceRequirements | undefined
  const resources = isSet(merged) ? merged : DEFAULT_RESOURCES
  const image = written?.image ?? `docker.elastic.co/elasticsearch/elasticsearch:${version}`
  const inheriting = (container: Container) => ({
    image,
    ...container,
    resources: isSet(container.resources) ? container.resources : resources,
  })
  const spec = {
    ...template.spec,
    containers: containers.map((container) => (container === written ? { ...container, image, resources } : container)),
    initContainers: (overlay([PREPARE_FILESYSTEM], initContainers, 'initContainers') as Container[]).map(inheriting),
  }
  return { ...template, spec }
}

/** If any node set is zone-aware, all need a node with the zone's label, and that one is spread evenly. */
function withZones(spec: PodSpec, { zoneAwareness }: NodeSet, object: Elasticsearch, setName: string): PodSpec {
  const awareness = zoneAwareness ?? object.spec?.nodeSets?.find((each) => each.zoneAwareness)?.zoneAwareness
  if (!awareness) return spec
  const key = awareness.topologyKey || ZONE_LABEL
  const values = zoneAwareness?.zones
  const inZone = values?.length ? { key, operator: 'In', values } : { key, operator: 'Exists' }
  const confined = { ...spec, affinity: withNodeRequirement(spec.affinity, inZone) }
  if (!zoneAwareness) return confined
  const labelSelector = { matchLabels: { [CLUSTER_LABEL]: object.metadata.name, [SET_LABEL]: setName } }
  const { topologySpreadConstraints: written = [] } = spec
  const topologySpreadConstraints = written.some(({ topologyKey }) => topologyKey === key)
    ? written.map((each) => (each.topologyKey === key ? { labelSelector, ...each } : each))
    : [...written, { maxSkew: 1, topologyKey: key, whenUnsatisfiable: 'DoNotSchedule', labelSelector }]
  return { ...confined, topologySpreadConstraints }
}

export function refineNodeSet(podSet: OperatedPodSet, object: Elasticsearch, item: FieldPath): OperatedPodSet {
  const nodeSet = valueAt(object, item) as NodeSet
  const hasOwnVolume = nodeSet.podTemplate?.spec?.volumes?.some(({ name }) => name === DATA_VOLUME)
  const complete = (written: PodTemplate): PodTemplate => {
    const { metadata, spec = {} } = withContainers(written, nodeSet, object.spec?.version)
    const labels = { ...roleLabels(nodeSet), ...metadata?.labels }
    const template = { metadata: { ...metadata, labels }, spec: withZones(spec, nodeSet, object, podSet.name) }
    return podSet.complete?.(template) ?? template
  }
  return { ...podSet, complete, claims: podSet.claims?.length || hasOwnVolume ? podSet.claims : [DEFAULT_CLAIM] }
}

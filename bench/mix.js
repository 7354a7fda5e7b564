// The benchmark's cluster and workloads: three zones, three pools, and Deployments with a mix of placement rules.
const HOSTNAME = 'kubernetes.io/hostname'
const ZONE = 'topology.kubernetes.io/zone'

/** Of every ten nodes, seven are general. The other two pools are tainted. */
const POOLS = [...Array(7).fill('general'), 'batch', 'batch', 'memory']

function nodes(count) {
  return Array.from({ length: count }, (_, index) => {
    const name = `node-${String(index).padStart(4, '0')}`
    const pool = POOLS[index % POOLS.length]
    const isLarge = Math.floor(index / POOLS.length) % 2 === 0
    const room = { cpu: isLarge ? '64' : '32', memory: isLarge ? '256Gi' : '128Gi', pods: '110' }
    return {
      apiVersion: 'v1',
      kind: 'Node',
      metadata: { name, labels: { [HOSTNAME]: name, [ZONE]: `zone-${'abc'[index % 3]}`, pool } },
      spec: pool === 'general' ? {} : { taints: [{ key: 'pool', value: pool, effect: 'NoSchedule' }] },
      status: { allocatable: room, capacity: room, conditions: [{ type: 'Ready', status: 'True' }] },
    }
  })
}

/** 20% spread hard by zone, 15% keep apart by host, 10% prefer other zones, 15% are pinned to a tainted pool. */
function rulesFor(index, labelSelector) {
  const slot = index % 20
  if (slot < 4) {
    const constraint = { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule', labelSelector }
    return { topologySpreadConstraints: [constraint] }
  }
  if (slot < 7) {
    const terms = [{ topologyKey: HOSTNAME, labelSelector }]
    return { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: terms } } }
  }
  if (slot < 9) {
    const terms = [{ weight: 100, podAffinityTerm: { topologyKey: ZONE, labelSelector } }]
    return { affinity: { podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: terms } } }
  }
  if (slot >= 12) return {}
  const pool = slot === 9 ? 'memory' : 'batch'
  return { nodeSelector: { pool }, tolerations: [{ key: 'pool', value: pool, effect: 'NoSchedule' }] }
}

/** No two Deployments ask for the same. */
function requestsFor(index) {
  return { cpu: `${100 + ((index * 37) % 701)}m`, memory: `${128 + ((index * 211) % 2999)}Mi` }
}

const TWO_TO_300 = (index) => 2 + ((index * 97) % 299)

function deployments(pods, { prefix = 'app', replicasOf = TWO_TO_300, requestsOf = requestsFor, spec } = {}) {
  const all = []
  for (let made = 0; made < pods; made += all.at(-1).spec.replicas) {
    const index = all.length
    const name = `${prefix}-${index}`
    const selector = { matchLabels: { app: name } }
    const containers = [{ name: 'app', image: `example.com/${name}:1`, resources: { requests: requestsOf(index) } }]
    all.push({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name, namespace: `team-${index % 40}` },
      spec: {
        replicas: Math.min(replicasOf(index), pods - made),
        selector,
        template: { metadata: { labels: { app: name } }, spec: { containers, ...rulesFor(index, selector), ...spec } },
      },
    })
  }
  return all
}

export function mix({ nodeCount = 5000, pods = 150_000, ...options } = {}) {
  const namespaces = Array.from({ length: 40 }, (_, index) => ({
    apiVersion: 'v1',
    kind: 'Namespace',
    metadata: { name: `team-${index}` },
  }))
  return { cluster: [...namespaces, ...nodes(nodeCount)], changes: deployments(pods, options) }
}

/** The same pods with larger requests, so that the cluster is full when half of them are placed. */
export function overfull() {
  return mix({ requestsOf: (index) => ({ ...requestsFor(index), cpu: `${1500 + ((index * 37) % 3301)}m` }) })
}

/** The mix on a cluster that it fills, and pods of higher priority to apply afterwards. */
export function crowded({ preemptors = 12_600, ...size } = {}) {
  const metadata = { name: 'urgent' }
  const urgent = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata, value: 1000 }
  const requestsOf = (index) => ({ ...requestsFor(index), cpu: `${1000 + ((index * 37) % 641)}m` })
  const { cluster, changes } = mix({ requestsOf, ...size })
  // With a hard spread, Kubernetes preempts for the same pod again and again: nominees on other nodes do not count.
  const spec = { priorityClassName: 'urgent', topologySpreadConstraints: undefined }
  const later = deployments(preemptors, { prefix: 'urgent', requestsOf, spec })
  return { cluster: [...cluster, urgent], changes, later }
}

/** The ReplicaSets and Pending pods of Deployments, for a kube-scheduler that runs without controllers. */
export function asPods(changes) {
  const owners = changes.map((deployment) => ({ ...deployment, kind: 'ReplicaSet' }))
  const pods = owners.flatMap(({ apiVersion, kind, metadata: { name, namespace }, spec: { replicas, template } }) =>
    Array.from({ length: replicas }, (_, index) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: {
        ...template.metadata,
        name: `${name}-${index}`,
        namespace,
        ownerReferences: [{ apiVersion, kind, name, uid: name, controller: true }],
      },
      spec: template.spec,
    })),
  )
  return { owners, pods }
}

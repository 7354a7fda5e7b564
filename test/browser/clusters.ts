import { ZONE } from '../fixtures/shop.js'

const HOSTNAME = 'kubernetes.io/hostname'
const DRIVER = 'gpu.example.com'
const READY = [{ type: 'Ready', status: 'True' }]
const GPU_TAINT = { key: 'gpu', value: 'h100', effect: 'NoSchedule' }
const times = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, index) => make(index))

export function node(name: string, zone: string, { cpu = 8, taints = [] as object[], labels = {} } = {}) {
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { [HOSTNAME]: name, [ZONE]: zone, ...labels } },
    spec: { taints },
    status: { allocatable: { cpu: `${cpu}`, memory: `${cpu * 4}Gi`, pods: '110' }, conditions: READY },
  }
}

export function deployment(key: string, replicas: number, [cpu, memory]: string[], placement = {}, version = 1) {
  const [namespace, name] = key.split('/')
  const labels = { app: name }
  const containers = [{ name, image: `${name}:${version}`, resources: { requests: { cpu, memory } } }]
  const template = { metadata: { labels }, spec: { containers, ...placement } }
  const spec = { replicas, selector: { matchLabels: labels }, template }
  return { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name, namespace }, spec }
}

/** A Deployment as a cluster holds it, with a pod on each of these nodes. */
export function running(key: string, nodeNames: string[], requests: string[], placement = {}) {
  const owner = deployment(key, nodeNames.length, requests, placement)
  const { name, namespace } = owner.metadata
  const labels = { app: name, 'pod-template-hash': '7d9f' }
  const under = (kind: string, parent: string, own: string) => {
    const ownerReferences = [{ apiVersion: 'apps/v1', kind, name: parent, uid: parent, controller: true }]
    return { name: own, namespace, uid: own, labels, ownerReferences }
  }
  const { spec } = owner.spec.template
  const set = {
    ...owner,
    kind: 'ReplicaSet',
    metadata: under('Deployment', name, `${name}-7d9f`),
    spec: { ...owner.spec, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  }
  const tolerations = [
    ...(spec.tolerations ?? []),
    { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 300 },
  ]
  const pods = nodeNames.map((nodeName, index) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: under('ReplicaSet', set.metadata.name, `${set.metadata.name}-x${index}`),
    spec: { ...spec, nodeName, tolerations },
    status: { phase: 'Running', conditions: READY },
  }))
  return [{ ...owner, metadata: { name, namespace, uid: name } }, set, ...pods]
}

export function apart(app: string) {
  const term = { topologyKey: HOSTNAME, labelSelector: { matchLabels: { app } } }
  return { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } } }
}

/** A node with eight GPUs, of which a claim holds the first few. */
function gpuNode(name: string, zone: string, taken: number, unhealthy?: number) {
  const taints = [{ key: `${DRIVER}/unhealthy`, value: 'ecc', effect: 'NoSchedule' }]
  const devices = times(8, (index) => ({ name: `gpu-${index}`, ...(index === unhealthy && { taints }) }))
  const results = times(taken, (index) => ({ request: 'gpus', driver: DRIVER, pool: name, device: `gpu-${index}` }))
  const apiVersion = 'resource.k8s.io/v1'
  return [
    node(name, zone, { cpu: 32, taints: [GPU_TAINT], labels: { pool: 'accelerated' } }),
    {
      apiVersion,
      kind: 'ResourceSlice',
      metadata: { name },
      spec: { driver: DRIVER, nodeName: name, pool: { name, generation: 1, resourceSliceCount: 1 }, devices },
    },
    {
      apiVersion,
      kind: 'ResourceClaim',
      metadata: { name, namespace: 'ml' },
      spec: { devices: { requests: [{ name: 'gpus', exactly: { deviceClassName: 'gpu', count: taken } }] } },
      status: { allocation: { devices: { results } } },
    },
  ]
}

const general = (...numbers: number[]) => numbers.map((number) => `general-${number}`)

/** Three zones, each of two ordinary nodes and one with GPUs. The cache wants a node for each of its five pods. */
export const shop = [
  ...times(6, (index) => node(`general-${index + 1}`, `eu-west-1${'aabbcc'[index]}`)),
  ...gpuNode('gpu-1', 'eu-west-1a', 6),
  ...gpuNode('gpu-2', 'eu-west-1b', 4, 7),
  ...gpuNode('gpu-3', 'eu-west-1c', 2),
  ...running('shop/cache', general(1, 2, 3, 4, 5), ['1', '8Gi'], apart('cache')),
  ...running('shop/web', general(1, 2, 3, 4, 5, 6), ['1500m', '3Gi']),
  ...running('shop/checkout', general(1, 3, 5, 6), ['1', '4Gi']),
  ...running('shop/mailer', general(6), ['1', '2Gi']),
  ...running('shop/search', general(2, 4), ['2', '6Gi']),
  ...running('ml/embedder', ['gpu-1', 'gpu-1', 'gpu-2', 'gpu-3'], ['10', '44Gi'], { tolerations: [GPU_TAINT] }),
  {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name: 'search', namespace: 'shop' },
    spec: { minAvailable: 2, selector: { matchLabels: { app: 'search' } } },
  },
]

/** One that fits, one that fits nowhere, and a rollout. */
export const release = [
  deployment('shop/reviews', 2, ['500m', '1Gi']),
  deployment('shop/indexer', 1, ['6', '8Gi']),
  deployment('shop/web', 6, ['1500m', '3Gi'], {}, 2),
]

/** Workloads of 100 pods each, spread so that the nodes' loads differ. Every 50th node is tainted. */
export function large(nodes: number, workloads: number) {
  const nodeFor = (pod: number) => `node-${Math.floor(nodes * ((pod * 0.618034) % 1) ** 1.15)}`
  return [
    ...times(nodes, (index) =>
      node(`node-${index}`, `zone-${'abc'[index % 3]}`, { cpu: 32, taints: index % 50 === 7 ? [GPU_TAINT] : [] }),
    ),
    ...times(workloads, (index) =>
      running(
        `team-${index % 40}/app-${index}`,
        times(100, (pod) => nodeFor(index * 100 + pod)),
        [`${100 + (index % 9) * 100}m`, '1Gi'],
      ),
    ).flat(),
  ]
}

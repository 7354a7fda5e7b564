const DRIVER = 'gpu.example.com'
const API = 'resource.k8s.io/v1'

function node(name) {
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: { 'kubernetes.io/hostname': name } },
    status: {
      allocatable: { cpu: '96', memory: '768Gi', pods: '110' },
      conditions: [{ type: 'Ready', status: 'True' }],
    },
  }
}

/** Each GPU has its own UUID, as real ones do, so a selector has to run on every one. */
function slice(nodeName, gpus) {
  const devices = Array.from({ length: gpus }, (_, index) => ({
    name: `gpu-${index}`,
    attributes: {
      uuid: { string: `GPU-${nodeName}-${index}` },
      index: { int: index },
      model: { string: 'h100' },
      driverVersion: { version: '570.86.15' },
    },
    capacity: { memory: { value: '80Gi' } },
  }))
  return {
    apiVersion: API,
    kind: 'ResourceSlice',
    metadata: { name: nodeName },
    spec: { driver: DRIVER, nodeName, pool: { name: nodeName, generation: 1, resourceSliceCount: 1 }, devices },
  }
}

/** Nodes full of GPUs, and a Deployment whose pods claim every one of them, one each, through a CEL selector. */
export function devices({ nodes = 1000, gpusPerNode = 8 } = {}) {
  const names = Array.from({ length: nodes }, (_, index) => `gpu-node-${String(index).padStart(4, '0')}`)
  const deviceClass = {
    apiVersion: API,
    kind: 'DeviceClass',
    metadata: { name: 'gpu' },
    spec: { selectors: [{ cel: { expression: `device.driver == "${DRIVER}"` } }] },
  }
  const expression = [
    `device.attributes["${DRIVER}"].model == "h100"`,
    `device.capacity["${DRIVER}"].memory.compareTo(quantity("40Gi")) >= 0`,
  ].join(' && ')
  const request = { name: 'gpu', exactly: { deviceClassName: 'gpu', selectors: [{ cel: { expression } }] } }
  const template = {
    apiVersion: API,
    kind: 'ResourceClaimTemplate',
    metadata: { name: 'one-gpu', namespace: 'default' },
    spec: { spec: { devices: { requests: [request] } } },
  }
  const labels = { app: 'inference' }
  const resources = { requests: { cpu: '4', memory: '32Gi' }, claims: [{ name: 'gpu' }] }
  const deployment = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'inference', namespace: 'default' },
    spec: {
      replicas: nodes * gpusPerNode,
      selector: { matchLabels: labels },
      template: {
        metadata: { labels },
        spec: {
          containers: [{ name: 'server', image: 'registry.example/inference:1', resources }],
          resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'one-gpu' }],
        },
      },
    },
  }
  return {
    cluster: [deviceClass, ...names.map(node), ...names.map((name) => slice(name, gpusPerNode))],
    changes: [template, deployment],
  }
}

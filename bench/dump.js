// Makes dumps as `kubectl get -o json` and `-o yaml` print them, with pods as long as real ones: 13 KB of JSON or 6 KB
// of YAML. As a command: node bench/dump.js FILE.json|FILE.yaml [NODES] [PODS]
import { createHash } from 'node:crypto'
import { createWriteStream } from 'node:fs'
import { pipeline } from 'node:stream/promises'
import { pathToFileURL } from 'node:url'
import { dump } from 'js-yaml'

const HOSTNAME = 'kubernetes.io/hostname'
const ZONE = 'topology.kubernetes.io/zone'

const hex = (seed) => createHash('sha256').update(seed).digest('hex')
const uid = (seed) => hex(seed).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5')
const time = (seconds) => new Date(Date.UTC(2025, 0, 1, 0, 0, seconds)).toISOString().replace('.000', '')
const address = (index) => `10.${(index >> 16) & 255}.${(index >> 8) & 255}.${index & 255}`
const imageOf = (app) => `registry.example.com/shop/${app}:1.${app.length}.0`
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))

function object(apiVersion, kind, metadata, fields) {
  const stamps = { creationTimestamp: time(0), resourceVersion: '184467', uid: uid(`${kind}/${metadata.name}`) }
  return { apiVersion, kind, metadata: { ...stamps, ...metadata }, ...fields }
}

function ownedBy({ apiVersion, kind, metadata: { name, uid } }) {
  return [{ apiVersion, blockOwnerDeletion: true, controller: true, kind, name, uid }]
}

function node(index) {
  const name = `node-${index}`
  const labels = { [HOSTNAME]: name, [ZONE]: `zone-${'abc'[index % 3]}`, 'kubernetes.io/os': 'linux' }
  const room = { cpu: '32', 'ephemeral-storage': '200Gi', memory: '128Gi', pods: '110' }
  const conditions = ['MemoryPressure', 'DiskPressure', 'PIDPressure', 'Ready'].map((type) => ({
    lastHeartbeatTime: time(index),
    lastTransitionTime: time(0),
    status: type === 'Ready' ? 'True' : 'False',
    type,
  }))
  const images = times(20, (slot) => {
    const image = imageOf(`app-${(index * 7 + slot) % 1000}`)
    return { names: [`${image.split(':')[0]}@sha256:${hex(image)}`, image], sizeBytes: 40_000_000 + image.length }
  })
  return object(
    'v1',
    'Node',
    { labels, name },
    { spec: {}, status: { allocatable: room, capacity: room, conditions, images } },
  )
}

function container(name, image, cpu) {
  const probe = (path) => ({
    failureThreshold: 3,
    httpGet: { path, port: 8080, scheme: 'HTTP' },
    periodSeconds: 10,
    successThreshold: 1,
    timeoutSeconds: 1,
  })
  return {
    args: ['--listen=:8080', '--log-format=json'],
    env: times(6, (slot) => ({
      name: `SETTING_${slot}`,
      value: `https://service-${slot}.shop.svc.cluster.local:8443`,
    })),
    image,
    imagePullPolicy: 'IfNotPresent',
    livenessProbe: probe('/healthz'),
    name,
    ports: [{ containerPort: 8080, name: 'http', protocol: 'TCP' }],
    resources: { limits: { memory: '1Gi' }, requests: { cpu, memory: '512Mi' } },
    terminationMessagePath: '/dev/termination-log',
    terminationMessagePolicy: 'File',
  }
}

function templateOf(app, index) {
  const labelSelector = { matchLabels: { app } }
  const spread = [{ labelSelector, maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule' }]
  const apart = {
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector, topologyKey: HOSTNAME }] },
  }
  return {
    metadata: { annotations: { 'checksum/config': hex(app) }, labels: { app, 'app.kubernetes.io/part-of': 'shop' } },
    spec: {
      ...(index % 7 === 1 && { affinity: apart }),
      containers: [
        container('app', imageOf(app), `${100 + (index % 8) * 100}m`),
        container('proxy', imageOf('proxy'), '50m'),
      ],
      dnsPolicy: 'ClusterFirst',
      restartPolicy: 'Always',
      schedulerName: 'default-scheduler',
      terminationGracePeriodSeconds: 30,
      ...(index % 5 === 0 && { topologySpreadConstraints: spread }),
    },
  }
}

function runningStatus(containers, index) {
  const conditions = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled']
  return {
    conditions: conditions.map((type) => ({
      lastProbeTime: null,
      lastTransitionTime: time(index),
      status: 'True',
      type,
    })),
    containerStatuses: containers.map(({ name, image, resources }) => ({
      allocatedResources: resources.requests,
      containerID: `containerd://${hex(`${name}${index}`)}`,
      image,
      imageID: `${image.split(':')[0]}@sha256:${hex(image)}`,
      name,
      ready: true,
      resources,
      restartCount: 0,
      state: { running: { startedAt: time(index) } },
    })),
    phase: 'Running',
    podIP: address(index),
    qosClass: 'Burstable',
    startTime: time(index),
  }
}

function pod(replicaSet, index, nodeName) {
  const { metadata, spec } = replicaSet.spec.template
  const { namespace, name: owner } = replicaSet.metadata
  const token = `kube-api-access-${hex(`token${index}`).slice(0, 5)}`
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: 'token' } },
    { configMap: { items: [{ key: 'ca.crt', path: 'ca.crt' }], name: 'kube-root-ca.crt' } },
  ]
  const volumeMounts = [{ mountPath: '/var/run/secrets/kubernetes.io/serviceaccount', name: token, readOnly: true }]
  const tolerations = ['not-ready', 'unreachable'].map((state) => ({
    effect: 'NoExecute',
    key: `node.kubernetes.io/${state}`,
    operator: 'Exists',
    tolerationSeconds: 300,
  }))
  const name = `${owner}-${index.toString(36).padStart(5, '0')}`
  return object(
    'v1',
    'Pod',
    { ...metadata, creationTimestamp: time(index), name, namespace, ownerReferences: ownedBy(replicaSet) },
    {
      spec: {
        ...spec,
        containers: spec.containers.map((container) => ({ ...container, volumeMounts })),
        ...(nodeName && { nodeName }),
        priority: 0,
        tolerations,
        volumes: [{ name: token, projected: { defaultMode: 420, sources } }],
      },
      status: nodeName ? runningStatus(spec.containers, index) : { phase: 'Pending' },
    },
  )
}

/** Nodes, then Deployments of 2 to 300 replicas with their ReplicaSets and pods. The last pod is Pending. */
export function* clusterObjects({ nodes = 5000, pods = 150_000 } = {}) {
  for (let index = 0; index < nodes; index++) yield node(index)
  for (let index = 0, made = 0; made < pods; index++) {
    const app = `app-${index}`
    const namespace = `team-${index % 40}`
    const replicas = Math.min(2 + ((index * 97) % 299), pods - made)
    const template = templateOf(app, index)
    const spec = { replicas, selector: { matchLabels: { app } }, template }
    const deployment = object('apps/v1', 'Deployment', { name: app, namespace }, { spec })
    const hash = hex(app).slice(0, 10)
    const labels = { ...template.metadata.labels, 'pod-template-hash': hash }
    const replicaSet = object(
      'apps/v1',
      'ReplicaSet',
      { labels, name: `${app}-${hash}`, namespace, ownerReferences: ownedBy(deployment) },
      {
        spec: {
          replicas,
          selector: { matchLabels: labels },
          template: { ...template, metadata: { ...template.metadata, labels } },
        },
      },
    )
    yield* [deployment, replicaSet]
    for (const end = made + replicas; made < end; made++)
      yield pod(replicaSet, made, made < pods - 1 ? `node-${made % nodes}` : undefined)
  }
}

export function* jsonList(objects) {
  yield '{\n    "apiVersion": "v1",\n    "items": ['
  let separator = '\n'
  for (const item of objects) {
    yield separator + JSON.stringify(item, null, 4).replace(/^/gm, '        ')
    separator = ',\n'
  }
  yield '\n    ],\n    "kind": "List",\n    "metadata": {\n        "resourceVersion": ""\n    }\n}\n'
}

export function* yamlList(objects) {
  yield 'apiVersion: v1\nitems:\n'
  for (const item of objects)
    yield `- ${dump(item, { noRefs: true, noArrayIndent: true, lineWidth: -1 }).replace(/\n(?=.)/g, '\n  ')}`
  yield 'kind: List\nmetadata:\n  resourceVersion: ""\n'
}

/** Writes objects as one List: in YAML if the name says so, and else in JSON. */
export function writeDump(path, objects) {
  return pipeline(
    /\.ya?ml$/.test(path) ? yamlList(objects) : jsonList(objects),
    createWriteStream(path, { highWaterMark: 1 << 20 }),
  )
}

if (process.argv[1] && import.meta.url === pathToFileURL(process.argv[1]).href) {
  const [path, nodes = 5000, pods = 150_000] = process.argv.slice(2)
  if (!path) throw new Error('Usage: node bench/dump.js FILE.json|FILE.yaml [NODES] [PODS]')
  await writeDump(path, clusterObjects({ nodes: Number(nodes), pods: Number(pods) }))
}

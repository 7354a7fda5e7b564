import type { KubeObject } from '../api.js'
import type { Dice } from './dice.js'
import { object, RACK, ZONE, ZONES } from './fixtures.js'
import { POOLS } from './nodes.js'
import { APPS, NAMESPACES, nodeAffinity, podAffinity, podSelector, spreadConstraints, toleration } from './placement.js'

/** How often, in percent, a pod or node uses each group of rules. */
export interface Mix {
  taints: number
  resources: number
  ports: number
  nodeAffinity: number
  podAffinity: number
  spread: number
  admission: number
  priority: number
}

const IMAGES = [
  'registry.example/web:1',
  `registry.example/web@sha256:${'ab'.repeat(32)}`,
  'registry.example/tool',
  'registry.example:5000/train',
  'docker.io/library/redis:7',
  'redis:7',
  'tiny:1',
]

function resources(dice: Dice, mix: Mix): object {
  const large = dice.chance(mix.priority / 2)
  const amounts = {
    cpu: dice.maybe(85, () =>
      large ? dice.pick('1', '2', '3') : dice.pick('0', '50m', '100m', '0.25', '700m', '1.5'),
    ),
    memory: dice.maybe(80, () => dice.pick('0', '64Mi', '129e6', '0.3Gi', '0.5Gi', '1G', '2Gi')),
    'ephemeral-storage': dice.maybe(mix.resources / 3, () => dice.pick('1Gi', '12Gi')),
  }
  // These cannot be overcommitted, so they come as limits.
  const exclusive = {
    'nvidia.com/gpu': dice.maybe(mix.resources / 4, () => dice.pick('0', '1', '2')),
    'hugepages-2Mi': amounts.memory && dice.maybe(mix.resources / 10, () => '256Mi'),
  }
  if (dice.chance(20)) return { limits: { ...amounts, ...exclusive } }
  return { requests: amounts, limits: { ...exclusive, memory: dice.maybe(15, () => '4Gi') } }
}

function containers(dice: Dice, mix: Mix): object {
  const hostNetwork = dice.maybe(mix.ports / 4, () => true)
  const freePorts = dice.some(3, 3, [80, 443, 9100])
  const port = (number: number) => ({
    containerPort: number,
    hostPort: hostNetwork ? undefined : dice.pick(number, number, number, undefined),
    protocol: dice.pick(undefined, undefined, 'TCP', 'UDP', 'SCTP'),
    hostIP: dice.pick(undefined, undefined, '0.0.0.0', '::', '192.0.2.1', '192.0.2.2'),
  })
  const container = (name: string) => ({
    name,
    image: dice.pick(...IMAGES),
    resources: dice.maybe(90, () => resources(dice, mix)),
    ports: dice.maybe(mix.ports, () => freePorts.splice(0, 1).map(port)),
  })
  const initContainer = (index: number) => ({
    ...container(`init-${index}`),
    restartPolicy: dice.pick('Always', undefined),
  })
  return {
    hostNetwork,
    containers: dice.list(1, dice.chance(mix.resources) ? 3 : 1, (index) => container(`main-${index}`)),
    initContainers: dice.maybe(mix.resources / 2, () => dice.list(1, 3, initContainer)),
  }
}

/** Containers stay within what their pod asks for as a whole, or the server would refuse it. */
function podLevelResources(dice: Dice): object {
  const amounts = () =>
    dice.pick<object>(
      { cpu: '1' },
      { memory: '1Gi' },
      { cpu: '1', memory: '1Gi' },
      { memory: '1Gi', 'hugepages-2Mi': '256Mi' },
    )
  const share = () =>
    dice.pick({}, { cpu: '0' }, { cpu: '200m' }, { memory: '256Mi' }, { cpu: '100m', memory: '100Mi' })
  const container = (name: string, restartPolicy?: string) => ({
    name,
    restartPolicy,
    image: dice.pick(...IMAGES),
    resources: { [dice.pick('requests', 'requests', 'limits')]: share() },
  })
  return {
    resources: dice.pick<object>(
      { requests: dice.pick({ cpu: '1' }, { memory: '3Gi' }, { cpu: '2500m', memory: '1Gi' }) },
      { limits: amounts() },
      { requests: { cpu: '900m' }, limits: amounts() },
    ),
    containers: dice.list(1, 2, (index) => container(`main-${index}`)),
    initContainers: dice.maybe(30, () =>
      dice.list(1, 2, (index) => container(`init-${index}`, dice.pick('Always', undefined))),
    ),
  }
}

function podSpec(dice: Dice, mix: Mix, requiredPercent: number): object {
  return {
    ...(dice.chance(mix.resources / 5) ? podLevelResources(dice) : containers(dice, mix)),
    runtimeClassName: dice.maybe(mix.resources / 6, () => 'sandbox'),
    priorityClassName: dice.maybe(mix.priority, () => dice.pick('scavenger', 'low', 'low', 'ordinary', 'high')),
    tolerations: dice.maybe(mix.taints * 1.3, () => dice.list(1, 4, () => toleration(dice))),
    nodeSelector: dice.maybe(mix.nodeAffinity / 4, () =>
      dice.pick<object>({ pool: dice.pick(...POOLS) }, { [ZONE]: dice.pick(...ZONES) }, { [RACK]: '' }, {}),
    ),
    affinity: {
      nodeAffinity: dice.maybe(mix.nodeAffinity, () => nodeAffinity(dice, 4)),
      podAffinity: dice.maybe(mix.podAffinity, () => podAffinity(dice, 35)),
      podAntiAffinity: dice.maybe(mix.podAffinity, () => podAffinity(dice, requiredPercent)),
    },
    topologySpreadConstraints: dice.maybe(mix.spread, () => spreadConstraints(dice)),
  }
}

const OWNER_KINDS = { web: 'ReplicaSet', api: 'ReplicationController', db: 'StatefulSet' } as Record<string, string>
const ownerVersion = (kind: string | undefined) => (kind === 'ReplicationController' ? 'v1' : 'apps/v1')

function podMetadata(dice: Dice, namespace: string): object {
  const app = dice.pick(...APPS)
  const kind = OWNER_KINDS[app]
  const labels = {
    app,
    version: dice.maybe(85, () => dice.pick('v1', 'v2')),
    tier: dice.pick('front', 'back', undefined),
  }
  const owner = { apiVersion: ownerVersion(kind), kind, name: app, uid: `${namespace}/${app}`, controller: true }
  if (dice.chance(4)) return {}
  return { labels, ownerReferences: dice.maybe(40, () => [owner]) }
}

/** The Services and owners that bring default spreading. No controller runs, so they make no pods. */
export function groupings(dice: Dice): KubeObject[] {
  const service = (index: number) => {
    const selector = dice.pick<object | undefined>({ app: dice.pick(...APPS) }, { version: 'v1' }, {}, undefined)
    const spec = { selector, clusterIP: 'None', ports: [{ port: 80 }] }
    return object('v1', 'Service', `${dice.pick('default', ...NAMESPACES)}/service-${index}`, { spec })
  }
  const owner = (namespace: string, app: string) => {
    const kind = OWNER_KINDS[app] ?? ''
    const labels = { app }
    const template = { metadata: { labels }, spec: { containers: [{ name: 'main', image: 'tiny:1' }] } }
    const selector = kind === 'ReplicationController' ? labels : { matchLabels: labels }
    const metadata = { uid: `${namespace}/${app}` }
    return object(ownerVersion(kind), kind, metadata.uid, { metadata, spec: { selector, template } })
  }
  return [...dice.list(0, 3, service), ...NAMESPACES.flatMap((namespace) => APPS.map((app) => owner(namespace, app)))]
}

const someNamespace = (dice: Dice) => dice.pick('default', 'default', 'default', ...NAMESPACES)

/** The first container holds other amounts than it asks for, as it does in the middle of a resize. */
function resizing(dice: Dice): object {
  const requests = () => dice.pick({ cpu: '900m' }, { cpu: '10m', memory: '1500Mi' })
  const status = { name: 'main-0', image: 'tiny:1', imageID: '', ready: true, restartCount: 0 }
  return {
    containerStatuses: [
      {
        ...status,
        allocatedResources: dice.maybe(70, requests),
        resources: dice.maybe(85, () => ({ requests: requests() })),
      },
    ],
    conditions: dice.maybe(50, () => [
      { type: 'PodResizePending', status: 'True', reason: dice.pick('Infeasible', 'Deferred') },
    ]),
  }
}

/** A pod on a node. Start times all differ, since preemption picks at random among nodes that tie on them. */
export function resident(dice: Dice, mix: Mix, index: number, nodeName: string, fields: object = {}): KubeObject {
  const namespace = 'volumes' in fields || 'resourceClaims' in fields ? 'default' : someNamespace(dice)
  const startTime = new Date(Date.UTC(2025, 0, 1, dice.int(0, 23), 0, index)).toISOString()
  const name = `resident-${index}`
  return object('v1', 'Pod', `${namespace}/${name}`, {
    metadata: {
      ...podMetadata(dice, namespace),
      uid: name,
      deletionTimestamp: dice.maybe(6 + mix.priority / 10, () => startTime),
    },
    spec: { ...podSpec(dice, { ...mix, podAffinity: mix.podAffinity / 2, spread: 0 }, 25), nodeName, ...fields },
    status: {
      phase: dice.chance(6) ? dice.pick('Succeeded', 'Failed', 'Pending') : 'Running',
      startTime,
      ...dice.maybe(mix.resources / 5, () => resizing(dice)),
    },
  })
}

/** A Pending pod that holds room on a node. It may not preempt, or its own cycle would move the nomination. */
export function nominated(dice: Dice, mix: Mix, index: number, nominatedNodeName: string): KubeObject {
  return object('v1', 'Pod', `default/nominated-${index}`, {
    metadata: podMetadata(dice, 'default'),
    spec: { ...podSpec(dice, mix, 50), priorityClassName: 'polite' },
    status: { nominatedNodeName },
  })
}

export function budget(dice: Dice, index: number): KubeObject {
  const disruptionsAllowed = dice.pick(0, 0, 1, 2)
  return object('policy/v1', 'PodDisruptionBudget', `${someNamespace(dice)}/budget-${index}`, {
    spec: { minAvailable: 1, selector: podSelector(dice) },
    status: {
      disruptedPods: dice.maybe(25, () => ({ [`resident-${dice.int(0, 12)}`]: '2025-01-02T00:00:00Z' })),
      observedGeneration: 1,
      disruptionsAllowed,
      currentHealthy: 3,
      desiredHealthy: 1,
      expectedPods: 3,
    },
  })
}

export function probePod(dice: Dice, mix: Mix, name: string, fields: object = {}): KubeObject {
  const hasClaims = 'volumes' in fields || 'resourceClaims' in fields
  const limited = dice.maybe(mix.admission, () => dice.pick('defaulted', 'capped', 'bounded'))
  const namespace = hasClaims ? 'default' : (limited ?? someNamespace(dice))
  const admitted = dice.maybe(mix.admission / 2, () => ({
    runtimeClassName: dice.pick('gpu', 'sandbox'),
    priorityClassName: dice.pick(undefined, 'system-cluster-critical', 'high', 'high', 'absent'),
  }))
  const important = dice.maybe(mix.priority, () => ({
    priorityClassName: dice.pick('ordinary', 'high', 'high', 'polite', 'urgent', 'urgent'),
  }))
  const { ownerReferences, ...unowned } = podMetadata(dice, namespace) as Record<string, unknown>
  return object('v1', 'Pod', `${namespace}/${name}`, {
    metadata: NAMESPACES.includes(namespace) ? { ...unowned, ownerReferences } : unowned,
    spec: { ...podSpec(dice, mix, 50), ...important, ...admitted, ...fields },
  })
}

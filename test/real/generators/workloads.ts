// Workloads in lanes: each has a namespace and nodes of its own, so that many play out side by side. Within a lane
// nodes are alike and so are pods, which keeps the end from depending on tie-breaks or on who wins a race.
import type { KubeObject } from '../api.js'
import type { Dice } from './dice.js'
import { HOSTNAME, object, ZONE } from './fixtures.js'

export const NEW_IMAGE = 'app:2'

export interface Lane {
  /** That of its namespace too. */
  name: string
  objects: KubeObject[]
  /** How many pods run once the objects exist. */
  podCount: number
  changes: KubeObject[]
  /** How many of the pods of `app` stop being Ready beforehand, and on which nodes first. */
  unready?: { count: number; from: 'first node' | 'last node' }
}

/** The node to drain or fail. */
export const firstNodeOf = ({ name }: Lane): string => `${name}-0`

/** Nodes with room for `slots` pods each. */
function ground(lane: string, nodeCount: number, slots: number): KubeObject[] {
  const allocatable = { cpu: `${slots}`, memory: '16Gi', pods: '110' }
  const node = (name: string) =>
    object('v1', 'Node', name, {
      metadata: { labels: { lane, [HOSTNAME]: name, [ZONE]: 'zone-a' } },
      status: { capacity: allocatable, allocatable, conditions: [{ type: 'Ready', status: 'True' }] },
    })
  return [object('v1', 'Namespace', lane), ...Array.from({ length: nodeCount }, (_, index) => node(`${lane}-${index}`))]
}

function template(
  lane: string,
  app: string,
  { image = 'app:1', cpu = '1', ports, ...fields }: Record<string, unknown> = {},
) {
  const containers = [{ name: 'main', image, ports, resources: { requests: { cpu } } }]
  return { metadata: { labels: { app } }, spec: { nodeSelector: { lane }, containers, ...fields } }
}

function workload(kind: string, lane: string, app: string, spec: object, pod?: Record<string, unknown>): KubeObject {
  return object('apps/v1', kind, `${lane}/${app}`, {
    spec: { selector: { matchLabels: { app } }, template: template(lane, app, pod), ...spec },
  })
}

function onePerNode(app: string): object {
  const term = { labelSelector: { matchLabels: { app } }, topologyKey: HOSTNAME }
  return { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } }
}

function unready(dice: Dice): Lane['unready'] {
  return dice.maybe(35, () => ({ count: dice.int(1, 2), from: dice.pick('first node', 'last node') }))
}

function strategy(dice: Dice, kind: string): object {
  if (kind === 'Deployment') {
    const maxSurge = dice.pick<number | string>(0, 1, 2, '25%', '50%')
    const maxUnavailable = dice.pick<number | string>(maxSurge === 0 ? '10%' : 0, 1, '25%', '50%')
    return { strategy: dice.chance(15) ? { type: 'Recreate' } : { rollingUpdate: { maxSurge, maxUnavailable } } }
  }
  const rollingUpdate =
    kind === 'StatefulSet'
      ? { partition: dice.pick(0, 0, 1, 2) }
      : dice.pick<object>({ maxUnavailable: dice.pick<number | string>(1, '50%') }, { maxUnavailable: 0, maxSurge: 1 })
  return {
    podManagementPolicy: kind === 'StatefulSet' ? dice.pick('OrderedReady', 'Parallel') : undefined,
    updateStrategy: dice.chance(15) ? { type: 'OnDelete' } : { type: 'RollingUpdate', rollingUpdate },
  }
}

export function rollout(dice: Dice, index: number): Lane {
  const lane = `rollout-${index}`
  const kind = dice.pick('Deployment', 'Deployment', 'Deployment', 'StatefulSet', 'DaemonSet')
  const [nodeCount, slots] = [dice.int(2, 3), dice.int(1, 3)]
  const apart = dice.maybe(30, () =>
    dice.pick<object>({ affinity: onePerNode('app') }, { ports: [{ containerPort: 80, hostPort: 80 }] }),
  )
  const room = apart ? nodeCount : nodeCount * slots
  const replicas = kind === 'DaemonSet' ? undefined : dice.pick(room, dice.int(1, room))
  const rescaled = kind === 'Deployment' && dice.chance(20) ? dice.int(1, room) : replicas
  const hard = { pods: `${Math.max(replicas ?? 0, rescaled ?? 0) + dice.int(0, 1)}` }
  const quota =
    kind === 'Deployment' && dice.chance(25) ? [object('v1', 'ResourceQuota', `${lane}/quota`, { spec: { hard } })] : []
  const spec = strategy(dice, kind)
  const next = { ...apart, image: NEW_IMAGE, cpu: dice.chance(35) ? '8' : '1' }
  return {
    name: lane,
    objects: [
      ...ground(lane, nodeCount, slots),
      ...quota,
      workload(kind, lane, 'app', { ...spec, replicas }, { ...apart }),
    ],
    podCount: replicas ?? nodeCount,
    changes: [workload(kind, lane, 'app', { ...spec, replicas: rescaled }, next)],
    unready: unready(dice),
  }
}

/** What a budget covers beside `app` is never evicted, so no two workloads race for one allowance. */
function budget(dice: Dice, path: string, replicas: number): KubeObject {
  const limit = dice.pick<object>(
    { maxUnavailable: dice.pick<number | string>(0, 1, 1, 2, '40%', '100%') },
    { minAvailable: dice.pick<number | string>(0, replicas, replicas - 1, replicas - 1, '60%', '100%') },
  )
  const values = ['app', ...dice.pick([], [], [], ['bystander'], ['bystander'], ['agent'])]
  return object('policy/v1', 'PodDisruptionBudget', path, {
    spec: {
      ...(dice.chance(95) && limit),
      selector: dice.maybe(95, () => ({ matchExpressions: [{ key: 'app', operator: 'In', values }] })),
      unhealthyPodEvictionPolicy: dice.pick(undefined, 'IfHealthyBudget', 'AlwaysAllow'),
    },
  })
}

function barePod(lane: string, app: string, nodeName: string): KubeObject {
  return object(
    'v1',
    'Pod',
    `${lane}/${app}`,
    template(lane, app, { cpu: '0', nodeName, volumes: [{ name: 'scratch', emptyDir: {} }] }),
  )
}

/** A Job or a bare pod on the first node, under a budget of its own or none. */
function guest(dice: Dice, lane: string): KubeObject[] {
  const preference = { matchExpressions: [{ key: HOSTNAME, operator: 'In', values: [`${lane}-0`] }] }
  const nodeAffinity = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] }
  const pod = template(lane, 'guest', { cpu: '0', restartPolicy: 'Never', affinity: { nodeAffinity } })
  const job = object('batch/v1', 'Job', `${lane}/guest`, { spec: { template: pod } })
  const limit = dice.pick<object>({ maxUnavailable: 1 }, { minAvailable: dice.pick<number | string>(0, 1, '0%') })
  const spec = { ...limit, selector: { matchLabels: { app: 'guest' } } }
  return [
    dice.pick(job, barePod(lane, 'guest', `${lane}-0`)),
    ...dice.list(0, 1, () => object('policy/v1', 'PodDisruptionBudget', `${lane}/guest`, { spec })),
  ]
}

export function drain(dice: Dice, index: number): Lane {
  const lane = `drain-${index}`
  const [nodeCount, slots] = [dice.int(2, 3), dice.int(2, 3)]
  const affinity = dice.maybe(20, () => onePerNode('app'))
  const replicas = affinity ? nodeCount : dice.int(nodeCount, nodeCount * slots)
  const app = dice.chance(70)
    ? workload('Deployment', lane, 'app', { replicas }, { affinity })
    : workload('StatefulSet', lane, 'app', { replicas, podManagementPolicy: 'Parallel' }, { affinity })
  return {
    name: lane,
    objects: [
      ...ground(lane, nodeCount, slots),
      app,
      workload('DaemonSet', lane, 'agent', {}, { cpu: '0' }),
      barePod(lane, 'bystander', `${lane}-1`),
      ...guest(dice, lane),
      ...['first', 'second']
        .slice(0, dice.pick(0, 1, 1, 1, 1, 1, 2))
        .map((name) => budget(dice, `${lane}/${name}`, replicas)),
    ],
    podCount: replicas + nodeCount + 2,
    changes: [],
    unready: unready(dice),
  }
}

/** Every workload has a pod on the node that fails. Short tolerations spare the test the default five minutes. */
export function failure(): Lane {
  const lane = 'failure'
  const tolerating = (tolerationSeconds?: number) => ({
    tolerations: [
      { key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoExecute', tolerationSeconds },
    ],
  })
  const spread = (app: string) => {
    const constraint = {
      maxSkew: 1,
      topologyKey: HOSTNAME,
      whenUnsatisfiable: 'DoNotSchedule',
      nodeTaintsPolicy: 'Honor',
    }
    return { topologySpreadConstraints: [{ ...constraint, labelSelector: { matchLabels: { app } } }] }
  }
  const replicas = 3
  return {
    name: lane,
    objects: [
      ...ground(lane, replicas, 8),
      workload('Deployment', lane, 'moves', { replicas }, { ...tolerating(3), ...spread('moves') }),
      workload('Deployment', lane, 'stranded', { replicas }, { ...tolerating(0), affinity: onePerNode('stranded') }),
      workload('Deployment', lane, 'stays', { replicas }, { ...tolerating(), ...spread('stays') }),
      workload('StatefulSet', lane, 'unique', { replicas }, { ...tolerating(3), ...spread('unique') }),
      workload('DaemonSet', lane, 'agent', {}, { cpu: '0' }),
    ],
    podCount: replicas * 5,
    changes: [],
  }
}

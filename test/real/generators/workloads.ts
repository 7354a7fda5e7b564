// Workloads in lanes: each has a namespace and nodes of its own, so that many play out side by side. Within a lane
// nodes are alike and so are pods, which keeps the end from depending on tie-breaks or on who wins a race.
import type { KubeObject } from '../api.js'
import type { Dice } from './dice.js'
import { HOSTNAME, object, ZONE } from './fixtures.js'

export const NEW_IMAGE = 'app:2'

export interface Lane {
  objects: KubeObject[]
  /** How many pods run once the objects exist. */
  podCount: number
  /** The node to drain or fail. */
  firstNode: string
  changes: KubeObject[]
}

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

function template(lane: string, app: string, { image = 'app:1', cpu = '1', ...fields }: Record<string, unknown> = {}) {
  const containers = [{ name: 'main', image, resources: { requests: { cpu } } }]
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
  const affinity = dice.maybe(25, () => onePerNode('app'))
  const room = affinity ? nodeCount : nodeCount * slots
  const replicas = kind === 'DaemonSet' ? undefined : dice.pick(room, dice.int(1, room))
  const rescaled = kind === 'Deployment' && dice.chance(20) ? dice.int(1, room) : replicas
  const hard = { pods: `${Math.max(replicas ?? 0, rescaled ?? 0) + dice.int(0, 1)}` }
  const quota =
    kind === 'Deployment' && dice.chance(25) ? [object('v1', 'ResourceQuota', `${lane}/quota`, { spec: { hard } })] : []
  const spec = strategy(dice, kind)
  const next = { affinity, image: NEW_IMAGE, cpu: dice.chance(35) ? '8' : '1' }
  return {
    objects: [
      ...ground(lane, nodeCount, slots),
      ...quota,
      workload(kind, lane, 'app', { ...spec, replicas }, { affinity }),
    ],
    podCount: replicas ?? nodeCount,
    firstNode: `${lane}-0`,
    changes: [workload(kind, lane, 'app', { ...spec, replicas: rescaled }, next)],
  }
}

export function drain(dice: Dice, index: number): Lane {
  const lane = `drain-${index}`
  const [nodeCount, slots] = [dice.int(2, 3), dice.int(2, 3)]
  const affinity = dice.maybe(20, () => onePerNode('app'))
  const replicas = affinity ? nodeCount : dice.int(nodeCount, nodeCount * slots)
  const budget = (name: string) => {
    const limit = dice.pick<object>(
      { maxUnavailable: dice.pick<number | string>(0, 1, 1, '40%') },
      { minAvailable: dice.pick<number | string>(replicas, replicas - 1, replicas - 1, '60%') },
    )
    const spec = { ...limit, selector: { matchLabels: { app: 'app' } } }
    return object('policy/v1', 'PodDisruptionBudget', `${lane}/${name}`, { spec })
  }
  const app = dice.chance(70)
    ? workload('Deployment', lane, 'app', { replicas }, { affinity })
    : workload('StatefulSet', lane, 'app', { replicas, podManagementPolicy: 'Parallel' }, { affinity })
  return {
    objects: [
      ...ground(lane, nodeCount, slots),
      app,
      workload('DaemonSet', lane, 'agent', {}, { cpu: '0' }),
      ...['first', 'second'].slice(0, dice.pick(0, 1, 1, 1, 1, 1, 2)).map(budget),
    ],
    podCount: replicas + nodeCount,
    firstNode: `${lane}-0`,
    changes: [],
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
    objects: [
      ...ground(lane, replicas, 8),
      workload('Deployment', lane, 'moves', { replicas }, { ...tolerating(3), ...spread('moves') }),
      workload('Deployment', lane, 'stranded', { replicas }, { ...tolerating(0), affinity: onePerNode('stranded') }),
      workload('Deployment', lane, 'stays', { replicas }, { ...tolerating(), ...spread('stays') }),
      workload('StatefulSet', lane, 'unique', { replicas }, { ...tolerating(3), ...spread('unique') }),
      workload('DaemonSet', lane, 'agent', {}, { cpu: '0' }),
    ],
    podCount: replicas * 5,
    firstNode: `${lane}-0`,
    changes: [],
  }
}

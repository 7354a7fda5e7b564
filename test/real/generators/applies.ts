// A workload's manifest, what others then patch into the stored object, and its next manifest.
import type { Dice } from './dice.js'

const KINDS = ['Deployment', 'Deployment', 'StatefulSet', 'DaemonSet']

const toleration = (key: string) => ({ key, operator: 'Exists' })
const mapOf = (d: Dice, keys: string[]) => Object.fromEntries(d.some(1, 2, keys).map((key) => [key, d.pick('x', 'y')]))

function strategyOf(d: Dice, kind: string) {
  if (kind === 'Deployment')
    return d.pick({ type: 'Recreate' }, { type: 'RollingUpdate' }, { rollingUpdate: { maxSurge: 2 } })
  const rollingUpdate = kind === 'StatefulSet' ? { partition: 1 } : { maxUnavailable: 2 }
  return d.pick({ type: 'OnDelete' }, { type: 'RollingUpdate', rollingUpdate })
}

/** The parts of a manifest, each of which the next one may draw again. */
const PARTS = {
  replicas: (d: Dice) => d.maybe(60, () => d.int(0, 4)),
  paused: (d: Dice) => d.maybe(15, () => d.chance(50)),
  strategy: (d: Dice, kind: string) => d.maybe(40, () => strategyOf(d, kind)),
  podManagementPolicy: (d: Dice) => d.maybe(30, () => d.pick('Parallel', 'OrderedReady')),
  annotations: (d: Dice) => d.maybe(50, () => mapOf(d, ['checksum', 'team'])),
  nodeSelector: (d: Dice) => d.maybe(40, () => mapOf(d, ['disk', 'pool'])),
  tolerations: (d: Dice) => d.maybe(40, () => d.some(1, 2, ['a', 'b']).map(toleration)),
  image: (d: Dice) => d.pick('app:1', 'app:2'),
  requests: (d: Dice) => d.maybe(60, () => ({ cpu: d.pick('500m', '1'), memory: d.maybe(40, () => '1Gi') })),
  env: (d: Dice) => d.maybe(50, () => d.some(1, 3, ['A', 'B', 'C']).map((name) => ({ name, value: d.pick('1', '2') }))),
  ports: (d: Dice) => d.maybe(40, () => d.some(1, 2, [80, 443]).map((containerPort) => ({ containerPort }))),
  helpers: (d: Dice) => d.some(0, 2, ['logs', 'metrics']).map((name) => ({ name, image: 'helper:1' })),
  volumes: (d: Dice) =>
    d.maybe(40, () => [{ name: 'data', ...d.pick({ emptyDir: {} }, { configMap: { name: 'c' } }) }]),
  spread: (d: Dice) =>
    d.maybe(30, () => [
      { maxSkew: d.int(1, 2), topologyKey: 'zone', whenUnsatisfiable: d.pick('DoNotSchedule', 'ScheduleAnyway') },
    ]),
}

function manifest(kind: string, name: string, parts, round: string) {
  const { annotations, nodeSelector, tolerations, image, requests, env, ports, volumes, strategy } = parts
  const containers = [{ name: 'app', image, resources: requests && { requests }, env, ports }, ...parts.helpers]
  const template = {
    metadata: { labels: { app: name }, annotations },
    spec: { nodeSelector, tolerations, containers, volumes, topologySpreadConstraints: parts.spread },
  }
  const own = {
    Deployment: { replicas: parts.replicas, paused: parts.paused, strategy },
    StatefulSet: {
      serviceName: name,
      replicas: parts.replicas,
      podManagementPolicy: parts.podManagementPolicy,
      updateStrategy: strategy,
    },
    DaemonSet: { updateStrategy: strategy },
  }[kind]
  return {
    apiVersion: 'apps/v1',
    kind,
    metadata: { name, labels: { round } },
    spec: { ...own, selector: { matchLabels: { app: name } }, template },
  }
}

/** Changes that others make, each as an edit of the stored object in place. */
const CHANGES_BY_OTHERS = {
  scale: ({ kind, spec }) => kind !== 'DaemonSet' && Object.assign(spec, { replicas: 7 }),
  pause: ({ kind, spec }) => kind === 'Deployment' && Object.assign(spec, { paused: true }),
  surge: ({ spec }) => spec.strategy?.rollingUpdate && Object.assign(spec.strategy.rollingUpdate, { maxSurge: 5 }),
  restart: ({ spec: { template } }) => {
    template.metadata.annotations = { ...template.metadata.annotations, restartedAt: 'now' }
  },
  tolerate: (_, pod) => Object.assign(pod, { tolerations: [...(pod.tolerations ?? []), toleration('patched')] }),
  select: (_, pod) => Object.assign(pod, { nodeSelector: { ...pod.nodeSelector, patched: 'x' } }),
  inject: (_, pod) => pod.containers.push({ name: 'agent', image: 'agent:1' }),
  image: (_, pod) => Object.assign(pod.containers[0], { image: 'app:hotfix' }),
  request: (_, { containers: [{ resources }] }) =>
    Object.assign(resources, { requests: { ...resources.requests, memory: '2Gi' } }),
  env: (_, { containers: [app] }) => Object.assign(app, { env: [{ name: 'DEBUG', value: '1' }, ...(app.env ?? [])] }),
}

export function changedByOthers(stored, changes: string[]) {
  const copy = structuredClone(stored)
  for (const change of changes) CHANGES_BY_OTHERS[change](copy, copy.spec.template.spec)
  return copy
}

export function twoApplies(d: Dice, index: number) {
  const [kind, name] = [d.pick(...KINDS), `app-${index}`]
  const draw = (names: string[]) => Object.fromEntries(names.map((part) => [part, PARTS[part](d, kind)]))
  const parts = draw(Object.keys(PARTS))
  return {
    first: manifest(kind, name, parts, 'first'),
    changes: d.some(0, 3, Object.keys(CHANGES_BY_OTHERS)),
    second: manifest(kind, name, { ...parts, ...draw(d.some(0, 4, Object.keys(PARTS))) }, 'second'),
  }
}

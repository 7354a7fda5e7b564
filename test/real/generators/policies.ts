// Pods for the Pod Security Standards, and objects for quotas and LimitRanges.
import type { Dice } from './dice.js'

const PROFILES = [{ type: 'RuntimeDefault' }, { type: 'Localhost', localhostProfile: 'a' }, { type: 'Unconfined' }]
const SYSCTLS = [
  'kernel.shm_rmid_forced',
  'kernel.msgmax',
  'net.ipv4.ip_local_reserved_ports',
  'net.ipv4.tcp_keepalive_time',
  'net.ipv4.tcp_rmem',
]
const VOLUMES = [
  { emptyDir: {} },
  { downwardAPI: {} },
  { configMap: { name: 'a' } },
  { csi: { driver: 'a.example.com' } },
  { persistentVolumeClaim: { claimName: 'a' } },
  { hostPath: { path: '/var/log' } },
  { nfs: { server: 'a', path: '/a' } },
  { gcePersistentDisk: { pdName: 'a' } },
  { azureFile: { secretName: 'a', shareName: 'a' } },
]
/** How often each field departs from a pod that every standard allows. Few do at a time, so that each one decides. */
const RARELY = 4

export const LEVELS = ['baseline', 'restricted']
export const VERSIONS = [
  'latest',
  'v1.7',
  'v1.18',
  'v1.21',
  'v1.22',
  'v1.24',
  'v1.26',
  'v1.28',
  'v1.30',
  'v1.31',
  'v1.33',
  'v1.40',
]

function sharedSettings(dice: Dice, isWindows: boolean) {
  const rarely = <T>(...values: T[]) => dice.maybe(RARELY, () => dice.pick(...values))
  if (isWindows) return { runAsNonRoot: rarely(true, false) }
  return {
    runAsNonRoot: rarely(true, false),
    runAsUser: rarely(0, 1000),
    seccompProfile: rarely(...PROFILES),
    appArmorProfile: rarely(...PROFILES),
    seLinuxOptions: rarely<object>(
      { type: 'container_t' },
      { type: 'container_engine_t' },
      { type: 'spc_t' },
      { user: 'a' },
      { role: 'a' },
      { level: 's0' },
    ),
  }
}

function container(dice: Dice, name: string, isWindows: boolean, hasUserNamespace: boolean) {
  const rarely = <T>(...values: T[]) => dice.maybe(RARELY, () => dice.pick(...values))
  const handler = () =>
    rarely<object>(
      { httpGet: { port: 80 } },
      { httpGet: { port: 80, host: 'a' } },
      { tcpSocket: { port: 80, host: 'a' } },
    )
  const privileged = rarely(true, false)
  const ofLinux = {
    privileged,
    allowPrivilegeEscalation: privileged || dice.chance(RARELY) ? dice.pick(true, undefined) : false,
    procMount: dice.maybe(hasUserNamespace ? 30 : 0, () => dice.pick('Unmasked', 'Default')),
    capabilities: {
      drop: dice.chance(RARELY) ? dice.pick([], ['NET_RAW'], ['all']) : ['ALL'],
      add: rarely(['NET_BIND_SERVICE'], ['CHOWN'], ['NET_RAW'], ['KILL', 'NET_ADMIN']),
    },
  }
  const handlers = () => ({
    [dice.pick('livenessProbe', 'readinessProbe', 'startupProbe')]: handler(),
    lifecycle: { [dice.pick('postStart', 'preStop')]: handler() },
  })
  return {
    name,
    image: 'app:1',
    ports: rarely([{ containerPort: 80 }], [{ containerPort: 80, hostPort: 80 }]),
    securityContext: { ...sharedSettings(dice, isWindows), ...(!isWindows && ofLinux) },
    ...(name !== 'init' && handlers()),
  }
}

export function securedPod(dice: Dice) {
  const rarely = <T>(...values: T[]) => dice.maybe(RARELY, () => dice.pick(...values))
  const isWindows = dice.chance(15)
  const hasUserNamespace = !isWindows && dice.chance(15)
  const isHostProcess = isWindows && dice.chance(15)
  const shared = sharedSettings(dice, isWindows)
  const ofLinux = {
    seccompProfile: shared.seccompProfile ?? dice.maybe(92, () => PROFILES[0]),
    sysctls: dice.maybe(12, () => [{ name: dice.pick(...SYSCTLS), value: '1' }]),
  }
  const annotations = {
    'container.apparmor.security.beta.kubernetes.io/app': isWindows
      ? undefined
      : rarely('unconfined', 'runtime/default', 'localhost/a'),
    [dice.pick('seccomp.security.alpha.kubernetes.io/pod', 'container.seccomp.security.alpha.kubernetes.io/app')]:
      rarely('unconfined', 'runtime/default', 'docker/default'),
  }
  const spec = {
    os: isWindows ? { name: 'windows' } : undefined,
    hostUsers: hasUserNamespace ? false : undefined,
    ...(!hasUserNamespace && {
      [isWindows ? 'hostNetwork' : dice.pick('hostNetwork', 'hostPID', 'hostIPC')]:
        isHostProcess || rarely(true, false),
    }),
    securityContext: {
      ...shared,
      runAsNonRoot: shared.runAsNonRoot ?? dice.maybe(92, () => true),
      ...(isWindows ? { windowsOptions: { hostProcess: isHostProcess } } : ofLinux),
    },
    initContainers: dice.maybe(25, () => [container(dice, 'init', isWindows, hasUserNamespace)]),
    containers: [container(dice, 'app', isWindows, hasUserNamespace)],
    volumes: dice.maybe(25, () => [{ name: 'data', ...dice.pick<object>(...VOLUMES) }]),
  }
  const namespace = `${dice.pick(...LEVELS)}-${dice.pick('latest', dice.pick(...VERSIONS)).replace('.', '-')}`
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'one', namespace, annotations }, spec }
}

/** Only claims of the first may grow. */
export const STORAGE_CLASSES = ['fast', 'slow']

const COUNTED = [
  ...[
    'pods',
    'services',
    'services.nodeports',
    'services.loadbalancers',
    'secrets',
    'configmaps',
    'persistentvolumeclaims',
  ],
  ...[
    'services',
    'secrets',
    'persistentvolumeclaims',
    'deployments.apps',
    'networkpolicies.networking.k8s.io',
    'resourceclaims.resource.k8s.io',
  ].map((name) => `count/${name}`),
  'fast.storageclass.storage.k8s.io/persistentvolumeclaims',
]

function claimSpec(dice: Dice) {
  return {
    accessModes: [dice.pick('ReadWriteOnce', 'ReadWriteOnce', 'ReadWriteMany')],
    storageClassName: dice.pick(...STORAGE_CLASSES, ''),
    volumeAttributesClassName: dice.maybe(30, () => 'gold'),
    resources: { requests: { storage: `${dice.int(1, 8)}Gi` } },
  }
}

function deviceRequest(dice: Dice, position: number) {
  const amount = () => ({
    deviceClassName: dice.pick('gpu', 'nic'),
    ...(dice.chance(10) ? { allocationMode: 'All' } : { count: dice.int(1, 3) }),
  })
  const alternatives = () => ({ firstAvailable: dice.list(1, 3, (rank) => ({ name: `way-${rank}`, ...amount() })) })
  return { name: `request-${position}`, ...(dice.chance(30) ? alternatives() : { exactly: amount() }) }
}

function serviceSpec(dice: Dice) {
  const type = dice.pick('ClusterIP', 'NodePort', 'LoadBalancer')
  const ports = dice.list(1, 2, (position) => ({ name: `port-${position}`, port: 80 + position }))
  return { type, ports, allocateLoadBalancerNodePorts: type === 'LoadBalancer' ? dice.pick(true, false) : undefined }
}

function countedObject(dice: Dice) {
  const labels = { app: 'a' }
  const spec = { containers: [{ name: 'app', image: 'app:1' }] }
  const claim = () => ({ apiVersion: 'v1', kind: 'PersistentVolumeClaim', spec: claimSpec(dice) })
  return dice.pick<() => object>(
    claim,
    claim,
    () => ({ apiVersion: 'v1', kind: 'Service', spec: serviceSpec(dice) }),
    () => ({ apiVersion: 'v1', kind: dice.pick('Secret', 'ConfigMap') }),
    () => ({
      apiVersion: 'resource.k8s.io/v1',
      kind: 'ResourceClaim',
      spec: { devices: { requests: dice.list(1, 2, (position) => deviceRequest(dice, position)) } },
    }),
    () =>
      dice.pick<object>(
        { apiVersion: 'v1', kind: 'Pod', spec },
        { apiVersion: 'networking.k8s.io/v1', kind: 'NetworkPolicy', spec: { podSelector: {} } },
        {
          apiVersion: 'apps/v1',
          kind: 'Deployment',
          spec: { replicas: 0, selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
        },
      ),
  )()
}

/** A namespace's policies, objects to create under them, and for each claim an edit to make afterwards. */
export function limitedNamespace(dice: Dice, index: number) {
  const namespace = `limited-${index}`
  const named = (name: string) => ({ metadata: { name, namespace } })
  const quota = (name: string, spec: object) => ({ apiVersion: 'v1', kind: 'ResourceQuota', ...named(name), spec })
  const hard = {
    ...Object.fromEntries(dice.some(2, 6, COUNTED).map((name) => [name, String(dice.int(0, 3))])),
    'requests.storage': dice.maybe(50, () => `${dice.int(4, 24)}Gi`),
    'slow.storageclass.storage.k8s.io/requests.storage': dice.maybe(40, () => `${dice.int(1, 10)}Gi`),
    'gpu.deviceclass.resource.k8s.io/devices': dice.maybe(70, () => String(dice.pick(2, 4, 6, 34))),
  }
  const scopeSelector = {
    matchExpressions: [{ scopeName: 'VolumeAttributesClass', operator: dice.pick('In', 'NotIn'), values: ['gold'] }],
  }
  const limits = [{ type: 'PersistentVolumeClaim', min: { storage: '2Gi' }, max: { storage: '7Gi' } }]
  const policies = [
    quota('all', { hard }),
    ...(dice.chance(25) ? [quota('scoped', { hard: { 'requests.storage': '8Gi' }, scopeSelector })] : []),
    ...(dice.chance(30) ? [{ apiVersion: 'v1', kind: 'LimitRange', ...named('range'), spec: { limits } }] : []),
  ]
  const writes = dice.list(14, 14, (position) => {
    const field = dice.pick('resources', 'resources', 'resources', 'accessModes', 'storageClassName')
    const edit = { [field]: claimSpec(dice)[field] }
    return { object: { ...countedObject(dice), ...named(`object-${position}`) }, isBound: dice.chance(80), edit }
  })
  return { namespace, policies, writes }
}

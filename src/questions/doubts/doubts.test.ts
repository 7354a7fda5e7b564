import { describe, expect, test } from 'vitest'
import { hpa } from '../../../test/fixtures/autoscalers.js'
import * as gangs from '../../../test/fixtures/gangs.js'
import {
  budget,
  container,
  deployment,
  doubtCodes,
  dumped,
  fromServer,
  job,
  limitRange,
  node,
  nodes,
  object,
  ownedBy,
  placed,
  planned,
  pod,
  priorityClass,
  simulated,
  snapshotted,
  spread,
  statefulSet,
  stored,
  withMetadata,
  without,
  workload,
} from '../../../test/fixtures/objects.js'
import { GPU_KINDS, gpus, ONE_GPU } from '../../../test/fixtures/running.js'
import { bound, CLAIM_SPEC, csiNode, mounting, storageClass } from '../../../test/fixtures/storage.js'
import { fit as askFit, check, survive, why } from '../../index.js'

const web = stored(deployment('web', 2), 'n1', 'n2')
const one = (spec) => pod('one', spec)
const drain = (cluster) => simulated(cluster, { drain: { node: 'n1' } })
const namespace = (name, labels) => withMetadata(object('v1', 'Namespace', name), { labels })
const enforcing = (level) => namespace('default', { 'pod-security.kubernetes.io/enforce': level })
const scheduledBy = (fields, spec) =>
  planned(nodes(2), one(spec), {
    schedulerConfig: { apiVersion: 'kubescheduler.config.k8s.io/v1', kind: 'KubeSchedulerConfiguration', ...fields },
  })
const filtering = (name) => ({ profiles: [{ plugins: { filter: { enabled: [{ name }] } } }] })
const extender = { filterVerb: 'filter', managedResources: [{ name: 'example.com/fpga' }] }
const fleet = object('example.com/v1', 'Fleet', 'fleet')
const autoscaled = (minReplicas) =>
  planned([nodes(2), placed(ownedBy(fleet, one()), 'n1')], hpa(fleet, minReplicas, 20))
const trains = (cluster, spec) => planned(cluster, gangs.workers('train', 1, 1, spec))
const placedByVolcano = placed(pod('earlier', { schedulerName: 'volcano' }), 'n1')
const volcano = (objects, spec) => trains(dumped([nodes(1), placedByVolcano, objects].flat()), spec)
const batch = stored(job('batch'), 'n1')
const mountsData = (objects) => planned(dumped([nodes(1), objects].flat()), one(mounting('data')))
const database = statefulSet('db', 1, {}, { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: CLAIM_SPEC }] })
const movesDatabase = (objects) =>
  simulated([nodes(2), storageClass('fast'), objects], [{ apply: [database] }, { at: 60, drain: { node: 'n1' } }])
const inGroup = (priorityClassName) =>
  pod('member', { cpu: 4, priorityClassName, schedulingGroup: { podGroupName: 'g' } })
const group = object('scheduling.k8s.io/v1alpha2', 'PodGroup', 'g', {
  spec: { schedulingPolicy: { gang: { minCount: 1 } } },
})
function queued(replicas) {
  const { spec, ...rest } = deployment('web', replicas)
  spec.template.metadata.labels['kueue.x-k8s.io/queue-name'] = 'q'
  return { ...rest, spec }
}
const zoneless = withMetadata(node('n1'), { labels: {} })

// Each row has a question that raises the doubt, and the nearest one that does not.
test.each([
  ['no-pods', () => planned(fromServer(nodes(1)), one()), () => planned(nodes(1), one())],
  ['one-namespace', () => planned(fromServer([nodes(2), web]), one()), () => planned(dumped([nodes(2), web]), one())],
  [
    'no-budgets',
    () => drain(dumped([nodes(2), web])),
    () => drain(dumped([nodes(2), web, budget('other', { minAvailable: 1 })])),
  ],
  [
    'no-budgets',
    () => drain(dumped([nodes(2), web])),
    () => simulated(dumped([nodes(2), web]), { fail: { node: 'n1' } }),
  ],
  [
    'no-budgets',
    () => drain(snapshotted(dumped([nodes(2), web]))),
    () => drain(snapshotted([nodes(2), web], { source: 'live', kinds: { PodDisruptionBudget: 'listed' } })),
  ],
  [
    'no-nodes',
    () => check({ changes: [one()], cluster: [namespace('default')], failOn: ['warning'] }),
    () => check({ changes: [one()], cluster: [namespace('default')] }),
  ],
  [
    'unread-file',
    () => planned(snapshotted(nodes(1), { unreadFiles: ['a.json'] }), one()),
    () => planned(snapshotted(nodes(1)), one()),
  ],
  [
    'absent-node',
    () => survive({ cluster: [node('n1'), node('n3'), ...web], each: 'node' }),
    () => planned([node('n1'), web], one()),
  ],
  [
    'assumed-namespace',
    () => planned([nodes(1), namespace('shop')], one(), { namespace: 'shpo' }),
    () => planned([nodes(1), namespace('shop')], one(), { namespace: 'shpo', createNamespace: true }),
  ],
  [
    'assumed-namespace',
    () => planned([nodes(1), withMetadata(placed(one(), 'n1'), { namespace: 'shop' })], one(), { namespace: 'shpo' }),
    () => planned([nodes(1), namespace('shop')], [one(), namespace('new')], { namespace: 'new' }),
  ],
  [
    'absent-node',
    () => planned(dumped([node('n1'), web]), deployment('api', 1, spread('web'))),
    () => planned(dumped([node('n1'), web]), deployment('api', 1)),
  ],
  [
    'custom-resource',
    () => planned(nodes(1), object('acid.zalan.do/v1', 'postgresql', 'db', { spec: { numberOfInstances: 3 } })),
    () => planned(nodes(1), object('kyverno.io/v1', 'ClusterPolicy', 'a', { spec: { pattern: container() } })),
  ],
  [
    'kueue',
    () => planned([nodes(2), stored(queued(1), 'n1')], queued(2)),
    () => planned([nodes(2), stored(queued(1), 'n1')], queued(1)),
  ],
  ['storage-not-in-dump', () => mountsData([]), () => mountsData(bound('data'))],
  [
    'devices-absent',
    () => planned(dumped([nodes(1), GPU_KINDS]), one(ONE_GPU)),
    () => planned(dumped([nodes(1), GPU_KINDS, gpus('n1', 1)]), one(ONE_GPU)),
  ],
  [
    'group-not-in-dump',
    () => planned(dumped(nodes(1)), inGroup()),
    () => planned(dumped(nodes(1)), [group, inGroup()]),
  ],
  ['unknown-scheduler', () => trains(dumped(nodes(1))), () => volcano([])],
  [
    'unknown-scheduler',
    () => trains(snapshotted(dumped(nodes(1)))),
    () => trains(dumped([...nodes(1), gangs.queue('default')])),
  ],
  [
    'assumed-queue',
    () => volcano([], { queue: 'research' }),
    () => volcano(gangs.queue('research'), { queue: 'research' }),
  ],
  [
    'inferred-owner',
    () => simulated(dumped([nodes(2), without(batch, 'Job')]), { fail: { node: 'n1' } }),
    () => simulated(dumped([nodes(2), batch]), { fail: { node: 'n1' } }),
  ],
  [
    'unlabelled-nodes',
    () => survive({ cluster: [zoneless, node('n2'), ...web], each: 'zone' }),
    () => survive({ cluster: [zoneless, node('n2')], each: 'zone' }),
  ],
  ['assumed-volume-topology', () => movesDatabase([]), () => movesDatabase([csiNode('n1'), csiNode('n2')])],
  ['assumed-volume-topology', () => movesDatabase([]), () => planned([nodes(2), storageClass('fast')], database)],
  [
    'assumed-profile',
    () => scheduledBy({ profiles: [{ schedulerName: 'mine' }] }),
    () => scheduledBy({ profiles: [{ schedulerName: 'mine' }] }, { schedulerName: 'mine' }),
  ],
  [
    'scheduler-extender',
    () => scheduledBy({ extenders: [{ filterVerb: 'filter' }] }),
    () => scheduledBy({ extenders: [extender] }),
  ],
  [
    'scheduler-extender',
    () => scheduledBy({ extenders: [{ filterVerb: 'filter' }] }),
    () => scheduledBy({ extenders: [{ prioritizeVerb: 'score' }] }),
  ],
  ['unknown-plugin', () => scheduledBy(filtering('Coscheduling')), () => scheduledBy(filtering('NodePorts'))],
  [
    'pod-security',
    () => drain([nodes(2), enforcing('restricted'), web]),
    () => drain([nodes(2), enforcing('baseline'), web]),
  ],
  [
    'no-service-accounts',
    () => planned(dumped(nodes(1)), one({ serviceAccountName: 'robot' })),
    () => planned(dumped(nodes(1)), [one({ serviceAccountName: 'robot' }), object('v1', 'ServiceAccount', 'robot')]),
  ],
  [
    'orphans',
    () =>
      planned([nodes(1), withMetadata(workload('ReplicaSet', 'a', 0), { labels: { app: 'a' } })], deployment('a', 1)),
    () =>
      planned([nodes(1), withMetadata(workload('ReplicaSet', 'a', 0), { labels: { app: 'b' } })], deployment('a', 1)),
  ],
  [
    'unknown-controller',
    () => drain([nodes(2), placed(ownedBy(object('example.com/v1', 'Fleet', 'fleet'), one()), 'n1')]),
    () => drain([nodes(2), placed(ownedBy(object('example.com/v1', 'Fleet', 'fleet'), one()), 'n2')]),
  ],
  ['pod-autoscaler', () => autoscaled(20), () => autoscaled(1)],
  [
    'autoscaler',
    () => planned([node('n1', { labels: { 'karpenter.sh/nodepool': 'a' } })], one({ cpu: 9 })),
    () => planned([node('n1', { labels: { 'karpenter.sh/nodepool': 'a' } })], one()),
  ],
  [
    'kueue',
    () => planned(nodes(1), withMetadata(job('a'), { labels: { 'kueue.x-k8s.io/queue-name': 'q' } })),
    () => planned(nodes(1), job('a')),
  ],
  [
    'volcano-configuration',
    () => volcano(object('v1', 'ConfigMap', 'volcano', { data: { 'volcano-scheduler.conf': 'actions: elect' } })),
    () => volcano(object('v1', 'ConfigMap', 'volcano', { data: { other: 'actions: elect' } })),
  ],
  [
    'network-topology',
    () => volcano([], { networkTopology: { mode: 'hard' } }),
    () => volcano([], { networkTopology: { mode: 'soft' } }),
  ],
  [
    'gang-preemption',
    () => planned([nodes(2), web, priorityClass('high', 9)], [group, inGroup('high')]),
    () => planned([nodes(2), web], [group, inGroup()]),
  ],
])('%s is raised only where it could change the verdict (%#)', (code, doubted, settled) => {
  const result = doubted()
  expect([result.ok, doubtCodes(result)]).toEqual([false, [code]])
  expect(doubtCodes(settled())).toEqual([])
})

test('to accept that Volcano is installed is not to accept a queue that the dump lacks', () => {
  const train = gangs.workers('train', 1, 1, { queue: 'research' })
  const { ok, doubts } = planned(dumped(nodes(1)), train, { allow: ['unknown-scheduler'] })
  expect([ok, doubts.filter(({ allowed }) => !allowed)]).toMatchObject([false, [{ code: 'assumed-queue' }]])
})

describe('a dump of nodes only', () => {
  const cluster = fromServer(nodes(2))
  const changes = [one()]

  test.each([
    ['plan', (more) => planned(cluster, changes, more)],
    ['simulate', (more) => simulated(cluster, { drain: { node: 'n1' } }, more)],
    ['why', (more) => why({ cluster, ...more })],
    ['why of a new pod', (more) => why({ cluster, changes, ...more })],
    ['survive', (more) => survive({ cluster, each: 'node', ...more })],
    ['fit', (more) => askFit({ cluster, changes, ...more })],
    ['fit of nodes', (more) => askFit({ cluster, changes, addNode: 'n1', ...more })],
  ])('is no all-clear from %s, unless that is allowed', (_, ask) => {
    const doubt = { code: 'no-pods', message: expect.stringContaining('every namespace') }
    expect(ask({})).toMatchObject({ ok: false, findings: [], doubts: [doubt] })
    expect(ask({ allow: ['no-pods'] })).toMatchObject({ ok: true, doubts: [{ ...doubt, allowed: true }] })
  })

  test('is no doubt about a change that places nothing', () => {
    expect(planned(cluster, [object('v1', 'ConfigMap', 'a'), limitRange({ max: { cpu: 1 } })]).ok).toBe(true)
  })
})

test('a doubt names the workloads that it is about, and leaves the others their verdict', () => {
  const needy = deployment('needy', 1, container({ envFrom: [{ secretRef: { name: 'keys' } }] }))
  expect(planned(dumped(nodes(1)), [needy, deployment('plain', 1)])).toMatchObject({
    doubts: [{ code: 'config-not-in-dump', workloads: ['default/needy'] }],
    workloads: [{ verdict: 'unknown' }, { verdict: 'ok' }],
  })
})

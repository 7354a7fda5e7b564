import { describe, expect, test } from 'vitest'
import {
  deployment,
  doubtCodes,
  dumped,
  findingCodes,
  judged,
  limitRange,
  messagesOf,
  named,
  nodes,
  object,
  placed,
  planned,
  pod,
  quota,
  simulated,
  snapshotted,
  statefulSet,
  stored,
  without,
} from '../../../test/fixtures/objects.js'
import { GPU_KINDS, gpus, ONE_GPU } from '../../../test/fixtures/running.js'
import { bound, CLAIM_SPEC, claim, csiNode, sized, storageClass } from '../../../test/fixtures/storage.js'
import { why } from '../../index.js'

const codesOf = (result) => [...findingCodes(result), ...doubtCodes(result)]
const using = (hard, used) => ({ ...quota(hard), status: { used } })
const secret = (name) => object('v1', 'Secret', name)
const service = (name, spec) => object('v1', 'Service', name, { spec })
const DEVICES = 'gpu.deviceclass.resource.k8s.io/devices'
const devices = (request) =>
  object('resource.k8s.io/v1', 'ResourceClaim', 'gpu', {
    spec: { devices: { requests: [{ name: 'gpu', ...request }] } },
  })
const claimRange = (bounds) => limitRange({ type: 'PersistentVolumeClaim', ...bounds })

test.each([
  [
    'storage',
    [quota({ 'requests.storage': '15Gi' }), claim('old')],
    claim('new'),
    'needs 10Gi of requests.storage, and 10Gi of 15Gi',
  ],
  ['storage that just fits', [quota({ 'requests.storage': '20Gi' }), claim('old')], claim('new'), undefined],
  [
    'claims of a class',
    [quota({ 'fast.storageclass.storage.k8s.io/persistentvolumeclaims': 0 })],
    claim('new'),
    '0 of 0',
  ],
  [
    'claims of another class',
    [quota({ 'slow.storageclass.storage.k8s.io/persistentvolumeclaims': 0 })],
    claim('new'),
    undefined,
  ],
  [
    'the size of a claim',
    [claimRange({ max: { storage: '5Gi' } })],
    claim('new'),
    'at most 5Gi storage, but its request is 10Gi',
  ],
  ['a claim that has not changed', [claimRange({ min: { storage: '50Gi' } }), claim('old')], claim('old'), undefined],
  ['Secrets', [quota({ secrets: 1 }), secret('old')], secret('new'), 'Secret new needs 1 of secrets'],
  ['a Secret that exists', [quota({ secrets: 0 }), secret('old')], secret('old'), undefined],
  ['Deployments', [quota({ 'count/deployments.apps': 0 })], deployment('web', 1), 'count/deployments.apps'],
  [
    'an unknown kind',
    [quota({ 'count/ingresses.networking.k8s.io': 0 })],
    object('networking.k8s.io/v1', 'Ingress', 'a'),
    'ingresses',
  ],
  [
    'a Service that becomes a LoadBalancer',
    [quota({ 'services.loadbalancers': 0 }), service('a', {})],
    service('a', { type: 'LoadBalancer' }),
    'loadbalancers',
  ],
  [
    'node ports',
    [quota({ 'services.nodeports': 1 })],
    service('a', { type: 'NodePort', ports: [{ port: 1 }, { port: 2 }] }),
    'needs 2',
  ],
  [
    'all devices',
    [quota({ [DEVICES]: 31 })],
    devices({ exactly: { deviceClassName: 'gpu', allocationMode: 'All' } }),
    'needs 32',
  ],
  ['pods of a scope', [quota({ 'count/secrets': 0 }, { scopes: ['BestEffort'] })], secret('new'), undefined],
])('a limit on %s judges an applied object', (_, objects, change, message) => {
  const { workloads } = planned([nodes(1), objects].flat(), change)
  expect(workloads.flatMap(messagesOf)).toEqual(message ? [expect.stringContaining(message)] : [])
})

test.each([
  ['has room', using({ secrets: 3 }, { secrets: 2 }), []],
  ['is full, perhaps with this very object', using({ secrets: 2 }, { secrets: 2 }), ['config-not-in-dump']],
  ['allows none', using({ secrets: 0 }, { secrets: 0 }), ['refused']],
  ['has no status', quota({ secrets: 3 }), ['config-not-in-dump']],
])('for a kind that the dump lacks, a quota that %s', (_, limit, codes) => {
  expect(codesOf(planned(dumped([nodes(1), limit]), secret('new')))).toEqual(codes)
})

describe('what a controller makes', () => {
  const storage = [nodes(1), csiNode('n1'), storageClass('fast')].flat()
  const database = (replicas) =>
    statefulSet(
      'db',
      replicas,
      { cpu: 0 },
      { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: CLAIM_SPEC }] },
    )
  const scratch = { cpu: 0, volumes: [{ name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: CLAIM_SPEC } } }] }
  const withGpus = [...nodes(1), ...GPU_KINDS, gpus('n1', 4)]

  test.each([
    ["a StatefulSet's claims", [...storage, quota({ 'requests.storage': '25Gi' })], database(3), 2, '20Gi of 25Gi'],
    ['their size', [...storage, claimRange({ max: { storage: '1Gi' } })], database(3), 0, 'at most 1Gi'],
    [
      'ephemeral claims',
      [...storage, quota({ persistentvolumeclaims: 1 })],
      deployment('web', 3, scratch),
      1,
      '1 of 1',
    ],
    ['devices', [...withGpus, quota({ [DEVICES]: 2 })], deployment('train', 3, ONE_GPU), 2, '2 of 2'],
    [
      'claims that the dump lacks',
      dumped([storage, using({ persistentvolumeclaims: 3 }, { persistentvolumeclaims: 2 })]),
      database(2),
      1,
      '3 of 3',
    ],
  ])('is limited: %s', (_, cluster, change, placedPods, message) => {
    const [workload] = planned(cluster, change).workloads
    expect([workload.placed, messagesOf(workload)[0]]).toEqual([placedPods, expect.stringContaining(message)])
  })

  test.each([
    ['ephemeral claims', [...storage, quota({ persistentvolumeclaims: 2 })], scratch],
    ['devices', [...withGpus, quota({ [DEVICES]: 2 })], ONE_GPU],
  ])('a pod that goes gives back its %s', (_, cluster, spec) => {
    const version = (image) =>
      deployment('web', 2, { ...spec, image }, { strategy: { rollingUpdate: { maxUnavailable: 1 } } })
    const result = simulated(cluster, [{ apply: [version('app:1')] }, { at: 100, apply: [version('app:2')] }])
    expect(named(result, 'web')).toMatchObject({ rollout: 'complete', updated: 2 })
  })

  test.each([
    [
      'ephemeral claim',
      [...storage, quota({ persistentvolumeclaims: 0 })],
      scratch,
      quota({ persistentvolumeclaims: 1 }),
    ],
    ['device', [...withGpus, quota({ [DEVICES]: 0 })], ONE_GPU, quota({ [DEVICES]: 1 })],
  ])('a Pending pod waits for its %s until the quota is raised', (_, objects, spec, raised) => {
    const cluster = [...objects, placed(pod('one', spec))]
    expect(why({ cluster }).pods).toMatchObject([{ verdict: 'refused' }])
    expect(named(simulated(cluster, []), 'one').verdict).toBe('short')
    expect(named(planned(cluster, raised), 'one').verdict).toBe('ok')
  })

  const web = stored(deployment('web', 2), 'n1', 'n2')
  const SETS = 'count/replicasets.apps'

  test.each([
    ['listed', [nodes(2), web, quota({ [SETS]: 1 })]],
    ['only counted', dumped([nodes(2), without(web, 'ReplicaSet'), using({ [SETS]: 1 }, { [SETS]: 1 })])],
  ])('a rollout stalls without room for its ReplicaSet, where those are %s', (_, cluster) => {
    const change = deployment('web', 2, { image: 'app:2' })
    const message = `ResourceQuota quota: the new ReplicaSet needs 1 of ${SETS}, and 1 of 1 is used`
    expect(named(planned(cluster, change), 'web')).toMatchObject({
      rollout: 'stalled',
      problems: [{ code: 'quota', message }],
    })
    expect(judged(cluster, change)).toMatchObject({ verdict: 'refused', message })
  })
})

describe('an edit of a claim', () => {
  const growing = storageClass('fast', { allowVolumeExpansion: true })
  const [data, disk] = bound('data')
  const resizing = { ...data, status: { phase: 'Bound', capacity: { storage: '5Gi' } } }
  const waiting = storageClass('fast', { allowVolumeExpansion: true, volumeBindingMode: 'WaitForFirstConsumer' })

  test.each([
    ['that changes nothing', [data], sized('10240Mi'), undefined],
    ['that grows it', [data, growing], sized('20Gi'), undefined],
    ['in a class that cannot', [data, storageClass('fast')], sized('20Gi'), 'does not set allowVolumeExpansion'],
    ['past a quota', [data, growing, quota({ 'requests.storage': '15Gi' })], sized('20Gi'), 'needs 10Gi'],
    ['while it is unbound', [claim('data'), waiting], sized('20Gi'), 'while the claim is not bound'],
    ['that shrinks it', [data, growing], sized('8Gi'), 'cannot shrink from 10Gi to 8Gi'],
    ['that takes back part of an expansion', [resizing, growing], sized('8Gi'), undefined],
    ['to its class', [data], { storageClassName: 'slow' }, 'cannot change from fast to slow'],
    ['to its access modes', [data], { accessModes: ['ReadWriteMany'] }, 'spec.accessModes'],
    ['to its volume', [data], { volumeName: 'other' }, 'spec.volumeName'],
    ['to its volume mode', [data], { volumeMode: 'Block' }, 'spec.volumeMode'],
  ])('%s', (_, objects, spec, message) => {
    const { workloads } = planned(
      [nodes(1), objects[0].spec.volumeName ? disk : [], objects].flat(),
      claim('data', spec),
    )
    expect(workloads.flatMap(messagesOf)).toEqual(message ? [expect.stringContaining(message)] : [])
  })

  test.each([
    ['a dump lacks its class', dumped([nodes(1), data, disk])],
    [
      'an older snapshot has it',
      snapshotted([nodes(1), data, disk, storageClass('fast')], { lacksAdmissionFields: true }),
    ],
  ])('that grows it is in doubt if %s', (_, cluster) => {
    expect(codesOf(planned(cluster, claim('data', sized('20Gi'))))).toEqual(['storage-not-in-dump'])
  })
})

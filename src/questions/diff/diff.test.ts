import { describe, expect, test } from 'vitest'
import {
  budget,
  changing,
  container,
  daemonSet,
  deployment,
  doubtCodes,
  dumped,
  findingCodes,
  job,
  limitRange,
  node,
  nodes,
  noteCodes,
  object,
  ownedBy,
  placed,
  pod,
  priorityClass,
  quota,
  snapshotted,
  spread,
  statefulSet,
  stored,
  UNREADY,
  withMetadata,
  without,
} from '../../../test/fixtures/objects.js'
import { GPU_KINDS, gpus, ONE_GPU } from '../../../test/fixtures/running.js'
import { bound, claim, HOST, mounting, storageClass, within } from '../../../test/fixtures/storage.js'
import { diff } from '../../index.js'
import { Notes } from '../../kube/notes.js'
import { clusterOf } from '../../library/inputs.js'
import { REGISTRY } from '../../registry.js'
import { SEARCH_LIMITS } from './blame.js'
import { diff as diffWithLimits } from './diff.js'

const PENDING = undefined
const ask = (before, after, options = {}) => diff({ before: before.flat(2), after: after.flat(2), ...options })
const summaries = ({ changes }) => changes.map(({ summary }) => summary)
const blamed = ({ stranded }) => Object.fromEntries(stranded.map((each) => [each.name, summaries(each)]))
const running = (name, spec, ...on) => stored(deployment(name, on.length, spec), ...on)
const web = (...on) => running('web', { cpu: 3 }, ...on)
const TAINT = { taints: [{ key: 'repair', effect: 'NoSchedule' }] }
const isPod = ({ kind }) => kind === 'Pod'
const editPods = (objects, edit) => objects.map((each) => (isPod(each) ? edit(each) : each))
const withSpec = (more) => (each) => ({ ...each, spec: { ...each.spec, ...more } })
const withReady = (target, status, lastTransitionTime) => ({
  ...target,
  status: { ...target.status, conditions: [{ type: 'Ready', status, lastTransitionTime }] },
})

describe('what has changed', () => {
  test('heartbeats, names of pods, images, env values and moves are no change', () => {
    const env = (value, image) => container({ image, env: [{ name: 'TOKEN', value }] })
    const before = [
      nodes(2).map((each) => withReady(each, 'True', '2030-01-01T00:00:00Z')),
      running('web', env('a', 'app:1'), 'n1'),
    ]
    const after = [
      nodes(2).map((each) =>
        withMetadata(withReady(each, 'True', '2030-01-02T00:00:00Z'), { annotations: { a: 'b' } }),
      ),
      editPods(running('web', env('b', 'app:2'), 'n2'), (each) => withMetadata(each, { name: 'web-other' })),
    ]
    expect(ask(before, after)).toMatchObject({ ok: true, changes: [], stranded: [] })
  })

  test.each([
    [nodes(40), nodes(40, TAINT), 'taint repair:NoSchedule added to 40 nodes of pool general (n1 and 39 more)'],
    [nodes(1, TAINT), nodes(1), 'taint repair:NoSchedule removed from node n1'],
    [
      nodes(1),
      nodes(1, { unschedulable: true, taints: [{ key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' }] }),
      'node n1 cordoned',
    ],
    [nodes(1), [withReady(node('n1'), 'Unknown')], 'node n1 became NotReady'],
    [nodes(1), nodes(1, { zone: 'b' }), 'label topology.kubernetes.io/zone a -> b changed on node n1'],
    [nodes(1), nodes(1, { cpu: '3500m' }), 'allocatable cpu fell from 4 to 3500m on node n1'],
    [nodes(1), nodes(3), '2 nodes of pool general (n2, n3) added'],
    [[node('a', { labels: { id: '1' } })], [node('b', { labels: { id: '2' } })], 'node a replaced'],
  ])('like changes to nodes are one line (%#)', (before, after, summary) => {
    expect(summaries(ask(before, after))).toEqual([summary])
  })

  const gpuSlice = (name, count) => withMetadata(gpus('n1', count), { name })
  test.each([
    [
      [budget('web', { minAvailable: 1 })],
      [budget('web', { minAvailable: 2 })],
      ['PodDisruptionBudget default/web: minAvailable 1 -> 2'],
    ],
    [[quota({ cpu: '4' })], [quota({ cpu: '4000m' })], []],
    [[], [priorityClass('gold', 5)], ['PriorityClass gold added']],
    [[gpuSlice('a', 2)], [gpuSlice('b', 2)], []],
    [[gpuSlice('a', 4)], [gpuSlice('b', 1)], ['3 gpu.example.com devices removed (n1)']],
    [[claim('data')], [bound('data')[0]], []],
    [running('web', {}, 'n1'), running('web', { cpu: 2 }, 'n1'), ['Deployment default/web: requests.cpu 1 -> 2']],
    [running('web', {}, 'n1'), running('web', {}, 'n1', 'n1'), ['Deployment default/web scaled from 1 to 2 (+1 cpu)']],
    [running('web', {}, 'n1'), [], ['Deployment default/web removed, with 1 pod']],
  ])('objects are compared by what scheduling reads (%#)', (before, after, expected) => {
    expect(summaries(ask([nodes(1), before], [nodes(1), after]))).toEqual(expected)
  })

  test('the Jobs of a CronJob are one workload', () => {
    const cron = object('batch/v1', 'CronJob', 'report', { spec: { jobTemplate: { spec: job('report').spec } } })
    const run = (name) => [nodes(1), cron, stored(ownedBy(cron, job(name)), 'n1')]
    expect(ask(run('report-1'), run('report-2')).changes).toEqual([])
  })

  test('the free room of each pool is compared', () => {
    const { pools } = ask([nodes(1)], [nodes(1), web('n1')])
    expect(pools[0].resources[0]).toMatchObject({ resource: 'cpu', freeBefore: 4000, free: 1000 })
  })
})

describe('which pods', () => {
  const huge = (name, ...on) => running(name, { cpu: 9 }, ...on)

  test('became Pending, no longer are, or were already', () => {
    const before = [nodes(1), huge('old', PENDING), huge('worse', PENDING), web(PENDING)]
    const result = ask(before, [nodes(1), huge('old', PENDING), huge('worse', PENDING, PENDING), web('n1')])
    const names = (list) => list.map(({ name }) => name)
    expect([result.stranded, result.recovered, result.alreadyShort].map(names)).toEqual([['worse'], ['web'], ['old']])
    expect(blamed(result)).toEqual({ worse: ['Deployment default/worse scaled from 1 to 2 (+9 cpu)'] })
    expect(result.findings).toMatchObject([{ code: 'pending', workloads: ['default/worse'] }])
  })

  test('old trouble alone is no finding', () => {
    expect(ask([nodes(1), huge('old', PENDING)], [nodes(2), huge('old', PENDING)]).ok).toBe(true)
  })

  test('a pod that only awaited the scheduler, and now fits nowhere, has become stranded', () => {
    expect(blamed(ask([nodes(1), web(PENDING)], [nodes(1, TAINT), web(PENDING)]))).toEqual({
      web: ['taint repair:NoSchedule added to node n1'],
    })
  })

  test('pods that a quota refuses count, and may be allowed', () => {
    const sides = [
      [nodes(2), quota({ pods: 1 }), web('n1')],
      [nodes(2), quota({ pods: 1 }), stored(deployment('web', 3, { cpu: 3 }), 'n1')],
    ]
    const result = ask(...sides)
    expect(findingCodes(result)).toEqual(['refused'])
    expect(result.stranded).toMatchObject([
      { after: { pending: 0, unmade: 2 }, message: expect.stringContaining('ResourceQuota') },
    ])
    expect(blamed(result)).toEqual({ web: ['Deployment default/web scaled from 1 to 3'] })
    expect(ask(...sides, { allow: ['refused'] }).ok).toBe(true)
  })

  test('a namespace or a selector narrows the workloads, but not the causes', () => {
    const elsewhere = (objects) => objects.map((each) => withMetadata(each, { namespace: 'other' }))
    const sides = [
      [nodes(1), web('n1')],
      [nodes(1), web(PENDING), elsewhere(running('hog', { cpu: 4 }, 'n1'))],
    ]
    const expected = { web: ['Deployment other/hog added, with 1 pod (+4 cpu)'] }
    expect(blamed(ask(...sides, { namespace: 'default' }))).toEqual(expected)
    expect(blamed(ask(...sides, { selector: 'app in (web)' }))).toEqual(expected)
    expect(ask(...sides, { namespace: 'other' }).ok).toBe(true)
    expect(() => ask(...sides, { namespace: 'othre' })).toThrow('did you mean "other"')
    expect(() => ask(...sides, { selector: 'app=nobody' })).toThrow('has a workload with app=nobody')
    expect(() => ask(...sides, { selector: '=' })).toThrow('a label selector')
  })
})

describe('the change that did it', () => {
  const SSD = { labels: { disk: 'ssd' } }
  const onSsd = (...on) => running('web', { cpu: 3, nodeSelector: SSD.labels }, ...on)

  test('two changes that each suffice are both named', () => {
    const result = ask([nodes(1, SSD), onSsd('n1')], [nodes(1, { ...TAINT, zone: 'b' }), onSsd(PENDING)])
    expect(blamed(result).web).toEqual([
      'taint repair:NoSchedule added to node n1',
      'label disk=ssd removed from node n1',
    ])
    expect(result.stranded[0].sufficient).toBe(true)
  })

  test('of two that it took together, the one on the node of the pod is named, and the other beside it', () => {
    const result = ask(
      [nodes(2), web('n1')],
      [node('n1', TAINT), node('n2'), web(PENDING), running('hog', { cpu: 4 }, 'n2')],
    )
    expect(result.stranded).toMatchObject([
      {
        changes: [{ summary: 'taint repair:NoSchedule added to node n1' }],
        sufficient: false,
        alternative: [{ summary: 'Deployment default/hog added, with 1 pod (+4 cpu)' }],
      },
    ])
  })

  test('a scale-up is not put down to the loss of a node that had no room for it either', () => {
    const db = (on) => running('db', { cpu: 3 }, on)
    const result = ask([nodes(2), web('n1'), db('n2')], [nodes(1), web('n1', PENDING), db(PENDING)])
    expect(blamed(result)).toEqual({
      db: ['node n2 removed'],
      web: ['Deployment default/web scaled from 1 to 2 (+3 cpu)'],
    })
  })

  test('a scale-up that would have fitted is put down to what took the room', () => {
    const result = ask([nodes(2), web('n1')], [node('n1'), node('n2', TAINT), web('n1', PENDING)])
    expect(blamed(result)).toEqual({ web: ['taint repair:NoSchedule added to node n2'] })
    expect(result.stranded[0].alternative).toMatchObject([{ summary: expect.stringContaining('scaled') }])
  })

  test('a Job that has only taken over the devices of another is not blamed', () => {
    const withGpu = (name) => {
      const results = [{ request: 'gpu', driver: 'gpu.example.com', pool: 'n1', device: 'gpu-0' }]
      const status = { allocation: { devices: { results } }, reservedFor: [{ resource: 'pods', name: `${name}-0` }] }
      const held = object('resource.k8s.io/v1', 'ResourceClaim', name, { spec: {}, status })
      return [held, ...stored(job(name, {}, { resourceClaims: [{ name: 'gpu', resourceClaimName: name }] }), 'n1')]
    }
    const cluster = [nodes(1), GPU_KINDS, gpus('n1', 1)]
    const result = ask([...cluster, withGpu('a')], [...cluster, withGpu('b'), running('train', ONE_GPU, PENDING)])
    expect(blamed(result)).toEqual({ train: ['Deployment default/train added, with 1 pod (+1 cpu)'] })
  })

  const surging = (spec) => {
    const [owner, set, fresh] = running('web', spec, PENDING)
    const newSet = withMetadata(set, { name: 'web-new' })
    return [owner, newSet, ownedBy(newSet, withMetadata(fresh, { name: 'web-new-0' })), ...web('n1').slice(1)]
  }
  const pinnedDb = (on) =>
    [bound('data', within(HOST, 'n1')), stored(statefulSet('db', 1, mounting('data')), on)].flat()
  const agent = (spec, target) => {
    const matchFields = [{ key: 'metadata.name', operator: 'In', values: [target] }]
    const required = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchFields }] } }
    const objects = stored(daemonSet('agent', spec), 'n1', ...(target ? [PENDING] : []))
    return changing(objects, 'agent-1', withSpec({ affinity: { nodeAffinity: required } }))
  }
  const zoned = (...on) => running('web', spread('web'), ...on)
  const gang = (...on) => [
    object('scheduling.volcano.sh/v1beta1', 'PodGroup', 'train', { spec: { minMember: 2 } }),
    ...on.map((name, at) =>
      withMetadata(placed(pod(`train-${at}`, { cpu: 3, schedulerName: 'volcano' }), name), {
        annotations: { 'scheduling.k8s.io/group-name': 'train' },
      }),
    ),
  ]
  const unstated = (on, more) => editPods(running('web', container(), on), withSpec(more))
  const twoGpus = structuredClone(GPU_KINDS)
  twoGpus[1].spec.spec.devices.requests[0].exactly.count = 2

  test.each([
    [
      'Deployment default/web rolls out, which takes 1 extra pod (+3 cpu)',
      [nodes(1), web('n1')],
      [nodes(1), surging({ cpu: 3, image: 'app:2' })],
    ],
    ['Deployment default/web: requests.cpu 3 -> 5', [nodes(2), web('n1')], [nodes(2), surging({ cpu: 5 })]],
    ['Deployment default/web: requests.cpu 3 -> 2', [nodes(1), web('n1')], [nodes(1), surging({ cpu: 2 })]],
    ['node n1 replaced', [nodes(1), pinnedDb('n1')], [node('n2'), pinnedDb(PENDING)]],
    ['label disk=ssd removed from node n2', [nodes(1, SSD), onSsd('n1')], [node('n2'), onSsd(PENDING)]],
    ['node n2 added', [nodes(1), agent({})], [nodes(1), node('n2', { cpu: '500m' }), agent({}, 'n2')]],
    [
      'label disk=ssd added to node n2',
      [node('n1', SSD), node('n2', { cpu: '500m' }), agent({ nodeSelector: SSD.labels })],
      [node('n1', SSD), node('n2', { cpu: '500m', ...SSD }), agent({ nodeSelector: SSD.labels }, 'n2')],
    ],
    [
      'node n2 added',
      [nodes(1), zoned('n1', 'n1')],
      [nodes(1), node('n2', { zone: 'b', ...TAINT }), zoned('n1', PENDING)],
    ],
    ['node n2 removed', [nodes(2), gang('n1', 'n2')], [nodes(1), gang(PENDING, PENDING)]],
    [
      'StorageClass fast removed',
      [nodes(1), storageClass('fast'), claim('data'), running('web', mounting('data'), 'n1')],
      [nodes(1), claim('data'), running('web', mounting('data'), PENDING)],
    ],
    [
      'LimitRange default/limits added',
      [nodes(1), unstated('n1')],
      [
        nodes(1),
        limitRange({ defaultRequest: { cpu: 8 } }),
        unstated(PENDING, container({ resources: { requests: { cpu: 8 } } })),
      ],
    ],
    [
      'Deployment default/web has pods with requests.cpu 3 -> 5',
      [nodes(1), web('n1').filter(isPod)],
      [nodes(1), running('web', { cpu: 5 }, PENDING).filter(isPod)],
    ],
    [
      'ResourceClaimTemplate default/gpu: spec.devices.requests[gpu].exactly.count=2 added',
      [nodes(1), gpus('n1', 1), GPU_KINDS, running('web', ONE_GPU, 'n1')],
      [nodes(1), gpus('n1', 1), twoGpus, running('web', ONE_GPU, PENDING)],
    ],
    [
      'Deployment default/small has 1 pod on other nodes than before',
      [nodes(2), web('n1'), running('small', { cpu: 2 }, 'n2', 'n2')],
      [nodes(2), web(PENDING), running('small', { cpu: 2 }, 'n1', 'n2')],
    ],
    [
      'taint repair:NoSchedule added to node n1',
      [nodes(1), web('n1')],
      [
        nodes(1, TAINT),
        web(PENDING),
        withMetadata(web('n1').at(-1), { name: 'going', deletionTimestamp: '2030-01-01T00:00:00Z' }),
      ],
    ],
  ])('%s (%#)', (summary, before, after) => {
    expect(Object.values(blamed(ask(before, after)))).toEqual([[summary]])
  })

  test.each([
    ['Deployment default/gate scaled from 1 to 0', running('gate', {})],
    [
      'Deployment default/gate has no Ready pod',
      editPods(running('gate', {}, 'n2'), (each) => placed(each, 'n2', UNREADY)),
    ],
  ])('pods that a webhook refuses: %s', (summary, gate) => {
    const webhook = {
      name: 'gate.example.com',
      clientConfig: { service: { namespace: 'default', name: 'gate' } },
      rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
    }
    const cluster = [
      nodes(2),
      object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', 'gate', { webhooks: [webhook] }),
      object('v1', 'Service', 'gate', { spec: { selector: { app: 'gate' } } }),
    ]
    const lacking = stored(deployment('web', 1, { cpu: 3 }))
    expect(blamed(ask([cluster, web('n1'), running('gate', {}, 'n2')], [cluster, lacking, gate]))).toEqual({
      web: [summary],
    })
  })

  test('no change explains a pod that could not have come back before either, though undoing one makes room', () => {
    const cluster = [node('n1', TAINT), node('n2')]
    const batch = (name) => stored(job(name, {}, { cpu: 3 }), 'n2')
    const { stranded } = ask([cluster, web('n1'), batch('a')], [cluster, web(PENDING), batch('b')])
    expect(stranded).toMatchObject([
      { explanation: 'none', changes: [], message: expect.stringContaining('0/2 nodes') },
    ])
  })

  test('a Pending pod that fits is a finding with no change to blame', () => {
    expect(ask([nodes(1), web('n1')], [nodes(1), web(PENDING)])).toMatchObject({
      ok: false,
      stranded: [{ explanation: 'fits', message: null }],
    })
  })

  test('the pods of a scheduler that is not modelled are not searched for', () => {
    const other = (on) => running('web', { schedulerName: 'other' }, on)
    const result = ask([nodes(1), other('n1')], [nodes(1, TAINT), other(PENDING)])
    expect([result.stranded[0].explanation, doubtCodes(result)]).toEqual(['unknown', ['unknown-scheduler']])
  })

  test.each([{ trials: 2 }, { trialsOfOne: 2 }, { placements: 1 }])(
    'a search that is cut short says so: %j',
    (limit) => {
      const side = (objects) => ({ cluster: clusterOf(objects.flat(), new Notes(), undefined).entries })
      const { result } = diffWithLimits({
        registry: REGISTRY,
        before: side([nodes(1, SSD), onSsd('n1')]),
        after: side([nodes(1, { ...TAINT, zone: 'b' }), onSsd(PENDING)]),
        limits: { ...SEARCH_LIMITS, ...limit },
      })
      expect(result.stranded).toMatchObject([{ explanation: 'limit', changes: { length: 3 } }])
      expect(noteCodes(result)).toContain('search-limit')
    },
  )
})

describe('the two readings', () => {
  test('a kind that one does not list is neither deleted nor added', () => {
    const whole = dumped([nodes(1), web('n1'), budget('web', { minAvailable: 1 }), quota({ pods: 9 }), gpus('n1', 1)])
    const part = without(whole, 'PodDisruptionBudget', 'ResourceQuota', 'ResourceSlice', 'Deployment', 'ReplicaSet')
    for (const result of [ask(whole, part), ask(part, whole)]) {
      expect(result).toMatchObject({ ok: true, changes: [] })
      expect(noteCodes(result).filter((code) => code === 'not-compared')).toHaveLength(5)
    }
  })

  test('one that lists a kind and has none of it shows that they were deleted', () => {
    const listed = { source: 'live', kinds: { Node: 'listed', ResourceQuota: 'listed' } }
    const result = ask(dumped([nodes(1), quota({ pods: 9 })]), snapshotted(dumped(nodes(1)), listed))
    expect(summaries(result)).toEqual(['ResourceQuota default/quota removed'])
  })

  const lacking = stored(deployment('web', 2, { cpu: 3 }), 'n1')
  test.each([
    ['no-quotas', [nodes(2), web('n1', 'n2'), quota({ pods: 9 })], [nodes(2), lacking]],
    ['no-quotas', [nodes(2), web('n1', 'n2')], [nodes(2), lacking, quota({ pods: 1 })]],
    ['inferred-owner', [nodes(2), web('n1', 'n2')], [nodes(2), without(lacking, 'Deployment', 'ReplicaSet')]],
  ])('a kind that is not listed is the doubt %s where it matters (%#)', (code, before, after) => {
    expect(ask(dumped(before), dumped(after)).doubts).toMatchObject([{ code, workloads: ['default/web'] }])
  })

  test('pods that are missing for no known reason are a doubt, unless they were before too', () => {
    expect(doubtCodes(ask([nodes(2), web('n1', 'n2')], [nodes(2), lacking]))).toEqual(['unseen-refusal'])
    expect(ask([nodes(2), lacking], [nodes(2), lacking]).ok).toBe(true)
  })

  test('a dump without pods is a doubt, and its workloads are not taken for scaled down', () => {
    const whole = dumped([nodes(1), web('n1')])
    expect(ask(whole, without(whole, 'Pod'))).toMatchObject({
      ok: false,
      changes: [],
      doubts: [{ code: 'no-pods', message: expect.stringMatching(/^AFTER: /) }],
    })
  })

  const system = (uid) => withMetadata(object('v1', 'Namespace', 'kube-system'), { uid })
  const withUid = (name, uid) => withMetadata(node(name), { uid })
  test.each([
    [
      [system('a'), withUid('n1', '1')],
      [system('b'), withUid('n1', '1')],
    ],
    [[withUid('n1', '1')], [withUid('n2', '2')]],
  ])('two clusters are refused (%#)', (before, after) => {
    expect(() => ask(before, after)).toThrow('two clusters')
  })

  test('a node that was made again under its name is of the same cluster', () => {
    expect(ask([withUid('n1', '1'), withUid('n2', '2')], [withUid('n1', '1'), withUid('n2', '3')]).changes).toEqual([])
  })

  test('an error names the reading', () => {
    expect(() => ask(nodes(1), web('n1'))).toThrow(/^AFTER: the cluster has no nodes/)
    expect(() => ask([{ kind: 'Node' }], nodes(1))).toThrow('before[0]')
  })

  test('readings in the wrong order get a note', () => {
    const at = (time) => [withReady(node('n1'), 'True', time)]
    expect(noteCodes(ask(at('2030-01-02T00:00:00Z'), at('2030-01-01T00:00:00Z')))).toContain('reversed')
  })
})

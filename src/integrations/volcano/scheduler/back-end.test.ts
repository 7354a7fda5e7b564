import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import {
  job,
  members,
  node,
  nodes,
  podGroup,
  podSpec,
  pods,
  queue,
  run,
  task,
  workers,
} from '../../../../test/fixtures/gangs.js'
import { Devices } from '../../../cluster/devices/devices.js'

const urgent = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'urgent' }, value: 100 }
const elastic = (name, replicas, spec) => job(name, [task('worker', replicas, 1, { minAvailable: 1 })], spec)
const deployment = (replicas, spec, annotations) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web', annotations },
  spec: {
    replicas,
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, spec },
  },
})

describe('placement', () => {
  it.each([
    ['a gang that fits exactly starts', nodes(4, 4), [workers('a', 4, 2)], { a: 4 }],
    ['a gang that fits only in total gets nothing', nodes(3, 3, 3), [workers('a', 4, 2)], { a: 0 }],
    ['pods past the minimum fill what is left', nodes(4), [elastic('a', 6)], { a: 4 }],
    ['elastic jobs take turns', nodes(4, 4), [elastic('a', 8), elastic('b', 8)], { a: 4, b: 4 }],
    ['the older of two rivals wins', nodes(4), [workers('z', 3, 1), workers('a', 3, 1)], { z: 3, a: 0 }],
    [
      'priority beats age',
      [...nodes(4), urgent],
      [workers('z', 3, 1), workers('a', 3, 1, { priorityClassName: 'urgent' })],
      { z: 0, a: 3 },
    ],
    [
      'a queue of higher priority goes first',
      [...nodes(3, 3), queue('low'), queue('high', { priority: 1 })],
      [workers('a', 1, 2, { queue: 'low' }), workers('b', 2, '1500m', { queue: 'high' })],
      { a: 1, b: 2 },
    ],
    [
      'weights divide the cluster',
      [...nodes(4, 4), queue('light'), queue('heavy', { weight: 3 })],
      [elastic('a', 8, { queue: 'light' }), elastic('b', 8, { queue: 'heavy' })],
      { a: 2, b: 6 },
    ],
    [
      'what one queue does not want goes to the other',
      [...nodes(4, 4), queue('light'), queue('heavy', { weight: 3 })],
      [elastic('a', 8, { queue: 'light' }), elastic('b', 1, { queue: 'heavy' })],
      { a: 7, b: 1 },
    ],
    [
      "an idle queue's guarantee is withheld",
      [...nodes(4, 4), queue('idle', { guarantee: { resource: { cpu: 3 } } })],
      [elastic('a', 8)],
      { a: 5 },
    ],
    [
      'a job that asks for less than its task minimums is admitted for its first task',
      nodes(4),
      [job('a', [task('big', 1, 9), task('small', 2, 1)], { minAvailable: 1 })],
      { a: 0 },
    ],
    [
      'such a job starts without its other task',
      nodes(4),
      [job('a', [task('small', 2, 1), task('big', 1, 9)], { minAvailable: 1 })],
      { a: 2 },
    ],
    [
      'a task priority lets the large pod choose first',
      nodes(4, 1),
      [
        job('a', [
          task('small', 1, 1),
          {
            name: 'big',
            replicas: 1,
            template: { metadata: { annotations: { 'volcano.sh/task-priority': '1' } }, spec: podSpec(4) },
          },
        ]),
      ],
      { a: 2 },
    ],
    ['pods without requests are backfilled', nodes(1), [workers('a', 1, 1), workers('b', 3, 0)], { a: 1, b: 3 }],
    [
      'a PodGroup stands for its bare pods',
      nodes(4),
      [...members('g', 5, 1), podGroup('g', { minMember: 3 })],
      { g: 4 },
    ],
    [
      "kube-scheduler's pods take room from a gang",
      nodes(4),
      [workers('a', 3, 1), deployment(2, podSpec(1))],
      { a: 0, web: 2 },
    ],
    [
      'pods without a group go one by one',
      nodes(4),
      [deployment(5, podSpec(1, { schedulerName: 'volcano' }))],
      { web: 4 },
    ],
    [
      "an owner's annotation makes its pods a gang",
      nodes(3, 3),
      [deployment(3, podSpec(2, { schedulerName: 'volcano' }), { 'scheduling.volcano.sh/group-min-member': '3' })],
      { web: 0 },
    ],
    [
      'a task starts once the one that it depends on is ready',
      nodes(4),
      [job('a', [task('first', 1, 1), task('then', 2, 1, { dependsOn: { name: ['first'] } })], { minAvailable: 1 })],
      { a: 3 },
    ],
  ])('%s', (_, cluster, changes, placed) => {
    expect(run(cluster, changes).placed).toEqual(placed)
  })

  it('tries again when a node is added', () => {
    expect(run(nodes(3, 3), [workers('a', 3, 2)], { at: 60, apply: [node('new', 2)] }).placed.a).toBe(3)
  })

  it('admits a gang when the one that held it out is deleted', () => {
    const stuck = workers('stuck', 4, 2)
    const { placed } = run(nodes(3, 3, 3), [stuck, workers('small', 3, 1)], { at: 60, delete: [stuck] })
    expect(placed).toEqual({ small: 3, stuck: 0 })
  })
})

describe('what a gang waits for', () => {
  const together = {
    affinity: {
      podAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: [
          { topologyKey: 'zone', labelSelector: { matchLabels: { 'volcano.sh/job-name': 'a' } } },
        ],
      },
    },
  }

  it.each([
    [nodes(4), [workers('a', 5, 1)], /^not admitted by the cluster: it needs 5 cpu, .* up to 4800m /],
    [
      [...nodes(8), queue('q', { capability: { cpu: 2 } })],
      [workers('a', 3, 1, { queue: 'q' })],
      /^not admitted by queue q: it needs 3 cpu, and queue q may hold 2 \(its capability\)/,
    ],
    [
      [...nodes(8), queue('p'), queue('q')],
      [workers('a', 5, 1, { queue: 'p' }), ...members('b', 5, 1), podGroup('b', { minMember: 5, queue: 'q' })],
      /^gang needs 5, there is room for 3/,
    ],
    [
      [...nodes(8, 8), queue('p'), queue('q')],
      [workers('a', 9, 1, { queue: 'p' }), workers('b', 9, 1, { queue: 'q' })],
      /^over the share of queue p: the queue deserves 8 cpu .* needs 9, and the share covers 8/,
    ],
    [nodes(3, 3, 3), [workers('big', 4, 2), workers('a', 3, 1)], /^held out by stuck gang default\/big: /],
    [nodes(3, 3, 3), [workers('a', 4, 2)], /^gang needs 4, there is room for 3: .*a-worker-3 .* 3 Insufficient cpu\.$/],
    [
      nodes(4, 1),
      [job('a', [task('small', 1, 1), task('big', 1, 4)])],
      /^gang needs 2, greedy placement finds room for 1: .*A placement exists \(a-big-0 on n0, a-small-0 on n1\)/,
    ],
    [
      [node('n0', 2, { zone: 'x' }), node('n1', 2, { zone: 'y' }), node('n2', 2, { zone: 'y' })],
      [job('a', [task('worker', 2, 2, {}, together)])],
      /A placement exists \(a-worker-0 on n1, a-worker-1 on n2\)/,
    ],
    [nodes(4), [podGroup('a', { minMember: 3 }), ...members('a', 2, 1)], /^gang needs 3, it has 2/],
    [
      nodes(4),
      [podGroup('a', { minMember: 2 }), ...members('a', 2, 1).map((pod) => ({ ...pod, spec: podSpec(1) }))],
      /^gang needs 2, it has 0: a-member-0 lacks schedulerName: volcano/,
    ],
    [
      nodes(4),
      [job('a', [task('first', 1, 1), task('then', 1, 1, { dependsOn: { name: ['first'] } })])],
      /^gang needs 2, it has 1: task then gets no pods until first is ready/,
    ],
    [
      nodes(4),
      [job('a', [task('worker', 2, 1, {}, { schedulingGates: [{ name: 'hold' }] })])],
      /^gang needs 2, 0 may be scheduled/,
    ],
  ])('%#: %2$s', (cluster, changes, message) => {
    const { verdict, problems } = run(cluster, changes).named('a')
    expect(verdict).toBe('short')
    expect(problems).toMatchObject([{ code: 'gang', message: expect.stringMatching(message) }])
  })

  it('gives the causes for the next pod with the others in place', () => {
    const [{ causes }] = run(nodes(3, 3, 3), [workers('a', 4, 2)]).named('a').problems
    expect(causes).toMatchObject([{ nodes: ['n0', 'n1', 'n2'], details: ['needs 2 cpu; 1 of 3 is free'] }])
  })

  it.each([
    [[queue('other')], 'queue q does not exist'],
    [[queue('q', {}, 'Closed')], 'queue q is Closed'],
    [[queue('q'), queue('child', { parent: 'q' })], 'queue q has child queues'],
  ])('refuses a job for its queue: %2$s', (queues, message) => {
    const refused = run([...nodes(4), ...queues], [workers('a', 1, 1, { queue: 'q' })]).named('a')
    expect(refused).toMatchObject({ verdict: 'refused', placed: 0, apiVersion: 'batch.volcano.sh/v1alpha1' })
    expect(refused.problems[0].message).toContain(message)
  })

  it('finds no queue that a cluster written by hand lacks', () => {
    expect(run(nodes(4), [workers('a', 1, 1, { queue: 'q' })]).placed).toEqual({ a: 0 })
  })
})

describe("Kubernetes' own gangs", () => {
  const group = (schedulingPolicy) => ({
    apiVersion: 'scheduling.k8s.io/v1alpha2',
    kind: 'PodGroup',
    metadata: { name: 'g' },
    spec: { schedulingPolicy },
  })
  const inGroup = (count) => pods('p', count, podSpec(1, { schedulingGroup: { podGroupName: 'g' } }))

  it.each([
    [{ gang: { minCount: 5 } }, 5, 0, /^gang needs 5, there is room for 4/],
    [{ gang: { minCount: 3 } }, 2, 0, /^gang needs 3, it has 2/],
    [{ gang: { minCount: 3 } }, 5, 4, /^0\/1 nodes are available/],
    [{ basic: {} }, 5, 4, /^0\/1 nodes are available/],
  ])('%j with %i pods places %i', (policy, count, placed, message) => {
    const outcome = run(nodes(4), [group(policy), ...inGroup(count)])
    expect(outcome.placed).toEqual({ g: placed })
    expect(outcome.messageOf('g')).toMatch(message)
  })

  it('holds pods until their group exists', () => {
    expect(run(nodes(4), inGroup(1)).messageOf('p-0')).toMatch(/^PodGroup default\/g does not exist/)
    expect(run(nodes(4), inGroup(2), { at: 9, apply: [group({ gang: { minCount: 2 } })] }).placed.g).toBe(2)
  })

  it("takes each replica of a Workload's group on its own", () => {
    const workload = {
      apiVersion: 'scheduling.k8s.io/v1alpha1',
      kind: 'Workload',
      metadata: { name: 'w' },
      spec: { podGroups: [{ name: 'g', policy: { gang: { minCount: 2 } } }] },
    }
    const replica = (key) =>
      pods(key, 2, podSpec(1, { workloadRef: { name: 'w', podGroup: 'g', podGroupReplicaKey: key } }))
    const { placed } = run(nodes(3), [workload, ...replica('a'), ...replica('b')])
    expect(placed).toEqual({ 'a-0': 1, 'a-1': 1, 'b-0': 0, 'b-1': 0 })
  })
})

describe('a gang that does not start', () => {
  const dra = (kind, name, spec) => ({ apiVersion: 'resource.k8s.io/v1', kind, metadata: { name }, spec })
  const slice = (name) =>
    dra('ResourceSlice', name, { driver: 'd', nodeName: name, pool: { name }, devices: [{ name: 'a' }, { name: 'b' }] })
  const supplies = [
    dra('DeviceClass', 'gpu', {}),
    dra('ResourceClaimTemplate', 'gpu', {
      spec: { devices: { requests: [{ name: 'r', exactly: { deviceClassName: 'gpu' } }] } },
    }),
    {
      apiVersion: 'storage.k8s.io/v1',
      kind: 'StorageClass',
      metadata: { name: 'disk' },
      provisioner: 'disk.example.com',
      volumeBindingMode: 'WaitForFirstConsumer',
    },
  ]
  const claim = {
    spec: { storageClassName: 'disk', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  }
  const apart = { topologyKey: 'kubernetes.io/hostname', labelSelector: {} }
  const wants = fc.constantFrom(
    {},
    { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] },
    { volumes: [{ name: 'data', ephemeral: { volumeClaimTemplate: claim } }] },
    { affinity: { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [apart] } } },
  )
  const size = (most) => fc.integer({ min: 1, max: most })

  /** What the cluster holds, and what happened to all but the gang. */
  const traces = ({ sim: { cluster }, result }) => ({
    pods: cluster.nodes.map((each) => each.pods.map(({ key }) => key)),
    free: cluster.nodes.map((each) => cluster.index.resources.free('cpu', each)),
    devices: cluster.nodes.flatMap((each) => each.pods.map((pod) => cluster.part(Devices).devicesOf(pod))),
    volumes: cluster.objects.count('PersistentVolume'),
    events: result.events,
  })

  it('leaves no trace, and later pods land as if it had never come', () => {
    let partlyPlaced = 0
    const property = fc.property(
      fc.array(size(6), { minLength: 1, maxLength: 4 }),
      size(5),
      wants,
      size(6),
      (cpus, replicas, more, later) => {
        const cluster = [...nodes(...cpus), ...cpus.map((_, index) => slice(`n${index}`)), ...supplies]
        // The last task fits nowhere, but only after others have taken room, devices and volumes.
        const doomed = job('doomed', [
          task('worker', replicas, '500m', {}, more),
          task('last', 1, '1m', {}, { nodeSelector: { no: 'where' } }),
        ])
        const step = { at: 60, apply: [deployment(later, podSpec(1, more))] }
        const withGang = run(cluster, [doomed], step)
        expect(withGang.placed.doomed).toBe(0)
        expect(traces(withGang)).toEqual(traces(run(cluster, [], step)))
        if (/room for [1-9]/.test(run(cluster, [doomed]).messageOf('doomed'))) partlyPlaced++
      },
    )
    fc.assert(property, { seed: 6, numRuns: 16 })
    expect(partlyPlaced).toBeGreaterThan(8)
  })
})

import { describe, expect, it } from 'vitest'
import { fit as countFits, simulate } from '../../test/fixtures/engine.js'
import {
  apart,
  applied,
  GPU_KINDS,
  gpus,
  node,
  ONE_GPU,
  object,
  pod,
  podSpec,
  running,
  spread,
  stored,
  workload,
} from '../../test/fixtures/running.js'
import { applyStep } from './simulate.js'

const TWO = [node('n-a'), node('n-b', { zone: 'b', cpu: 8 })]
const ask = (objects, changes, more = {}) =>
  countFits({ cluster: stored([TWO, ...objects]), changes: applied(changes), ...more }).result

const DISKS = [
  object('storage.k8s.io/v1', 'StorageClass', 'local', { provisioner: 'kubernetes.io/no-provisioner' }),
  ...['pv-1', 'pv-2', 'pv-3'].map((name) =>
    object('v1', 'PersistentVolume', name, {
      spec: { storageClassName: 'local', accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' } },
      status: { phase: 'Available' },
    }),
  ),
]
const CLAIM = { storageClassName: 'local', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } }
const database = workload(
  'StatefulSet',
  'db',
  1,
  {},
  { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: CLAIM }] },
)
const quota = object('v1', 'ResourceQuota', 'small', { spec: { hard: { pods: 5 } } })
const urgent = object('scheduling.k8s.io/v1', 'PriorityClass', 'urgent', { value: 1000 })

describe('counting replicas', () => {
  it('counts no pods that would not start', () => {
    const needy = pod('needy', { volumes: [{ name: 'keys', secret: { secretName: 'absent' } }] })
    const { ok, fits, message } = ask([object('v1', 'Secret', 'other', {})], [needy], { max: 3 })
    expect([ok, fits, message]).toEqual([false, 0, expect.stringContaining('Secret default/absent')])
  })

  it.each([
    ['a pod', [], [pod('p')], 12, '2 Insufficient cpu'],
    ['a new Deployment, whatever its replicas', [], [workload('Deployment', 'web', 3)], 12, 'Insufficient cpu'],
    [
      'a Deployment beside its own pods',
      [running('Deployment', 'web', ['n-a'], apart('web'))],
      [workload('Deployment', 'web', 1, apart('web'))],
      1,
      'anti-affinity',
    ],
    ['a pod beside its namesake', [running('Pod', 'p', ['n-a'])], [pod('p')], 11, 'Insufficient cpu'],
    ['a spread Deployment', [], [workload('Deployment', 'web', 1, spread('web'))], 9, 'topology spread'],
    ['a StatefulSet with a volume each', [DISKS], [database], 3, 'unbound immediate'],
    [
      'a StatefulSet beside its own pods',
      [running('StatefulSet', 'db', ['n-a', 'n-b'])],
      [workload('StatefulSet', 'db', 2)],
      10,
      'Insufficient cpu',
    ],
    ['a pod with a device', [gpus('n-a', 2), gpus('n-b', 1)], [GPU_KINDS, pod('p', ONE_GPU)], 3, 'cannot allocate'],
    ['a pod under a quota', [quota, running('Pod', 'old', ['n-a'])], [pod('p')], 4, 'ResourceQuota small'],
    [
      'a pod that could preempt',
      [urgent, running('Pod', 'low', ['n-b'], { cpu: 8 })],
      [pod('p', { priorityClassName: 'urgent' })],
      4,
      'Insufficient cpu',
    ],
    ['a pod that names its node', [], [pod('p', { nodeName: 'n-a' })], 4, 'kubelet of n-a rejects'],
    ['a DaemonSet', [], [workload('DaemonSet', 'logs', undefined, { cpu: 5 })], 1, 'one pod on a node'],

    ['a pod that is too large', [], [pod('p', { cpu: 9 })], 0, 'Insufficient cpu'],
    ['a pod that is refused', [], [pod('p', { priorityClassName: 'absent' })], 0, 'absent'],
  ])('of %s', (_, objects, changes, fits, message) => {
    expect(ask(objects, changes)).toMatchObject({ ok: fits > 0, fits, message: expect.stringContaining(message) })
  })

  it("of a pod for Volcano doubts its queue's share", () => {
    const result = ask([], [pod('p', { schedulerName: 'volcano' })])
    expect(result).toMatchObject({ ok: false, fits: 12, findings: [], doubts: [{ code: 'fit-ignores-gang' }] })
  })

  it('says where they go, and stops at the maximum', () => {
    expect(ask([], [pod('p')]).nodes).toEqual({ 'n-a': 4, 'n-b': 8 })
    expect(ask([], [pod('p')], { max: 3 })).toMatchObject({ fits: 3, message: null, causes: [] })
  })

  it.each([
    [[quota], 'there is nothing to fit'],
    [[pod('p'), pod('q')], 'found Pod default/p, Pod default/q'],
  ])('needs exactly one workload', (changes, message) => {
    expect(() => ask([], changes)).toThrow(message)
  })
})

describe('a Volcano job', () => {
  const queue = object('scheduling.volcano.sh/v1beta1', 'Queue', 'default', { spec: {}, status: { state: 'Open' } })
  const tasks = [{ name: 'worker', replicas: 9, template: { spec: podSpec({ cpu: 2 }) } }]
  const job = object('batch.volcano.sh/v1alpha1', 'Job', 'train', { spec: { schedulerName: 'volcano', tasks } })

  it('fits as the largest gang that would start', () => {
    expect(ask([queue], [job]).fits).toBe(6)
  })

  it('needs nodes for all of its gang', () => {
    expect(ask([queue], [job], { addNode: 'n-a' }).nodesNeeded).toBe(2)
  })
})

describe('counting nodes', () => {
  const daemon = running('DaemonSet', 'logs', ['n-a', 'n-b'], { cpu: 2 })

  it.each([
    ['nothing more', [], [workload('Deployment', 'web', 12)], 0],
    ['many replicas', [], [workload('Deployment', 'web', 101)], 23],
    ['replicas beside daemons', [daemon], [workload('Deployment', 'web', 15)], 4],
    ['an ordered StatefulSet', [], [workload('StatefulSet', 'db', 5, apart('db'))], 3],
    [
      'a stalled rollout',
      [running('Deployment', 'web', ['n-a', 'n-b'], apart('web'))],
      [workload('Deployment', 'web', 2, { ...apart('web'), image: 'app:2' })],
      1,
    ],
    [
      'small pods that spread out before large ones',
      [],
      [workload('Deployment', 'a', 12), workload('Deployment', 'b', 2, { cpu: 4 })],
      9,
    ],
  ])('for %s, as plan confirms', (_, objects, changes, nodesNeeded) => {
    expect(ask(objects, changes, { addNode: 'n-a' })).toMatchObject({ ok: true, nodesNeeded, message: null })
    const runsWith = (count) => {
      const copies = Array.from({ length: count }, (_, index) => node(`n-a-new-${index + 1}`))
      return simulate({
        cluster: stored([TWO, copies, ...objects]),
        steps: [applyStep(applied(changes))],
        fixes: false,
      }).result.ok
    }
    expect(runsWith(nodesNeeded)).toBe(true)
    if (nodesNeeded > 0) expect(runsWith(nodesNeeded - 1)).toBe(false)
  })

  it('copies devices, but no cordon', () => {
    const objects = [node('gpu', { unschedulable: true }), GPU_KINDS, gpus('gpu', 2)]
    expect(ask(objects, [workload('Deployment', 'train', 5, ONE_GPU)], { addNode: 'gpu' }).nodesNeeded).toBe(3)
  })

  it('counts for the pods that are Pending already, unless no copy could hold them', () => {
    const pending = running('Deployment', 'old', [undefined, undefined, undefined, undefined], { cpu: 4 })
    expect(ask([pending], [], { addNode: 'n-a' }).nodesNeeded).toBe(1)
    expect(ask([running('Pod', 'huge', [undefined], { cpu: 99 })], [pod('p')], { addNode: 'n-a' }).nodesNeeded).toBe(0)
  })

  it.each([
    ['is too small', [pod('p', { cpu: 9 })], {}, '0/3 nodes are available: 3 Insufficient cpu'],
    ['cannot lift a quota', [quota, workload('Deployment', 'web', 6)], {}, 'ResourceQuota small'],
    ['may not be copied often enough', [workload('Deployment', 'web', 40)], { max: 2 }, 'Insufficient cpu'],
  ])('gives no number if the node %s', (_, changes, more, message) => {
    const result = ask([], changes, { addNode: 'n-a', ...more })
    expect(result).toMatchObject({ ok: false, nodesNeeded: null, message: expect.stringContaining(message) })
  })

  it('suggests the node that was meant', () => {
    expect(() => ask([], [pod('p')], { addNode: 'N-a' })).toThrow('did you mean "n-a"?')
  })
})

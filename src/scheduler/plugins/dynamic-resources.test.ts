import { describe, expect, it, vi } from 'vitest'
import { decodeStored, loadCluster } from '../../../test/fixtures/engine.js'
import { dumpOf } from '../../../test/fixtures/running.js'
import { Devices } from '../../cluster/devices/devices.js'
import { PodShape } from '../../cluster/pod-shape.js'
import { defaultProfile } from '../default-profile.js'
import { pendingReasonOf } from '../pending-reason.js'
import { Scheduler } from '../scheduler.js'

const dra = (kind, name, rest) => ({ apiVersion: 'resource.k8s.io/v1', kind, metadata: { name }, ...rest })
const cel = (expression) => [{ cel: { expression } }]
const node = (name, spec = {}) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name },
  spec,
  status: { allocatable: { pods: '110' } },
})
const gpu = (name, model = 'big', rest = {}) => ({ name, attributes: { model: { string: model } }, ...rest })
const slice = (name, devices, access = { nodeName: name }) =>
  dra('ResourceSlice', name, { spec: { driver: 'd', pool: { name }, devices, ...access } })
const wanting = (fields = {}) => ({
  devices: { requests: [{ name: 'r', exactly: { deviceClassName: 'gpu', ...fields } }] },
})
const template = (fields) => dra('ResourceClaimTemplate', 't', { spec: { spec: wanting(fields) } })
const claim = (name, status) => dra('ResourceClaim', name, { spec: wanting(), status })
const holding = (pool, device, rest) => ({
  allocation: { devices: { results: [{ driver: 'd', pool, device, ...rest }] } },
})
const rule = (deviceSelector) =>
  dra('DeviceTaintRule', 'repair', { spec: { deviceSelector, taint: { key: 'repair', effect: 'NoSchedule' } } })
const BIG = { selectors: cel('device.attributes["d"].model == "big"') }
const FROM_TEMPLATE = { resourceClaimTemplateName: 't' }

const decode = (value) => decodeStored({ value, source: { file: 'test' } })

function setUp(objects, source = FROM_TEMPLATE, provenance = undefined) {
  const all = [node('a'), node('b'), dra('DeviceClass', 'gpu'), ...objects]
  const cluster = loadCluster(all.map(decode), provenance)
  const scheduler = new Scheduler(cluster, defaultProfile())
  const spec = { priority: 9, resourceClaims: [{ name: 'gpu', ...source }] }
  const shape = new PodShape({ namespace: 'default', labels: {}, spec })
  return {
    cluster,
    scheduler,
    shape,
    pendingReason: () => pendingReasonOf(scheduler.pluginsFor(shape)),
    blockersOn: (name) => scheduler.pluginsFor(shape).blockers(cluster.nodesByName.get(name)),
    remove: (name) => cluster.removePod(cluster.podsByKey.get(`default/${name}`)),
    /** Where a new pod lands, and with which devices. */
    place(name) {
      const best = scheduler.bestNode(shape)
      if (!best) return undefined
      const pod = cluster.addPod(name, shape)
      scheduler.place(pod, best)
      return [best.name, ...cluster.part(Devices).devicesOf(pod)].join(' ')
    },
  }
}

describe('claims from a template', () => {
  const objects = [slice('a', [gpu('0')]), slice('b', [gpu('0')]), template()]

  it('give each pod its own device, and free it when the pod goes', () => {
    const { place, remove, pendingReason } = setUp(objects)
    expect(['x', 'y', 'z'].map(place)).toEqual(['a d/a/0', 'b d/b/0', undefined])
    expect(pendingReason()).toEqual({ message: '0/2 nodes are available: 2 cannot allocate all claims.' })
    remove('y')
    expect(place('z')).toBe('b d/b/0')
  })

  it.each([
    ['local', objects],
    ['shared', [slice('net', [gpu('0'), gpu('1')], { allNodes: true }), template()]],
  ])('are undone with a trial, on %s devices', (_, some) => {
    const { cluster, place, remove } = setUp(some)
    place('x')
    const tried = cluster.journal.trial(() => {
      const placed = [place('y'), place('z')]
      remove('x')
      return placed
    })
    expect(tried).toEqual([expect.any(String), undefined])
    expect([place('y'), place('z')]).toEqual(tried)
  })

  it('carry their tolerations into the allocation', () => {
    const tolerations = [{ key: 'repair', effect: 'NoSchedule' }]
    const { cluster, place } = setUp([slice('a', [gpu('0')]), rule({}), template({ tolerations })])
    place('x')
    expect([...cluster.part(Devices).allocations][0].devices).toMatchObject([{ device: '0', tolerations }])
  })
})

describe('a named claim', () => {
  const objects = [slice('a', [gpu('0')]), slice('b', [gpu('0')]), claim('c')]

  it('is shared by its pods on the node of its device, until the last has gone', () => {
    const { cluster, place, remove, blockersOn } = setUp(objects, { resourceClaimName: 'c' })
    expect(['x', 'y'].map(place)).toEqual(['a d/a/0', 'a d/a/0'])
    remove('x')
    expect(blockersOn('b')).toMatchObject([{ reason: 'resourceclaim not available on the node' }])
    remove('y')
    expect([blockersOn('b'), [...cluster.part(Devices).allocations]]).toEqual([[], []])
  })

  it('that is missing keeps the pod out of the queue', () => {
    expect(setUp(objects, { resourceClaimName: 'other' }).pendingReason()).toEqual({
      message: 'could not find ResourceClaim "default/other"',
    })
  })
})

describe('a stored allocation', () => {
  const holder = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name: 'old' },
    spec: { nodeName: 'a', resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 't' }] },
    status: { resourceClaimStatuses: [{ name: 'gpu', resourceClaimName: 'old-gpu' }] },
  }

  it('is freed when its pod goes, but never by preemption', () => {
    const objects = [slice('a', [gpu('0')]), template(), holder, claim('old-gpu', holding('a', '0'))]
    const { scheduler, shape, place, remove } = setUp(objects)
    expect([place('x'), scheduler.preemptionFor(shape, () => 1)]).toEqual([undefined, undefined])
    remove('old')
    expect(place('x')).toBe('a d/a/0')
  })

  it('that no pod uses lasts until its claim is deleted', () => {
    const { cluster, place } = setUp([slice('a', [gpu('0')]), template(), claim('idle', holding('a', '0'))])
    expect(place('x')).toBeUndefined()
    cluster.objects.delete({ kind: 'ResourceClaim', name: 'idle', namespace: 'default' })
    expect(place('x')).toBe('a d/a/0')
  })

  it('with admin access takes nothing', () => {
    const monitor = claim('monitor', holding('a', '0', { adminAccess: true }))
    expect(setUp([slice('a', [gpu('0')]), template(), monitor]).place('x')).toBe('a d/a/0')
  })
})

describe('a DeviceTaintRule', () => {
  it.each([
    [{ pool: 'a', device: '0' }, 'a d/a/1'],
    [{ driver: 'other' }, 'a d/a/0'],
    [BIG, 'a d/a/1'],
    [{ selectors: cel('device.attributes["d"].absent') }, 'a d/a/0'],
    [{ deviceClassName: 'gpu' }, undefined],
    [{ deviceClassName: 'absent' }, 'a d/a/0'],
    [{}, undefined],
  ])('with selector %j leaves %s', (selector, expected) => {
    const { cluster, scheduler, shape, place } = setUp([slice('a', [gpu('0'), gpu('1', 'small')]), template()])
    expect(scheduler.bestNode(shape).name).toBe('a')
    cluster.objects.put(decode(rule(selector)))
    expect(place('x')).toBe(expected)
  })
})

describe('the explanation', () => {
  it('counts the devices that are taken, tainted and not selected', () => {
    const taints = [{ key: 'ecc', effect: 'NoExecute' }]
    const devices = [gpu('0'), gpu('1'), gpu('2', 'big', { taints }), gpu('3', 'small'), gpu('4')]
    const held = claim('held', holding('a', '0'))
    const { blockersOn } = setUp([slice('a', devices), held, rule({ device: '1' }), template({ ...BIG, count: 3 })])
    const [blocker] = blockersOn('a')
    expect(blocker.describe().detail).toBe(
      'claim t, request r needs 3 devices; of 5 here: 1 taken, 1 tainted repair:NoSchedule (DeviceTaintRule repair), ' +
        '1 tainted ecc:NoExecute, 1 not selected, 1 usable',
    )
    expect(blocker.cause).toMatchObject({
      taints: [{ key: 'repair' }, { key: 'ecc' }],
      path: ['spec', 'spec', 'devices', 'requests', 0, 'exactly'],
    })
    expect(blockersOn('b')[0].describe().summary).toBe('no devices')
  })

  it('names a missing class', () => {
    expect(setUp([slice('a', []), template({ deviceClassName: 'tpu' })]).pendingReason().message).toBe(
      '0/2 nodes are available: request r: device class tpu does not exist.',
    )
  })

  it.each([
    ['a selector that we cannot evaluate', [slice('a', [gpu('0')]), template({ selectors: cel('isIP("a")') })]],
    ['a rule that we cannot evaluate', [slice('a', [gpu('0')]), template(), rule({ selectors: cel('isIP("a")') })]],
    ['a dump without slices', [template()]],
  ])('is "cannot tell" for %s', (_, objects) => {
    const { place, pendingReason } = setUp(objects, FROM_TEMPLATE, dumpOf([dra('DeviceClass', 'gpu'), objects]))
    expect([place('x'), pendingReason().caveat.code]).toEqual([undefined, expect.stringMatching(/^devices-/)])
  })
})

describe('the cause', () => {
  const ANY = cel('true')
  const request = (name, fields) => ({ name, exactly: { deviceClassName: 'gpu', ...fields } })
  const asking = (devices) => dra('ResourceClaimTemplate', 't', { spec: { spec: { devices } } })
  const causeOn = (name, objects, source?) => setUp(objects, source).blockersOn(name)[0].cause

  it('counts the devices, and names only the selectors that rule some out', () => {
    const devices = [gpu('0'), gpu('1'), gpu('2', 'small')]
    const wanted = template({ count: 2, selectors: [...ANY, ...BIG.selectors] })
    const path = ['devices', 'requests', 0, 'exactly']
    expect(causeOn('a', [slice('a', devices), claim('held', holding('a', '0')), wanted])).toEqual({
      type: 'device-shortage',
      claims: [
        {
          claim: { kind: 'ResourceClaimTemplate', name: 't' },
          requests: [{ name: 'r', className: 'gpu', path, wanted: 2, matching: 2, free: 1, selectors: [1] }],
          constraints: [],
        },
      ],
    })
  })

  it('names only the constraints that the devices can break', () => {
    const devices = [0, 1].map((int) => ({ name: `${int}`, attributes: { model: { string: 'big' }, numa: { int } } }))
    const constraints = [{ matchAttribute: 'd/model' }, { matchAttribute: 'd/numa' }, { distinctAttribute: 'd/numa' }]
    const { claims } = causeOn('a', [
      slice('a', devices),
      asking({ requests: [request('r', { count: 2 })], constraints }),
    ])
    expect(claims).toMatchObject([{ requests: [{ wanted: 2, free: 2 }], constraints: [1] }])
  })

  it('names a request that is met only if it competes for devices that are taken', () => {
    const objects = [
      slice('a', [gpu('0'), gpu('1')]),
      asking({ requests: [request('few'), request('many', { count: 3 })] }),
    ]
    const names = (all) => causeOn('a', all).claims[0].requests.map(({ name }) => name)
    expect(names(objects)).toEqual(['many'])
    expect(names([...objects, claim('held', holding('a', '0'))])).toEqual(['few', 'many'])
  })

  it('names the selector at which the search fails', () => {
    const objects = [slice('b', [{ name: 'bare' }]), template({ selectors: [...ANY, ...BIG.selectors] })]
    expect(causeOn('a', objects)).toMatchObject({
      type: 'device-undecided',
      claims: [{ requests: [{ selectors: [1] }] }],
    })
  })

  it('names a claim that has its devices elsewhere', () => {
    const nodeSelector = {
      nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a'] }] }],
    }
    const held = claim('held', { allocation: { ...holding('a', '0').allocation, nodeSelector } })
    expect(causeOn('b', [slice('a', [gpu('0')]), held], { resourceClaimName: 'held' })).toMatchObject({
      type: 'device-elsewhere',
      claims: [{ claim: { kind: 'ResourceClaim', name: 'held' } }],
    })
  })
})

it('notes a late All for each pod, since a trial may have undone the note', () => {
  const firstAvailable = [
    { name: 'one', deviceClassName: 'gpu' },
    { name: 'all', deviceClassName: 'gpu', allocationMode: 'All' },
  ]
  const spec = { devices: { requests: [{ name: 'r', firstAvailable }] } }
  const { cluster, place } = setUp([slice('a', [gpu('0')]), dra('ResourceClaimTemplate', 't', { spec: { spec } })])
  cluster.journal.trial(() => place('x'))
  const add = vi.spyOn(cluster.notes, 'add')
  place('x')
  expect(add.mock.calls.map(([code]) => code)).toContain('devices-late-all')
})

describe("a selector's error on one node", () => {
  const objects = [slice('a', [gpu('0')]), slice('b', [{ name: 'bare' }]), template(BIG)]

  it('keeps the pod off every node', () => {
    const { place, pendingReason } = setUp(objects)
    expect(place('x')).toBeUndefined()
    expect(pendingReason().message).toBe(
      'running "DynamicResources" filter plugin: claim default/t: selector #0: CEL runtime error: no such key: model',
    )
  })

  it('does no harm if an earlier filter has ruled that node out', () => {
    expect(setUp([...objects, node('b', { unschedulable: true })]).place('x')).toBe('a d/a/0')
  })
})

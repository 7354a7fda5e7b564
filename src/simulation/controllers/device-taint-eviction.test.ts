import { describe, expect, it } from 'vitest'
import { decodeStored, loadCluster, parseScenario } from '../../../test/fixtures/engine.js'
import { Simulation } from '../simulation.js'
import { runSteps } from '../steps.js'

const START = '2026-01-01T00:10:00Z'
const source = { file: 'test' }
const dra = (kind, name, rest) => ({ apiVersion: 'resource.k8s.io/v1', kind, metadata: { name }, ...rest })
const node = (name, spec) => ({
  apiVersion: 'v1',
  kind: 'Node',
  metadata: { name, creationTimestamp: START },
  spec,
  status: { allocatable: { pods: '110' } },
})
const slice = (name, taints) =>
  dra('ResourceSlice', name, {
    spec: { driver: 'd', nodeName: name, pool: { name }, devices: [{ name: '0', taints }] },
  })
const wanting = (tolerations) => ({
  devices: { requests: [{ name: 'r', exactly: { deviceClassName: 'gpu', tolerations } }] },
})
const FAULT = { key: 'fault', effect: 'NoExecute' }
const lasting = (tolerationSeconds, key = 'fault') => ({ key, effect: 'NoExecute', tolerationSeconds })
const rule = (name, taint = FAULT, pool = 'a') =>
  dra('DeviceTaintRule', name, { spec: { deviceSelector: { pool }, taint } })
const podSpec = (claim, rest) => ({
  containers: [{ name: 'main', image: 'main' }],
  resourceClaims: [{ name: 'gpu', ...claim }],
  ...rest,
})
const pod = (rest) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'p' },
  spec: podSpec({ resourceClaimName: 'c' }, rest),
})
const ON_A = { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a'] }] }] }
const claimOnA = (tolerations, asked = tolerations) =>
  dra('ResourceClaim', 'c', {
    spec: wanting(asked),
    status: {
      allocation: {
        devices: { results: [{ request: 'r', driver: 'd', pool: 'a', device: '0', tolerations }] },
        nodeSelector: ON_A,
      },
    },
  })
const running = (...tolerations) => [pod({ nodeName: 'a' }), claimOnA(...tolerations)]

function simulate(objects, steps = []) {
  const all = [node('a'), node('b'), dra('DeviceClass', 'gpu'), slice('a'), ...objects]
  const sim = new Simulation(loadCluster(all.map((value) => decodeStored({ value, source }))))
  sim.start()
  runSteps(sim, steps.length > 0 ? parseScenario({ value: { steps }, source }) : [])
  const of = (type) => sim.timeline.events.items.filter((event) => event.type === type)
  return {
    sim,
    of,
    evicted: of('Evicted').map(({ at }) => at),
    codes: [...sim.cluster.notes.list(), ...sim.doubts].map(({ code }) => code),
  }
}

describe("a device's taint", () => {
  const apply = (at, object) => ({ at, apply: [object] })

  it.each([
    ['evicts an intolerant pod at once', [], [apply(5, rule('x'))], [5]],
    ['counts from when its rule is applied', [lasting(30)], [apply(5, rule('x'))], [35]],
    ['counts from when its slice is applied', [lasting(30)], [apply(5, slice('a', [FAULT]))], [35]],
    ['keeps its time when its rule is applied again', [lasting(30)], [apply(0, rule('x')), apply(9, rule('x'))], [30]],
    ['evicts nobody once it is lifted', [lasting(30)], [apply(0, rule('x')), { at: 9, delete: [rule('x')] }], []],
    ['evicts nobody with NoSchedule', [], [apply(0, rule('x', { ...FAULT, effect: 'NoSchedule' }))], []],
    [
      'that comes later can bring the eviction forward',
      [lasting(30), lasting(2, 'heat')],
      [apply(0, rule('x')), apply(5, rule('y', { ...FAULT, key: 'heat' }))],
      [7],
    ],
  ])('%s', (_, tolerations, steps, times) => {
    expect(simulate(running(tolerations), steps).evicted).toEqual(times)
  })

  it('that is in the dump counts from its timeAdded', () => {
    const tainted = slice('a', [{ ...FAULT, timeAdded: '2026-01-01T00:06:00Z' }])
    expect(simulate([...running([lasting(300)]), tainted]).of('Evicted')).toMatchObject([
      {
        at: 60,
        reason: expect.stringContaining('fault:NoExecute on device d/a/0'),
        disruption: 'DeletionByDeviceTaintManager',
      },
    ])
  })

  it.each([
    ['device-toleration-without-effect', running([{ key: 'fault' }]), rule('x'), []],
    ['device-tolerations-not-copied', running([], [lasting()]), rule('x'), [0]],
  ])('can give %s', (code, objects, applied, times) => {
    const { evicted, codes } = simulate(objects, [apply(0, applied)])
    expect([evicted, codes]).toEqual([times, expect.arrayContaining([code])])
  })

  describe('under a Deployment', () => {
    const labels = { app: 'web' }
    const template = { metadata: { labels }, spec: podSpec({ resourceClaimTemplateName: 't' }) }
    const deployment = {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'web' },
      spec: { selector: { matchLabels: labels }, template },
    }
    const claims = (tolerations) => dra('ResourceClaimTemplate', 't', { spec: { spec: wanting(tolerations) } })
    const steps = [apply(0, deployment), apply(60, rule('x'))]

    it('moves the pod to a healthy device', () => {
      expect(simulate([slice('b'), claims()], steps).of('Scheduled')).toMatchObject([
        { node: 'a' },
        { at: 60, node: 'b' },
      ])
    })

    it('that is tolerated for a while is found to evict for ever', () => {
      const { sim } = simulate([claims([lasting(30)])], steps)
      expect(sim.workloads.find({ kind: 'Deployment', name: 'web', namespace: 'default' }).ownProblem).toMatchObject({
        code: 'eviction-loop',
      })
    })
  })
})

describe('a claim', () => {
  const applyPod = (rest) => [{ at: 0, apply: [pod(rest)] }]

  it('that is idle on a node which its pod cannot use is allocated anew', () => {
    const objects = [node('a', { unschedulable: true }), slice('b'), claimOnA()]
    expect(simulate(objects, applyPod()).of('Scheduled')).toMatchObject([{ node: 'b' }])
  })

  it('is not allocated for a pod that names its node', () => {
    const { sim } = simulate([dra('ResourceClaim', 'c', { spec: wanting() })], applyPod({ nodeName: 'a' }))
    expect(sim.cluster.podsByKey.get('default/p')).toMatchObject({
      ready: false,
      waitingReason: expect.stringMatching(/bypasses/),
    })
  })
})

import { describe, expect, test } from 'vitest'
import {
  apart,
  changing,
  deployment,
  hostPort,
  messagesOf,
  nodes,
  nodesOf,
  noteCodes,
  planned,
  quota,
  simulated,
  spread,
  stored,
  timeline,
  UNREADY,
  withMetadata,
  workload,
} from '../../../test/fixtures/objects.js'

const NEXT = { image: 'app:2' }
const TOO_BIG = { image: 'app:2', cpu: 9 }
const rolling = (maxSurge, maxUnavailable) => ({ strategy: { rollingUpdate: { maxSurge, maxUnavailable } } })
const RECREATE = { strategy: { type: 'Recreate' } }
const inTurn = (count) => Array.from({ length: count }, (_, at) => `n${(at % 3) + 1}`)

/** Changes the pods of a Deployment that runs on three roomy nodes. */
function update(replicas, next, spec = {}, more = []) {
  const cluster = [nodes(3, { cpu: 8 }), stored(deployment('web', replicas, {}, spec), ...inTurn(replicas)), more]
  return planned(cluster, deployment('web', replicas, next, spec))
}

describe('scaling', () => {
  const cluster = [nodes(3), stored(deployment('web', 4), 'n1', 'n2', 'n2', 'n3')]

  test('a new Deployment spreads its replicas', () => {
    const result = planned(nodes(3), deployment('web', 3))
    expect(nodesOf(result)).toEqual(['n1', 'n2', 'n3'])
    expect(result.workloads).toMatchObject([{ change: 'new', verdict: 'ok', rollout: null, placed: 3, updated: 3 }])
  })

  test('what does not fit stays Pending, and that is a finding', () => {
    const result = planned(nodes(1), deployment('web', 6))
    expect(result).toMatchObject({ ok: false, workloads: [{ verdict: 'short', desired: 6, placed: 4, pending: 2 }] })
    expect(messagesOf(result.workloads[0])).toEqual(['0/1 nodes are available: 1 Insufficient cpu.'])
  })

  test('scaling up makes only the difference', () => {
    expect(timeline(planned(cluster, deployment('web', 5)))).toEqual(['0 Scheduled web-abc-1 n1'])
  })

  const cheap = (pod) => withMetadata(pod, { annotations: { 'controller.kubernetes.io/pod-deletion-cost': '-1' } })
  const young = (pod) => withMetadata(pod, { creationTimestamp: '2025-01-01T00:00:00Z' })
  const unready = (pod) => ({ ...pod, status: UNREADY })

  test.each([
    ['one that shares a node', {}, 'web-2 n2'],
    ['the younger of those', { 'web-1': young }, 'web-1 n2'],
    ['the cheapest before those', { 'web-0': cheap }, 'web-0 n1'],
    ['an unready one before the cheapest', { 'web-0': cheap, 'web-3': unready }, 'web-3 n3'],
  ])('scaling down deletes %s', (_, changes, victim) => {
    const pods = Object.entries(changes).reduce((all, [name, change]) => changing(all, name, change), cluster.flat())
    expect(timeline(planned(pods, deployment('web', 3)))).toEqual([`0 Deleted ${victim}`])
  })

  test('scaling down deletes Pending pods first', () => {
    const full = [nodes(1, { cpu: 2 }), stored(deployment('web', 3), undefined, 'n1', 'n1')]
    expect(timeline(planned(full, deployment('web', 2)), 'Deleted')).toEqual(['0 Deleted web-0'])
  })

  test('scaling down pays no heed to spread constraints', () => {
    const zoned = [...nodes(2), { ...nodes(3, { zone: 'b' })[2] }]
    const running = stored(deployment('web', 4, spread('web')), 'n1', 'n2', 'n3', 'n3')
    expect(planned([zoned, running], deployment('web', 2, spread('web'))).workloads[0].zones).toEqual({ a: 2 })
  })

  test('a ReplicaSet without an owner deletes its youngest, however the pods lie', () => {
    const set = (replicas) => workload('ReplicaSet', 'web', replicas)
    expect(timeline(planned([nodes(2), stored(set(3), 'n1', 'n1', 'n2')], set(2)))).toEqual(['0 Deleted web-2 n2'])
  })

  test('a ReplicaSet gives a new template to new pods only', () => {
    const set = (replicas, pod) => workload('ReplicaSet', 'web', replicas, pod)
    const result = planned([nodes(1), stored(set(1, {}), 'n1')], set(2, TOO_BIG))
    expect(result.workloads).toMatchObject([{ placed: 1, pending: 1, rollout: null }])
  })

  test('a ReplicationController keeps its replicas too', () => {
    const { spec, ...rest } = workload('ReplicationController', 'web', 2)
    const controller = { ...rest, apiVersion: 'v1', spec: { ...spec, selector: { app: 'web' } } }
    expect(nodesOf(planned(nodes(2), controller))).toEqual(['n1', 'n2'])
  })
})

describe('rolling updates', () => {
  test('an old pod goes only once a new one is available', () => {
    expect(timeline(update(2, NEXT, rolling(1, 0)))).toEqual([
      '0 Scheduled web-new-1 n3',
      '10 Deleted web-1 n2',
      '10 Scheduled web-new-2 n1',
      '20 Deleted web-0 n1',
    ])
  })

  test('minReadySeconds slows each round', () => {
    const result = update(2, NEXT, { ...rolling(1, 0), minReadySeconds: 50 })
    expect(timeline(result, 'Deleted')).toEqual(['60 Deleted web-1 n2', '120 Deleted web-0 n1'])
  })

  test.each([
    ['the default', 4, {}, 3],
    ['a surge alone', 4, rolling(1, 0), 4],
    ['no surge', 4, rolling(0, 2), 2],
    ['everything at once', 4, rolling(0, '100%'), 0],
    ['Recreate', 4, RECREATE, 0],
  ])('%s completes, and says how few were serving', (_, replicas, spec, fewestServing) => {
    expect(update(replicas, NEXT, spec).workloads).toMatchObject([
      { rollout: 'complete', verdict: 'ok', change: 'changed', placed: replicas, updated: replicas, fewestServing },
    ])
  })

  test.each([
    ['a surge rounds up and unavailability down', 10, {}, { placed: 8, pending: 5 }],
    ['25% of 3 lets no old pod go', 3, {}, { placed: 3, pending: 1 }],
    ['if both come to nothing, one may be unavailable', 3, rolling(0, '10%'), { placed: 2, pending: 1 }],
    ['a surge never passes the replicas', 2, rolling(10, 0), { placed: 2, pending: 2 }],
    ['Recreate leaves nothing', 3, RECREATE, { placed: 0, pending: 3 }],
  ])('with a pod that fits nowhere, %s', (_, replicas, spec, counts) => {
    expect(update(replicas, TOO_BIG, spec).workloads).toMatchObject([
      { rollout: 'stalled', verdict: 'short', updated: 0, ...counts },
    ])
  })

  test.each([
    [3, {}, 'maxUnavailable (25% of 3) rounds down to 0, so no old pod may leave.'],
    [3, rolling(1, 0), 'maxUnavailable is 0, so no old pod may leave.'],
    [4, {}, 'maxUnavailable (1) is used up, so no more old pods may leave.'],
    [3, RECREATE, 'Recreate has already removed the old pods.'],
  ])('a stall of %i with %j says why', (replicas, spec, message) => {
    expect(update(replicas, TOO_BIG, spec).workloads[0].problems.at(-1)).toEqual({ code: 'standstill', message })
  })

  test.each([
    ['anti-affinity', (image) => ({ image, ...apart('web') })],
    ['a host port', (image) => hostPort(80, image)],
    ['full nodes', (image) => ({ image, cpu: 3 })],
  ])('%s deadlocks a surge, but not an update that lets a pod go first', (_, pod) => {
    const cluster = [nodes(3), stored(deployment('web', 3, pod('app:1')), 'n1', 'n2', 'n3')]
    const outcome = (spec) => planned(cluster, deployment('web', 3, pod('app:2'), spec)).workloads[0]
    expect(outcome({})).toMatchObject({ rollout: 'stalled', placed: 3, pending: 1, updated: 0 })
    expect(outcome(rolling(0, 1))).toMatchObject({ rollout: 'complete', updated: 3, fewestServing: 2, shortFor: 120 })
  })

  test('the old pods keep out a new one that has dropped its anti-affinity', () => {
    const cluster = [nodes(2), stored(deployment('web', 2, apart('web')), 'n1', 'n2')]
    expect(planned(cluster, deployment('web', 2)).workloads).toMatchObject([{ rollout: 'stalled', updated: 0 }])
  })

  test('Recreate waits for the old pods to be gone', () => {
    expect(timeline(update(1, NEXT, RECREATE))).toEqual(['0 Deleted web-0 n1', '30 Scheduled web-new-1 n1'])
  })

  test('unready old pods go first, and cost no availability', () => {
    const running = changing(stored(deployment('web', 2), 'n1', 'n2'), 'web-0', (pod) => ({ ...pod, status: UNREADY }))
    const result = planned([nodes(2), running], deployment('web', 2, NEXT, rolling(0, 1)))
    expect(timeline(result, 'Deleted')).toEqual(['0 Deleted web-0 n1', '10 Deleted web-1 n2'])
    expect(result.workloads).toMatchObject([{ rollout: 'complete', fewestServing: 1 }])
  })

  test.each([
    ['a surge stalls', rolling(1, 0), { rollout: 'stalled', placed: 3, pending: 0, problems: [{ code: 'quota' }, {}] }],
    ['letting a pod go first works', rolling(1, 1), { rollout: 'complete', updated: 3, problems: [] }],
  ])('at its quota, %s', (_, spec, outcome) => {
    expect(update(3, NEXT, spec, [quota({ pods: 3 })]).workloads).toMatchObject([outcome])
  })

  test('pods that name their node try again once the old one has left their port', () => {
    const pinned = (image) => deployment('web', 1, { nodeName: 'n1', ...hostPort(80, image) }, rolling(0, 1))
    const result = planned([nodes(1), stored(pinned('app:1'), 'n1')], pinned('app:2'))
    expect(timeline(result, 'Scheduled')).toEqual(['30 Scheduled web-new-1 n1'])
  })
})

describe('a second change', () => {
  const cluster = [nodes(3), stored(deployment('web', 8), ...inTurn(8))]
  const afterStall = (step) => simulated(cluster, [{ apply: [deployment('web', 8, TOO_BIG)] }, { at: 100, ...step }])

  test.each([
    ['back to the old template', deployment('web', 8), { rollout: 'complete', placed: 8, pending: 0, updated: 8 }],
    ['to a third', deployment('web', 8, NEXT), { rollout: 'complete', placed: 8, pending: 0, updated: 8 }],
    ['of size is shared out', deployment('web', 12, TOO_BIG), { rollout: 'stalled', placed: 9, pending: 6 }],
  ])('%s', (_, applied, outcome) => {
    expect(afterStall({ apply: [applied] }).workloads).toMatchObject([outcome])
  })

  test('trouble after a rollout has completed is not a stall', () => {
    const steps = [{ apply: [deployment('web', 8, NEXT)] }, { at: 500, drain: { selector: 'pool=general' } }]
    expect(simulated(cluster, steps).workloads).toMatchObject([{ rollout: 'complete', verdict: 'short' }])
  })
})

describe('a paused Deployment', () => {
  const paused = (replicas, pod) => deployment('web', replicas, pod, { paused: true })

  test('scales its old pods, and rolls nothing out', () => {
    const result = planned([nodes(1), stored(deployment('web', 1), 'n1')], paused(3, TOO_BIG))
    expect(result.workloads).toMatchObject([{ verdict: 'ok', rollout: null, placed: 3, updated: 0 }])
    expect(noteCodes(result)).toEqual(['paused'])
  })

  test('makes no pods if it is new', () => {
    expect(messagesOf(planned(nodes(1), paused(1, {})).workloads[0])).toEqual([
      'It is paused, so it makes no ReplicaSet.',
    ])
  })
})

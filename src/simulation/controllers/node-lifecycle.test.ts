import { describe, expect, test } from 'vitest'
import {
  deployment,
  messagesOf,
  node,
  nodes,
  noteCodes,
  placed,
  pod,
  settled,
  simulated,
  statefulSet,
  stored,
  timeline,
} from '../../../test/fixtures/objects.js'

const FAIL = { fail: { node: 'n1' } }
const outOfService = (at) => ({
  at,
  taint: { node: 'n1', key: 'node.kubernetes.io/out-of-service', effect: 'NoExecute' },
})

describe('a node that fails', () => {
  const cluster = [nodes(2), stored(deployment('web', 1), 'n1')]

  test('serves nothing at once, is tainted after the grace period, and loses its pods five minutes later', () => {
    const result = simulated(cluster, FAIL)
    expect(timeline(result)).toEqual([
      '0 NodeFailed n1',
      '50 Tainted n1',
      '50 Tainted n1',
      '350 Evicted web-0 n1',
      '350 Scheduled web-abc-1 n2',
    ])
    expect(result).toMatchObject({ ok: true, workloads: [{ fewestServing: 0, shortFor: 360 }] })
  })

  test.each([30, 200])('keeps its pods if it is back after %i s', (at) => {
    const result = simulated(cluster, [FAIL, { at, recover: { node: 'n1' } }])
    expect(timeline(result, 'Evicted')).toEqual([])
    expect(result.workloads).toMatchObject([{ verdict: 'ok', shortFor: at + 10 }])
  })

  test('still gets pods until its failure is noticed', () => {
    const result = simulated(nodes(2), [FAIL, { at: 20, apply: [deployment('web', 1)] }])
    expect(timeline(result, 'Scheduled')).toEqual(['20 Scheduled web-new-1 n1', '350 Scheduled web-new-2 n2'])
  })

  test('strands a pod that tolerates it for ever', () => {
    const stubborn = stored(deployment('web', 1, { tolerations: [{ operator: 'Exists' }] }), 'n1')
    expect(simulated([nodes(2), stubborn], FAIL).workloads).toMatchObject([
      { verdict: 'short', shortFor: null, problems: [{ code: 'cannot-start', message: 'node n1 is down' }] },
    ])
  })

  test('loses a bare pod for good', () => {
    expect(simulated([nodes(2), placed(pod('one'), 'n1')], FAIL).workloads).toMatchObject([
      { problems: [{ code: 'lost' }] },
    ])
  })

  test('cannot be drained', () => {
    const { drains } = simulated(cluster, [FAIL, { at: 60, drain: { node: 'n1' } }])
    expect(drains).toMatchObject([{ completed: false, stuck: [{ reason: 'it stays Terminating, since n1 is down' }] }])
  })
})

describe("a StatefulSet's pod on a dead node", () => {
  const cluster = [nodes(2), stored(statefulSet('db', 1), 'n1')]

  test('is not replaced', () => {
    expect(messagesOf(simulated(cluster, FAIL).workloads[0])).toEqual([
      'db-0 stays Terminating on dead n1, and is not replaced until that node is deleted or tainted out-of-service.',
    ])
  })

  test.each([
    ['the node is tainted out-of-service', [outOfService(100)], {}, '100 Scheduled db-0 n2'],
    ['the same, after it was evicted', [outOfService(600)], {}, '600 Scheduled db-0 n2'],
    ['the node is deleted', [{ at: 600, delete: [node('n1')] }], {}, '600 Scheduled db-0 n2'],
    ['a cloud deletes the node', [], { deleteDeadNodesAfter: 120 }, '120 Scheduled db-0 n2'],
    ['the node comes back', [{ at: 600, recover: { node: 'n1' } }], {}, '600 Scheduled db-0 n1'],
  ])('is replaced when %s', (_, steps, options, replacement) => {
    const result = simulated(cluster, [FAIL, ...steps], options)
    expect(timeline(result, 'Scheduled')).toEqual([replacement])
    expect(result.ok).toBe(true)
  })
})

describe('the pace at which dead nodes get their NoExecute taint', () => {
  const zone = (name, size, dead) =>
    Array.from({ length: size }, (_, at) => node(`${name}${at}`, { zone: name, labels: { dead: String(at < dead) } }))
  const outage = (...zones) => simulated(zones, { fail: { selector: 'dead=true' } })
  const taintTimes = ({ events }) => events.filter(({ reason }) => reason?.endsWith(':NoExecute')).map(({ at }) => at)

  test.each([
    ['is one in ten seconds', [zone('a', 9, 3)], [50, 60, 70]],
    ["is each zone's own", [zone('a', 9, 2), zone('b', 9, 2)], [50, 50, 60, 60]],
    ['stays so when a whole zone is down', [zone('a', 3, 3), zone('b', 3, 0)], [50, 60, 70]],
  ])('%s', (_, zones, times) => {
    expect(taintTimes(outage(...zones))).toEqual(times)
  })

  test('is one in a hundred seconds when most of a large zone is down', () => {
    expect(taintTimes(outage(zone('a', 51, 30))).slice(0, 3)).toEqual([50, 150, 250])
  })

  test.each([
    ['most of a small zone', [zone('a', 5, 3), zone('b', 3, 0)]],
    ['every node', [zone('a', 2, 2), zone('b', 2, 2)]],
  ])('is nil when %s is down, and a note says so', (_, zones) => {
    const result = outage(...zones)
    expect([taintTimes(result), noteCodes(result)]).toEqual([[], ['eviction-paused']])
  })
})

describe('a node that is down in the dump', () => {
  const down = (status, key, ...effects) => {
    const sound = node('n1', { taints: effects.map((effect) => ({ key: `node.kubernetes.io/${key}`, effect })) })
    return { ...sound, status: { ...sound.status, conditions: [{ type: 'Ready', status }] } }
  }
  const db = stored(statefulSet('db', 1), 'n1')

  test('gets the NoExecute taint that it still lacks', () => {
    const result = settled([down('Unknown', 'unreachable', 'NoSchedule'), node('n2'), db])
    expect(timeline(result)).toEqual(['0 Tainted n1', '300 Evicted db-0 n1'])
  })

  test('is deleted by a cloud', () => {
    const cluster = [down('Unknown', 'unreachable', 'NoSchedule', 'NoExecute'), node('n2'), db]
    expect(timeline(settled(cluster, { deleteDeadNodesAfter: 600 }), 'Scheduled')).toEqual(['600 Scheduled db-0 n2'])
  })

  test.each([
    ['Unknown', 'unreachable'],
    ['False', 'not-ready'],
  ])('with Ready=%s keeps its pods if it recovers', (status, key) => {
    const cluster = [down(status, key, 'NoSchedule', 'NoExecute'), node('n2'), db]
    expect(timeline(simulated(cluster, { at: 10, recover: { node: 'n1' } }))).toEqual(['10 NodeRecovered n1'])
  })
})

import { describe, expect, test, vi } from 'vitest'
import {
  deployment,
  findingCodes,
  messagesOf,
  named,
  node,
  nodes,
  object,
  ownedBy,
  placed,
  planned,
  pod,
  podSpec,
  settled,
  simulated,
  snapshotText,
  snapshotted,
  stored,
  timeline,
  withMetadata,
} from '../../../test/fixtures/objects.js'
import { CLAIM_SPEC, csiNode, DRIVER, storageClass, ZONE } from '../../../test/fixtures/storage.js'

vi.mock('../../integrations/index.js', async () => ({
  INTEGRATIONS: [(await import('../../../test/fixtures/fleet.js')).FLEETS],
}))

const group = (name, size, options = {}, spec = {}) => ({ name, size, options, template: { spec: podSpec(spec) } })
const fleet = (groups, more = {}) =>
  object('example.com/v1', 'Fleet', 'f', { spec: { groups: [groups].flat(), ...more } })
const member = (name, nodeName, spec = {}, of = 'a') =>
  placed(ownedBy(fleet([]), withMetadata(pod(name, spec), { labels: { app: 'f', group: of } })), nodeName)
const members = (...nodeNames) => nodeNames.map((nodeName, at) => member(`f-a-${at}`, nodeName))
const drain = (name) => ({ at: 0, drain: { node: name } })
const SAME_NAME = { lostPods: 'same-name' }
const NEW_IMAGE = { image: 'app:2' }

describe('a new object', () => {
  test('has one row, with the pods of all its sets', () => {
    const { workloads } = planned(
      nodes(1),
      fleet([
        group('a', 1),
        group('b', 4, { through: { kind: 'StatefulSet', spec: { podManagementPolicy: 'Parallel' } } }),
      ]),
    )
    expect(workloads).toMatchObject([
      { kind: 'Fleet', desired: 5, placed: 4, pending: 1, verdict: 'short', change: 'new' },
    ])
  })

  test.each([
    ['at once', [group('a', 1), group('b', 2)], ['0 f-a-1', '0 f-b-1', '0 f-b-2']],
    ['after the sets that it names', [group('a', 1), group('b', 1, { after: ['f-a'] })], ['0 f-a-1', '10 f-b-1']],
    ['in order', [group('a', 2, { ...SAME_NAME, isOrdered: true, firstIndex: 1 })], ['0 f-a-1', '10 f-a-2']],
  ])('starts a set %s', (_, groups, expected) => {
    const lines = timeline(planned(nodes(1), fleet(groups)), 'Scheduled')
    expect(lines.map((line) => line.replace(/Scheduled | n1/g, ''))).toEqual(expected)
  })

  test('counts the pods of a set that waits, and says for what', () => {
    const result = named(
      planned(nodes(1), fleet([group('a', 1, {}, { cpu: 9 }), group('b', 2, { after: ['f-a'] })])),
      'f',
    )
    expect(result).toMatchObject({ desired: 3, pending: 1 })
    expect(messagesOf(result)).toContain('No pod of b is made until a is Ready.')
  })

  test("ties each pod to the zone of its own claim's disk", () => {
    const zoned = ['a', 'b'].flatMap((zone) => [
      node(zone, { zone }),
      csiNode(zone, { name: DRIVER, topologyKeys: [ZONE] }),
    ])
    const claims = [{ metadata: { name: 'data' }, spec: CLAIM_SPEC }]
    const steps = [
      { at: 0, apply: [fleet(group('a', 2, { claims }))] },
      { at: 60, drain: { node: 'a' } },
    ]
    const result = simulated([zoned, storageClass('fast', { volumeBindingMode: 'WaitForFirstConsumer' })], steps)
    expect(named(result, 'f')).toMatchObject({ placed: 1, pending: 1 })
  })
})

describe('a lost pod', () => {
  test.each([
    [{}, ['0 Scheduled f-a-1 n2'], 'ok'],
    [{ waitsUntilGone: true }, ['30 Scheduled f-a-1 n2'], 'ok'],
    [SAME_NAME, ['30 Scheduled f-a-0 n2'], 'ok'],
    [{ lostPods: 'same-node' }, [], 'ok'],
    [{ lostPods: 'never' }, [], 'short'],
  ])('of a set with %j', (options, events, verdict) => {
    const result = simulated([nodes(2), fleet(group('a', 1, options)), members('n1')], drain('n1'))
    expect([timeline(result, 'Scheduled'), named(result, 'f').verdict]).toEqual([events, verdict])
  })

  test('keeps the sidecar that its operator added, also with a changed template', () => {
    const containers = [...podSpec().containers, { name: 'proxy', resources: { requests: { cpu: 2 } } }]
    const cluster = [nodes(1), fleet(group('a', 1, SAME_NAME)), member('f-a-0', 'n1', { containers })]
    const verdictFor = (cpu) => named(planned(cluster, fleet(group('a', 1, SAME_NAME, { cpu }))), 'f').verdict
    expect([2, 3].map(verdictFor)).toEqual(['ok', 'short'])
  })

  test('shows the sidecars that a further pod gets', () => {
    const containers = [...podSpec().containers, { name: 'proxy', resources: { requests: { cpu: 2 } } }]
    const cluster = [nodes(1), fleet(group('a', 1, SAME_NAME)), member('f-a-0', 'n1', { containers })]
    expect(named(planned(cluster, fleet(group('a', 2, SAME_NAME))), 'f')).toMatchObject({ placed: 1, pending: 1 })
  })

  test('is not replaced under its name while it is stuck on a dead node', () => {
    const result = simulated([nodes(2), fleet(group('a', 1, SAME_NAME)), members('n1')], {
      at: 0,
      fail: { node: 'n1' },
    })
    expect(messagesOf(named(result, 'f')).join()).toContain('f-a-0 stays Terminating on dead n1')
  })
})

describe('a stored object', () => {
  const cluster = (options) => [nodes(1, { cpu: 8 }), fleet(group('a', 4, options)), members('n1', 'n1', 'n1', 'n1')]

  test('that is applied again stays as it is', () => {
    const result = planned(cluster(), fleet(group('a', 4)))
    expect([result.events, named(result, 'f').change]).toEqual([[], 'unchanged'])
  })

  test.each([
    [{}, 3, 'complete', 4],
    [{ maxUnavailable: '50%' }, 2, 'complete', 4],
    [{ maxUnavailable: 0, maxSurge: 2 }, 4, 'complete', 4],
    [{ partition: 3 }, 3, 'complete', 1],
    ['on-delete', 4, null, 0],
  ])('rolls out within %j', (update, fewestServing, rollout, updated) => {
    const result = named(planned(cluster({ update }), fleet(group('a', 4, { update }, NEW_IMAGE))), 'f')
    expect(result).toMatchObject({ fewestServing, rollout, updated, placed: 4, pending: 0, change: 'changed' })
  })

  test('stalls at the first new pod that does not fit', () => {
    const result = named(planned(cluster(SAME_NAME), fleet(group('a', 4, SAME_NAME, { cpu: 6 }))), 'f')
    expect(result).toMatchObject({ placed: 3, pending: 1, rollout: 'stalled' })
    expect(messagesOf(result)).toContain('The update goes no further until f-a-3 is Ready, and leaves 3 old pods.')
  })

  test('rolls out for a new env value, which reaches no output', () => {
    const withEnv = (value) =>
      fleet(group('a', 1, {}, { containers: [{ name: 'app', image: 'app:1', env: [{ name: 'KEY', value }] }] }))
    const before = [nodes(1), withEnv('secret-1'), members('n1')]
    const result = planned(before, withEnv('secret-2'))
    expect(named(result, 'f').rollout).toBe('complete')
    expect(JSON.stringify(result) + snapshotText(before)).not.toContain('secret-')
    expect(named(planned(snapshotted(before), withEnv('secret-2')), 'f').change).toBe('unknown')
  })

  test('scales down from its last pod, and loses a set that is removed', () => {
    const before = [
      nodes(1),
      fleet([group('a', 2, SAME_NAME), group('b', 1)]),
      members('n1', 'n1'),
      member('x', 'n1', {}, 'b'),
    ]
    expect(timeline(planned(before, fleet(group('a', 1, SAME_NAME))), 'Deleted')).toEqual([
      '0 Deleted x n1',
      '0 Deleted f-a-1 n1',
    ])
  })

  test('makes no pods in place of those that belong to none of its sets', () => {
    expect(settled([nodes(1), fleet(group('a', 1)), member('odd', 'n1', {}, 'other')]).events).toEqual([])
  })

  test('takes its pods with it when it is deleted', () => {
    const result = simulated(cluster(), { at: 0, delete: [{ kind: 'Fleet', name: 'f' }] })
    expect(named(result, 'f')).toMatchObject({ desired: 0, placed: 0, change: 'deleted' })
  })
})

describe('a set that runs through a workload', () => {
  const child = (name, of, ...nodeNames) => {
    const made = ownedBy(fleet([]), deployment(name, nodeNames.length))
    made.spec.template.metadata.labels.group = of
    return stored(made, ...nodeNames)
  }
  const THROUGH = { through: { kind: 'Deployment' } }

  test.each([
    ['that it names', THROUGH, 'f-a'],
    ['of another name', THROUGH, 'other'],
    ['that it does not know of', {}, 'other'],
  ])('scales and updates a stored one %s', (_, options, name) => {
    const cluster = [nodes(2), fleet(group('a', 2, options)), child(name, 'a', 'n1', 'n2')]
    expect(settled(cluster).events).toEqual([])
    expect(planned(cluster, fleet(group('a', 3, options))).workloads).toMatchObject([
      { kind: 'Fleet', placed: 3, rollout: null },
    ])
    expect(planned(cluster, fleet(group('a', 2, options, NEW_IMAGE))).workloads).toMatchObject([
      { updated: 2, rollout: 'complete' },
    ])
  })

  test('may be down while a Recreate strategy replaces its pods', () => {
    const recreating = (spec) =>
      fleet(group('a', 2, { through: { kind: 'Deployment', spec: { strategy: { type: 'Recreate' } } } }, spec))
    const result = simulated(nodes(1), [
      { at: 0, apply: [recreating()] },
      { at: 60, apply: [recreating(NEW_IMAGE)] },
    ])
    expect([named(result, 'f').fewestServing, result.findings]).toEqual([0, []])
  })

  test('has an outage when all its own pods are down, though another set serves', () => {
    const cluster = [
      nodes(2),
      fleet([group('a', 2, THROUGH), group('b', 1, THROUGH)]),
      child('f-a', 'a', 'n1', 'n1'),
      child('f-b', 'b', 'n2'),
    ]
    const result = simulated(cluster, drain('n1'))
    expect(findingCodes(result)).toEqual(['outage'])
    expect(result.findings[0].message).toBe('No pod of Deployment default/f-a serves for 10s.')
  })
})

describe('an applied object that the input lacks', () => {
  const child = stored(ownedBy(fleet([]), deployment('f-a', 2, {}, { strategy: { type: 'Recreate' } })), 'n1', 'n1')
  describe.each([
    ['its pods', SAME_NAME, members('n1', 'n1')],
    ['its workload', { through: { kind: 'Deployment', spec: { strategy: { type: 'Recreate' } } } }, child],
  ])('takes over %s', (_, options, running) => {
    test.each([
      ['as they are', 2, 1, { placed: 2, pending: 0, change: 'unknown', rollout: null }],
      ['and scales', 3, 1, { placed: 3, pending: 0, change: 'changed', rollout: null }],
      ['and updates', 2, 3, { placed: 1, pending: 1, change: 'changed', rollout: 'stalled' }],
    ])('%s', (_, size, cpu, expected) => {
      const { workloads } = planned([nodes(1), running], fleet(group('a', size, options, { cpu })))
      expect(workloads).toMatchObject([{ kind: 'Fleet', ...expected }])
    })
  })
})

describe("an operator's budget", () => {
  const guarded = (rule) => [nodes(2), fleet(group('a', 2), { budget: rule }), members('n1', 'n2')]

  test.each([
    [{ minAvailable: 1 }, []],
    [{ minAvailable: 2 }, ['default/f-a-0']],
    [{ maxUnavailable: 1 }, ['default/f-a-0']],
  ])('with %j, over a kind without scale, blocks %j', (rule, blocked) => {
    expect(simulated(guarded(rule), drain('n1')).blocked).toEqual(blocked)
  })

  test('is not made where a live cluster shows that there is none', () => {
    const live = snapshotted(guarded({ minAvailable: 2 }), { source: 'live', kinds: { PodDisruptionBudget: 'listed' } })
    expect(simulated(live, drain('n1')).blocked).toEqual([])
  })
})

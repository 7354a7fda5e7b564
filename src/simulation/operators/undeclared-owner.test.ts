import { describe, expect, test } from 'vitest'
import {
  budget,
  deployment,
  doubtCodes,
  named,
  node,
  nodes,
  object,
  ownedBy,
  placed,
  planned,
  pod,
  simulated,
  snapshotted,
  stored,
  timeline,
  withMetadata,
} from '../../../test/fixtures/objects.js'
import { bound, mounting, storageClass, within, ZONE } from '../../../test/fixtures/storage.js'

const store = (spec = {}) => object('example.com/v1', 'Store', 'store', { spec })
const member = (name, nodeName, spec = {}, labels = {}) =>
  placed(ownedBy(store(), withMetadata(pod(name, spec), { labels: { app: 'store', ...labels } })), nodeName)
const lose = (name) => [
  { at: 0, fail: { node: name } },
  { at: 600, delete: [{ kind: 'Node', name }] },
]
const drain = (name) => ({ at: 0, drain: { node: name } })

describe('a pod whose owner is of an undeclared kind', () => {
  const zoned = ['a', 'b'].flatMap((zone) => [
    node(zone, { zone }),
    ...bound(`data-${zone}`, within(ZONE, zone)),
    member(`store-${zone}`, zone, { volumes: mounting(`data-${zone}`).volumes }),
  ])

  test.each(['a', 'b'])('stays down with its own disk in the lost zone %s', (zone) => {
    const result = simulated([storageClass('fast'), zoned], lose(zone))
    expect(named(result, 'store')).toMatchObject({ kind: 'Store', desired: 2, placed: 1, pending: 1, verdict: 'short' })
    expect(result.pods).toMatchObject([{ name: `store-${zone}`, node: null }])
  })

  test('is missed if it has a claim, even though a label names its node', () => {
    const labelled = member('store-a', 'a', { volumes: mounting('data-a').volumes }, { host: 'a' })
    const objects = [storageClass('fast'), zoned.filter(({ metadata }) => metadata.name !== 'store-a'), labelled]
    expect(named(simulated(objects, lose('a')), 'store')).toMatchObject({ desired: 2, placed: 1, verdict: 'short' })
  })

  test('returns under its own name once it has gone, and that is a doubt', () => {
    const result = simulated([nodes(2), member('store-x', 'n1'), member('store-y', 'n2')], drain('n1'))
    expect(timeline(result, 'Scheduled')).toEqual(['30 Scheduled store-x n2'])
    expect(doubtCodes(result)).toEqual(['unknown-controller'])
  })

  test('keeps its own node selector, and not that of its sibling', () => {
    const pinned = (name) => member(`store-${name}`, name, { nodeSelector: { 'kubernetes.io/hostname': name } })
    const result = simulated([nodes(2), pinned('n1'), pinned('n2')], drain('n1'))
    expect(named(result, 'store')).toMatchObject({ placed: 1, pending: 1, verdict: 'short' })
  })

  describe.each([
    ['a label of its own', [member('agent', 'n1', {}, { 'example.com/node': 'n1' })]],
    ["its owner's spec", [store({ nodeID: 'n1' }), member('agent', 'n1')]],
  ])('that belongs to its node by %s', (_, objects) => {
    test.each([
      ['lost', lose('n1')],
      ['drained', drain('n1')],
    ])('comes back nowhere else when that is %s, and is not missed', (_, steps) => {
      for (const cluster of [[nodes(2), objects], snapshotted([nodes(2), objects])]) {
        const result = simulated(cluster, steps)
        expect([timeline(result, 'Scheduled'), result.findings]).toEqual([[], []])
      }
    })

    test('comes back there after an uncordon', () => {
      const result = simulated([nodes(2), objects], [drain('n1'), { at: 100, uncordon: { node: 'n1' } }])
      expect(timeline(result, 'Scheduled')).toEqual(['100 Scheduled agent n1'])
    })
  })
})

test.each([
  ['pods', [member('a', 'n1')], ['custom-resource']],
  ['a workload', stored(ownedBy(store(), deployment('a', 1)), 'n1'), ['custom-resource']],
  ['nothing', [], []],
])('applying an undeclared kind that owns %s, and shows no sign of pods in its fields', (_, running, doubts) => {
  expect(doubtCodes(planned([nodes(1), running], store({ shards: 9 })))).toEqual(doubts)
})

describe('a budget over the pods of an undeclared kind', () => {
  const pods = [nodes(3), member('a', 'n1'), member('b', 'n2'), member('c', 'n3')]
  const definition = (subresources) =>
    object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'stores.example.com', {
      spec: { group: 'example.com', names: { kind: 'Store' }, versions: [{ name: 'v1', subresources }] },
    })
  const failed = { conditions: [{ type: 'DisruptionAllowed', status: 'False', reason: 'SyncFailed' }] }

  test.each([
    ['its definition has no scale', { maxUnavailable: 1 }, [definition({ status: {} })], undefined, ['default/a']],
    ['its definition has no scale', { minAvailable: '50%' }, [definition({})], undefined, ['default/a']],
    ['its definition has no scale', { minAvailable: 2 }, [definition({})], undefined, []],
    ['its definition has a scale', { maxUnavailable: 1 }, [definition({ scale: {} })], undefined, []],
    ['its status says SyncFailed', { maxUnavailable: 1 }, [], failed, ['default/a']],
    ['nothing says either', { maxUnavailable: 1 }, [], undefined, []],
  ])('where %s, with %j', (_, rule, more, status, blocked) => {
    const objects = [pods, more, { ...budget('store', rule), status }].flat()
    for (const cluster of [objects, snapshotted(objects)]) {
      const result = simulated(cluster, drain('n1'))
      expect([result.blocked, result.ok]).toEqual([blocked, false])
    }
  })

  test.each([
    ['nothing shows', [], true],
    ['the definition shows', [definition({ scale: {} })], false],
  ])('notes the assumption where %s a scale', (_, more, isNoted) => {
    const { notes } = simulated([...pods, more, budget('store', { maxUnavailable: 1 })], drain('n1'))
    expect(notes.some(({ message }) => message.includes('needs the scale of a Store'))).toBe(isNoted)
  })
})

describe('an applied object of an undeclared kind', () => {
  const resources = { requests: { cpu: 1 } }

  test.each([
    ['one container', store({ worker: { container: { image: 'app:1', resources } } }), ['unknown']],
    ['requests without a count', store({ resources }), ['unknown']],
    ['a template beside its spec', { ...store(), template: { spec: pod('a').spec } }, ['unknown']],
    ['a request for storage alone', store({ claim: { resources: { requests: { storage: '1Gi' } } } }), []],
  ])('with %s has a row only if that may describe a pod', (_, applied, verdicts) => {
    expect(planned(nodes(1), applied).workloads.map(({ verdict }) => verdict)).toEqual(verdicts)
  })
})

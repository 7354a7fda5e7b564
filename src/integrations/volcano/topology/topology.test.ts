import { describe, expect, it } from 'vitest'
import { job, members, node, podGroup, podSpec, pods, queue, task, workers } from '../../../../test/fixtures/gangs.js'
import {
  doubtCodes,
  dumped,
  judged,
  messagesOf,
  named,
  nodesOf,
  noteCodes,
  planned,
  simulated,
  snapshotted,
  withMetadata,
} from '../../../../test/fixtures/objects.js'
import { configured, hyperNode, member } from '../../../../test/fixtures/volcano-nodes.js'
import { fit as howManyFit } from '../../../index.js'
import { draw } from '../../../kube/random.js'

const CONFIG = configured('predicates', 'network-topology-aware')
const RACKS = ['a', 'b', 'c', 'd']
/** Two nodes to a rack, two racks to a block, and one core. A node holds one pod of 2 CPUs. */
const NODES = RACKS.flatMap((rack) => [1, 2].map((index) => node(`${rack}${index}`, 2, { rack })))
const TREE = [
  ...RACKS.map((rack) => hyperNode(rack, 1, [`${rack}1`, `${rack}2`], 'rack')),
  hyperNode('ab', 2, ['a', 'b'], 'block'),
  hyperNode('cd', 2, ['c', 'd'], 'block'),
  hyperNode('core', 3, ['ab', 'cd']),
]
const CLUSTER = [CONFIG, queue('default'), ...NODES, ...TREE]

const hard = (limit) => ({
  networkTopology: { [typeof limit === 'string' ? 'highestTierName' : 'highestTierAllowed']: limit },
})
const SOFT = { networkTopology: { mode: 'soft', highestTierAllowed: 1 } }
const busy = (...names) => names.flatMap((nodeName) => pods(`on-${nodeName}`, 1, podSpec(2, { nodeName })))
const train = (replicas, spec) => workers('train', replicas, 2, spec)
const partitioned = (totalPartitions, partitionSize, policy, spec = {}) =>
  job(
    'train',
    [
      task('worker', totalPartitions * partitionSize, 2, {
        partitionPolicy: { totalPartitions, partitionSize, ...policy },
      }),
    ],
    spec,
  )
const racksOf = (result) =>
  nodesOf(result)
    .map((name) => name?.[0] ?? '-')
    .join('')
const whyShort = (result) => messagesOf(named(result, 'train'))[0]

/** A stored gang with pods on these nodes. */
const runningOn = (nodeNames, spec) => [
  { ...podGroup('train', { minMember: nodeNames.length, ...spec }), status: { phase: 'Running' } },
  ...members('train', nodeNames.length, 2).map((pod, index) => ({
    ...pod,
    spec: { ...pod.spec, nodeName: nodeNames[index] },
  })),
]
const nextMember = (count) => members('train', count + 1, 2).slice(-1)

describe('a gang with a network topology', () => {
  it.each([
    ['takes one rack', [], train(2, hard(1)), 'aa'],
    ['does not start if no rack holds it', [], train(3, hard(1)), '---'],
    ['takes a block if it may', [], train(3, hard(2)), 'aab'],
    ['takes the lowest tier that holds it', busy('a1', 'b1', 'c1'), train(2, hard(3)), 'dd'],
    ['takes the fullest HyperNode of a tier', busy('d1'), train(3, hard(2)), 'ccd'],
    ['may name its tier', [], train(3, hard('rack')), '---'],
    ['may name a higher tier', [], train(3, hard('block')), 'aab'],
    ['has no limit if no HyperNode has that name', [], train(5, hard('row')), 'aabbc'],
    ['keeps close if it is soft', busy('a1'), train(2, SOFT), 'bb'],
    ['passes its tier if it is soft', [], train(5, SOFT), 'aabbc'],
    ['grows only within its rack', [], train(2, { ...hard(1), minAvailable: 1 }), 'aa'],
    ['needs a rack with room for all of its pods', [], train(3, { ...hard(1), minAvailable: 1 }), '---'],
    ['heeds the filters', [], job('train', [task('worker', 2, 2, {}, { nodeSelector: { rack: 'c' } })], hard(1)), 'cc'],
  ])('%s', (_, others, applied, racks) => {
    expect(racksOf(planned([CLUSTER, others], applied))).toBe(racks)
  })

  it.each([
    ['stays in its rack', ['c1'], [], hard(1), 'c'],
    ['waits for its rack', ['c1'], busy('c2'), hard(1), '-'],
    ['moves within its block', ['c1'], busy('c2'), hard(2), 'd'],
    ['waits for its block', ['c1', 'd1'], busy('c2', 'd2'), hard(2), '-'],
    ['waits if the others are too far apart', ['a1', 'c1'], [], hard(2), '-'],
    ['leaves its block if it is soft', ['c1', 'd1'], busy('c2', 'd2'), SOFT, 'a'],
  ])('has a further pod that %s', (_, nodeNames, others, spec, rack) => {
    expect(racksOf(planned([CLUSTER, others, runningOn(nodeNames, spec)], nextMember(nodeNames.length)))).toBe(rack)
  })

  it('does not get an evicted pod back outside its rack', () => {
    const result = simulated(CLUSTER, [
      { at: 0, apply: [train(2, hard(1))] },
      { at: 60, drain: { node: 'a2' } },
    ])
    expect(named(result, 'train').placed).toBe(1)
    expect(whyShort(result)).toContain('its placed pods are in a, and no node there takes the next pod')
  })

  it('can come from the annotations of a pod without a PodGroup', () => {
    const annotations = { 'volcano.sh/network-topology-highest-tier': '0' }
    expect(racksOf(planned(CLUSTER, pods('lone', 1, podSpec(2, { schedulerName: 'volcano' }), { annotations })))).toBe(
      '-',
    )
  })

  it('gives the same answer from a snapshot', () => {
    expect(racksOf(planned(snapshotted([CLUSTER, busy('a1')]), train(2, hard('rack'))))).toBe('bb')
  })

  it('never starts in part, nor across its limit', () => {
    for (let seed = 0; seed < 25; seed++) {
      const pick = (key, count) => Math.floor(draw(seed, key) * count)
      const others = busy(...NODES.filter((_, index) => pick(index, 3) === 0).map(({ metadata }) => metadata.name))
      const [size, tier] = [1 + pick(10, 4), 1 + pick(11, 2)]
      const domainOf = (name) => (tier === 1 ? name[0] : name < 'c')
      const free = NODES.map(({ metadata }) => metadata.name).filter(
        (name) => !others.some(({ spec }) => spec.nodeName === name),
      )
      const hasRoom = free.some((name) => free.filter((other) => domainOf(other) === domainOf(name)).length >= size)
      const placed = nodesOf(planned([CLUSTER, others], train(size, hard(tier)), { seed })).filter(Boolean)
      expect([placed.length, new Set(placed.map(domainOf)).size]).toEqual(hasRoom ? [size, 1] : [0, 0])
    }
  })
})

describe('the members of a HyperNode', () => {
  it.each([
    ['a pattern', { regexMatch: { pattern: '^[bc]1' } }, 'bc'],
    ['labels', { labelMatch: { matchLabels: { rack: 'd' } } }, 'dd'],
    [
      'an expression',
      { labelMatch: { matchExpressions: [{ key: 'rack', operator: 'NotIn', values: ['a', 'b', 'd'] }] } },
      'cc',
    ],
    ['an empty selector, which selects none', { labelMatch: {} }, '--'],
  ])('are chosen by %s', (_, selector, racks) => {
    const only = hyperNode('only', 1, [member('Node', selector)])
    expect(racksOf(planned([CONFIG, NODES, only], train(2, hard(1))))).toBe(racks)
  })

  it('follow a change to it, which starts a gang that waits', () => {
    const steps = [
      { at: 0, apply: [train(3, hard(1))] },
      { at: 60, apply: [hyperNode('b', 1, ['b1', 'b2', 'spare'])] },
    ]
    expect(named(simulated([CLUSTER, node('spare', 2)], steps), 'train').placed).toBe(3)
  })

  it('attract the pods that have no topology to where it is fullest', () => {
    expect(racksOf(planned([CLUSTER, busy('d1')], workers('other', 2, 2)))).toBe('dc')
  })
})

describe('sub-groups', () => {
  it.each([
    ['each take a rack', busy('a1'), partitioned(2, 2, hard(1)), 'bbcc'],
    ['lie within the HyperNode of their gang', busy('a1'), partitioned(2, 2, hard(1), hard(2)), 'ccdd'],
    ['keep the gang from starting if one finds no rack', busy('a1', 'b1', 'c1'), partitioned(2, 2, hard(1)), '----'],
    [
      'start whole, down to their minimum',
      busy('a1', 'b1', 'c1'),
      partitioned(2, 2, { ...hard(1), minPartitions: 1 }),
      'dd--',
    ],
    ['are whole without a topology too', [], partitioned(3, 3, { minPartitions: 1 }), 'aabbcc---'],
    ['may span racks if they are soft', [], partitioned(1, 3, SOFT, hard(2)), 'aab'],
    ['stay within the tier of their gang if they are soft', [], partitioned(1, 3, SOFT, hard(1)), '---'],
  ])('%s', (_, others, applied, racks) => {
    expect(racksOf(planned([CLUSTER, others], applied))).toBe(racks)
  })

  it.each([
    [1, 'aa--'],
    [2, '----'],
  ])('of a PodGroup go by labels, and it needs %i of them', (minSubGroups, racks) => {
    const policy = { name: 'shard', subGroupSize: 2, minSubGroups, matchLabelKeys: ['shard'], ...hard(1) }
    const sharded = members('train', 4, 2).map((pod, index) =>
      withMetadata(pod, { labels: { shard: String(index >> 1) } }),
    )
    const group = podGroup('train', { minMember: 1, subGroupPolicy: [policy] })
    expect(racksOf(planned([CLUSTER, busy('b1', 'c1', 'd1')], [group, ...sharded]))).toBe(racks)
  })
})

describe('a gang that no HyperNode holds', () => {
  it.each([
    [
      busy('a1'),
      train(3, hard(1)),
      'gang needs 3 in one HyperNode of tier 1 (rack), there is room for 2: the roomiest is b, and no node there takes the next pod: 2 Insufficient cpu.',
    ],
    [[], train(1, hard(0)), 'gang needs 1 in one HyperNode of tier 0: there is none that has a node.'],
    [[], train(3, { ...hard(1), minAvailable: 1 }), 'there is no room for all 3 pods'],
    [
      busy('a1', 'b1', 'c1'),
      partitioned(2, 2, hard(1)),
      'gang needs 4, whole sub-groups give it 2: sub-group worker-1 needs 2 in one HyperNode of tier 1 (rack), there is room for 1',
    ],
    [busy('a1'), train(8, SOFT), 'gang needs 8, there is room for 7'],
  ])('says why (%#)', (others, applied, message) => {
    expect(whyShort(planned([CLUSTER, others], applied))).toContain(message)
    expect(judged([CLUSTER, others], applied).message).toContain(message)
  })

  it.each([
    [train(3, hard(1)), 'set networkTopology.highestTierAllowed: 2 for the job'],
    [train(3, hard('rack')), 'set networkTopology.highestTierName: block for the job'],
    [train(5, hard('rack')), 'set networkTopology.highestTierAllowed: 3 for the job'],
    [partitioned(1, 3, hard(1)), 'set networkTopology.highestTierAllowed: 2 for the partitions of task worker'],
    [train(9, hard(3)), 'set networkTopology.mode: soft for the job'],
  ])('gets the least softer topology that works (%#)', (applied, summary) => {
    const result = planned([CLUSTER, node('outside', 2)], applied, { fixes: true })
    expect(named(result, 'train').fixes[0].summary).toBe(summary)
  })
})

describe('a hard topology', () => {
  it.each([
    [train(1, hard(2)), 4],
    [partitioned(1, 2, hard(1)), 4],
  ])('limits the largest gang that fits (%#)', (applied, fits) => {
    expect(howManyFit({ cluster: [...CLUSTER, ...busy('a1', 'b1')], changes: [applied] }).fits).toBe(fits)
  })

  it('is ignored without the plugin, with a note', () => {
    const result = planned([configured('predicates'), NODES, TREE], train(3, hard(1)))
    expect([result.ok, noteCodes(result)]).toEqual([true, expect.arrayContaining(['network-topology-ignored'])])
  })

  it.each([
    ['the configuration is unknown', CLUSTER.slice(1)],
    ['the dump has no HyperNodes', dumped([CONFIG, queue('default'), NODES])],
    ['a HyperNode has two parents', [CLUSTER, hyperNode('other', 2, ['a'])]],
    ['HyperNodes form a circle', [CLUSTER, hyperNode('x', 4, ['y']), hyperNode('y', 5, ['x'])]],
  ])('is a doubt if %s', (_, cluster) => {
    expect(doubtCodes(planned(cluster, train(2, hard(1))))).toContain('network-topology')
  })
})

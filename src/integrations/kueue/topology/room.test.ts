import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { loadCluster } from '../../../../test/fixtures/engine.js'
import { placed, pod, withMetadata } from '../../../../test/fixtures/objects.js'
import { stored } from '../../../../test/fixtures/running.js'
import { BLOCK, HOST, hall, preferred, RACK, required, slices } from '../../../../test/fixtures/topologies.js'
import { readAssignment } from './assignment.js'
import { replaceHost } from './replacement.js'
import { ANNOTATIONS, flavorMismatch } from './request.js'
import { TopologyRoom } from './room.js'

const flavorOf = (levels = [BLOCK, RACK, HOST], more = {}) => ({
  name: 'gpu',
  nodeLabels: {},
  tolerations: [],
  topology: { name: 'hall', levels },
  ...more,
})
const FLAVOR = flavorOf()
const podSet = (count, annotations = {}, more = {}) => ({
  name: 'main',
  count,
  annotations,
  requests: new Map([['cpu', 1000]]),
  spec: {},
  flavor: FLAVOR,
  ...more,
})
const clusterOf = (...objects) => loadCluster(stored(objects))
const roomOf = (...objects) => clusterOf(...objects).part(TopologyRoom)
const show = ({ domains }) => domains.map(({ values, count }) => `${values.join('/')}:${count}`).join(' ')
const outcome = ({ placement, misfit }) =>
  misfit?.message ?? placement.map(({ assignment }) => show(assignment)).join(' | ')
const changed = (nodes, name, fields) =>
  nodes.map((node) => (node.metadata.name === name ? { ...node, ...fields } : node))

/** Racks r1 to r4 hold 2, 6, 3 and 4 pods, and the blocks 8 and 7. */
const UNEVEN = 'b1 r1 a:2, b1 r2 b:3 c:2 d:1, b2 r3 e:3, b2 r4 f:2 g:2'

describe('one pod set', () => {
  test.each([
    ['required takes the tightest rack that holds all', UNEVEN, 3, required(RACK), 'e:3'],
    ['a rack is filled from its largest host', UNEVEN, 5, required(RACK), 'b:3 c:2'],
    ['the last pods take the tightest host', 'b1 r1 a:4 b:3 c:1', 5, required(RACK), 'a:4 c:1'],
    [
      'fewer racks count for more than fewer hosts',
      'b1 r1 a:2, b1 r2 b:2, b1 r3 c:1 d:1 e:1 f:1',
      4,
      required(BLOCK),
      'c:1 d:1 e:1 f:1',
    ],
    ['equal domains go by name', 'b1 r2 a:2, b1 r1 z:2', 2, required(RACK), 'z:2'],
    ['racks of one name in two blocks are two racks', 'b1 r1 a:1, b2 r1 b:1, b3 r1 c:2', 2, required(RACK), 'c:2'],
    ['preferred stays in one rack if it can', UNEVEN, 4, preferred(RACK), 'f:2 g:2'],
    ['preferred goes a level up', UNEVEN, 7, preferred(RACK), 'e:3 f:2 g:2'],
    ['preferred at last takes several blocks', UNEVEN, 10, preferred(HOST), 'b:3 c:2 d:1 f:2 g:2'],
    ['unconstrained takes the tightest host that holds all', UNEVEN, 2, {}, 'a:2'],
    [
      'unconstrained otherwise fills the smallest gaps',
      UNEVEN,
      4,
      { [ANNOTATIONS.unconstrained]: 'true' },
      'a:2 c:1 d:1',
    ],
    [
      'slices stay whole on their hosts',
      'b1 r1 a:3 b:3 c:1 d:2',
      6,
      { ...required(BLOCK), ...slices(HOST, 2) },
      'a:2 b:2 d:2',
    ],
    [
      'of hosts with as many slices, that with least left over comes first',
      'b1 r1 a:3 b:2',
      2,
      { ...required(RACK), ...slices(HOST, 2) },
      'b:2',
    ],
    [
      'within a slice the smallest hosts come first',
      'b1 r1 a:4 b:1 c:2',
      4,
      { ...required(BLOCK), ...slices(RACK, 4) },
      'a:1 b:1 c:2',
    ],
    ['slices alone may lie in any blocks', 'b1 r1 a:3, b2 r2 b:1 c:1', 4, slices(RACK, 2), 'a:2 b:1 c:1'],
    ['pods beyond the last whole slice get no domain', 'b1 r1 a:8', 5, slices(HOST, 2), 'a:4'],
    [
      'slices may have slices',
      'b1 r1 a:1 b:4, b1 r2 c:3 d:3',
      8,
      { ...required(BLOCK), ...slices(RACK, 4, HOST, 2) },
      'b:4 c:2 d:2',
    ],
  ])('%s', (_, layout, count, annotations, expected) => {
    expect(outcome(roomOf(hall(layout)).place([podSet(count, annotations)]))).toBe(expected)
  })

  test.each([
    [
      UNEVEN,
      7,
      required(RACK),
      'no rack of flavor gpu has room for 7 pods: the largest, r2, holds 6, and all together hold 15',
    ],
    [UNEVEN, 16, preferred(RACK), 'the nodes of flavor gpu have room for 15 of 16 pods'],
    [
      'b1 r1 a:3 b:3',
      6,
      slices(HOST, 2),
      `the nodes of flavor gpu have room for 4 of 6 pods in slices of 2 to a ${HOST}`,
    ],
    [
      'b1 r1 a:0 b:0',
      1,
      required(RACK),
      'the nodes of flavor gpu have room for 0 of 1 pod (2 nodes: too little free cpu)',
    ],
    [UNEVEN, 1, required('row'), 'topology hall of flavor gpu has no level row'],
  ])('on %s, says why %i pods with %o have no place', (layout, count, annotations, expected) => {
    expect(outcome(roomOf(hall(layout)).place([podSet(count, annotations)]))).toBe(expected)
  })

  test.each([
    [{ ...required(RACK), ...preferred(BLOCK) }, 'it has both'],
    [{ [ANNOTATIONS.sliceLevel]: RACK }, 'or neither'],
    [slices(RACK, 'two'), 'a whole number above 0'],
    [slices(RACK, 8), 'larger than its 4 pods'],
    [{ [ANNOTATIONS.slices]: '[{' }, 'must be a JSON list'],
    [slices(RACK, 4, HOST, 3), 'must divide'],
    [{ ...required(RACK), ...slices(BLOCK, 2) }, 'block, which is not within rack'],
    [{ [ANNOTATIONS.unconstrained]: 'false' }, 'must be "true"'],
    [{ [ANNOTATIONS.group]: 'all' }, 'needs a required or preferred level'],
  ])('never places %o', (annotations, reason) => {
    expect(outcome(roomOf(hall(UNEVEN)).place([podSet(4, annotations)]))).toContain(reason)
  })
})

describe('the room that counts', () => {
  const nodes = hall('b1 r1 a:2 b:3')
  const taint = { key: 'gpu', effect: 'NoSchedule' }
  const tainted = changed(nodes, 'a', { spec: { taints: [taint] } })
  const notReady = { status: { ...nodes[0].status, conditions: [{ type: 'Ready', status: 'False' }] } }

  test.each([
    ['is not on a cordoned node', changed(nodes, 'a', { spec: { unschedulable: true } }), {}, 'b:2'],
    ['is not on a node that is not Ready', changed(nodes, 'a', notReady), {}, 'b:2'],
    [
      'is not on a node that lacks a level',
      changed(nodes, 'a', { metadata: { name: 'a', labels: { [HOST]: 'a' } } }),
      {},
      'b:2',
    ],
    ['is not behind a taint', tainted, {}, 'b:2'],
    ['is behind a taint that the pods tolerate', tainted, { spec: { tolerations: [taint] } }, 'a:2'],
    [
      'is behind a taint that the flavor tolerates',
      tainted,
      { flavor: flavorOf(undefined, { tolerations: [taint] }) },
      'a:2',
    ],
    ["is on the flavor's nodes", nodes, { flavor: flavorOf(undefined, { nodeLabels: { [HOST]: 'b' } }) }, 'b:2'],
    ['is on the nodes that the pods select', nodes, { spec: { nodeSelector: { [HOST]: 'b' } } }, 'b:2'],
    ['is what other pods leave', [...nodes, placed(pod('other'), 'a')], {}, 'b:2'],
    [
      'is not taken twice by a pod that has a reservation',
      [...nodes, placed(withMetadata(pod('other'), { annotations: required(RACK) }), 'a')],
      {},
      'a:2',
    ],
    [
      'is limited by the number of pods',
      changed(nodes, 'a', { status: { allocatable: { cpu: 2, pods: 1 } } }),
      {},
      'b:2',
    ],
  ])('%s', (_, objects, more, expected) => {
    expect(outcome(roomOf(objects).place([podSet(2, required(HOST), more)]))).toBe(expected)
  })

  test('is pooled in a rack, taints and all, if the topology has no hosts', () => {
    const large = podSet(1, required(RACK), { requests: new Map([['cpu', 5000]]), flavor: flavorOf([BLOCK, RACK]) })
    expect(outcome(roomOf(tainted).place([large]))).toBe('b1/r1:1')
  })

  test('is less what is reserved, in any flavor, unless those jobs are taken to be preempted', () => {
    const room = roomOf(nodes)
    const { placement } = room.place([podSet(3, {}, { flavor: flavorOf([HOST], { name: 'other' }) })])
    room.reserve(placement)
    expect(room.fits(placement)).toBe(false)
    expect(outcome(room.place([podSet(3)]))).toMatch(/room for 2 of 3 pods/)
    expect(outcome(room.place([podSet(3), podSet(2)], { isEmpty: true }))).toBe('b:3 | a:2')
    room.release(placement)
    expect(room.fits(placement)).toBe(true)
  })

  test("is less what the job's earlier pod sets take", () => {
    expect(outcome(roomOf(nodes).place([podSet(2), podSet(2)]))).toBe('a:2 | b:2')
    expect(outcome(roomOf(nodes).place([podSet(3), podSet(3)], { isEmpty: true }))).toMatch(/room for 2 of 3 pods/)
  })
})

describe('a leader with its workers', () => {
  const group = (request, workers, leaderCpu = 1) => {
    const annotations = { ...request, [ANNOTATIONS.group]: 'all' }
    return [podSet(1, annotations, { requests: new Map([['cpu', 1000 * leaderCpu]]) }), podSet(workers, annotations)]
  }

  test.each([
    ['shares their rack', 'b1 r1 a:3, b1 r2 b:2 c:2', group(required(RACK), 3), 'b:1 | b:1 c:2'],
    ['goes to the only host that it fits', 'b1 r1 a:1 b:1 c:3', group(required(RACK), 2, 3), 'c:1 | a:1 b:1'],
    [
      'spreads with them if the rack is only preferred',
      'b1 r1 a:2, b2 r2 b:2',
      group(preferred(RACK), 3),
      'a:1 | a:1 b:2',
    ],
    [
      'holds them back if it has no room',
      'b1 r1 a:2 b:2',
      group(required(RACK), 2, 3),
      'flavor gpu has no room for the leader',
    ],
    [
      'counts against the rack',
      'b1 r1 a:3, b1 r2 b:1',
      group(required(RACK), 3),
      'no rack of flavor gpu has room for 3 pods beside the leader: the largest, r1, holds 2, and all together hold 3',
    ],
  ])('%s', (_, layout, podSets, expected) => {
    expect(outcome(roomOf(hall(layout)).place(podSets))).toBe(expected)
  })
})

test.each([
  ['within the required rack', 'b1 r1 a:1 b:1 c:2, b1 r2 d:1', required(RACK), 'a:1 b:1', 'b:1 c:1'],
  [
    'nowhere if that rack is full',
    'b1 r1 a:1 b:1, b1 r2 d:1',
    required(RACK),
    'a:1 b:1',
    'rack r1 has no room to replace it',
  ],
  ['in any rack if one is only preferred', 'b1 r1 a:1 b:1, b1 r2 d:1', preferred(RACK), 'a:1 b:1', 'b:1 d:1'],
  ['in any rack if it was the only host', 'b1 r1 a:2, b2 r2 d:2', required(RACK), 'a:2', 'd:2'],
  [
    'in the rack whose slice it breaks',
    'b1 r1 x:1 y:1 z:1, b1 r2 a:1 b:3',
    { ...required(BLOCK), ...slices(RACK, 2) },
    'x:1 y:1 a:1 b:1',
    'x:1 y:1 b:2',
  ],
  [
    'nowhere if its slice would be split',
    'b1 r1 a:2 b:3 c:1',
    { ...required(RACK), ...slices(HOST, 2) },
    'a:2 b:2',
    'rack r1 has no room to replace it',
  ],
  [
    'nowhere if another host is gone too',
    'b1 r1 a:1 c:4',
    required(RACK),
    'a:1 b:1',
    'its node b is cordoned, not Ready or gone too',
  ],
])('replaces a lost host %s', (_, layout, annotations, before, expected) => {
  const room = roomOf(changed(hall(layout), 'a', { spec: { unschedulable: true } }))
  const domains = before.split(' ').map((each) => ({ values: [each[0]], count: Number(each[2]) }))
  const assigned = { podSet: podSet(4, annotations), flavor: FLAVOR, assignment: { levels: [HOST], domains } }
  room.reserve([assigned])
  const after = replaceHost(room, assigned, 'a')
  expect(typeof after === 'string' ? after : show(after)).toBe(expected)
})

test.each([
  [required(RACK), FLAVOR, false, undefined],
  [required(RACK), { ...FLAVOR, topology: undefined }, false, 'the pods ask for a topology, and flavor gpu has none'],
  [{}, FLAVOR, true, undefined],
  [{}, FLAVOR, false, expect.stringContaining('takes only pods that ask for a topology')],
  [{}, { ...FLAVOR, topology: undefined }, false, undefined],
])('matches %o with a flavor (%#)', (annotations, flavor, hasOnlyTopologies, expected) => {
  expect(flavorMismatch({ annotations }, flavor, hasOnlyTopologies)).toEqual(expected)
})

test('reads a stored assignment in either version', () => {
  const domains = [
    ['r1', 'gpu-1.x', 2],
    ['r1', 'gpu-2.x', 3],
    ['r2', 'spare', 1],
  ].map(([rack, host, count]) => ({ values: [rack, host], count }))
  const packed = [
    {
      domainCount: 2,
      valuesPerLevel: [{ universal: 'r1' }, { individual: { prefix: 'gpu-', suffix: '.x', roots: ['1', '2'] } }],
      podCounts: { individual: [2, 3] },
    },
    { domainCount: 1, valuesPerLevel: [{ universal: 'r2' }, { universal: 'spare' }], podCounts: { universal: 1 } },
  ]
  const levels = [RACK, HOST]
  expect(readAssignment({ levels, domains })).toEqual({ levels, domains })
  expect(readAssignment({ levels, slices: packed })).toEqual({ levels, domains })
})

test('after any reservations and undos, places as a fresh count would, and overfills no host', () => {
  const sizes = fc.array(fc.array(fc.nat(5), { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 5 })
  const request = fc.constantFrom({}, required(RACK), required(BLOCK), preferred(HOST), slices(RACK, 2))
  const jobs = fc.array(fc.record({ pairs: fc.integer({ min: 1, max: 4 }), request, isUndone: fc.boolean() }), {
    maxLength: 8,
  })
  const holds = (racks, jobs) => {
    const nodes = hall(
      racks.map((hosts, r) => `b${r >> 1} r${r} ${hosts.map((cpu, h) => `n${r}${h}:${cpu}`).join(' ')}`).join(', '),
    )
    const cluster = clusterOf(nodes)
    const [room, kept] = [cluster.part(TopologyRoom), []]
    for (const { pairs, request, isUndone } of jobs) {
      const fresh = roomOf(nodes)
      fresh.reserve(kept)
      const result = room.place([podSet(2 * pairs, request)])
      expect(outcome(result)).toBe(outcome(fresh.place([podSet(2 * pairs, request)])))
      if (result.misfit) continue
      expect(result.placement[0].assignment.domains.reduce((sum, { count }) => sum + count, 0)).toBe(2 * pairs)
      expect(fresh.fits(result.placement)).toBe(true)
      const reserve = () => [room.reserve(result.placement), room.place([podSet(2, request)])]
      cluster.journal.trial(reserve, () => !isUndone)
      if (!isUndone) kept.push(...result.placement)
    }
  }
  fc.assert(fc.property(sizes, jobs, holds), { seed: 19, numRuns: 100 })
})

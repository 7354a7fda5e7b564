import { describe, expect, test } from 'vitest'
import { object, withMetadata } from '../../../test/fixtures/objects.js'
import { codesOf, GPU, gpuNode, replayed, waitsIn } from '../../../test/fixtures/replay.js'

const HEAD = 'name time duration gpu queue'
const NODES = [gpuNode('n1'), gpuNode('n2')]

describe('under Kueue', () => {
  const kueue = (kind, name, fields) => object('kueue.x-k8s.io/v1beta2', kind, name, fields)
  const clusterQueue = (name, nominalQuota, more = {}) => {
    const flavors = [{ name: 'gpus', resources: [{ name: GPU, nominalQuota }] }]
    const resourceGroups = [{ coveredResources: [GPU], flavors }]
    return kueue('ClusterQueue', name, { spec: { namespaceSelector: {}, resourceGroups, ...more } })
  }
  const queue = (name, quota, more) => [
    clusterQueue(name, quota, more),
    object('v1', 'Namespace', `team-${name}`),
    withMetadata(kueue('LocalQueue', name, { spec: { clusterQueue: name } }), { namespace: `team-${name}` }),
  ]
  const cluster = (...queues) => [NODES, kueue('ResourceFlavor', 'gpus'), ...queues]

  test('a job waits for quota, until a change raises it', () => {
    const trace = [HEAD, 'first 0 100 8 a', 'second 10 100 8 a']
    const result = replayed(cluster(queue('a', 8)), trace)
    expect([result.ok, waitsIn(result)]).toEqual([true, { second: 90 }])
    expect(waitsIn(replayed(cluster(queue('a', 8)), trace, { changes: [clusterQueue('a', 16)] }))).toEqual({})
  })

  test.each([
    ['BestEffortFIFO', { large: 99 }],
    ['StrictFIFO', { large: 99, small: 108 }],
  ])('%s decides whether a small job passes a large one', (queueingStrategy, waits) => {
    const trace = [HEAD, 'first 0 100 4 a', 'large 1 10 8 a', 'small 2 10 4 a']
    expect(waitsIn(replayed(cluster(queue('a', 8, { queueingStrategy })), trace))).toEqual(waits)
  })

  test('a queue takes back what it has lent, and the borrower starts over', () => {
    const sharing = { cohortName: 'all', preemption: { reclaimWithinCohort: 'Any' } }
    const trace = [HEAD, 'own 0 1000 8 a', 'borrower 10 1000 8 a', 'lender 100 50 8 b']
    const result = replayed(cluster(queue('a', 8, sharing), queue('b', 8, sharing)), trace)
    expect(result.queues).toMatchObject([
      { name: 'a', preemptions: 1, evictions: 0, finished: 2 },
      { name: 'b', preemptions: 0, waits: { max: 30 } },
    ])
    expect(result.seconds).toBe(100 + 30 + 50 + 1000)
  })

  test('a job never starts if it is over its quota, or names no queue that exists', () => {
    const { findings, stuck } = replayed(cluster(queue('a', 4)), [HEAD, 'large 0 9 8 a', 'lost 0 9 1 absent'])
    expect(codesOf(findings)).toEqual(['never-starts'])
    expect(stuck).toMatchObject([{ code: 'queued' }, { message: 'The cluster has no queue absent.' }])
  })

  test('a job that has quota but fits no node does not keep the replay going', () => {
    const result = replayed(cluster(queue('a', 32)), [HEAD, 'huge 0 9 12 a', 'long 5 3d 1 a'])
    expect(result).toMatchObject({
      findings: [{ code: 'never-starts' }],
      seconds: 5 + 3 * 86_400,
      total: { finished: 1, preemptions: 0 },
      stuck: [{ code: 'pending', examples: [{ name: 'huge' }] }],
    })
  })
})

describe('under Volcano', () => {
  const queue = (name, spec = {}) =>
    object('scheduling.volcano.sh/v1beta1', 'Queue', name, { spec: { weight: 1, ...spec }, status: { state: 'Open' } })

  test('a job waits for the capability of its queue', () => {
    const result = replayed(
      [NODES, queue('a', { capability: { [GPU]: 8 } })],
      [HEAD, 'first 0 100 8 a', 'second 10 100 8 a'],
    )
    expect([result.ok, waitsIn(result), result.seconds]).toEqual([true, { second: 90 }, 200])
  })

  test('a job is a gang, which holds nothing while it waits', () => {
    const trace = [`${HEAD} count`, 'first 0 100 8 a 1', 'pair 10 50 8 a 2', 'short 20 30 8 a 1']
    expect(waitsIn(replayed([NODES, queue('a')], trace))).toEqual({ pair: 90 })
  })

  test('a job that is drained starts over', () => {
    const steps = [{ at: 40, drain: { node: 'n1' } }]
    const { ok, total } = replayed([NODES, queue('a')], [HEAD, 'first 0 100 8 a'], { steps })
    expect([ok, total]).toMatchObject([true, { evictions: 1, finished: 1 }])
  })

  test('a job of higher priority preempts, if the configuration says so', () => {
    const plugins = (...names) => ({ plugins: names.map((name) => ({ name })) })
    // In one tier with priority, gang would protect the victim.
    const tiers = [plugins('priority'), plugins('gang', 'predicates', 'nodeorder')]
    const volcanoConfig = { actions: 'enqueue, allocate, preempt', tiers }
    const trace = [`${HEAD} priority`, 'low 0 100 8 a 1', 'high 50 20 8 a 2']
    const cluster = [gpuNode('n1'), queue('a')]
    expect(waitsIn(replayed(cluster, trace))).toEqual({ high: 50 })
    const result = replayed(cluster, trace, { volcanoConfig })
    expect([waitsIn(result), result.total]).toMatchObject([{ high: 30 }, { preemptions: 1, finished: 2 }])
  })
})

import { describe, expect, test } from 'vitest'
import {
  budget,
  configWithout,
  daemonSet,
  deployment,
  HOST,
  judged,
  named,
  nodes,
  placed,
  planned,
  pod,
  priorityClass,
  settled,
  stored,
  timeline,
} from '../../../test/fixtures/objects.js'

const CLASSES = [priorityClass('low', 1), priorityClass('mid', 5), priorityClass('high', 9)]
const whole = (priorityClassName, more = {}) => ({ cpu: 4, priorityClassName, ...more })
const on = (name) => ({ nodeSelector: { [HOST]: name } })

describe('preemption in a plan', () => {
  test('shows the whole chain, since victims are replaced and preempt in their turn', () => {
    const running = [
      stored(deployment('api', 1, whole('mid')), 'n1'),
      stored(deployment('batch', 1, whole('low')), 'n2'),
    ]
    const result = planned([nodes(2), CLASSES, ...running], pod('urgent', whole('high', on('n1'))))
    expect(timeline(result, 'Preempted', 'Scheduled')).toEqual([
      '0 Preempted api-0 n1',
      '0 Preempted batch-0 n2',
      '30 Scheduled urgent n1',
      '30 Scheduled api-abc-1 n2',
    ])
    expect(result.events.filter(({ type }) => type === 'Preempted')).toMatchObject([
      { by: 'default/urgent', disruption: 'PreemptionByScheduler' },
      { by: 'default/api-abc-1' },
    ])
    expect(result.workloads.map(({ name, verdict }) => `${name} ${verdict}`)).toEqual([
      'api ok',
      'batch short',
      'urgent ok',
    ])
    expect(result.ok).toBe(false)
  })

  test('takes no more victims than it needs', () => {
    const cluster = [
      nodes(1),
      CLASSES,
      stored(deployment('batch', 4, { priorityClassName: 'low' }), ...Array(4).fill('n1')),
    ]
    const result = planned(cluster, deployment('api', 2, { priorityClassName: 'high' }))
    expect(result.workloads).toMatchObject([
      { name: 'api', placed: 2 },
      { name: 'batch', placed: 2, pending: 2 },
    ])
    expect(timeline(result, 'Preempted')).toHaveLength(2)
  })

  test('spares a pod that a budget protects if it can, and takes it if it must', () => {
    const running = ['a', 'b'].map((name, at) => stored(deployment(name, 1, whole('low')), `n${at + 1}`))
    const cluster = [nodes(2), CLASSES, ...running, budget('a', { minAvailable: 1 })]
    const victimsOf = (replicas) => timeline(planned(cluster, deployment('api', replicas, whole('high'))), 'Preempted')
    expect(victimsOf(1)).toEqual(['0 Preempted b-0 n2'])
    expect(victimsOf(2)).toEqual(['0 Preempted b-0 n2', '0 Preempted a-0 n1'])
  })

  test.each([
    ['of the same priority', 'low'],
    ['whose policy is Never', 'polite'],
  ])('is not for a pod %s', (_, name) => {
    const polite = priorityClass('polite', 9, { preemptionPolicy: 'Never' })
    const cluster = [nodes(1), CLASSES, polite, placed(pod('old', whole('low')), 'n1')]
    expect(timeline(planned(cluster, pod('new', whole(name))))).toEqual(['0 Unschedulable new'])
  })

  test('loses an ownerless victim for good', () => {
    const result = planned([nodes(1), CLASSES, placed(pod('old', whole('low')), 'n1')], pod('new', whole('high')))
    expect(named(result, 'old')).toMatchObject({ verdict: 'short', problems: [{ code: 'lost' }] })
  })

  test("makes room for a DaemonSet's pods on each node", () => {
    const cluster = [nodes(2), CLASSES, stored(deployment('batch', 2, whole('low')), 'n1', 'n2')]
    expect(planned(cluster, daemonSet('agent', { priorityClassName: 'high' })).workloads).toMatchObject([
      { name: 'agent', placed: 2 },
      { name: 'batch', pending: 2 },
    ])
  })

  test('is not needed among pods that arrive together, since the most important goes first', () => {
    const result = planned([nodes(1), CLASSES], [pod('a', whole('low')), pod('b', whole('high'))])
    expect(timeline(result)).toEqual(['0 Scheduled b n1', '0 Unschedulable a'])
  })
})

describe('a nominated pod in the dump', () => {
  const nominee = placed(pod('nominee', whole('mid')), undefined, { nominatedNodeName: 'n2' })
  const cluster = [nodes(2), CLASSES, nominee]

  test.each([
    ['low', ['n1']],
    ['mid', ['n1']],
    ['high', ['n1', 'n2']],
  ])('leaves a %s pod the nodes %j', (name, feasible) => {
    expect(judged(cluster, pod('new', whole(name))).feasible).toEqual(feasible)
  })

  test('goes to the node that it was promised, though another is as good', () => {
    expect(timeline(settled(cluster))).toEqual(['0 Scheduled nominee n2'])
  })
})

test('a pod whose room is taken after each preemption is left Pending, with a note', () => {
  const heedless = stored(deployment('batch', 1, whole('low')), 'n1')
  const schedulerConfig = configWithout('NodeResourcesFit')
  const urgent = pod('urgent', whole('high', { schedulerName: 'whole' }))
  const result = planned([nodes(1), CLASSES, heedless], urgent, { schedulerConfig })
  expect(timeline(result, 'Preempted')).toHaveLength(10)
  expect(result.ok).toBe(false)
  expect(result.notes).toContainEqual(expect.objectContaining({ code: 'preemption-loop' }))
})

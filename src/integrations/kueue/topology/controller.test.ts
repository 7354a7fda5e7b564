import { describe, expect, test } from 'vitest'
import { labelled, queued } from '../../../../test/fixtures/kueue.js'
import {
  budget,
  deployment,
  named,
  placed,
  planned,
  pod,
  simulated,
  snapshotted,
  stored,
} from '../../../../test/fixtures/objects.js'
import {
  admittedOn,
  BLOCK,
  HOST,
  hall,
  preferred,
  QUEUES,
  queuesWith,
  RACK,
  required,
  training,
} from '../../../../test/fixtures/topologies.js'

const hostsOf = ({ pods }, name) =>
  pods.filter((each) => each.name.startsWith(name) && each.node).map(({ node }) => node)
const applying = (at, ...objects) => ({ at, apply: objects })

describe('admission', () => {
  test('sends the pods to their hosts in order of rank', () => {
    const { pods } = planned([QUEUES, hall('b1 r1 a:10 b:2, b1 r2 c:4')], training('train', 12, required(RACK)))
    const byRank = pods.map(({ name, node }) => [Number(name.split('-')[1]), node]).sort(([a], [b]) => a - b)
    expect(byRank.map(([, node]) => node).join('')).toBe('aaaaaaaaaabb')
  })

  test('keeps a job waiting that no rack holds, and says what the largest holds', () => {
    const result = named(planned([QUEUES, hall('b1 r1 a:2, b1 r2 b:1')], training('train', 3, required(RACK))), 'train')
    expect(result).toMatchObject({ verdict: 'short', admitted: false, placed: 0, pending: 0 })
    expect(result.problems[0].message).toContain('the largest, r1, holds 2')
  })

  test('places the pods of a Deployment one by one', () => {
    const result = planned([QUEUES, hall('b1 r1 a:1 b:2')], queued(deployment('web', 3)))
    expect(hostsOf(result, 'web').sort()).toEqual(['a', 'b', 'b'])
  })

  test('admits a waiting job once a pod that Kueue did not place has gone', () => {
    const other = placed(pod('other'), 'a')
    const steps = [applying(0, training('train', 2, required(RACK))), { at: 60, delete: [other] }]
    expect(hostsOf(simulated([QUEUES, hall('b1 r1 a:2'), other], steps), 'train')).toEqual(['a', 'a'])
  })

  test('preempts for room, though the quota is enough', () => {
    const cluster = [queuesWith({ preemption: { withinClusterQueue: 'LowerPriority' } }), hall('b1 r1 a:2, b1 r2 b:1')]
    const urgent = labelled(training('urgent', 2, required(RACK)), { 'priority-class': 'high' })
    const steps = [applying(0, training('first', 1)), applying(10, training('second', 1)), applying(60, urgent)]
    const result = simulated(cluster, steps)
    expect(['first', 'second', 'urgent'].map((name) => named(result, name).admitted)).toEqual([true, false, true])
  })

  test.each([
    ['a dump', (objects) => objects],
    ['a snapshot', snapshotted],
  ])('counts the room of a stored job in %s once', (_, form) => {
    const cluster = form([QUEUES, hall('b1 r1 a:3'), admittedOn(training('old', 2, required(RACK)), 'a', 'a')].flat())
    expect([1, 2].map((count) => named(planned(cluster, training('train', count)), 'train').admitted)).toEqual([
      true,
      false,
    ])
  })
})

describe('a lost node', () => {
  const losing = (layout, request, steps) =>
    simulated([QUEUES, hall(layout), admittedOn(training('train', 2, request), 'a', 'b')], steps)
  const DRAIN = { at: 0, drain: { node: 'a' } }

  test.each([
    ['drained', DRAIN],
    ['failed', { at: 0, fail: { node: 'a' } }],
    ['tainted', { at: 0, taint: { node: 'a', key: 'broken', effect: 'NoExecute' } }],
  ])('that is %s is replaced within the rack, and the other pod stays', (_, step) => {
    const result = losing('b1 r1 a:1 b:1 c:2, b1 r2 d:1', required(RACK), step)
    expect(named(result, 'train')).toMatchObject({ admitted: true, placed: 2 })
    expect(hostsOf(result, 'train')).toEqual(['c'])
  })

  test('is replaced in another rack if only the block is required', () => {
    expect(hostsOf(losing('b1 r1 a:1 b:1, b1 r2 d:1, b2 r3 e:1', required(BLOCK), DRAIN), 'train')).toEqual(['d'])
  })

  test('has the whole job start again in another rack if its own is full', () => {
    expect(hostsOf(losing('b1 r1 a:1 b:1, b1 r2 d:2', required(RACK), DRAIN), 'train')).toEqual(['d', 'd'])
  })

  test('leaves the job waiting, with no pod, if no rack holds it', () => {
    const result = losing('b1 r1 a:1 b:1, b1 r2 d:1', required(RACK), DRAIN)
    expect(named(result, 'train')).toMatchObject({ verdict: 'short', admitted: false, placed: 0 })
    expect(result.ok).toBe(false)
  })

  test('is not replaced if another node of the job is cordoned', () => {
    const result = losing('b1 r1 a:1 b:1 c:2', preferred(RACK), [{ at: 0, cordon: { node: 'b' } }, DRAIN])
    expect(hostsOf(result, 'train')).toEqual(['c', 'c'])
  })

  test('is replaced once a toleration of its taint has run out', () => {
    const patient = training('train', 2, required(RACK))
    patient.spec.template.spec.tolerations = [
      { key: 'broken', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 60 },
    ]
    const step = { at: 0, taint: { node: 'a', key: 'broken', effect: 'NoExecute' } }
    expect(
      hostsOf(simulated([QUEUES, hall('b1 r1 a:1 b:1 c:2'), admittedOn(patient, 'a', 'b')], step), 'train'),
    ).toEqual(['c'])
  })

  test('is not replaced while a budget keeps one of its pods there', () => {
    const cluster = [
      QUEUES,
      hall('b1 r1 a:2 b:2'),
      admittedOn(training('train', 2), 'a', 'a'),
      budget('train', { minAvailable: 1 }),
    ]
    const result = simulated(cluster, DRAIN)
    expect(named(result, 'train')).toMatchObject({ verdict: 'short', placed: 1, pending: 1 })
    expect(result.pods.at(-1).message).toContain('Its node a takes no new pods')
  })

  test('is none while the pods on a cordoned node run', () => {
    const result = losing('b1 r1 a:1 b:1 c:2', required(RACK), { at: 0, cordon: { node: 'a' } })
    expect([result.ok, result.pods]).toEqual([true, []])
  })

  test('is none if a pod is only deleted, which comes back on its host', () => {
    const step = { at: 0, delete: [{ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'train-1' } }] }
    expect(hostsOf(losing('b1 r1 a:4 b:1', required(RACK), step), 'train')).toEqual(['b'])
  })
})

describe('fixes', () => {
  const fixesFor = (cluster, wanted) => named(planned([QUEUES, ...cluster], wanted, { fixes: true }), 'train').fixes

  test('require a wider level, if one domain of it holds the job', () => {
    const [fix] = fixesFor([hall('b1 r1 a:2, b1 r2 b:2')], training('train', 3, required(RACK)))
    expect(fix.summary).toBe('require one block in place of one rack')
    expect(fix.patches[0].patch).toMatchObject([{ value: BLOCK }])
  })

  test('otherwise only prefer the level', () => {
    const [fix] = fixesFor([hall('b1 r1 a:2, b2 r2 b:2')], training('train', 3, required(RACK)))
    expect(fix.summary).toBe('prefer one rack in place of requiring it')
  })

  test.each([
    ['a service', stored(deployment('web', 1), 'a'), 'web-0'],
    ['a job that Kueue has placed', admittedOn(training('small', 1, required(HOST)), 'a'), 'small-0'],
  ])('move %s out of the rack', (_, other, name) => {
    const [fix] = fixesFor([hall('b1 r1 a:2 b:1, b2 r2 c:1'), other], training('train', 3, required(RACK)))
    expect(fix.summary).toBe(`move default/${name} off a`)
    expect(fix.actions[0]).toBe('kubectl cordon b')
  })
})

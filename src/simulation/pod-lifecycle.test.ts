import { describe, expect, test } from 'vitest'
import { setUp } from '../../test/fixtures/engine.js'
import * as gangs from '../../test/fixtures/gangs.js'
import {
  apart,
  budget,
  deployment,
  HOST,
  job,
  node,
  nodes,
  placed,
  planned,
  pod,
  simulated,
  stored,
  timeline,
  tolerating,
  withMetadata,
} from '../../test/fixtures/objects.js'
import { stored as entriesOf } from '../../test/fixtures/running.js'

const labelled = (target, app) => withMetadata(target, { labels: { app } })

describe('a pod that is updated', () => {
  test('is placed once it loses its gate', () => {
    const gated = pod('one', { schedulingGates: [{ name: 'example.com/wait' }] })
    const result = planned([nodes(1), placed(gated)], pod('one'), { previous: [gated] })
    expect([result.ok, timeline(result, 'Scheduled', 'Deleted')]).toEqual([true, ['0 Scheduled one n1']])
  })

  test('is placed once it gains a toleration', () => {
    const tainted = node('n1', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] })
    const result = planned([tainted, placed(pod('one'))], pod('one', tolerating({ key: 'gpu', operator: 'Exists' })))
    expect([result.ok, timeline(result, 'Scheduled', 'Deleted')]).toEqual([true, ['0 Scheduled one n1']])
  })

  test('is no longer evicted once it tolerates the taint for ever', () => {
    const toleration = { key: 'k', operator: 'Exists', effect: 'NoExecute' }
    const cluster = [nodes(1), placed(pod('one', tolerating({ ...toleration, tolerationSeconds: 60 })), 'n1')]
    const taint = { taint: { node: 'n1', key: 'k', effect: 'NoExecute' } }
    const edit = { at: 30, apply: [pod('one', tolerating(toleration))] }
    expect(timeline(simulated(cluster, [taint]), 'Evicted')).toEqual(['60 Evicted one n1'])
    expect(timeline(simulated(cluster, [taint, edit]), 'Evicted', 'Deleted')).toEqual([])
  })

  test('stops repelling others once it loses their label', () => {
    const cluster = [nodes(1), placed(labelled(pod('one'), 'db'), 'n1'), placed(pod('shy', apart('db')))]
    expect(timeline(planned(cluster, labelled(pod('one'), 'cache')), 'Scheduled', 'Deleted')).toEqual([
      '0 Scheduled shy n1',
    ])
  })

  test('loses a label that an earlier apply gave it', () => {
    const [before, after] = [{ app: 'db', tier: 'x' }, { tier: 'x' }].map((labels) =>
      withMetadata(pod('one'), { labels }),
    )
    const steps = [{ apply: [before] }, { at: 30, apply: [pod('shy', apart('db'))] }, { at: 60, apply: [after] }]
    expect(timeline(simulated([nodes(1)], steps), 'Scheduled', 'Deleted')).toEqual([
      '0 Scheduled one n1',
      '60 Scheduled shy n1',
    ])
  })

  test('keeps a label that no apply is known to have given it', () => {
    const cluster = [nodes(1), placed(labelled(pod('one'), 'db'), 'n1'), placed(pod('shy', apart('db')))]
    expect(timeline(planned(cluster, withMetadata(pod('one'), { labels: { tier: 'x' } })), 'Scheduled')).toEqual([])
  })

  test('leaves its budget with its label', () => {
    const cluster = [nodes(2), placed(labelled(pod('one'), 'db'), 'n1'), budget('db', { minAvailable: 1 })]
    const steps = [{ drain: { node: 'n1' } }, { at: 60, apply: [labelled(pod('one'), 'cache')] }]
    expect(timeline(simulated(cluster, steps), 'Evicted')).toEqual(['60 Evicted one n1'])
  })
})

describe('a pod that finishes', () => {
  /** The pods that are left, with their nodes, once the named one has finished. */
  function afterFinishing(name, ...objects) {
    const sim = setUp({ cluster: entriesOf(objects) })
    const { podsByKey } = sim.cluster
    sim.start()
    sim.loop.settle()
    sim.pods.finish(podsByKey.get(`default/${name}`))
    sim.loop.settle()
    return [...podsByKey.values()].map((each) => `${each.name} ${each.node?.label(HOST)}`).sort()
  }

  test('gives its room to a Pending pod', () => {
    const [big, waiting] = [placed(pod('big', { cpu: 4 }), 'n1'), placed(pod('waiting'))]
    expect(afterFinishing('big', nodes(1), big, waiting)).toEqual(['waiting n1'])
  })

  test.each([
    [1, []],
    [2, ['work-1 n1']],
  ])('of a Job with %i completions leaves %j', (completions, left) => {
    expect(afterFinishing('work-0', nodes(1), stored(job('work', { completions }), 'n1'))).toEqual(left)
  })

  test('of a Deployment is replaced', () => {
    expect(afterFinishing('web-0', nodes(1), stored(deployment('web', 1), 'n1'))).toEqual(['web-abc-1 n1'])
  })

  test('of a Volcano Job is not made again, and its gang goes on', () => {
    expect(afterFinishing('train-worker-0', nodes(1), gangs.workers('train', 2, 1))).toEqual(['train-worker-1 n1'])
  })
})

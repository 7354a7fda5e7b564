import { describe, expect, test } from 'vitest'
import {
  changing,
  messagesOf,
  nodes,
  noteCodes,
  placed,
  planned,
  pod,
  simulated,
  statefulSet,
  stored,
  timeline,
  UNREADY,
  withMetadata,
  without,
} from '../../../test/fixtures/objects.js'

const NEXT = { image: 'app:2' }
const TOO_BIG = { image: 'app:2', cpu: 9 }
const PARALLEL = { podManagementPolicy: 'Parallel' }
const rolling = (rollingUpdate) => ({ updateStrategy: { rollingUpdate } })
const running = (spec = {}) => [...nodes(3), ...stored(statefulSet('db', 3, {}, spec), 'n1', 'n2', 'n3')]
/** As `10 db-1`. */
const when = (result, type) => timeline(result, type).map((line) => line.replace(/ \w+ (\S+).*/, ' $1'))

describe('making and deleting pods', () => {
  test.each([
    ['in order, each once the one before is Ready', {}, ['0 db-0', '10 db-1', '20 db-2']],
    ['and has been for minReadySeconds', { minReadySeconds: 5 }, ['0 db-0', '15 db-1', '30 db-2']],
    ['all at once', PARALLEL, ['0 db-0', '0 db-1', '0 db-2']],
    ['from another ordinal', { ordinals: { start: 7 } }, ['0 db-7', '10 db-8', '20 db-9']],
  ])('%s', (_, spec, expected) => {
    expect(when(planned(nodes(3), statefulSet('db', 3, {}, spec)), 'Scheduled')).toEqual(expected)
  })

  test('an ordered set stops at its first Pending pod, and a parallel one does not', () => {
    const [ordered] = planned(nodes(1), statefulSet('db', 7)).workloads
    expect(ordered).toMatchObject({ verdict: 'short', placed: 4, pending: 1 })
    expect(messagesOf(ordered)).toContain('No later pod is made until db-4 is Ready.')
    expect(planned(nodes(1), statefulSet('db', 7, {}, PARALLEL)).workloads).toMatchObject([{ placed: 4, pending: 3 }])
  })

  test.each([
    ['from the top, each once the one before has gone', {}, ['0 db-2', '30 db-1']],
    ['all at once', PARALLEL, ['0 db-2', '0 db-1']],
  ])('it scales down %s', (_, spec, expected) => {
    expect(when(planned(running(spec), statefulSet('db', 1, {}, spec)), 'Deleted')).toEqual(expected)
  })

  test('moving the first ordinal makes the new pod before it deletes the old', () => {
    const result = planned(running(), statefulSet('db', 3, {}, { ordinals: { start: 1 } }))
    expect(timeline(result)).toEqual(['0 Scheduled db-3 n1', '10 Deleted db-0 n1'])
  })

  test('an omitted podManagementPolicy stays as it is', () => {
    expect(when(planned(running(PARALLEL), statefulSet('db', 5)), 'Scheduled')).toEqual(['0 db-3', '0 db-4'])
  })

  test('a set that is deleted and made again waits for its names', () => {
    const steps = [{ delete: [statefulSet('db')] }, { at: 5, apply: [statefulSet('db', 1)] }]
    expect(when(simulated(running(), steps), 'Scheduled')).toEqual(['30 db-0'])
  })

  test('a pod in its place that it does not select is named', () => {
    const orphan = placed(withMetadata(pod('db-0'), { labels: { app: 'other' } }), 'n1')
    const result = planned([nodes(1), orphan], statefulSet('db', 1))
    expect(messagesOf(result.workloads[0])).toEqual(['A pod that is not its own has the name db-0.'])
  })
})

describe('updates', () => {
  test.each([
    ['one by one from the top', {}, ['0 db-2', '40 db-1', '80 db-0'], 2],
    ['one by one even if Parallel', PARALLEL, ['0 db-2', '40 db-1', '80 db-0'], 2],
    ['down to the partition', rolling({ partition: 1 }), ['0 db-2', '40 db-1'], 2],
    [
      'as many as may be unavailable',
      { ...PARALLEL, ...rolling({ maxUnavailable: 2 }) },
      ['0 db-2', '0 db-1', '40 db-0'],
      1,
    ],
  ])('go %s', (_, spec, deleted, fewestServing) => {
    const result = planned(running(spec), statefulSet('db', 3, NEXT, spec))
    expect(when(result, 'Deleted')).toEqual(deleted)
    expect(result.workloads).toMatchObject([{ rollout: 'complete', placed: 3, updated: deleted.length, fewestServing }])
  })

  test.each([
    ['OnDelete', { updateStrategy: { type: 'OnDelete' } }, 'on-delete'],
    ['a partition above every pod', rolling({ partition: 3 }), 'partition'],
  ])('%s changes no pod, and a note says so', (_, spec, code) => {
    const result = planned(running(spec), statefulSet('db', 3, NEXT, spec))
    expect(result).toMatchObject({ ok: true, events: [], workloads: [{ rollout: null, updated: 0 }] })
    expect(noteCodes(result)).toEqual([code])
  })

  test('go one by one, with a note, if nothing shows that the cluster knows maxUnavailable', () => {
    const spec = { ...PARALLEL, ...rolling({ maxUnavailable: 2 }) }
    const result = planned(running(PARALLEL), statefulSet('db', 3, NEXT, spec))
    expect([when(result, 'Deleted'), noteCodes(result)]).toEqual([['0 db-2', '40 db-1', '80 db-0'], ['feature-gate']])
  })

  test('stall at the first pod that does not come up', () => {
    const [result] = planned(running(), statefulSet('db', 3, TOO_BIG)).workloads
    expect(result).toMatchObject({ rollout: 'stalled', placed: 2, pending: 1, updated: 0, shortFor: null })
    expect(messagesOf(result)).toContain('The update goes no further until db-2 is Ready.')
  })

  test.each([
    ['do not begin in an ordered set', {}, 'stalled', 0],
    ['replace it in a parallel one', PARALLEL, 'complete', 3],
  ])('with an unready pod, %s', (_, spec, rollout, updated) => {
    const cluster = changing(running(spec), 'db-0', (pod) => ({ ...pod, status: UNREADY }))
    expect(planned(cluster, statefulSet('db', 3, NEXT, spec)).workloads).toMatchObject([{ rollout, updated }])
  })

  test.each([
    ['does not free an ordered set', {}, { rollout: 'stalled', pending: 1 }],
    ['frees a parallel one', PARALLEL, { rollout: 'complete', pending: 0 }],
  ])('going back after a stall %s', (_, spec, outcome) => {
    const steps = [TOO_BIG, {}].map((pod, turn) => ({ at: turn * 100, apply: [statefulSet('db', 3, pod, spec)] }))
    expect(simulated(running(spec), steps).workloads).toMatchObject([outcome])
  })

  test.each([
    ['the old template below the partition', rolling({ partition: 3 }), 0],
    ['the new one under OnDelete', { updateStrategy: { type: 'OnDelete' } }, 1],
  ])('a deleted pod comes back with %s', (_, spec, updated) => {
    const steps = [{ apply: [statefulSet('db', 3, NEXT, spec)] }, { at: 5, delete: [pod('db-0')] }]
    expect(simulated(running(spec), steps).workloads).toMatchObject([{ placed: 3, updated }])
  })

  test('once an update is through, a partition keeps that template and not the one before', () => {
    const steps = [
      { apply: [statefulSet('db', 3, NEXT)] },
      { at: 500, apply: [statefulSet('db', 3, NEXT, rolling({ partition: 3 }))] },
      { at: 510, delete: [pod('db-0')] },
    ]
    expect(simulated(running(), steps).workloads).toMatchObject([{ placed: 3, updated: 3 }])
  })

  test("without revisions, the set's status tells that its pods are old", () => {
    const unrecorded = without(running(), 'ControllerRevision')
    const cluster = changing(unrecorded, 'db', (set) => ({ ...set, status: { updateRevision: 'db-def' } }))
    expect(when(planned(cluster, statefulSet('db', 3)), 'Deleted')).toEqual(['0 db-2', '40 db-1', '80 db-0'])
  })
})

import { describe, expect, test } from 'vitest'
import { DEFAULT_CLASS, DISK, podNames, podsOf, rowsOf, template } from '../../../test/fixtures/declared.js'
import {
  budget,
  doubtCodes,
  nodes,
  noteCodes,
  object,
  planned,
  settled,
  simulated,
  snapshotted,
  timeline,
} from '../../../test/fixtures/objects.js'

const kruise =
  (kind, version) =>
  (spec = {}, pod = {}) =>
    object(`apps.kruise.io/${version}`, kind, 'herd', { spec: { replicas: 3, template: template(pod), ...spec } })
const [alpha, beta] = [kruise('CloneSet', 'v1alpha1'), kruise('CloneSet', 'v1beta1')]
const statefulSet = kruise('StatefulSet', 'v1beta1')
const running = (owner, count = 3) => [
  ...nodes(count),
  owner,
  ...podsOf(owner, owner.spec.template, ['n1', 'n2', 'n3']),
]
const DRAIN = { drain: { node: 'n1' } }

describe.each([
  ['CloneSet', alpha],
  ['StatefulSet', statefulSet],
])('a %s', (kind, make) => {
  test('has one replica by default', () => {
    expect(rowsOf(planned(nodes(1), make({ replicas: undefined })))).toEqual([`${kind} 1/1 ok`])
  })

  test('that is stored stays as it is, and drains under a budget, from a snapshot too', () => {
    const cluster = [...running(make()), budget('herd', { maxUnavailable: 1 })]
    expect(settled(cluster).events).toEqual([])
    expect(simulated(cluster, DRAIN)).toMatchObject({ ok: true, blocked: [] })
    expect(simulated(snapshotted(cluster), DRAIN)).toEqual(simulated(cluster, DRAIN))
  })
})

describe('a CloneSet', () => {
  const surging = { maxSurge: 1, maxUnavailable: 0 }

  test.each([
    [alpha, undefined, 'complete', 3],
    [alpha, surging, 'stalled', 0],
    [beta, { rollingUpdate: surging }, 'stalled', 0],
    [alpha, { maxSurge: 1 }, 'stalled', 0],
    [alpha, { partition: 2 }, 'complete', 1],
    [alpha, { paused: true }, null, 0],
    [beta, { type: 'OnDelete' }, null, 0],
  ])('on full nodes updates by its strategy (%#)', (make, updateStrategy, rollout, updated) => {
    const result = planned(
      running(make({ updateStrategy }, { cpu: 4 })),
      make({ updateStrategy }, { cpu: 4, image: 'app:2' }),
    )
    expect(result.workloads).toMatchObject([{ rollout, updated }])
  })

  test('that updates in place gets a note', () => {
    const spec = { updateStrategy: { type: 'InPlaceIfPossible' } }
    expect(noteCodes(planned(running(alpha(spec)), alpha(spec, { image: 'app:2' })))).toEqual(['custom-resource'])
  })

  test.each([
    [alpha, undefined, 'herd-0'],
    [alpha, { disablePVCReuse: true }, 'herd-2'],
    [beta, undefined, 'herd-2'],
    [beta, { enablePVCReuse: true }, 'herd-0'],
  ])('gets a lost pod back with its claims only if it reuses them (%#)', (make, scaleStrategy, name) => {
    const applied = make({ replicas: 1, scaleStrategy, volumeClaimTemplates: [DISK] })
    const result = simulated(
      [...nodes(2), DEFAULT_CLASS],
      [
        { at: 0, apply: [applied] },
        { at: 60, ...DRAIN },
      ],
    )
    expect(podNames(result)).toEqual([name])
  })
})

describe('an Advanced StatefulSet', () => {
  test.each([
    [{}, [0, 1, 2]],
    [{ reserveOrdinals: [1] }, [0, 2, 3]],
    [{ reserveOrdinals: ['2-4', 0, 3] }, [1, 5, 6]],
    [{ ordinals: { start: 4 }, reserveOrdinals: [1, '3-4', 6] }, [5, 7, 8]],
  ])('with %j has the ordinals %j', (spec, ordinals) => {
    expect(podNames(planned(nodes(1), statefulSet(spec)))).toEqual(ordinals.map((ordinal) => `herd-${ordinal}`))
  })

  test.each([
    [undefined, ['0', '10', '20']],
    ['Parallel', ['0', '0', '0']],
  ])('with the policy %s starts its pods at %j', (podManagementPolicy, times) => {
    const started = timeline(planned(nodes(1), statefulSet({ podManagementPolicy })), 'Scheduled')
    expect(started.map((event) => event.split(' ')[0])).toEqual(times)
  })

  test('does not get a pod back from a dead node', () => {
    expect(rowsOf(simulated(running(statefulSet()), { fail: { node: 'n1' } }))).toEqual(['StatefulSet 2/3 short'])
  })

  test('cannot tell what other ordinals do to running pods', () => {
    expect(doubtCodes(planned(running(statefulSet()), statefulSet({ reserveOrdinals: [1] })))).toEqual([
      'custom-resource',
    ])
  })
})

test.each([
  ['CloneSet', alpha, 'CloneSet 3/3 unknown'],
  ['StatefulSet', statefulSet, 'StatefulSet 2/3 short'],
])("the pods of a %s that the input lacks return as that kind's do", (_, make, row) => {
  const owner = make()
  const cluster = running(owner).filter((each) => each !== owner)
  expect(rowsOf(simulated(cluster, { fail: { node: 'n1' } }))).toEqual([row])
})

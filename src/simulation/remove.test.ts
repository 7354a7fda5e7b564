import { expect, test } from 'vitest'
import {
  changing,
  daemonSet,
  deployment,
  job,
  nodes,
  nodesOf,
  object,
  ownedBy,
  placed,
  pod,
  referenceTo,
  simulated,
  statefulSet,
  stored,
  timeline,
  withMetadata,
} from '../../test/fixtures/objects.js'

const configMap = (name) => object('v1', 'ConfigMap', name)
const deleting = (cluster, ...objects) => simulated([nodes(2), ...cluster], { delete: objects })
const web = stored(deployment('web', 1), 'n1')

test.each([deployment('app', 2), statefulSet('app', 2), daemonSet('app'), job('app', { parallelism: 2 })])(
  'deleting a $kind deletes its pods, and is no finding',
  (owner) => {
    const result = deleting([stored(owner, 'n1', 'n2')], owner)
    expect(timeline(result)).toEqual(['0 Deleted app-0 n1', '0 Deleted app-1 n2'])
    expect(result).toMatchObject({ ok: true, workloads: [{ change: 'deleted', desired: 0, placed: 0 }] })
  },
)

test('its room goes to a Pending pod after the grace period', () => {
  const full = stored(deployment('web', 2, { cpu: 4, terminationGracePeriodSeconds: 7 }), 'n1', 'n2')
  const result = deleting([full, placed(pod('waiting'))], { kind: 'Deployment', name: 'web' })
  expect(timeline(result, 'Scheduled')).toEqual(['7 Scheduled waiting n1'])
})

test.each([
  ['a pod', pod('web-0')],
  ['a ReplicaSet', { kind: 'ReplicaSet', name: 'web-abc' }],
  ['a node', { kind: 'Node', name: 'n1' }],
])('a Deployment makes up for %s that is deleted', (_, doomed) => {
  const result = deleting([web], doomed)
  expect(result.workloads).toMatchObject([{ name: 'web', verdict: 'ok', placed: 1, rollout: null }])
  expect(nodesOf(result)).toHaveLength(1)
})

test('dependents go down the generations, from an owner of any kind', () => {
  const release = object('example.com/v1', 'Release', 'shop')
  const cluster = [ownedBy(release, configMap('a')), changing(web, 'web', (each) => ownedBy(configMap('a'), each))]
  expect(timeline(deleting(cluster, release))).toEqual(['0 Deleted web-0 n1'])
})

test('what has two owners stays until both have gone', () => {
  const owners = [configMap('a'), configMap('b')]
  const ownerReferences = owners.map((each) => ({ ...referenceTo(each), controller: false }))
  const cluster = [nodes(1), owners, placed(withMetadata(pod('one'), { ownerReferences }), 'n1')]
  const steps = owners.map((each, turn) => ({ at: turn * 60, delete: [each] }))
  expect(timeline(simulated(cluster, steps))).toEqual(['60 Deleted one n1'])
})

test('a cycle of owners is deleted whole', () => {
  const cycle = changing(web, 'web', (each) => ownedBy(web[1], each))
  expect(deleting([cycle], web[1]).workloads).toMatchObject([{ name: 'web', change: 'deleted', placed: 0 }])
})

test('a pod that owns itself does no harm', () => {
  expect(timeline(deleting([placed(ownedBy(pod('one'), pod('one')), 'n1')], pod('one')))).toEqual(['0 Deleted one n1'])
})

test('a Namespace takes all that is in it, and nothing else', () => {
  const lab = [...stored(deployment('api', 1), 'n2'), placed(pod('one'), 'n2')]
  const cluster = [web, lab.map((each) => withMetadata(each, { namespace: 'lab' }))]
  expect(timeline(deleting(cluster, { kind: 'Namespace', name: 'lab' }))).toEqual([
    '0 Deleted lab/api-0 n2',
    '0 Deleted lab/one n2',
  ])
})

test('deleting what is not there is refused', () => {
  expect(() => deleting([web], deployment('wbe'))).toThrow(
    'there is no Deployment default/wbe to delete; did you mean "web"?',
  )
})

test.each([deployment('app', 2), statefulSet('app', 2), daemonSet('app'), job('app', { parallelism: 2 })])(
  'a stored $kind that is being deleted makes no pods, and is no trouble',
  (owner) => {
    const going = (each) =>
      each.kind === 'Pod' ? each : withMetadata(each, { deletionTimestamp: '2026-01-01T00:00:00Z' })
    const result = simulated([nodes(2), stored(owner, 'n1').map(going)], { fail: { node: 'n1' } })
    expect(result).toMatchObject({ ok: true, pods: [], alreadyShort: [], workloads: [{ change: 'deleted' }] })
  },
)

test('an object that was refused and then deleted is still reported as refused', () => {
  const steps = [{ apply: [deployment('web', -1)] }, { at: 60, delete: [deployment('web')] }]
  expect(simulated([nodes(1)], steps).workloads).toMatchObject([{ name: 'web', verdict: 'refused' }])
})

import { describe, expect, test } from 'vitest'
import { setUp } from '../../test/fixtures/engine.js'
import * as gangs from '../../test/fixtures/gangs.js'
import {
  container,
  daemonSet,
  deployment,
  doubtCodes,
  dumped,
  job,
  named,
  nodes,
  object,
  ownedBy,
  placed,
  planned,
  pod,
  referenceTo,
  simulated,
  snapshotted,
  statefulSet,
  stored,
  timeline,
  withMetadata,
  without,
} from '../../test/fixtures/objects.js'
import { applied, stored as entriesOf, stepsOf } from '../../test/fixtures/running.js'
import { why } from '../index.js'

import { applyAll } from './apply.js'
import { runSteps } from './steps.js'

function started(...objects) {
  const sim = setUp({ cluster: entriesOf(objects) })
  sim.start()
  return sim
}
const keyOf = (kind, name) => ({ kind, namespace: 'default', name })

describe('an object is its group, kind, namespace and name', () => {
  const db = statefulSet('db', 1)
  const kruise = { ...db, apiVersion: 'apps.kruise.io/v1beta1' }
  const twins = [nodes(2), stored(db, 'n1'), kruise, placed(ownedBy(kruise, pod('db-k')), 'n2')]
  const jobs = [nodes(2), stored(job('train'), 'n1'), gangs.workers('train', 1, 1)]

  test.each([
    [db, '0 Deleted db-0 n1'],
    [kruise, '0 Deleted db-k n2'],
  ])('deleting the StatefulSet of $apiVersion leaves the other', (deleted, event) => {
    expect(timeline(simulated(twins, { delete: [deleted] }))).toEqual([event])
  })

  test.each(['batch/v1', 'batch.volcano.sh/v1alpha1'])('deleting the Job of %s leaves the other', (apiVersion) => {
    const { workloads } = simulated(jobs, { delete: [{ apiVersion, kind: 'Job', name: 'train' }] })
    expect(workloads.filter(({ change }) => change === 'deleted')).toMatchObject([{ apiVersion }])
  })

  test('deleting one of another group that is not there is refused', () => {
    expect(() => simulated([nodes(1), stored(db, 'n1')], { delete: [kruise] })).toThrow(
      'there is no StatefulSet default/db to delete; did you mean the one of apps/v1?',
    )
  })

  test('the dumps of one cluster may have two DaemonSets with one name', () => {
    const agents = ['apps/v1', 'apps.kruise.io/v1alpha1'].map((apiVersion) =>
      withMetadata({ ...daemonSet('agent'), apiVersion }, { namespace: 'kube-system', uid: apiVersion }),
    )
    const pods = agents.map((agent, at) =>
      placed(
        withMetadata(pod(`agent-${at}`), {
          namespace: 'kube-system',
          ownerReferences: [{ ...referenceTo(agent), uid: agent.metadata.uid }],
        }),
        'n1',
      ),
    )
    expect(why({ cluster: [...nodes(1), ...agents, ...pods] }).ok).toBe(true)
  })

  test('a reference without a group that fits two objects is refused', () => {
    expect(() => simulated(jobs, { delete: [{ kind: 'Job', name: 'train' }] })).toThrow(
      'both batch and batch.volcano.sh have a Job default/train: say which with apiVersion',
    )
  })

  test('two unknown kinds with one name are stored apart', () => {
    const [a, b] = ['a.example/v1', 'b.example/v1'].map((apiVersion) => object(apiVersion, 'Cluster', 'main'))
    const cluster = [nodes(1), a, b, placed(ownedBy(a, pod('of-a')), 'n1'), placed(ownedBy(b, pod('of-b')), 'n1')]
    expect(timeline(simulated(cluster, { delete: [b] }))).toEqual(['0 Deleted of-b n1'])
  })

  test('a fix patches the Job that is short, and not its namesake', () => {
    const changes = [job('train', {}, { nodeSelector: { pool: 'generl' } }), gangs.workers('train', 1, 1)]
    for (const order of [changes, changes.toReversed()]) {
      const { workloads } = planned([nodes(2)], order, { fixes: true })
      expect(workloads.map(({ apiVersion, fixes }) => [apiVersion, fixes[0]?.patches[0].apiVersion])).toEqual([
        ['batch/v1', 'batch/v1'],
        ['batch.volcano.sh/v1alpha1', undefined],
      ])
    }
  })

  test.each([
    ['sts/db', 'db-0'],
    ['statefulsets.apps/db', 'db-0'],
    ['statefulset.v1.apps/db', 'db-0'],
    ['statefulsets.apps.kruise.io/db', 'db-k'],
  ])('why %s judges %s', (wanted, name) => {
    expect(why({ cluster: twins.flat(), names: [wanted] }).pods).toMatchObject([{ name }])
  })
})

describe('ownership', () => {
  const tuneJob = object('example.com/v1', 'TuneJob', 'tune')
  const tuneCluster = ownedBy(tuneJob, object('example.com/v1', 'TuneCluster', 'tune-x'))
  const cluster = [nodes(1), tuneJob, tuneCluster, placed(ownedBy(tuneCluster, pod('head')), 'n1')]

  test.each([
    ['a dump', cluster],
    ['a snapshot', snapshotted(cluster)],
  ])('reaches through kinds that nothing defines, in %s', (_, objects) => {
    const result = simulated(objects, { delete: [tuneJob] })
    expect(timeline(result)).toEqual(['0 Deleted head n1'])
    expect(named(result, 'tune-x')).toMatchObject({ change: 'deleted' })
  })

  test.each([
    ['nothing', [], {}, []],
    ['a finalizer', [], { finalizers: ['example.com/cascade'] }, ['custom-resource']],
    [
      'pods whose owners the dump lacks',
      without(stored(deployment('web', 1), 'n1'), 'Deployment', 'ReplicaSet'),
      {},
      ['inferred-owner'],
    ],
    ['pods of another owner', stored(deployment('web', 1), 'n1'), {}, []],
  ])(
    'an unknown object that is deleted beside %s is in doubt only if it may take more with it',
    (_, others, metadata, doubts) => {
      const result = simulated(dumped([nodes(1), withMetadata(tuneJob, metadata), others]), { delete: [tuneJob] })
      expect(doubtCodes(result)).toEqual(doubts)
    },
  )

  test('a snapshot leaves out the unknown objects that own nothing', () => {
    const [{ items }] = snapshotted([...cluster, object('example.com/v1', 'TuneJob', 'idle')])
    expect(items.map(({ metadata }) => metadata.name)).toEqual(['n1', 'tune', 'tune-x', 'head'])
  })

  test('follows an undo', () => {
    const {
      cluster: { objects, journal },
      api,
    } = started(...cluster)
    const owner = { kind: 'example.com/TuneJob', name: 'tune' }
    journal.trial(() => {
      api.delete(owner)
      expect(objects.dependentsOf(owner)).toEqual([])
    })
    expect(objects.dependentsOf(owner)).toMatchObject([{ kind: 'example.com/TuneCluster' }])
  })
})

describe('a stored object is given back', () => {
  test('with its arguments, env names and finalizers, and without env values', () => {
    const app = container({ args: ['--fast'], env: [{ name: 'TOKEN', value: 'hunter2' }] })
    const web = withMetadata(deployment('web', 1, app), { finalizers: ['example.com/keep'] })
    expect(started(nodes(1), stored(web, 'n1')).api.get(keyOf('Deployment', 'web'))).toMatchObject({
      metadata: { finalizers: ['example.com/keep'] },
      spec: { template: { spec: container({ args: ['--fast'], env: [{ name: 'TOKEN', value: '(hidden)' }] }) } },
    })
  })

  test('with the replicas that its Deployment has given it', () => {
    const sim = started(nodes(2), stored(deployment('web', 1), 'n1'))
    applyAll(sim, applied([deployment('web', 3, { image: 'app:2' })]))
    sim.loop.settle()
    const sets = sim.cluster.objects
      .list('ReplicaSet')
      .map(({ spec }) => [spec.template.spec.containers[0].image, spec.replicas])
    expect(Object.fromEntries(sets)).toEqual({ 'app:1': 0, 'app:2': 3 })
  })

  test('with the taints and the cordon of a node', () => {
    const sim = started(nodes(1))
    runSteps(sim, stepsOf([{ taint: { node: 'n1', key: 'k', effect: 'NoSchedule' } }, { cordon: { node: 'n1' } }]))
    expect(sim.api.get({ kind: 'Node', name: 'n1' }).spec).toMatchObject({
      unschedulable: true,
      taints: [{ key: 'k' }, { key: 'node.kubernetes.io/unschedulable' }],
    })
  })

  test('whole if it was applied, whatever its kind', () => {
    const sim = started(nodes(1))
    applyAll(sim, applied([object('example.com/v1', 'Widget', 'w', { spec: { teeth: 3 } })]))
    expect(sim.api.get(keyOf('example.com/Widget', 'w'))).toMatchObject({ spec: { teeth: 3 } })
  })
})

import { describe, expect, it } from 'vitest'
import { queue } from '../../../test/fixtures/gangs.js'
import {
  doubtCodes,
  messagesOf,
  named,
  nodes,
  noteCodes,
  object,
  planned,
  simulated,
  snapshotText,
  snapshotted,
  timeline,
  withMetadata,
  without,
} from '../../../test/fixtures/objects.js'
import { nodeOf, podsIn, rowOf, runningIn, template, unlabelled, withStatus } from '../../../test/fixtures/operated.js'
import { configured, hyperNode } from '../../../test/fixtures/volcano-nodes.js'
import { podRequests } from '../../kube/requests.js'

// Unless a test says otherwise, each pod asks for 3 of a node's 4 CPUs, and so has a node to itself.

const pod = (more = {}) => template('ray', { cpu: 3, ...more })
const specOf = (group = {}, more = {}) => ({
  headGroupSpec: { template: pod() },
  workerGroupSpecs: [{ groupName: 'small', replicas: 2, template: pod(), ...group }],
  ...more,
})
const cluster = (group, more) => object('ray.io/v1', 'RayCluster', 'ray', { spec: specOf(group, more) })
const job = (more = {}, group = {}) =>
  object('ray.io/v1', 'RayJob', 'job', { spec: { rayClusterSpec: specOf(group), ...more } })
const service = (group, ofCluster, more = {}) =>
  object('ray.io/v1', 'RayService', 'serve', { spec: { rayClusterConfig: specOf(group, ofCluster), ...more } })
const labelled = (target, labels) => withMetadata(target, { labels })
const inQueue = (target) => labelled(target, { 'volcano.sh/queue-name': 'default' })
const drain = (dump, prefix) => simulated(dump, { at: 0, drain: { node: nodeOf(dump, prefix) } })
const AUTOSCALED = { enableInTreeAutoscaling: true }

describe('a new RayCluster', () => {
  it.each([
    ['has a head and its workers', {}, {}, 'ok 3/3'],
    ['takes absent replicas from the minimum', { replicas: undefined, minReplicas: 1 }, {}, 'ok 2/2'],
    ['cuts replicas to the maximum', { replicas: 9, maxReplicas: 3 }, {}, 'ok 4/4'],
    ['has a pod for each host of a replica', { numOfHosts: 3 }, {}, 'short 4/7, 3 Pending'],
    ['has no pods in a suspended group', { suspend: true }, {}, 'ok 1/1'],
    ['has none while it is suspended', {}, { suspend: true }, 'ok 0/0'],
    ['is refused without a group name', { groupName: undefined }, {}, 'refused 0/3'],
    ['is in doubt with bounds that KubeRay rejects', { minReplicas: 2, maxReplicas: 1 }, {}, 'unknown 3/3'],
  ])('%s', (_, group, more, row) => {
    expect(rowOf(planned(nodes(4), cluster(group, more)), 'ray')).toBe(row)
  })

  it.each([
    ['the head alone', {}, 'ray-head-1', 3000],
    ['the head with the autoscaler', AUTOSCALED, 'ray-head-1', 3500],
    [
      'the head with its own autoscaler',
      { ...AUTOSCALED, autoscalerOptions: { resources: { limits: { cpu: 1 } } } },
      'ray-head-1',
      4000,
    ],
    ['a small worker, for its init container', {}, 'ray-small-worker-1', 200],
  ])('requests the CPU of %s', (_, more, name, millicores) => {
    const pods = podsIn(nodes(2), cluster({ template: pod({ cpu: '50m' }) }, more))
    expect(podRequests(pods[name].spec).get('cpu')).toBe(millicores)
  })

  it('keeps pods on the host network apart, by their metrics port', () => {
    const result = planned(nodes(1), cluster({ template: pod({ cpu: '200m', hostNetwork: true }) }))
    expect(rowOf(result, 'ray')).toBe('short 2/3, 1 Pending')
  })
})

describe('a stored RayCluster', () => {
  const dump = runningIn(nodes(5), cluster())

  it.each([
    ['stays as it is', cluster(), 'ok 3/3', 0],
    ['grows', cluster({ replicas: 4 }), 'ok 5/5', 2],
    ['shrinks', cluster({ replicas: 1 }), 'ok 2/2', 1],
    ['keeps its pods when their template changes', cluster({ template: pod({ cpu: 2 }) }), 'ok 3/3', 0],
    [
      'replaces them all under Recreate',
      cluster({ template: pod({ cpu: 2 }) }, { upgradeStrategy: { type: 'Recreate' } }),
      'ok 3/3',
      6,
    ],
    ['loses them when it is suspended', cluster({}, { suspend: true }), 'ok 0/0', 3],
  ])('%s', (_, applied, row, events) => {
    for (const input of [dump, snapshotted(dump)]) {
      const result = planned(input, applied)
      expect([rowOf(result, 'ray'), timeline(result).length]).toEqual([row, events])
    }
  })

  it.each([
    ['whole', dump],
    ['without the RayCluster', without(dump, 'RayCluster')],
  ])('replaces a pod only once it has gone, in a dump %s', (_, input) => {
    const node = nodeOf(dump, 'worker')
    expect(timeline(drain(input, 'worker'), 'Scheduled').map((event) => event.split(' ')[0])).toEqual(['30'])
    const dead = simulated(input, { at: 0, fail: { node } })
    expect([rowOf(dead, 'ray'), ...messagesOf(named(dead, 'ray'))]).toEqual([
      'short 2/3',
      expect.stringContaining('Terminating on dead'),
    ])
  })

  it('replaces all hosts of a replica that loses one', () => {
    const result = drain(runningIn(nodes(6), cluster({ numOfHosts: 2 })), 'worker-2')
    expect(timeline(result, 'Deleted')).toEqual([expect.stringMatching(/^30 Deleted ray-small-worker-3/)])
    expect(rowOf(result, 'ray')).toBe('ok 5/5')
  })

  it.each([
    ['min', { minReplicas: 1, maxReplicas: 6 }, AUTOSCALED, 'ok 2/2'],
    ['current', { replicas: 1, maxReplicas: 6 }, AUTOSCALED, 'ok 3/3'],
    ['max', { maxReplicas: 6 }, AUTOSCALED, 'short 5/7, 2 Pending'],
    ['max', {}, AUTOSCALED, 'unknown 3/3'],
    ['max', { maxReplicas: 6 }, {}, 'ok 3/3'],
  ])('at --hpa %s with %j and %j is %s', (hpa, group, more, row) => {
    const input = runningIn(nodes(5), cluster({}, more))
    expect(rowOf(planned(input, cluster(group, more), { hpa }), 'ray')).toBe(row)
  })
})

describe('a RayJob', () => {
  const selecting = job({ rayClusterSpec: undefined, clusterSelector: { 'ray.io/cluster': 'ray' } })

  it.each([
    ['has a submitter beside its cluster', 3, [job()], 'ok 4/4'],
    ['gets no submitter until the cluster is ready', 2, [job()], 'short 2/4, 1 Pending'],
    [
      'needs room for a submitter of its own',
      3,
      [job({ submitterPodTemplate: pod({ restartPolicy: 'Never' }) })],
      'short 3/4, 1 Pending',
    ],
    ['has none over HTTP', 3, [job({ submissionMode: 'HTTPMode' })], 'ok 3/3'],
    ['has it in the head as a sidecar', 3, [job({ submissionMode: 'SidecarMode' })], 'ok 3/3'],
    ['has only the submitter on a selected cluster', 3, [selecting, cluster()], 'ok 1/1'],
    ['waits for a selected cluster that is not ready', 2, [selecting, cluster()], 'short 0/1'],
    ['waits for a selected cluster that does not exist', 3, [selecting], 'short 0/1'],
    ['has no pods while it is suspended', 3, [job({ suspend: true, shutdownAfterJobFinishes: true })], 'ok 0/0'],
  ])('%s', (_, count, objects, row) => {
    const result = planned(nodes(count), objects)
    expect(rowOf(result, 'job')).toBe(row)
    expect(result.workloads).toHaveLength(objects.length)
  })

  it.each([
    ['a worker', 'worker', {}, 'ok 4/4'],
    ['its head', 'head', { shutdownAfterJobFinishes: true }, 'short 0/4'],
    ['its head, with a retry left', 'head', { backoffLimit: 1 }, 'ok 4/4'],
  ])('that loses %s', (_, lost, more, row) => {
    expect(rowOf(drain(runningIn(nodes(4), job(more)), lost), 'job')).toBe(row)
  })

  it('is in doubt when its cluster loses its head, if the dump lacks the job', () => {
    const dump = without(runningIn(nodes(4), job({ submissionMode: 'HTTPMode' })), 'RayJob')
    expect(doubtCodes(drain(dump, 'head'))).toEqual(['inferred-owner'])
  })

  it('leaves a cluster that has started as it is', () => {
    const result = planned(runningIn(nodes(4), job()), job({}, { replicas: 9 }))
    expect([rowOf(result, 'job'), noteCodes(result)]).toEqual(['ok 4/4', ['ray-ignores-change']])
  })

  it('makes nothing again once it has finished', () => {
    const dump = withStatus([...nodes(4), job()], 'RayJob', { jobDeploymentStatus: 'Complete', rayClusterName: 'gone' })
    expect(rowOf(planned(dump, job()), 'job')).toBe('ok 0/0')
  })
})

describe('a RayService', () => {
  const serving = (count) => {
    const dump = runningIn(nodes(count), service())
    const rayClusterName = dump.find(({ kind }) => kind === 'RayCluster').metadata.name
    return withStatus(dump, 'RayService', { activeServiceStatus: { rayClusterName } })
  }
  const changed = service({ rayStartParams: { 'num-cpus': '2' } })
  const added = {
    workerGroupSpecs: [...specOf().workerGroupSpecs, { groupName: 'more', replicas: 1, template: pod() }],
  }

  it.each([
    ['that is unchanged stays', 3, service(), 'ok 3/3', null],
    ['is upgraded on a second cluster', 6, changed, 'ok 3/3', 'complete'],
    ['stalls without room for both', 5, changed, 'short 5/3, 1 Pending', 'stalled'],
    ['gets a further group in place', 4, service({}, added), 'ok 4/4', null],
    [
      'is in doubt if only tolerations change',
      3,
      service({ template: pod({ tolerations: [{ operator: 'Exists' }] }) }),
      'unknown 3/3',
      null,
    ],
    ['ignores other replicas', 3, service({ replicas: 5 }), 'ok 3/3', null],
    [
      'is not upgraded under None',
      3,
      service({ template: pod({ cpu: 2 }) }, {}, { upgradeStrategy: { type: 'None' } }),
      'ok 3/3',
      null,
    ],
  ])('%s', (_, count, applied, row, rollout) => {
    const result = planned(serving(count), applied)
    expect([rowOf(result, 'serve'), named(result, 'serve').rollout]).toEqual([row, rollout])
  })

  it('deletes the old cluster a minute after the new one is ready', () => {
    expect(timeline(planned(serving(6), changed), 'Deleted').map((event) => event.split(' ')[0])).toEqual([
      '70',
      '70',
      '70',
    ])
  })

  it.each([
    ['a snapshot', (dump) => snapshotted(dump)],
    ['a dump without the service', (dump) => without(dump, 'RayService')],
  ])('cannot tell from %s whether an upgrade starts that has no room', (_, reduced) => {
    expect(named(planned(reduced(serving(3)), changed), 'serve').verdict).toBe('unknown')
  })
})

describe('gangs', () => {
  it.each([
    ['a cluster starts whole', 3, inQueue(cluster()), 'ray', 'ok 3/3'],
    ['or not at all', 2, inQueue(cluster()), 'ray', 'short 0/3, 3 Pending'],
    [
      'an autoscaled one needs only its minimum',
      2,
      inQueue(cluster({ minReplicas: 1 }, AUTOSCALED)),
      'ray',
      'short 2/3, 1 Pending',
    ],
    ['a job does not wait for its submitter', 3, inQueue(job()), 'job', 'ok 4/4'],
    ['a job waits as a whole', 2, inQueue(job()), 'job', 'short 0/4, 3 Pending'],
    ['a service waits as a whole', 2, inQueue(service()), 'serve', 'short 0/3, 3 Pending'],
  ])('%s', (_, count, applied, name, row) => {
    const result = planned([nodes(count), queue('default')], applied)
    expect([result.workloads.length, rowOf(result, name)]).toEqual([1, row])
  })

  it.each([
    ['1', 'short 0/3, 3 Pending'],
    ['2', 'ok 3/3'],
  ])('keeps within a HyperNode of the tier %s that its labels allow', (tier, row) => {
    const network = [configured('network-topology-aware'), hyperNode('rack', 1, ['n1', 'n2'])]
    const labels = {
      'volcano.sh/network-topology-mode': 'hard',
      'volcano.sh/network-topology-highest-tier-allowed': tier,
    }
    expect(rowOf(planned([nodes(3), network], labelled(cluster(), labels)), 'ray')).toBe(row)
  })

  it("reports the gang's wait on the cluster's own row", () => {
    const { problems } = named(planned(nodes(2, { cpu: 5 }), inQueue(cluster())), 'ray')
    expect(problems).toMatchObject([
      { code: 'gang', message: expect.stringMatching(/^gang needs 3, there is room for 2/) },
    ])
  })

  it('are used for every cluster of an operator that has made a PodGroup', () => {
    const other = runningIn(nodes(3), withMetadata(inQueue(cluster({ replicas: 0 })), { name: 'other' }))
    const dump = other.map((each) => (each.kind === 'PodGroup' ? withMetadata(each, { uid: 'u' }) : each))
    expect(rowOf(planned(dump, cluster()), 'ray')).toBe('short 0/3, 3 Pending')
  })

  it.each([
    [1, 'ok 2/2'],
    [2, 'unknown 3/3'],
  ])('of an operator that writes sub-groups, with %i hosts in a replica, give %s', (numOfHosts, row) => {
    const other = runningIn(nodes(4), withMetadata(inQueue(cluster({ replicas: 0 })), { name: 'other' }))
    const subGroupPolicy = [{ name: 'small', subGroupSize: 1 }]
    const split = (group) => withMetadata({ ...group, spec: { ...group.spec, subGroupPolicy } }, { uid: 'u' })
    const dump = other.map((each) => (each.kind === 'PodGroup' ? split(each) : each))
    expect(rowOf(planned(dump, cluster({ replicas: 1, numOfHosts })), 'ray')).toBe(row)
  })

  it.each(['yunikorn.apache.org/queue', 'kai.scheduler/queue', 'ray.io/gang-scheduling-enabled'])(
    'cannot tell with the label %s',
    (label) => {
      const result = planned(nodes(3), labelled(cluster(), { [label]: 'true' }))
      expect([named(result, 'ray').verdict, doubtCodes(result)]).toEqual([
        'unknown',
        expect.arrayContaining(['custom-resource']),
      ])
    },
  )
})

it('shows no start parameter, runtime environment or env value', () => {
  const secret = 'hunter2'
  const withEnv = { spec: { containers: [{ ...pod().spec.containers[0], env: [{ name: 'KEY', value: secret }] }] } }
  const applied = job({ runtimeEnvYAML: secret }, { rayStartParams: { 'redis-password': secret }, template: withEnv })
  expect(JSON.stringify(planned(nodes(2), applied, { fixes: true })) + snapshotText([nodes(1), applied])).not.toContain(
    secret,
  )
})

describe('a dump that was written by hand', () => {
  it('needs a second cluster to upgrade a RayService that it has no pods of', () => {
    const result = planned([nodes(4), service()], service({ template: pod({ cpu: 2 }) }))
    expect(named(result, 'serve')).toMatchObject({ rollout: 'stalled', verdict: 'short' })
  })

  it('fails a RayJob whose head has no labels', () => {
    const result = drain(unlabelled(runningIn(nodes(5), job())), /-head-/)
    expect(messagesOf(named(result, 'job'))).toEqual([
      expect.stringMatching(/^The RayJob fails when it loses its head/),
    ])
  })

  it.each([
    ['RayJob', job(), 'job', 'ok 4/4'],
    ['RayService', service(), 'serve', 'ok 3/3'],
  ])('gives a %s without a status the pods of its absent cluster', (_, owner, name, row) => {
    const result = drain(without(runningIn(nodes(5), owner), 'RayCluster'), /-worker-/)
    expect([result.workloads.length, rowOf(result, name)]).toEqual([1, row])
  })
})

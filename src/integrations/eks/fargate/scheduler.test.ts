import { describe, expect, test } from 'vitest'
import { nodeOf, outcome, withPods, withSpec } from '../../../../test/fixtures/clouds.js'
import {
  budget,
  container,
  daemonSet,
  deployment,
  hostPort,
  judged,
  named,
  node,
  nodesOf,
  placed,
  planned,
  pod,
  simulated,
  snapshotted,
  stored,
  timeline,
  tolerating,
  withMetadata,
  ZONE,
} from '../../../../test/fixtures/objects.js'
import { bound, mounting } from '../../../../test/fixtures/storage.js'
import { survive, why } from '../../../index.js'

const COMPUTE_TYPE = 'eks.amazonaws.com/compute-type'
function fargateNode(name, zone) {
  const taints = [{ key: COMPUTE_TYPE, value: 'fargate', effect: 'NoSchedule' }]
  const made = node(name, { zone, labels: { [COMPUTE_TYPE]: 'fargate' }, taints })
  return { ...made, status: { ...made.status, allocatable: { ...made.status.allocatable, pods: 1 } } }
}
const handedOver = (each) =>
  withMetadata(
    withSpec(each, {
      schedulerName: 'fargate-scheduler',
      priorityClassName: 'system-node-critical',
      priority: 2000001000,
    }),
    { labels: { ...each.metadata.labels, 'eks.amazonaws.com/fargate-profile': 'shop' } },
  )
const RUNNING = withPods(stored(deployment('web', 2), 'f1', 'f2'), handedOver)
const CLUSTER = [fargateNode('f1', 'a'), fargateNode('f2', 'b'), ...RUNNING]
const MIXED = [...CLUSTER, nodeOf('EKS', 'n1')]
const web = (spec) => deployment('web', 2, { image: 'app:2', ...spec })
const elsewhere = (change) => withMetadata(change, { namespace: 'other' })
const disk = (driver) => bound('data', { csi: { driver, volumeHandle: 'one' } })

describe('Fargate', () => {
  test('why has no doubt about a pod that runs there', () => {
    expect(why({ cluster: CLUSTER, names: ['deploy/web'] })).toMatchObject({ ok: true, pods: [{ verdict: 'fits' }] })
  })

  test.each([
    ['a dump', CLUSTER],
    ['a snapshot', snapshotted(CLUSTER)],
  ])('starts a node for each new pod of %s, and deletes the old ones', (_, cluster) => {
    const result = planned(cluster, web({ cpu: 8 }))
    expect([outcome(result), named(result, 'web').rollout]).toEqual([[], 'complete'])
    expect(nodesOf(result)).toEqual(['fargate-new-1', 'fargate-new-2'])
    expect(timeline(result, 'NodeDeleted')).toHaveLength(2)
  })

  test.each([
    ['hostNetwork', [], { hostNetwork: true }, ['stalled']],
    ['a hostPort', [], hostPort(80), ['stalled']],
    ['a privileged container', [], container({ securityContext: { privileged: true } }), ['stalled']],
    ['a GPU', [], container({ resources: { limits: { 'nvidia.com/gpu': 1 } } }), ['stalled']],
    ['17 CPUs', [], { cpu: 17 }, ['stalled']],
    ['an EBS volume', disk('ebs.csi.aws.com'), mounting('data'), ['stalled']],
    [
      'an EFS volume',
      bound('data', { csi: { driver: 'efs.csi.aws.com' }, accessModes: ['ReadWriteMany'] }),
      mounting('data'),
      [],
    ],
    ['another volume', disk('disk.example.com'), mounting('data'), ['fargate']],
    ['a selector that its nodes meet', [], { nodeSelector: { [ZONE]: 'b' } }, []],
    ['a selector that they do not', [], { nodeSelector: { pool: 'main' } }, ['fargate']],
  ])('with %s', (_, more, spec, codes) => {
    expect(outcome(planned([MIXED, more], web(spec)))).toEqual(codes)
  })

  const onEc2 = placed(withMetadata(pod('old'), { labels: { app: 'api' } }), 'n1')
  test.each([
    ['beside its pods, with no other node', CLUSTER, deployment('api', 1), ['fargate']],
    ['beside its pods, that runs either way', MIXED, deployment('api', 1), []],
    ['beside its pods, that runs only on EC2', MIXED, deployment('api', 1, { hostNetwork: true }), ['fargate']],
    ['like one that it left alone', [...MIXED, onEc2], deployment('api', 1, { cpu: 8 }), ['pending']],
    ['in an empty namespace', CLUSTER, elsewhere(deployment('api', 1)), ['fargate']],
    ['in a namespace on EC2', [...MIXED, elsewhere(onEc2)], elsewhere(deployment('db', 1, { cpu: 8 })), ['pending']],
    ['that names its scheduler', CLUSTER, deployment('api', 1, { schedulerName: 'fargate-scheduler' }), ['fargate']],
    ['that is a daemon', CLUSTER, daemonSet('logs', tolerating({ operator: 'Exists' })), ['pending']],
    ['on EKS without Fargate', [nodeOf('EKS', 'n1')], deployment('api', 1, { cpu: 8 }), ['pending']],
  ])('and a new workload %s', (_, cluster, change, codes) => {
    expect(outcome(planned(cluster, change))).toEqual(codes)
  })

  test('is an unknown scheduler on another cloud', () => {
    const cluster = [nodeOf('GKE', 'f1'), nodeOf('GKE', 'f2'), RUNNING]
    expect(outcome(planned(cluster, deployment('api', 1, { schedulerName: 'fargate-scheduler' })))).toEqual([
      'unknown-scheduler',
    ])
  })

  test('does not blame a rollout for a daemon that was Pending on its nodes before', () => {
    const logs = daemonSet('logs', { ...tolerating({ operator: 'Exists' }), priorityClassName: 'system-node-critical' })
    expect(outcome(planned([MIXED, stored(logs, 'n1')], web()))).toEqual([])
  })

  test('lets all its nodes be drained under a budget', () => {
    const result = simulated([CLUSTER, budget('web', { minAvailable: 1 })], [{ drain: { selector: COMPUTE_TYPE } }])
    expect([outcome(result), named(result, 'web').placed]).toEqual([[], 2])
  })

  test.each(['node', 'zone'])('replaces the pod of each %s that is lost', (each) => {
    const { ok, trials } = survive({ cluster: CLUSTER, each })
    expect([ok, trials.length]).toEqual([true, 2])
  })

  test('starts no node in a zone that is down', () => {
    const result = simulated(CLUSTER, [{ fail: { selector: `${ZONE}=a` } }, { at: 1, apply: [deployment('web', 4)] }])
    expect(named(result, 'web').zones).toEqual({ b: 4 })
  })

  test('tells why a pod cannot run on it', () => {
    expect(judged(CLUSTER, web({ hostNetwork: true }))).toMatchObject({
      verdict: 'pending',
      message: 'Pod not supported on Fargate: it asks for hostNetwork.',
    })
  })
})

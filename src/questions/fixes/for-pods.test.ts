import { describe, expect, test } from 'vitest'
import {
  apart,
  asking,
  container,
  deployment,
  HOST,
  node,
  pod,
  REQUIRED,
  running,
  summariesOf,
  ZONE,
} from '../../../test/fixtures/fixes.js'
import { addsNodes, withFix } from '../../../test/fixtures/patches.js'
import { readRecordings } from '../../../test/real/round.js'
import { why } from '../../index.js'

const taint = (key, value?) => ({ taints: [{ key, value, effect: 'NoSchedule' }] })
const answerFor = (cluster, ...changes) => why({ cluster, changes }).pods[0]
const firstToPatch = ({ fixes }) => fixes.find((fix) => !addsNodes(fix))
const firstPatch = (answer) => firstToPatch(answer).patches[0].patch
const needing = (...matchExpressions) => ({
  affinity: { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions }] } } },
})
const spread = (more) => ({
  topologySpreadConstraints: [
    {
      maxSkew: 1,
      topologyKey: ZONE,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app: 'web' } },
      ...more,
    },
  ],
})
const inZone = (name, more = {}) => node(name, { labels: { [ZONE]: name }, ...more })
const labelled = [node('a', { labels: { disk: 'nvme', 'example.com/pool': 'general' } })]
const webOnA = pod('old', { nodeName: 'a' }, { labels: { app: 'web' } })

test.each([
  ['a taint', [node('a', taint('team', 'db'))], {}, 'tolerate team=db:NoSchedule'],
  ['a cordon', [node('a', { unschedulable: true, ...taint('node.kubernetes.io/unschedulable') })], {}, 'uncordon a'],
  ['a misspelt value', labelled, { nodeSelector: { disk: 'nmve' } }, 'select disk=nvme, since no node has disk=nmve'],
  [
    'a key without its prefix',
    labelled,
    needing({ key: 'pool', operator: 'Exists' }),
    'ask for example.com/pool, since no node has pool',
  ],
  ['an unlike value', labelled, { nodeSelector: { disk: 'tape' } }, 'prefer disk=tape instead of requiring it'],
  ['too few values', labelled, needing({ key: 'disk', operator: 'In', values: ['tape'] }), 'allow disk=nvme as well'],
  [
    'a large request',
    [node('a'), node('b', { room: { cpu: '4500m' } })],
    asking('5'),
    "lower the pod's cpu request from 5 to 4500m",
  ],
  [
    'a tainted zone',
    [inZone('a'), inZone('b', taint('node.kubernetes.io/unreachable')), webOnA],
    spread({}),
    'set nodeTaintsPolicy: Honor on the spread by zone',
  ],
  ['too few zones', [inZone('a'), webOnA], spread({ minDomains: 3 }), 'set minDomains: 1 on the spread by zone'],
  ['anti-affinity', [node('a'), webOnA], apart('web'), 'make the anti-affinity to app=web by node preferred'],
  ['a gate', [node('a')], { schedulingGates: [{ name: 'wait' }] }, 'remove schedulingGates'],
  ['a node that is gone', [node('a')], { nodeName: 'gone' }, 'remove nodeName'],
  [
    'two blockers',
    [node('a', taint('team'))],
    asking('5'),
    "tolerate team:NoSchedule, and lower the pod's cpu request from 5 to 4",
  ],
])('the first patch for %s works when it is applied', (_, cluster, spec, summary) => {
  const changes = [pod('web', spec, { labels: { app: 'web' } })]
  const fix = firstToPatch(answerFor(cluster, ...changes))
  expect(fix.summary).toBe(summary)
  expect(answerFor(withFix(cluster, fix), ...withFix(changes, fix)).feasible).toEqual(fix.nodes)
})

describe('requests', () => {
  test('the largest containers give way, init containers too, and limits stay', () => {
    const containers = [container({ requests: { cpu: '500m' } }, 'small'), container({ limits: { cpu: 6 } })]
    const initContainers = [container({ requests: { cpu: '5' } }, 'setup')]
    expect(firstPatch(answerFor([node('a')], pod('web', { containers, initContainers })))).toEqual([
      { op: 'add', path: '/spec/containers/1/resources/requests', value: { cpu: '3500m' } },
      { op: 'replace', path: '/spec/initContainers/0/resources/requests/cpu', value: '3500m' },
    ])
  })

  test('one that a LimitRange would refuse is not offered', () => {
    const limits = [{ type: 'Container', min: { cpu: '5' } }]
    const range = { apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'floor' }, spec: { limits } }
    expect(summariesOf(answerFor([node('a'), range], pod('web', asking('6'))))).toEqual([
      'add 1 node like a, but with 6 cpu allocatable',
    ])
  })
})

test('the control plane is tolerated only if nothing else works', () => {
  const key = 'node-role.kubernetes.io/control-plane'
  const offered = (...cluster) => summariesOf(answerFor(cluster, pod('web'))).join()
  expect(offered(node('a', taint(key)), node('b', taint('team')))).not.toContain(key)
  const pinned = { taints: [{ key, effect: 'NoSchedule' }], labels: { only: 'a' } }
  const volume = {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name: 'disk' },
    spec: {
      nodeAffinity: {
        required: { nodeSelectorTerms: [{ matchExpressions: [{ key: HOST, operator: 'In', values: ['a'] }] }] },
      },
    },
  }
  const claim = {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { name: 'data', annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
    spec: { volumeName: 'disk' },
    status: { phase: 'Bound' },
  }
  const stateful = pod('web', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] })
  expect(summariesOf(answerFor([node('a', pinned), volume, claim], stateful))).toEqual([`tolerate ${key}:NoSchedule`])
})

test("a CronJob's patch reaches into its job template", () => {
  const template = { spec: { restartPolicy: 'Never', containers: [container()] } }
  const cronJob = {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    metadata: { name: 'nightly' },
    spec: { schedule: '0 0 * * *', jobTemplate: { spec: { template } } },
  }
  expect(firstPatch(answerFor([node('a', taint('team'))], cronJob))).toEqual([
    {
      op: 'add',
      path: '/spec/jobTemplate/spec/template/spec/tolerations',
      value: [{ key: 'team', operator: 'Exists', effect: 'NoSchedule' }],
    },
  ])
})

test('a taint that sets a device aside is tolerated in the request of the claim template', () => {
  const typed = (kind, spec) => ({ apiVersion: 'resource.k8s.io/v1', kind, metadata: { name: 'gpu' }, spec })
  const devices = [{ name: 'card', taints: [{ key: 'team', value: 'ml', effect: 'NoSchedule' }] }]
  const slice = typed('ResourceSlice', {
    driver: 'gpu',
    nodeName: 'a',
    pool: { name: 'a', generation: 1, resourceSliceCount: 1 },
    devices,
  })
  const template = typed('ResourceClaimTemplate', {
    spec: { devices: { requests: [{ name: 'one', exactly: { deviceClassName: 'gpu' } }] } },
  })
  const user = pod('web', { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] })
  expect(firstPatch(answerFor([node('a'), typed('DeviceClass', {}), slice], template, user))).toEqual([
    {
      op: 'add',
      path: '/spec/spec/devices/requests/0/exactly/tolerations',
      value: [{ key: 'team', operator: 'Equal', value: 'ml', effect: 'NoSchedule' }],
    },
  ])
})

describe('a pod of the dump', () => {
  const [owner, set, ...pods] = running('web', [undefined, undefined])
  const tainted = node('a', taint('team'))

  test('is fixed in its Deployment, once for all replicas', () => {
    const [first, second] = why({ cluster: [tainted, owner, set, ...pods] }).pods
    expect(first.fixes[0].patches).toMatchObject([
      { kind: 'Deployment', name: 'web', patch: [{ op: 'add', path: '/spec/template/spec/tolerations' }] },
    ])
    expect(second).toMatchObject({ sameAs: 'default/web-0' })
    expect(second.fixes).toBeUndefined()
  })

  test('is patched itself if its owner is not there', () => {
    const [{ patches, actions }] = why({ cluster: [tainted, ...pods] }).pods[0].fixes
    expect(patches).toMatchObject([{ kind: 'Pod', name: 'web-0' }])
    expect(actions).toEqual(['make the same change where ReplicaSet web-old is defined, or it will be undone'])
  })

  const ownedBy = (apiVersion, kind, name) => [{ apiVersion, kind, name, controller: true }]
  const podOf = (ownerReferences, spec = {}) => pod('web-0', spec, { labels: { app: 'web' }, ownerReferences })

  test('of a StatefulSet has to be deleted as well', () => {
    const cluster = [
      tainted,
      { ...deployment('web', 1), kind: 'StatefulSet' },
      podOf(ownedBy('apps/v1', 'StatefulSet', 'web')),
    ]
    expect(why({ cluster }).pods[0].fixes).toMatchObject([
      { patches: [{ kind: 'StatefulSet' }], actions: ['kubectl delete pod -n default web-0'] },
    ])
  })

  test('of a DaemonSet is fixed for its own node', () => {
    const { replicas, ...spec } = deployment('web', 1, asking('6')).spec
    const onA = { matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a'] }] }
    const pinned = { ...asking('6'), affinity: { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [onA] } } } }
    const daemons = [{ ...owner, kind: 'DaemonSet', spec }, podOf(ownedBy('apps/v1', 'DaemonSet', 'web'), pinned)]
    expect(why({ cluster: [node('a'), node('b', { room: { cpu: '8' } }), ...daemons] }).pods[0].fixes).toMatchObject([
      { summary: "lower the pod's cpu request from 6 to 4", nodes: ['a'], patches: [{ kind: 'DaemonSet' }] },
    ])
  })

  test('of a Job is fixed in its CronJob, or else by making the Job again', () => {
    const spec = { template: { spec: { restartPolicy: 'Never', containers: [container()] } } }
    const cronJob = {
      apiVersion: 'batch/v1',
      kind: 'CronJob',
      metadata: { name: 'nightly' },
      spec: { jobTemplate: { spec } },
    }
    const job = (ownerReferences?) => ({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: 'run', ownerReferences },
      spec,
    })
    const fixesIn = (...owners) =>
      why({ cluster: [tainted, ...owners, podOf(ownedBy('batch/v1', 'Job', 'run'))] }).pods[0].fixes
    expect(fixesIn(cronJob, job(ownedBy('batch/v1', 'CronJob', 'nightly')))).toMatchObject([
      { patches: [{ kind: 'CronJob' }], actions: ['kubectl delete job -n default run'] },
    ])
    expect(fixesIn(job())).toMatchObject([
      {
        patches: [{ kind: 'Job' }],
        actions: [
          'delete Job default/run and create it again: these fields cannot change',
          'kubectl delete jobs.batch run -n default && kubectl apply -f ITS-PATCHED-MANIFEST',
        ],
      },
    ])
  })

  test('keeps room for the sidecar that a webhook gave it', () => {
    const [large, itsSet, pending] = running('web', [undefined], asking('5'))
    const containers = [container({ requests: { cpu: '1' } }, 'proxy'), ...pending.spec.containers]
    const answer = why({ cluster: [node('a'), large, itsSet, { ...pending, spec: { containers } }] }).pods[0]
    expect(firstPatch(answer)).toEqual([
      { op: 'replace', path: '/spec/template/spec/containers/0/resources/requests/cpu', value: '3' },
    ])
  })

  test('has to be made again for a field that cannot change', () => {
    const { actions } = firstToPatch(why({ cluster: [node('a'), pod('web', asking('5'))] }).pods[0])
    expect(actions).toEqual(['delete Pod default/web and create it again: these fields cannot change'])
  })
})

test('looking for fixes changes no other part of the answer', () => {
  const options = {
    cluster: [node('a', { unschedulable: true }), webOnA],
    changes: [deployment('web', 1, apart('web')), pod('big', asking('9'))],
  }
  const bare = ({ pods, ...rest }) => ({ ...rest, pods: pods.map(({ fixes, noFix, ...answer }) => answer) })
  expect(bare(why(options))).toEqual(bare(why({ ...options, fixes: false })))
})

test('nine in ten generated Pending pods get a fix or are told what would be none, and each patch opens the nodes that it names', () => {
  const verdicts = readRecordings('scheduling').flatMap(([, { cluster, schedulerConfig, probes }]) => {
    const pending = probes.filter(({ answer }) => answer.feasible.length === 0).slice(0, 2)
    return pending.flatMap(({ claims, pod: probe }) => {
      const changes = [...claims, probe]
      const [{ verdict, fixes, noFix }] = why({ cluster, schedulerConfig, changes }).pods
      for (const fix of fixes.filter((each) => !addsNodes(each))) {
        const again = why({
          cluster: withFix(cluster, fix),
          schedulerConfig,
          changes: withFix(changes, fix),
          fixes: false,
        })
        expect(again.pods[0], fix.summary).toMatchObject({ verdict: 'fits', feasible: fix.nodes })
      }
      return verdict === 'pending' && !probe.spec.volumes ? [fixes.length > 0 || noFix.includes('It is no fix to')] : []
    })
  })
  expect(verdicts.length).toBeGreaterThan(15)
  expect(verdicts.filter(Boolean).length / verdicts.length).toBeGreaterThanOrEqual(0.9)
})

const ARCH = 'kubernetes.io/arch'

test.each([
  ['another processor, by selector', { labels: { [ARCH]: 'arm64' } }, { nodeSelector: { [ARCH]: 'amd64' } }],
  [
    'another processor, by affinity',
    { labels: { [ARCH]: 'arm64' } },
    needing({ key: ARCH, operator: 'In', values: ['amd64'] }),
  ],
  ['a node whose network is not ready', taint('node.cilium.io/agent-not-ready'), {}],
])('%s is not offered while a smaller request would do', (_, unfit, spec) => {
  const cluster = [node('a', { labels: { [ARCH]: 'amd64' } }), node('b', { ...unfit, room: { cpu: '8' } })]
  const { fixes } = answerFor(cluster, pod('web', { ...asking('5'), ...spec }))
  expect(fixes.flatMap(({ nodes }) => nodes).filter((name) => !name.startsWith('new-node'))).toEqual(['a'])
})

test('a value that is taken for a slip says what is lost if it was none', () => {
  const { fixes } = answerFor(
    [node('a', { labels: { gpu: 'NVIDIA-A100' } })],
    pod('web', { nodeSelector: { gpu: 'NVIDIA-H100' } }),
  )
  expect(fixes[0].givesUp).toEqual([expect.stringContaining('if NVIDIA-H100 was no slip')])
})

import { describe, expect, test } from 'vitest'
import {
  admitted,
  annotated,
  clusterQueue,
  configuration,
  kueue,
  localQueue,
  POOLS,
  prefixed,
  queuedJob,
  standing,
  waiting,
  withQueue,
} from '../../../test/fixtures/kueue.js'
import {
  doubtCodes,
  dumped,
  job,
  nodes,
  noteCodes,
  object,
  planned,
  snapshotText,
  snapshotted,
  without,
} from '../../../test/fixtures/objects.js'
import { check, survive, why } from '../../index.js'
import { REGISTRY } from '../../registry.js'

const withStatus = (cluster, status) =>
  cluster.map((each) => (each.kind === 'ClusterQueue' ? { ...each, status } : each))
const RUNNING = [...withQueue({ reserved: 4 }), ...admitted(queuedJob('first', 2), 'reserved')]
const configMap = (text) =>
  object('v1', 'ConfigMap', 'kueue-manager-config', { data: { 'controller_manager_config.yaml': text } })
const live = (objects, states = {}) => {
  const kinds = { ...Object.fromEntries(REGISTRY.kinds.map(({ id }) => [id, 'listed'])), ...states }
  const read = objects.filter((each) => kinds[REGISTRY.find(each).id] === 'listed')
  return snapshotted([object('v1', 'Namespace', 'default'), object('v1', 'ServiceAccount', 'default'), ...read], {
    source: 'live',
    kinds,
  })
}
const KINDS = REGISTRY.kinds.filter(({ group }) => group === 'kueue.x-k8s.io').map(({ id }) => id)

describe('cannot tell', () => {
  const checked = { admissionChecksStrategy: { admissionChecks: [{ name: 'gate' }] } }
  const usageBased = { admissionScope: { admissionMode: 'UsageBasedAdmissionFairSharing' } }
  const ofOther = JSON.parse(JSON.stringify(waiting(queuedJob('other', 9))).replaceAll('"main"', '"side"'))

  test.each([
    ["without any of Kueue's objects", dumped(nodes(2)), /none of Kueue's objects/],
    ['without Workloads', dumped(without(RUNNING, 'Workload')), /none of Kueue's Workloads/],
    [
      'with fewer Workloads than a queue reports',
      dumped(withStatus(RUNNING, { reservingWorkloads: 2 })),
      /2 Workloads and the input shows 1/,
    ],
    ...['ClusterQueue', 'LocalQueue', 'ResourceFlavor'].map((kind) => [
      `without any ${kind}`,
      dumped(without(RUNNING, kind)),
      new RegExp(`has no ${kind}`),
    ]),
    ['behind an admission check', withQueue({ spot: 4 }, checked), /admission check gate/],
    [
      'under MultiKueue',
      [
        ...withQueue({ spot: 4 }, checked),
        kueue('AdmissionCheck', 'gate', { controllerName: 'kueue.x-k8s.io/multikueue' }),
      ],
      /another cluster/,
    ],
    [
      'under admission fair sharing',
      [...withQueue({ spot: 4 }, usageBased), localQueue('side', 'main'), ...ofOther],
      /past use/,
    ],
    ['with an unknown field in its queue', withQueue({ spot: 1 }, { burst: 2 }), /main has spec.burst/],
    [
      'with one in its cohort',
      [
        ...withQueue({ spot: 4 }, { cohortName: 'all' }),
        clusterQueue('b', { spot: { nominalQuota: 1, keep: 1 } }, { cohortName: 'all' }),
      ],
      /b has .*keep/,
    ],
    [
      'with an unknown setting',
      [...withQueue({ spot: 4 }), configMap(JSON.stringify(configuration({ boost: 1 })))],
      /has boost/,
    ],
    [
      'with a feature gate',
      [
        ...withQueue({ spot: 4 }),
        configMap(JSON.stringify(configuration({ featureGates: { PartialAdmission: false } }))),
      ],
      /PartialAdmission/,
    ],
    ['with a Configuration that cannot be read', [...withQueue({ spot: 4 }), configMap('{')], /--kueue-config/],
  ])('%s', (_, cluster, message) => {
    const result = planned(cluster, queuedJob('a', 2))
    expect(result.workloads).toMatchObject([{ verdict: 'unknown' }])
    expect(result).toMatchObject({ findings: [], doubts: [{ code: 'kueue', message: expect.stringMatching(message) }] })
    expect(doubtCodes(why({ cluster, changes: [queuedJob('a', 2)], fixes: false }))).toContain('kueue')
  })

  test.each([
    ['an elastic job', annotated(queuedJob('a', 2), prefixed({ 'elastic-job': 'true' }))],
    ['devices', queuedJob('a', 2, {}, { resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }] })],
  ])('of %s', (_, applied) => expect(doubtCodes(planned(withQueue({ spot: 4 }), applied))).toContain('kueue'))

  test.each(KINDS)('if %s may not be listed', (kind) => {
    expect(planned(live(RUNNING), queuedJob('a', 3)).findings).not.toEqual([])
    expect(planned(live(RUNNING, { [kind]: 'forbidden' }), queuedJob('a', 3)).ok).toBe(false)
  })
})

describe('can tell', () => {
  test.each([
    ['in a dump with Workloads', dumped(RUNNING), 2, 'ok 2/2 reserved'],
    ['that a job waits even without Workloads', dumped(without(RUNNING, 'Workload')), 3, 'short 0/3 held'],
    [
      'in a dump whose queues report no Workloads',
      dumped(withStatus(withQueue({ spot: 2 }), { reservingWorkloads: 0 })),
      2,
      'ok 2/2 spot',
    ],
    [
      'if a check is for another flavor',
      withQueue(
        { spot: 2 },
        { admissionChecksStrategy: { admissionChecks: [{ name: 'x', onFlavors: ['reserved'] }] } },
      ),
      2,
      'ok 2/2 spot',
    ],
    ['that a Kueue without queues admits nothing', live(nodes(2)), 2, 'short 0/2 held'],
  ])('%s', (_, cluster, pods, row) => {
    const result = planned(cluster, queuedJob('a', pods))
    expect([standing(result, 'a'), result.doubts]).toEqual([row, []])
  })

  test('that a label does nothing where Kueue is not installed', () => {
    const result = planned(live(nodes(2), Object.fromEntries(KINDS.map((kind) => [kind, 'absent']))), queuedJob('a', 2))
    expect([result.ok, noteCodes(result)]).toEqual([true, expect.arrayContaining(['not-queued'])])
  })

  test('of a job that is in no queue, whatever the dump lacks', () => {
    expect(planned(dumped(without(RUNNING, 'Workload')), job('a')).ok).toBe(true)
  })
})

describe('a snapshot', () => {
  const config = configuration({
    manageJobsWithoutQueueName: true,
    multiKueue: { origin: 'hunter2' },
    boost: 'hunter2',
  })
  const env = {
    containers: [
      { name: 'app', image: 'app:1', env: [{ name: 'KEY', value: 'hunter2' }], resources: { requests: { cpu: 1 } } },
    ],
  }
  const cluster = [
    ...withQueue({ reserved: 4 }, { token: 'hunter2' }),
    ...admitted(queuedJob('first', 2, {}, env), 'reserved'),
    ...waiting(queuedJob('next', 3)),
    configMap(JSON.stringify(config)),
  ]

  test('keeps no value that is not read', () => expect(snapshotText(cluster)).not.toContain('hunter2'))

  test('gives the answers of its dump', () => {
    const answers = (objects) => {
      const { workloads, doubts } = planned(objects, [queuedJob('a', 2), queuedJob('b', 1), job('c')])
      return [workloads, doubts, survive({ cluster: objects, each: 'node', fixes: false }).trials]
    }
    expect(answers(snapshotted(cluster))).toEqual(answers(cluster))
  })
})

describe('check refuses', () => {
  const queue = (spec, quota = 1) => clusterQueue('q', { spot: quota }, spec)
  const levels = (...labels) => kueue('Topology', 't', { levels: labels.map((nodeLabel) => ({ nodeLabel })) })

  test.each([
    [queue({}, { nominalQuota: 1, borrowingLimit: 1 }), 'borrowingLimit'],
    [queue({ cohortName: 'c' }, { nominalQuota: 1, lendingLimit: 2 }), 'lendingLimit'],
    [queue({}, -1), 'nominalQuota'],
    [queue({ cohort: 'c' }), 'spec.cohort'],
    [queue({ queueingStrategy: 'FIFO' }), 'queueingStrategy'],
    [queue({ flavorFungibility: { whenCanBorrow: 'Borrow' } }), 'whenCanBorrow'],
    [queue({ flavorFungibility: { preference: 'PreemptionOverBorrowing' } }), 'preference'],
    [queue({ preemption: { borrowWithinCohort: { policy: 'LowerPriority' } } }), 'policy'],
    [queue({ resourceGroups: [{ coveredResources: ['cpu'], flavors: [{ name: 'a', resources: [] }] }] }), 'resources'],
    [kueue('Cohort', 'c', { fairSharing: { weight: -1 } }), 'weight'],
    [localQueue('q', 'q', { stopPolicy: 'Stop' }), 'stopPolicy'],
    [kueue('ResourceFlavor', 'f', { topologyName: 't' }), 'nodeLabels'],
    [levels('kubernetes.io/hostname', 'rack'), 'levels[0].nodeLabel'],
  ])('a wrong field: %#', (applied, field) => {
    const { findings } = check({ changes: [applied] })
    expect(findings.map(({ severity, field: path }) => [severity, path.endsWith(field)])).toEqual([['error', true]])
  })

  test('nothing in the older version, which gives the same answer', () => {
    const older = (each) => ({ ...each, apiVersion: 'kueue.x-k8s.io/v1beta1' })
    const spec = { cohort: 'all', flavorFungibility: { whenCanBorrow: 'Borrow' } }
    const queues = [
      clusterQueue('main', { spot: 1 }, spec),
      clusterQueue('b', { spot: 1 }, spec),
      localQueue('main'),
    ].map(older)
    expect(check({ changes: queues }).findings).toEqual([])
    expect(standing(planned([...POOLS, ...queues], queuedJob('a', 2)), 'a')).toBe('ok 2/2 spot')
  })
})

import { describe, expect, test } from 'vitest'
import { DEFAULT_CLASS, DISK, declaring, simpleHerd } from '../../../test/fixtures/declared.js'
import { members, podGroup, queue, workers } from '../../../test/fixtures/gangs.js'
import { jobSet, replicated } from '../../../test/fixtures/job-sets.js'
import {
  deployment,
  doubtCodes,
  findingCodes,
  messagesOf,
  named,
  nodes,
  noteCodes,
  object,
  planned,
  pod,
  podSpec,
  priorityClass,
  quota,
  simulated,
  snapshotted,
  timeline,
  withMetadata,
} from '../../../test/fixtures/objects.js'
import { runningIn, withStatus } from '../../../test/fixtures/operated.js'
import {
  HOUR,
  jobEvents,
  lasting,
  minutesAgo,
  NOW,
  podSince,
  runFor,
  since,
  timedJob,
} from '../../../test/fixtures/timed.js'

const ends = (result) => jobEvents(result, 'JobCompleted', 'JobFailed')

describe('a stored Job that started 10 minutes ago', () => {
  test.each([
    ['ends after its annotation', '1h', {}, 60, ['3000 JobCompleted a']],
    ['else after jobDuration', undefined, {}, 900, ['300 JobCompleted a']],
    ['else fails at its deadline', undefined, { activeDeadlineSeconds: 700 }, undefined, ['100 JobFailed a']],
    ['else never ends', undefined, {}, undefined, []],
    ['fails at a deadline that comes first', '1h', { activeDeadlineSeconds: 700 }, undefined, ['100 JobFailed a']],
    ['completes at its very deadline', '700', { activeDeadlineSeconds: 700 }, undefined, ['100 JobCompleted a']],
    ['ends at once if it is overdue', '1m', {}, undefined, ['0 JobCompleted a']],
    ['ends with all its completions', '20m', { completions: 9 }, undefined, ['600 JobCompleted a']],
    ['takes jobDuration in place of a bad annotation', 'soon', {}, 900, ['300 JobCompleted a']],
  ])('%s', (_, duration, spec, jobDuration, events) => {
    const cluster = [nodes(1), since(10, timedJob('a', duration, spec), 'n1')]
    expect(ends(runFor(2 * HOUR, cluster, undefined, { jobDuration }))).toEqual(events)
    expect(ends(runFor(2 * HOUR, snapshotted(cluster), undefined, { jobDuration }))).toEqual(events)
  })

  test.each([
    ['1m', 'overdue-job'],
    ['soon', 'bad-duration'],
  ])('with the duration %s gets the note %s', (duration, code) => {
    expect(noteCodes(runFor(HOUR, [nodes(1), since(10, timedJob('a', duration), 'n1')]))).toContain(code)
  })

  test('counts its duration from when its Pending pod gets a node', () => {
    const cluster = [nodes(1), since(10, timedJob('a', '20m'), 'n1'), since(10, timedJob('b', '1m'), undefined)]
    expect(jobEvents(runFor(HOUR, cluster))).toEqual(['600 JobCompleted a', '600 JobStarted b', '660 JobCompleted b'])
  })

  test('keeps its start if only some of its pods run', () => {
    const result = runFor(HOUR, [nodes(1), since(10, timedJob('a', '20m', { parallelism: 2 }), 'n1', undefined)])
    expect(ends(result)).toEqual(['600 JobCompleted a'])
  })

  test('counts from its pod if the dump lacks the Job', () => {
    const [, running] = since(10, timedJob('a'), 'n1')
    const result = runFor(HOUR, [nodes(1), podSince(5, running, 'n1')], undefined, { jobDuration: 400 })
    expect(ends(result)).toEqual(['100 JobCompleted a'])
  })

  test('starts from the beginning once it is preempted', () => {
    const cluster = [nodes(1), priorityClass('high', 9), since(10, timedJob('a', '20m'), 'n1')]
    const result = runFor(HOUR, cluster, timedJob('b', '5m', {}, { priorityClassName: 'high' }))
    expect(jobEvents(result)).toEqual([
      '30 JobStarted b',
      '330 JobCompleted b',
      '330 JobStarted a',
      '1530 JobCompleted a',
    ])
  })

  test('does not complete while a pod that it has lost is Pending', () => {
    const cluster = [nodes(2), since(10, timedJob('a', '20m', { parallelism: 2 }), 'n1', 'n2')]
    const steps = [{ drain: { node: 'n1' } }, { at: 900, uncordon: { node: 'n1' } }]
    expect(ends(simulated(cluster, steps, { now: NOW, until: HOUR }))).toEqual(['900 JobCompleted a'])
  })

  test('gets its whole deadline again when it is resumed', () => {
    const job = (suspend) => timedJob('a', undefined, { activeDeadlineSeconds: 1000, suspend })
    const steps = [{ apply: [job(true)] }, { at: 500, apply: [job(false)] }]
    const result = simulated([nodes(1), since(10, job(false), 'n1')], steps, { now: NOW, until: HOUR })
    expect(ends(result)).toEqual(['1500 JobFailed a'])
  })
})

describe('a deadline', () => {
  const doomed = timedJob('a', undefined, { activeDeadlineSeconds: 600 })

  test('is not reached before the verdict', () => {
    expect(planned(nodes(1), doomed).workloads).toMatchObject([{ verdict: 'ok', placed: 1 }])
  })

  test.each([
    ['runs', 4],
    ['never gets a node', 1],
  ])('fails a Job that %s', (_, cpu) => {
    const result = runFor(HOUR, nodes(1, { cpu }), doomed)
    expect(ends(result)).toEqual(['600 JobFailed a'])
    expect(findingCodes(result)).toEqual(['short'])
    expect(messagesOf(named(result, 'a'))).toEqual(['The Job fails at its activeDeadlineSeconds (10m).'])
  })

  test('frees the room after the grace period', () => {
    expect(timeline(runFor(HOUR, nodes(1), [doomed, timedJob('b')]), 'Scheduled').at(-1)).toBe('630 Scheduled b-1 n1')
  })

  test('of a bare pod counts from when it gets a node', () => {
    const bare = pod('b', { cpu: 4, restartPolicy: 'Never', activeDeadlineSeconds: 60 })
    const result = runFor(HOUR, [nodes(1), since(0, timedJob('a', '5m'), 'n1')], bare)
    expect(ends(result)).toEqual(['300 JobCompleted a', '360 JobFailed b'])
  })
})

describe('a deadline in the pod template', () => {
  const limited = (duration, spec) => timedJob('a', duration, spec, { activeDeadlineSeconds: 600 })

  test.each([
    ['leaves a shorter Job alone', limited('10m'), ['600 JobCompleted a']],
    ['fails a longer one', limited('11m', { backoffLimit: 0 }), ['600 JobFailed a']],
    ['stops each retry too', limited('11m', { backoffLimit: 1 }), ['1230 JobFailed a']],
    ['leaves many short pods alone', limited('20m', { completions: 4 }), ['1200 JobCompleted a']],
  ])('%s', (_, job, events) => {
    expect(ends(runFor(HOUR, nodes(1), job))).toEqual(events)
  })

  test('tells when the room comes free, in a snapshot too', () => {
    const [owner, running] = since(4, limited(undefined, { backoffLimit: 0 }), 'n1')
    const dump = [nodes(1), owner, podSince(4, running, 'n1')]
    for (const input of [dump, snapshotted(dump)])
      expect(runFor(undefined, input, timedJob('b')).workloads).toMatchObject([
        { verdict: 'short', startsAt: 390, waitsFor: ['Job default/a'] },
      ])
  })
})

describe('a new Job that only partly fits', () => {
  test.each([
    ['runs its pods in turns', { parallelism: 3, completions: 3 }, ['1800 JobCompleted a']],
    ['works off its completions more slowly', { parallelism: 2, completions: 8 }, ['1200 JobCompleted a']],
    ['waits if it is Indexed', { parallelism: 3, completions: 3, completionMode: 'Indexed' }, []],
  ])('%s', (_, spec, events) => {
    expect(ends(runFor(HOUR, nodes(1), timedJob('a', '10m', spec)))).toEqual(events)
  })

  test('is short, and lets the next one start in the end', () => {
    const jobs = [timedJob('a', '10m', { parallelism: 2, completions: 2 }), timedJob('b')]
    expect(runFor(undefined, nodes(1), jobs).workloads).toMatchObject([
      { verdict: 'short', startsAt: 600, waitsFor: [] },
      { verdict: 'short', startsAt: 1200, waitsFor: ['Job default/a'] },
    ])
  })
})

describe('a PodGroup that no controller owns', () => {
  const group = podGroup('gang', { minMember: 2, minResources: { cpu: 8 } })
  const memberJob = (parallelism) => {
    const made = timedJob('a', '10m', { parallelism, completions: parallelism }, { schedulerName: 'volcano' })
    const metadata = { annotations: { 'scheduling.k8s.io/group-name': 'gang' } }
    return { ...made, spec: { ...made.spec, template: { ...made.spec.template, metadata } } }
  }
  const cluster = [nodes(2), queue('default')]

  test.each([
    ['a Job that is above its minimum', memberJob(3)],
    ['a JobSet', lasting('10m', jobSet({ name: 'worker', template: { spec: memberJob(2).spec } }))],
  ])('gives up its claim at the end of %s', (_, run) => {
    const result = runFor(HOUR, cluster, [group, run, workers('next', 2, 4)])
    expect(named(result, 'next')).toMatchObject({ verdict: 'ok', startsAt: 600 })
    expect(findingCodes(result)).toEqual([])
  })

  test('serves a later Job again', () => {
    const steps = [{ apply: [group, memberJob(2)] }, { at: 900, apply: [withMetadata(memberJob(2), { name: 'b' })] }]
    expect(ends(simulated(cluster, steps, { until: HOUR }))).toEqual(['600 JobCompleted a', '1500 JobCompleted b'])
  })
})

describe('every kind that runs to completion', () => {
  const template = (name) => ({ spec: { containers: [{ ...podSpec({ cpu: 3 }).containers[0], name }] } })
  const rayJob = (spec) =>
    object('ray.io/v1', 'RayJob', 'run', {
      spec: { rayClusterSpec: { headGroupSpec: { template: template('ray') } }, ...spec },
    })
  const pytorch = (runPolicy) =>
    object('kubeflow.org/v1', 'PyTorchJob', 'run', {
      spec: { runPolicy, pytorchReplicaSpecs: { Worker: { replicas: 2, template: template('pytorch') } } },
    })
  const spark = object('sparkoperator.k8s.io/v1beta2', 'SparkApplication', 'run', {
    spec: { type: 'Scala', image: 'spark:4', driver: { cores: 3 }, executor: { cores: 3, instances: 1 } },
  })
  const TRAINER = 'trainer.kubeflow.org/v1alpha1'
  const trainer = { labels: { 'trainer.kubeflow.org/trainjob-ancestor-step': 'trainer' } }
  const replicatedJobs = [{ name: 'node', template: { metadata: trainer, spec: { template: template('node') } } }]
  const runtime = object(TRAINER, 'ClusterTrainingRuntime', 'base', {
    spec: { template: { spec: { replicatedJobs } } },
  })
  const trainJob = object(TRAINER, 'TrainJob', 'run', {
    spec: { runtimeRef: { name: 'base' }, trainer: { numNodes: 2 } },
  })
  const cluster = [nodes(2), queue('default'), runtime]
  const thenWeb = (run, options = {}) =>
    simulated(cluster, [{ apply: [run].flat() }, { at: 60, apply: [deployment('web', 2, { cpu: 4 })] }], options)

  test.each([
    ['Volcano Job', workers('run', 2, 3), 600],
    ['JobSet', jobSet(replicated('worker', 2, 1, { pod: { cpu: 3 } })), 600],
    ['PyTorchJob', pytorch(), 600],
    ['TrainJob', trainJob, 600],
    ['RayJob', rayJob({ shutdownAfterJobFinishes: true }), 610],
    ['SparkApplication', spark, 610],
    ['declared batch kind', simpleHerd(2, { cpu: 3 }), 600],
    ['bare pod that does not restart', pod('run', { cpu: 3, restartPolicy: 'OnFailure' }), 600],
  ])('a %s ends, and its room comes free', (_, run, at) => {
    const { kinds } = declaring({}, { batch: true })
    const waitsFor = [`${run.kind} default/${run.metadata.name}`]
    expect(named(thenWeb(lasting('10m', run), { kinds }), 'web')).toMatchObject({
      verdict: 'short',
      startsAt: at,
      waitsFor,
    })
    const later = thenWeb(run, { kinds, jobDuration: 600, until: HOUR })
    expect(ends(later)).toEqual([`${at} JobCompleted ${run.metadata.name}`])
    expect(named(later, 'web')).toMatchObject({ verdict: 'ok', startsAt: at, waitsFor })
    expect(named(later, run.metadata.name)).toMatchObject({ verdict: 'ok', desired: 0, placed: 0, pending: 0 })
  })

  test.each([
    ['a pod that restarts', pod('run', { cpu: 3 })],
    ['a declared kind that serves', simpleHerd(2, { cpu: 3 })],
    ['the cluster of a RayJob without shutdownAfterJobFinishes', rayJob({})],
  ])('%s keeps its room', (_, run) => {
    const result = thenWeb(run, { ...declaring(), jobDuration: 600, until: HOUR })
    expect(named(result, 'web')).toMatchObject({ verdict: 'short', startsAt: null })
  })

  test.each([
    ['PyTorchJob', pytorch({ activeDeadlineSeconds: 300 })],
    ['RayJob', rayJob({ activeDeadlineSeconds: 300, shutdownAfterJobFinishes: true })],
    ['JobSet', jobSet(replicated('worker', 1, 2, { pod: { cpu: 3 }, job: { activeDeadlineSeconds: 300 } }))],
  ])('a %s fails at its deadline', (_, run) => {
    const result = thenWeb(run, { until: HOUR })
    expect(named(result, 'run')).toMatchObject({ verdict: 'short', problems: [{ code: 'failed' }] })
    expect(named(result, 'web')).toMatchObject({ verdict: 'ok', startsAt: 330 })
  })

  const startTime = minutesAgo(4)
  test.each([
    ['Volcano Job', workers('run', 2, 3), 'Job', { state: { phase: 'Running', lastTransitionTime: startTime } }],
    ['JobSet', jobSet(replicated('worker', 2, 1, { pod: { cpu: 3 } })), 'Job', { startTime }],
    ['TrainJob', trainJob, 'Job', { startTime }],
    ['PyTorchJob', pytorch(), 'PyTorchJob', { startTime }],
    ['RayJob', rayJob({ shutdownAfterJobFinishes: true }), 'RayJob', { startTime }],
    ['SparkApplication', spark, 'SparkApplication', { lastSubmissionAttemptTime: startTime }],
  ])('a stored %s counts from its start, in a snapshot too', (_, run, kind, status) => {
    const dump = withStatus(runningIn(cluster, lasting('10m', run)), kind, status)
    for (const input of [dump, snapshotted(dump)]) expect(ends(runFor(HOUR, input))).toEqual(['360 JobCompleted run'])
  })

  test('so does a stored pod', () => {
    const dump = [nodes(1), podSince(4, lasting('10m', pod('run', { restartPolicy: 'Never' })), 'n1')]
    for (const input of [dump, snapshotted(dump)]) expect(ends(runFor(HOUR, input))).toEqual(['360 JobCompleted run'])
  })

  test('each stage of a JobSet takes the whole duration', () => {
    const second = replicated('train', 1, 1, { dependsOn: [{ name: 'fetch', status: 'Complete' }] })
    const result = runFor(HOUR, nodes(1), lasting('10m', jobSet([replicated('fetch', 1, 1), second])))
    expect(ends(result)).toEqual(['600 JobCompleted run', '1200 JobCompleted run'])
    expect(result.workloads).toMatchObject([{ verdict: 'ok', desired: 0 }])
  })

  test('a Job of a JobSet may have a duration of its own', () => {
    const fetch = replicated('fetch', 1, 1)
    const brief = { ...fetch, template: lasting('1m', { ...fetch.template, metadata: {} }) }
    const second = replicated('train', 1, 1, { dependsOn: [{ name: 'fetch', status: 'Complete' }] })
    const result = runFor(HOUR, nodes(1), lasting('10m', jobSet([brief, second])))
    expect(ends(result)).toEqual(['60 JobCompleted run-fetch-0', '660 JobCompleted run'])
  })

  test('a PodGroup whose pods have completed lacks nothing', () => {
    const pods = members('gang', 2, 3).map((each) => ({ ...each, spec: { ...each.spec, restartPolicy: 'Never' } }))
    const result = thenWeb([podGroup('gang', { minMember: 2 }), ...pods], { jobDuration: 600, until: HOUR })
    expect(result.workloads).toMatchObject([
      { name: 'gang', verdict: 'ok' },
      { name: 'web', verdict: 'ok' },
    ])
  })
})

describe('the end of a job frees', () => {
  const DRA = 'resource.k8s.io/v1'
  const request = { name: 'gpu', exactly: { deviceClassName: 'gpu' } }
  const device = [
    object(DRA, 'DeviceClass', 'gpu', { spec: {} }),
    object(DRA, 'ResourceSlice', 'n1', {
      spec: {
        driver: 'gpu.example.com',
        nodeName: 'n1',
        pool: { name: 'n1', generation: 1, resourceSliceCount: 1 },
        devices: [{ name: 'gpu-0' }],
      },
    }),
    object(DRA, 'ResourceClaimTemplate', 'gpu', { spec: { spec: { devices: { requests: [request] } } } }),
  ]
  const claim = object('v1', 'PersistentVolumeClaim', 'data', {
    spec: { ...DISK.spec, accessModes: ['ReadWriteOncePod'] },
  })

  test.each([
    ['its device', device, { resourceClaims: [{ name: 'gpu', resourceClaimTemplateName: 'gpu' }] }],
    [
      'its volume',
      [DEFAULT_CLASS, claim],
      { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] },
    ],
    ['its ResourceQuota', [quota({ pods: 1 })], {}],
  ])('%s', (_, objects, spec) => {
    const [a, b] = ['a', 'b'].map((name) => timedJob(name, '5m', {}, { cpu: 1, ...spec }))
    expect(jobEvents(runFor(HOUR, nodes(2), [...objects, a, b]), 'JobStarted')).toEqual([
      '0 JobStarted a',
      '300 JobStarted b',
    ])
  })
})

test('the schedule of a ScheduledSparkApplication is a doubt', () => {
  const schedule = object('sparkoperator.k8s.io/v1beta2', 'ScheduledSparkApplication', 'nightly', { spec: {} })
  expect(doubtCodes(runFor(HOUR, [nodes(1), schedule]))).toEqual(['unknown-schedule'])
})

test('a Helm hook lets its release go on, however short jobs are', () => {
  const hook = withMetadata(timedJob('migrate'), { annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' } })
  const result = runFor(HOUR, nodes(1), [hook, deployment('web', 1)], { jobDuration: 1 })
  expect(named(result, 'web')).toMatchObject({ verdict: 'ok', startsAt: 10 })
})

describe('until', () => {
  const cluster = [nodes(1), since(0, timedJob('a', '1h'), 'n1')]

  test('stops the run at that time', () => {
    expect(runFor(HOUR - 1, cluster, timedJob('b')).workloads).toMatchObject([{ verdict: 'short', startsAt: HOUR }])
    expect(named(runFor(HOUR, cluster, timedJob('b')), 'b')).toMatchObject({ verdict: 'ok', startsAt: HOUR })
  })

  test('says so if that cuts something off', () => {
    expect(noteCodes(simulated(cluster, { fail: { node: 'n1' } }, { until: 10 }))).toContain('unsettled')
    expect(noteCodes(runFor(2 * HOUR, cluster))).not.toContain('unsettled')
  })

  test('refuses a step that comes later', () => {
    expect(() => simulated(cluster, { at: 61, cordon: { node: 'n1' } }, { until: 60 })).toThrow(
      /the cordon at 1m1s comes after the end of the run/,
    )
  })

  test('refuses more than a year', () => {
    expect(() => runFor(9000 * HOUR, cluster)).toThrow(/past the limit of a year/)
  })
})

test('an applied duration that cannot be read is an error', () => {
  expect(() => planned(nodes(1), timedJob('a', '2 days'))).toThrow(
    'metadata.annotations[stowage.dev/duration]: expected seconds or a duration such as 1h30m',
  )
})

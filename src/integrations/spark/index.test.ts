import { describe, expect, it } from 'vitest'
import { queue } from '../../../test/fixtures/gangs.js'
import {
  messagesOf,
  named,
  nodes,
  object,
  planned,
  simulated,
  snapshotText,
  snapshotted,
  timeline,
  withMetadata,
} from '../../../test/fixtures/objects.js'
import { nodeOf, podsIn, rowOf, runningIn, unlabelled, withStatus } from '../../../test/fixtures/operated.js'
import { mebibytesIn } from './resources.js'

// Unless a test says otherwise, each pod asks for 3 of a node's 4 CPUs, and so has a node to itself.

const application = ({ driver = {}, executor = {}, ...spec } = {}) =>
  object('sparkoperator.k8s.io/v1beta2', 'SparkApplication', 'app', {
    spec: {
      type: 'Scala',
      image: 'spark:4',
      driver: { cores: 3, ...driver },
      executor: { cores: 3, instances: 2, ...executor },
      ...spec,
    },
  })
const conf = (keys) => ({
  sparkConf: Object.fromEntries(Object.entries(keys).map(([key, value]) => [`spark.${key}`, value])),
})
const dynamic = (bounds) => ({ executor: { instances: undefined }, dynamicAllocation: { enabled: true, ...bounds } })
const podOf = (name, spec) => podsIn(nodes(3), application(spec))[name]
const executorOf = (spec) => podOf('app-exec-1', spec)

/** A dump in which the executors belong to the driver's pod, as real ones do. */
function running(count, spec) {
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Pod', name: 'app-driver', controller: true }]
  return runningIn(nodes(count), application(spec)).map((each) =>
    each.metadata.name.includes('-exec-') ? withMetadata(each, { ownerReferences }) : each,
  )
}

it.each([
  ['512m', 512],
  ['2G', 2048],
  ['2gb', 2048],
  ['1t', 2 ** 20],
  ['3000k', 2],
  ['700', 700],
  ['1.5g', undefined],
  ['2Gi', undefined],
])('Spark reads the size %s as %s MiB', (size, mebibytes) => {
  expect(mebibytesIn(size)).toBe(mebibytes)
})

describe('an executor', () => {
  const heap = { executor: { memory: '5g' } }
  const extras = conf({
    'executor.pyspark.memory': '1g',
    'memory.offHeap.enabled': 'true',
    'memory.offHeap.size': '104857600',
  })

  it.each([
    ['the least overhead on the default heap', {}, 1408],
    ['a tenth more on the JVM', heap, 5632],
    ['four tenths more for Python', { ...heap, type: 'Python' }, 7168],
    ['and for R', { ...heap, type: 'R' }, 7168],
    ["the application's factor", { ...heap, type: 'Python', memoryOverheadFactor: '0.2' }, 6144],
    [
      'its own factor before that',
      { ...heap, memoryOverheadFactor: '0.2', ...conf({ 'executor.memoryOverheadFactor': '0.5' }) },
      7680,
    ],
    ['an overhead that is given, however small', { executor: { memory: '5g', memoryOverhead: '100' } }, 5220],
    ['sizes from sparkConf', conf({ 'executor.memory': '2g', 'executor.memoryOverhead': '1g' }), 3072],
    ['a field before its key', { ...heap, ...conf({ 'executor.memory': '2g' }) }, 5632],
    ['off-heap memory', extras, 1508],
    ['and memory for Python only there', { ...extras, type: 'Python' }, 2557],
  ])('asks for %s', (_, spec, mebibytes) => {
    const { requests, limits } = executorOf(spec).spec.containers[0].resources
    expect([requests.memory, limits.memory]).toEqual([`${mebibytes}Mi`, `${mebibytes}Mi`])
  })

  it.each([
    [
      'coreRequest before cores',
      { executor: { coreRequest: '250m', coreLimit: '1' } },
      { requests: { cpu: '250m' }, limits: { cpu: '1' } },
    ],
    [
      'cores from sparkConf',
      { executor: { cores: undefined }, ...conf({ 'executor.cores': '2' }) },
      { requests: { cpu: '2' } },
    ],
    [
      'a memory limit',
      { executor: { memoryLimit: '2g' } },
      { requests: { memory: '1408Mi' }, limits: { memory: '2048Mi' } },
    ],
    ['a GPU', { executor: { gpu: { name: 'example.com/gpu', quantity: 2 } } }, { limits: { 'example.com/gpu': 2 } }],
    [
      'a resource of Spark',
      conf({ 'executor.resource.fpga.amount': '1', 'executor.resource.fpga.vendor': 'example.com' }),
      { limits: { 'example.com/fpga': '1' } },
    ],
  ])('has %s', (_, spec, resources) => {
    expect(executorOf(spec).spec.containers[0].resources).toMatchObject(resources)
  })

  it('is its template, with what Spark and the webhook add', () => {
    const tolerating = (key) => ({ tolerations: [{ key, operator: 'Exists' }] })
    const containers = [
      { name: 'logs', image: 'logs' },
      { name: 'spark-kubernetes-executor', resources: { requests: { cpu: 9, 'ephemeral-storage': '1Gi' } } },
    ]
    const template = { spec: { containers, nodeSelector: { a: '1' }, ...tolerating('first') } }
    const executor = {
      template,
      nodeSelector: { b: '2' },
      sidecars: [{ name: 'proxy', image: 'proxy' }],
      volumeMounts: [{ name: 'used' }],
      ...tolerating('second'),
    }
    const volumes = ['used', 'unused'].map((name) => ({ name, emptyDir: {} }))
    const { spec } = executorOf({ executor, volumes, ...conf({ 'kubernetes.executor.node.selector.c': '3' }) })
    expect(spec).toMatchObject({
      nodeSelector: { a: '1', b: '2', c: '3' },
      volumes: [{ name: 'used' }],
      containers: [
        { resources: { requests: { cpu: '3', 'ephemeral-storage': '1Gi' } } },
        { name: 'logs' },
        { name: 'proxy' },
      ],
    })
    expect(spec.tolerations.slice(0, 2).map(({ key }) => key)).toEqual(['first', 'second'])
  })
})

describe('a new application', () => {
  it.each([
    ['has a driver and its executors', {}, 'ok 3/3'],
    ['has one executor by default', { executor: { instances: undefined } }, 'ok 2/2'],
    ['gets no executors without a driver', { driver: { cores: 5 } }, 'short 0/3, 1 Pending'],
    ['starts with the most that dynamic allocation names', dynamic({ minExecutors: 1, initialExecutors: 3 }), 'ok 4/4'],
    ['has no pods while it is suspended', { suspend: true }, 'ok 0/0'],
    ['is refused with node selectors at two levels', { nodeSelector: {}, driver: { nodeSelector: {} } }, 'refused 0/3'],
    ['is in doubt with a size that Spark cannot read', { driver: { memory: '2Gi' } }, 'unknown 3/3'],
    [
      'is in doubt with a template in a file',
      conf({ 'kubernetes.driver.podTemplateFile': '/pod.yaml' }),
      'unknown 3/3',
    ],
    ['is in doubt under YuniKorn', { batchScheduler: 'yunikorn' }, 'unknown 0/3, 1 Pending'],
    ['runs under Volcano', { batchScheduler: 'volcano' }, 'ok 3/3'],
    [
      'waits for a queue that has room for its executors too',
      { batchScheduler: 'volcano', batchSchedulerOptions: { queue: 'small' } },
      'short 0/3, 1 Pending',
    ],
  ])('%s', (_, spec, row) => {
    const result = planned([nodes(4), queue('default'), queue('small', { capability: { cpu: 8 } })], application(spec))
    expect([result.workloads.length, rowOf(result, 'app')]).toEqual([1, row])
  })

  it.each([
    ['min', { minExecutors: 1, initialExecutors: 2, maxExecutors: 5 }, 'ok 2/2'],
    ['max', { minExecutors: 1, maxExecutors: 5 }, 'short 4/6, 2 Pending'],
    ['max', { minExecutors: 1 }, 'unknown 2/2'],
  ])('at --hpa %s with %j is %s', (hpa, bounds, row) => {
    expect(rowOf(planned(nodes(4), application(dynamic(bounds)), { hpa }), 'app')).toBe(row)
  })
})

it('offers the largest heap with which an executor fits, overhead included', () => {
  const result = planned(nodes(3), application({ executor: { memory: '15g' } }), { fixes: true })
  expect(named(result, 'app').fixes.map(({ summary }) => summary)).toContain('set executor.memory: 14848m')
})

describe('a stored application', () => {
  it.each([
    ['stays as it is', {}, 'ok 3/3', 0],
    ['starts again for any change', { executor: { instances: 1 } }, 'ok 2/2', 3],
    ['even one that shows in no pod', { arguments: ['2'] }, 'ok 3/3', 3],
    ['loses its pods when it is suspended', { suspend: true }, 'ok 0/0', 3],
  ])('%s', (_, spec, row, deleted) => {
    const result = planned(running(3), application(spec))
    expect([rowOf(result, 'app'), timeline(result, 'Deleted').length]).toEqual([row, deleted])
  })

  it.each([
    ['an executor', 'exec', undefined, 1, 'ok 3/3'],
    ['its driver', 'driver', undefined, 1, 'short 0/3'],
    ['its driver', 'driver', { type: 'Always' }, 9, 'ok 3/3'],
    ['its driver', 'driver', { type: 'OnFailure' }, 1, 'short 0/3'],
    ['its driver', 'driver', { type: 'OnFailure', onFailureRetries: 2 }, 2, 'ok 3/3'],
    ['its driver', 'driver', { type: 'OnFailure', onFailureRetries: 2 }, 3, 'short 0/3'],
  ])('that is drained of %s (%s) under %j in attempt %i is %s', (_, lost, restartPolicy, executionAttempts, row) => {
    const dump = withStatus(running(4, { restartPolicy }), 'SparkApplication', { executionAttempts })
    for (const input of [dump, snapshotted(dump)]) {
      const result = simulated(input, { at: 0, drain: { node: nodeOf(dump, lost) } })
      expect([result.workloads.length, rowOf(result, 'app')]).toEqual([1, row])
    }
  })

  it('fails when a step deletes its driver', () => {
    const driver = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'app-driver' } }
    expect(rowOf(simulated(running(4), { at: 0, delete: [driver] }), 'app')).toBe('short 0/3')
  })

  it('does not start again while its driver is on a dead node', () => {
    const dump = running(4, { restartPolicy: { type: 'Always' } })
    const result = simulated(dump, { at: 0, fail: { node: nodeOf(dump, 'driver') } })
    expect(messagesOf(named(result, 'app'))).toEqual([expect.stringMatching(/^app-driver stays Terminating on dead/)])
  })

  it('keeps the executors that dynamic allocation has given it', () => {
    const [spec, dump] = [dynamic({ maxExecutors: 9 }), running(4)]
    const input = dump.map((each) => (each.kind === 'SparkApplication' ? application(spec) : each))
    expect(rowOf(planned(input, application(spec)), 'app')).toBe('ok 3/3')
  })

  it.each([
    [{}, 'ok 0/0'],
    [{ arguments: ['2'] }, 'ok 3/3'],
  ])('that has completed, applied with %j, is %s', (spec, row) => {
    const dump = withStatus([...nodes(3), application()], 'SparkApplication', {
      applicationState: { state: 'COMPLETED' },
    })
    expect(rowOf(planned(dump, application(spec)), 'app')).toBe(row)
  })
})

it('shows no value of sparkConf, env or annotations that scheduling does not read', () => {
  const secret = 'hunter2'
  const env = [{ name: 'KEY', value: secret }]
  const driver = { env, envVars: { KEY: secret }, sidecars: [{ name: 'proxy', image: 'proxy', env }] }
  const applied = application({ driver, arguments: [secret], ...conf({ 'hadoop.fs.s3a.secret.key': secret }) })
  const annotated = application({ driver: { annotations: { token: secret } } })
  const shown = [
    JSON.stringify(planned(nodes(2), applied, { fixes: true })),
    ...[applied, annotated].map((each) => snapshotText([nodes(1), each])),
  ]
  expect(shown.join()).not.toContain(secret)
})

it.each([
  ['driver', 'short 0/3'],
  ['exec-1', 'ok 3/3'],
])('knows a lost %s without labels by its name', (name, row) => {
  const dump = unlabelled(running(4))
  expect(rowOf(simulated(dump, { at: 0, drain: { node: nodeOf(dump, name) } }), 'app')).toBe(row)
})

describe('a ScheduledSparkApplication', () => {
  const schedule = (spec = {}, more = {}) =>
    object('sparkoperator.k8s.io/v1beta2', 'ScheduledSparkApplication', 'daily', {
      spec: { schedule: '@daily', template: application(spec).spec, ...more },
    })

  it.each([
    ['is planned as one run', schedule(), 'ok 3/3'],
    ['is short if a run does not fit', schedule({ executor: { instances: 3 } }), 'short 3/4, 1 Pending'],
    ['has no run while it is suspended', schedule({}, { suspend: true }), 'ok 0/0'],
    ['is refused for a fault in its template', schedule({ type: 'Rust' }), 'refused 0/3'],
  ])('%s', (_, applied, row) => {
    const result = planned(nodes(3), applied)
    expect([result.workloads.length, rowOf(result, 'daily')]).toEqual([1, row])
  })

  it('plans the next run in place of the present one if its template changes', () => {
    const result = planned(runningIn(nodes(3), schedule()), schedule({ executor: { cores: 5 } }))
    expect(rowOf(result, 'daily')).toBe('short 1/3, 2 Pending')
  })

  it('does not run if it is only in the dump, and leaves its secrets out of a snapshot', () => {
    const dump = [...nodes(1), schedule(conf({ 'hadoop.password': 'hunter2' }))]
    expect(simulated(dump, []).pods).toEqual([])
    expect(snapshotText(dump)).not.toContain('hunter2')
  })
})

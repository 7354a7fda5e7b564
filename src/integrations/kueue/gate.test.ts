import { describe, expect, test } from 'vitest'
import { EXAMPLES } from '../../../test/fixtures/custom-kinds.js'
import { declaring, simpleHerd } from '../../../test/fixtures/declared.js'
import {
  admitted,
  annotated,
  clusterQueue,
  configuration,
  kueue,
  labelled,
  localQueue,
  POOLS,
  PREEMPTS,
  prefixed,
  queued,
  queuedJob,
  standing,
  waiting,
  withQueue,
  workloadClass,
  workloadOf,
} from '../../../test/fixtures/kueue.js'
import {
  changing,
  container,
  deployment,
  findingCodes,
  job,
  limitRange,
  messagesOf,
  named,
  nodesOf,
  noteCodes,
  object,
  planned,
  pod,
  priorityClass,
  simulated,
  statefulSet,
  stored,
  timeline,
  withMetadata,
  without,
} from '../../../test/fixtures/objects.js'
import { withValueAt } from '../../kube/shape-check.js'
import { REGISTRY } from '../../registry.js'
import { suspendPathOf } from './scope.js'

const urgent = (name, pods) => [
  workloadClass('high', 10),
  labelled(queuedJob(name, pods), { 'priority-class': 'high' }),
]
/** Only such a RayJob can be suspended. */
const cleaningUp = (each) =>
  each.kind === 'RayJob' ? withValueAt(each, ['spec', 'shutdownAfterJobFinishes'], true) : each
const reasonOf = (result, name) => messagesOf(named(result, name))[0]
const pools = (result) => [...new Set(nodesOf(result).map((name) => name?.[0]))]

describe.each([
  'a JobSet',
  'a PyTorchJob',
  'an MPIJob',
  'a TrainJob',
  'a RayCluster',
  'a RayJob',
  'a RayService',
  'a SparkApplication',
])('%s', (kind) => {
  const objects = EXAMPLES[kind]
    .objects({})
    .map((each) => (each.metadata.name === 'demo' ? queued(cleaningUp(each)) : each))
  const suspended = changing(objects, 'demo', (each) => withValueAt(each, suspendPathOf(REGISTRY.find(each)), true))
  const cluster = (cpus, spec) => {
    const memory = (each) => ({ ...each, resources: [...each.resources, { name: 'memory', nominalQuota: '1Ti' }] })
    return changing(withQueue(cpus, spec), 'main', (each) =>
      each.kind === 'ClusterQueue'
        ? withValueAt(each, ['spec', 'resourceGroups', 0], {
            coveredResources: ['cpu', 'memory'],
            flavors: each.spec.resourceGroups[0].flavors.map(memory),
          })
        : each,
    )
  }

  test.each([
    ['as it is', objects],
    ['suspended', suspended],
  ])('waits without pods, and runs on its flavor: %s', (_, changes) => {
    const held = named(planned(cluster({ spot: 0 }), changes), 'demo')
    expect(held).toMatchObject({ verdict: 'short', admitted: false, placed: 0, pending: 0 })
    expect(held.problems.map(({ code }) => code)).toEqual(['queued'])
    const result = planned(cluster({ reserved: 0, spot: 16 }), changes)
    expect(standing(result, 'demo')).toBe(`ok ${held.desired}/${held.desired} spot`)
    expect(pools(result)).toEqual(['s'])
    expect(noteCodes(result)).not.toContain('suspended')
  })

  test('is preempted as a whole, does not fail, and comes back on another flavor', () => {
    const spec = { ...PREEMPTS, flavorFungibility: { whenCanPreempt: 'MayStopSearch' } }
    const result = simulated(cluster({ reserved: 12, spot: 11 }, spec), [
      { apply: objects },
      { at: 100, apply: urgent('big', 12) },
    ])
    expect(standing(result, 'big')).toBe('ok 12/12 reserved')
    expect(standing(result, 'demo')).toMatch(/^ok (\d+)\/\1 spot$/)
    expect(named(result, 'big').queue.preempts).toHaveLength(1)
  })
})

describe('a Job', () => {
  test('asks for no more pods than it has completions', () => {
    expect(standing(planned(withQueue({ spot: 2 }), queuedJob('a', 5, { completions: 2 })), 'a')).toBe('ok 2/2 spot')
  })

  test('gets a flavor for a resource of which it requests 0, unless no group covers that', () => {
    const requesting = (requests) => queuedJob('a', 1, {}, container({ resources: { requests } }))
    const rows = [{ cpu: 0 }, { memory: 0 }].map((each) =>
      standing(planned(withQueue({ spot: 1 }), requesting(each)), 'a'),
    )
    expect(rows).toEqual(['ok 1/1 spot', 'ok 1/1'])
  })

  test('whose pods name a missing PriorityClass takes no quota from the next', () => {
    const jobs = [queuedJob('a', 2, {}, { priorityClassName: 'top' }), queuedJob('b', 2)]
    const result = planned(withQueue({ spot: 2 }), jobs)
    expect(['a', 'b'].map((name) => standing(result, name))).toEqual(['refused 0/2 held', 'ok 2/2 spot'])
    expect(reasonOf(result, 'a')).toMatch(/no PriorityClass.* top/)
  })

  test('is told that it waits for a Deployment once, with what all its pods hold', () => {
    const steps = [{ apply: [queued(deployment('web', 5))] }, { at: 60, apply: [queuedJob('a', 1)] }]
    const { shortages, line } = named(simulated(withQueue({ reserved: 3 }), steps), 'a').queue
    expect(shortages[0].holders).toMatchObject([{ workload: 'Deployment default/web', amount: 3000 }])
    expect(line).toEqual({ place: 3, length: 3, ahead: ['Deployment default/web'] })
  })

  test('of a CronJob that has the label only on itself is in no queue, with a note', () => {
    const spec = { schedule: '@daily', jobTemplate: { spec: job('a').spec } }
    const result = planned(withQueue({ spot: 0 }), queued(object('batch/v1', 'CronJob', 'a', { spec })))
    expect([standing(result, 'a'), noteCodes(result)]).toEqual(['ok 1/1', ['not-queued']])
  })

  test('of a CronJob is queued by the labels of its template', () => {
    const { metadata, spec } = queuedJob('nightly', 3, { suspend: true })
    const cronJob = object('batch/v1', 'CronJob', 'nightly', {
      spec: { schedule: '@daily', jobTemplate: { metadata: { labels: metadata.labels }, spec } },
    })
    expect([2, 3].map((spot) => standing(planned(withQueue({ spot }), cronJob), 'nightly'))).toEqual([
      'short 0/3 held',
      'ok 3/3 spot',
    ])
  })

  test('runs with fewer pods under partial admission, and asks for all again after an eviction', () => {
    const elastic = annotated(queuedJob('a', 6), prefixed({ 'job-min-parallelism': '2' }))
    const result = planned(withQueue({ spot: 4 }), elastic)
    expect([standing(result, 'a'), noteCodes(result)]).toEqual([
      'ok 4/4 spot',
      expect.arrayContaining(['partial-admission']),
    ])
    const cluster = [...withQueue({ reserved: 4 }, PREEMPTS), ...admitted(elastic, 'reserved', { count: 4 })]
    expect(named(planned(cluster, elastic), 'a')).toMatchObject({ change: 'unchanged', placed: 4, verdict: 'ok' })
    expect(standing(planned(cluster, urgent('b', 1)), 'a')).toBe('ok 3/3 reserved')
    expect(standing(planned(cluster, urgent('b', 3)), 'a')).toBe('short 0/6 held')
  })

  test.each([
    ["a LimitRange's default", limitRange({ defaultRequest: { cpu: 2 } }), container()],
    [
      "a RuntimeClass's overhead",
      object('node.k8s.io/v1', 'RuntimeClass', 'vm', { handler: 'vm', overhead: { podFixed: { cpu: 1 } } }),
      { runtimeClassName: 'vm' },
    ],
  ])('is charged %s', (_, policy, spec) => {
    const rows = [3, 4].map((spot) =>
      standing(planned([...withQueue({ spot }), policy], queuedJob('a', 2, {}, spec)), 'a'),
    )
    expect(rows).toEqual(['short 0/2 held', 'ok 2/2 spot'])
  })

  test.each([
    ['its own class', [workloadClass('high', 10)], labelled(queuedJob('b', 2), { 'priority-class': 'high' })],
    ['the class named default', [workloadClass('default', 10)], queuedJob('b', 2)],
    ["its pods' class", [priorityClass('high', 10)], queuedJob('b', 2, {}, { priorityClassName: 'high' })],
    ['the global default', [priorityClass('high', 10, { globalDefault: true })], queuedJob('b', 2)],
  ])('preempts by the priority of %s', (_, classes, applied) => {
    const cluster = [
      ...withQueue({ reserved: 2 }, PREEMPTS),
      ...classes,
      ...admitted(queuedJob('a', 2, { backoffLimit: 0 }), 'reserved'),
    ]
    const result = planned(cluster, applied, { failOn: ['preemption'] })
    expect(['a', 'b'].map((name) => standing(result, name))).toEqual(['short 0/2 held', 'ok 2/2 reserved'])
    expect(named(result, 'a').problems.map(({ code }) => code)).toEqual(['queued'])
    expect(findingCodes(result)).toContain('preemption')
  })

  test.each([
    ['a LocalQueue that is missing', [], queued(job('a'), 'mian'), /no LocalQueue mian \(did you mean main\?\)/],
    [
      'a LocalQueue that is stopped',
      [localQueue('main', 'main', { stopPolicy: 'Hold' })],
      queuedJob('a', 1),
      /stopPolicy Hold/,
    ],
    [
      'a priority class that is missing',
      [],
      labelled(queuedJob('a', 1), { 'priority-class': 'top' }),
      /no WorkloadPriorityClass top/,
    ],
    [
      'another controller',
      [],
      annotated(queuedJob('a', 1), prefixed({ 'admission-gated-by': 'example.com/x' })),
      /example.com\/x/,
    ],
  ])('waits for %s', (_, others, applied, message) => {
    const result = planned(withQueue({ spot: 4 }), [...others, applied])
    expect([standing(result, 'a'), reasonOf(result, 'a')]).toEqual(['short 0/1 held', expect.stringMatching(message)])
  })
})

describe('the quota of a stored job', () => {
  const first = queuedJob('first', 3, { backoffLimit: 0 })
  const cluster = [...withQueue({ reserved: 4 }), ...admitted(first, 'reserved'), ...waiting(queuedJob('next', 2))]
  const startsAfter = (steps, options) => named(simulated(cluster, steps, options), 'next')?.placed === 2

  test.each([
    ['its deletion', [{ delete: [first] }], {}],
    ['its failure', [{ drain: { node: 'r1' } }], {}],
    ['its end', [], { jobDuration: 3600, until: 5400 }],
    [
      'a Workload that is deactivated',
      [{ apply: [withValueAt(workloadOf(first, 'reserved'), ['spec', 'active'], false)] }],
      {},
    ],
  ])('comes free with %s', (_, steps, options) => expect(startsAfter(steps, options)).toBe(true))

  test('stays taken through a drain that it survives, and its new pods keep their flavor', () => {
    const result = simulated(
      [...withQueue({ spot: 4 }), ...admitted(queuedJob('first', 3), 'spot'), ...waiting(queuedJob('next', 2))],
      { drain: { node: 's1' } },
    )
    expect([standing(result, 'first'), nodesOf(result), named(result, 'next')]).toEqual([
      'ok 3/3 spot',
      ['s2', 's2', 's2'],
      undefined,
    ])
  })

  test.each([
    ['the Job', ['Job']],
    ['the Job and its pods', ['Job', 'Pod']],
    ['the Workload', ['Workload']],
  ])('counts in an input that lacks %s', (_, kinds) => {
    const partial = [...withQueue({ reserved: 4 }), ...without(admitted(first, 'reserved'), ...kinds)]
    expect([1, 2].map((pods) => named(planned(partial, queuedJob('a', pods)), 'a').admitted)).toEqual([true, false])
  })

  test('does not count once its Workload has finished, or for pods that it has done with', () => {
    const workload = workloadOf(first, 'reserved')
    const finished = withValueAt(workload, ['status', 'conditions', 1], { type: 'Finished', status: 'True' })
    const reclaimed = withValueAt(workload, ['status', 'reclaimablePods'], [{ name: 'main', count: 2 }])
    const admits = (each) => named(planned([...withQueue({ reserved: 4 }), each], queuedJob('a', 3)), 'a').admitted
    expect([workload, finished, reclaimed].map(admits)).toEqual([false, true, true])
  })

  test('goes to an older job before one that is applied in the same second', () => {
    const result = simulated(cluster, { at: 0, delete: [first] })
    expect(standing(result, 'next')).toBe('ok 2/2 reserved')
    const raised = planned(cluster, [clusterQueue('main', { reserved: 5 }), queuedJob('a', 2)])
    expect(['next', 'a'].map((name) => standing(raised, name))).toEqual(['ok 2/2 reserved', 'short 0/2 held'])
  })
})

describe('a change to a running job', () => {
  const first = queuedJob('first', 2, { suspend: true })
  const cluster = [...withQueue({ spot: 3 }), ...admitted(first, 'spot')]

  test('is none if it is applied as it was written', () => {
    const result = planned(cluster, first)
    expect(named(result, 'first')).toMatchObject({ change: 'unchanged', verdict: 'ok', placed: 2, admitted: true })
    expect(result.events).toEqual([])
  })

  test.each([
    [3, 'ok 3/3 spot'],
    [4, 'short 0/4 held'],
  ])('stops it and queues it anew if it now wants %i pods', (parallelism, row) => {
    const result = planned(cluster, withValueAt(first, ['spec', 'parallelism'], parallelism))
    expect([standing(result, 'first'), timeline(result, 'Evicted').length]).toEqual([row, 2])
  })

  test('of its queue is refused, unless it is suspended with that', () => {
    const other = [clusterQueue('other', { reserved: 2 }), localQueue('other')]
    const moved = (suspend) =>
      planned(cluster, [...other, withValueAt(queued(first, 'other'), ['spec', 'suspend'], suspend)])
    expect(reasonOf(moved(false), 'first')).toMatch(/change its queue/)
    expect([standing(moved(true), 'first'), pools(moved(true))]).toEqual(['ok 2/2 reserved', ['r']])
  })

  test.each([
    ['Hold', clusterQueue('main', { spot: 3 }, { stopPolicy: 'Hold' }), undefined],
    ['HoldAndDrain', clusterQueue('main', { spot: 3 }, { stopPolicy: 'HoldAndDrain' }), 0],
    ["a LocalQueue's HoldAndDrain", localQueue('main', 'main', { stopPolicy: 'HoldAndDrain' }), 0],
  ])('by %s', (_, queue, placed) => expect(named(planned(cluster, queue), 'first')?.placed).toBe(placed))

  test('is none if its queue or flavor is deleted, and only a missing queue holds new jobs', () => {
    const deleting = (kind, name) =>
      simulated(cluster, [{ delete: [kueue(kind, name)] }, { at: 1, apply: [queuedJob('a', 1)] }])
    expect(deleting('ClusterQueue', 'main').workloads.map(({ name, admitted }) => [name, admitted])).toEqual([
      ['a', false],
    ])
    expect(standing(deleting('ResourceFlavor', 'spot'), 'a')).toBe('ok 1/1 spot')
  })
})

describe('a declared kind', () => {
  const rowOf = (spot, applied, options) => standing(planned(withQueue({ spot }), queued(applied), options), 'herd')

  test('with suspend waits whole, and runs on its flavor', () => {
    const options = declaring({}, { suspend: 'spec.paused' })
    expect([2, 3].map((spot) => rowOf(spot, simpleHerd(3), options))).toEqual(['short 0/3 held', 'ok 3/3 spot'])
  })

  test('that Kueue knows waits, though its declaration has no suspend', () => {
    const type = { apiVersion: 'workload.codeflare.dev/v1beta2', kind: 'AppWrapper' }
    expect(rowOf(2, { ...simpleHerd(3), ...type }, declaring({}, type))).toBe('short 0/3 held')
  })
})

describe('gated pods', () => {
  const member = (name, total) =>
    annotated(labelled(queued(pod(name)), { 'pod-group-name': 'g' }), prefixed({ 'pod-group-total-count': `${total}` }))
  const lws = (replicas) => {
    const { template } = deployment('llm', 1).spec
    return queued(
      object('leaderworkerset.x-k8s.io/v1', 'LeaderWorkerSet', 'llm', {
        spec: { replicas, leaderWorkerTemplate: { size: 2, leaderTemplate: template, workerTemplate: template } },
      }),
    )
  }

  test.each([
    ['a Deployment pod by pod', queued(deployment('llm', 6)), 'short 5/6 1 Pending reserved spot held'],
    ['a StatefulSet whole', queued(statefulSet('llm', 3)), 'ok 3/3 spot'],
    ['no part of a StatefulSet', queued(statefulSet('llm', 4)), 'short 0/4 1 Pending held'],
    ['a LeaderWorkerSet group by group', lws(3), 'short 4/6 2 Pending reserved spot held'],
  ])('are admitted: %s', (_, applied, row) =>
    expect(standing(planned(withQueue({ reserved: 2, spot: 3 }), applied), 'llm')).toBe(row),
  )

  test('are refused if they name a node, since the API server takes no gate then', () => {
    const result = planned(withQueue({ reserved: 2 }), queued(pod('pinned', { nodeName: 'r1' })))
    expect([named(result, 'pinned').verdict, result.ok]).toEqual(['refused', false])
  })

  test.each([
    [2, 2, ['s1', 's2']],
    [2, 3, [null, null]],
    [3, 3, [null, null, null]],
  ])('of a group wait for each other and for all their quota: %i of %i', (count, total, nodeNames) => {
    const result = planned(
      withQueue({ spot: 2 }),
      ['a', 'b', 'c'].slice(0, count).map((name) => member(name, total)),
    )
    expect(nodesOf(result)).toEqual(nodeNames)
    expect(result.workloads.map(({ admitted }) => admitted)).toEqual(nodeNames.map(Boolean))
  })

  test('stall a rollout that has no quota to surge', () => {
    const web = (image) => queued(deployment('web', 2, { image }))
    const rollout = (spot) =>
      named(simulated(withQueue({ spot }), [{ apply: [web('a:1')] }, { at: 100, apply: [web('a:2')] }]), 'web').rollout
    expect([2, 3].map(rollout)).toEqual(['stalled', 'complete'])
  })

  test('of a group keep its quota through a drain, and give it back when it is scaled away', () => {
    const steps = [{ apply: [lws(1)] }, { at: 50, apply: [queuedJob('a', 2)] }, { at: 100, drain: { node: 's1' } }]
    const drained = simulated(withQueue({ spot: 2 }), steps)
    expect(['llm', 'a'].map((name) => standing(drained, name))).toEqual(['ok 2/2 spot', 'short 0/2 held'])
    expect(standing(simulated(withQueue({ spot: 2 }), [...steps, { at: 500, apply: [lws(0)] }]), 'a')).toBe(
      'ok 2/2 spot',
    )
  })

  test('that replace stored ones lose the flavor that those had', () => {
    const web = queued(deployment('web', 1))
    const onReserved = (each) =>
      withValueAt(labelled(each, { 'queue-name': 'main', podset: 'main' }), ['spec', 'nodeSelector'], {
        pool: 'reserved',
      })
    const dump = stored(web, 'r1').map((each) => (each.kind === 'Pod' ? onReserved(each) : each))
    const result = planned([...withQueue({ reserved: 1, spot: 1 }), ...dump], queued(deployment('web', 2)))
    expect([standing(result, 'web'), pools(result), noteCodes(result)]).toEqual([
      'ok 2/2 reserved spot',
      ['s'],
      expect.not.arrayContaining(['mutated-pod']),
    ])
  })

  test('are lost if they are preempted and have no owner', () => {
    const result = simulated(withQueue({ spot: 1 }, PREEMPTS), [
      { apply: [queued(pod('p'))] },
      { at: 50, apply: urgent('a', 1) },
    ])
    expect([standing(result, 'a'), findingCodes(result)]).toEqual(['ok 1/1 spot', ['lost']])
  })

  test.each([
    ['its size', queued(statefulSet('db', 3)), /only to zero or from zero/],
    ['its requests', queued(statefulSet('db', 2, { cpu: 2 })), /requests/],
    ['its selector', queued(statefulSet('db', 2, { nodeSelector: { pool: 'spot' } })), /nodeSelector/],
    ['its tolerations', queued(statefulSet('db', 2, { tolerations: [{ operator: 'Exists' }] })), /tolerations/],
    ['to no queue', statefulSet('db', 2), /leave its queue/],
  ])('are in a StatefulSet that cannot change %s', (_, applied, message) => {
    const result = simulated(withQueue({ spot: 8 }), [
      { apply: [queued(statefulSet('db', 2))] },
      { at: 99, apply: [applied] },
    ])
    expect(named(result, 'db')).toMatchObject({
      verdict: 'refused',
      problems: [{ message: expect.stringMatching(message) }],
    })
  })
})

describe('the Configuration', () => {
  const gpuJob = queuedJob('a', 2, {}, container({ resources: { limits: { 'example.com/gpu': 1 } } }))
  const asCpus = { transformations: [{ input: 'example.com/gpu', strategy: 'Replace', outputs: { cpu: '1500m' } }] }

  test.each([
    ['leaves out a framework', { integrations: { frameworks: ['batch/job'] } }, queued(deployment('a', 9)), null],
    ['manages jobs without a queue', { manageJobsWithoutQueueName: true }, job('a'), false],
    [
      'but not in kube-system',
      { manageJobsWithoutQueueName: true },
      withMetadata(job('a'), { namespace: 'kube-system' }),
      null,
    ],
    ['selects namespaces', { managedJobsNamespaceSelector: { matchLabels: { team: 'x' } } }, queuedJob('a', 9), null],
    ['has no say on a resource', {}, gpuJob, false],
    ['excludes a resource', { resources: { excludeResourcePrefixes: ['example.com'] } }, gpuJob, true],
    ['ignores undeclared resources', { resources: { quotaCheckStrategy: 'IgnoreUndeclared' } }, gpuJob, true],
    ['transforms a resource', { resources: asCpus }, gpuJob, true],
    ['into too much', { resources: asCpus }, withValueAt(gpuJob, ['spec', 'parallelism'], 3), false],
  ])('%s', (_, fields, applied, isAdmitted) => {
    const config = configuration(fields)
    const configMap = object('v1', 'ConfigMap', 'kueue-manager-config', {
      data: { 'controller_manager_config.yaml': JSON.stringify(config) },
    })
    const cluster = withQueue({ spot: 3 })
    const results = [planned(cluster, applied, { kueueConfig: config }), planned([...cluster, configMap], applied)]
    expect(results.map((result) => named(result, 'a').admitted)).toEqual([isAdmitted, isAdmitted])
  })

  test('is refused with its field if it is wrong', () => {
    const kueueConfig = configuration({ waitForPodsReady: { timeout: 'soon' } })
    expect(() => planned(POOLS, job('a'), { kueueConfig })).toThrow(/waitForPodsReady.timeout.*a duration/)
  })
})

describe('waitForPodsReady', () => {
  const stuck = queuedJob('a', 1, {}, { cpu: 9 })
  const cluster = withQueue({ spot: 10 })
  const waitingFor = (more) => ({ kueueConfig: configuration({ waitForPodsReady: { timeout: '5m', ...more } }) })

  test('has no say in a verdict', () => expect(standing(planned(cluster, stuck), 'a')).toBe('short 0/1 1 Pending spot'))

  test('evicts again and again as time passes, with a growing back-off, and lets the next job in', () => {
    const result = simulated(cluster, { apply: [stuck] }, { ...waitingFor(), until: 1200 })
    expect(timeline(result, 'Evicted').map((line) => Number.parseInt(line, 10))).toEqual([300, 660, 1080])
    expect(
      named(planned(cluster, [stuck, queuedJob('b', 2)], { ...waitingFor(), jobDuration: 3600 }), 'b').startsAt,
    ).toBe(300)
  })

  test('deactivates a job past backoffLimitCount', () => {
    const result = simulated(
      cluster,
      { apply: [stuck] },
      { ...waitingFor({ requeuingStrategy: { backoffLimitCount: 1 } }), until: 3600 },
    )
    expect([timeline(result, 'Evicted').length, reasonOf(result, 'a')]).toEqual([
      2,
      expect.stringMatching(/not active.*backoffLimitCount/),
    ])
  })

  test('with blockAdmission admits one job at a time, and none behind one that is stuck', () => {
    const options = waitingFor({ blockAdmission: true })
    expect(timeline(planned(cluster, [queuedJob('a', 1), queuedJob('b', 1)], options), 'Scheduled')).toEqual([
      '0 Scheduled a-1 s1',
      '10 Scheduled b-1 s2',
    ])
    expect(reasonOf(planned(cluster, [stuck, queuedJob('b', 1)], options), 'b')).toMatch(
      /until all pods of Job default\/a are Ready/,
    )
  })

  test('is joined by a maximum execution time', () => {
    const limited = labelled(queuedJob('a', 1), { 'max-exec-time-seconds': '600' })
    expect(timeline(simulated(cluster, { apply: [limited] }, { until: 3600 }), 'Evicted')).toEqual([
      '600 Evicted a-1 s1',
    ])
  })
})
